import re
from pathlib import Path

from tests.drafts.invented import EXAMPLES


def test_the_python_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(EXAMPLES.parent)
    exec(re.search(r"```python\n(.*?)```", Path("docs/checking.md").read_text("utf-8"), re.DOTALL)[1], {})
    assert capsys.readouterr().out.splitlines() == ["2031 FC 101 doubtful ['no_such_paragraph']", "confirmed ['4']"]
