"""The package as a user gets it."""

import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from entail_core import __version__
from tests.invented import EXAMPLES

ROOT = Path(__file__).parent.parent
ENTAIL = Path(sys.executable).with_name("entail")


def output(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_install_scores_links_and_reports(tmp_path, source):
    """From git, it is the last commit that is installed."""
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        output(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
        names = zipfile.ZipFile(package).namelist()
        assert "entail_core/py.typed" in names
        assert {name.partition("/")[0] for name in names} == {"entail_core", f"entail-{__version__}.dist-info"}
    venv.create(tmp_path / "env", with_pip=True)
    clean = {"cwd": tmp_path, "env": {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}}
    output(
        tmp_path / "env/bin/pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt", package, **clean
    )
    entail, decisions = tmp_path / "env/bin/entail", EXAMPLES.parent / "decisions"
    assert "recall 1.000" in output(entail, "score", EXAMPLES, "--out", "run", **clean)
    assert "2  confirmed" in output(
        entail, "link", decisions / "new", "--corpus", decisions / "corpus", "--out", "links", **clean
    )
    assert "report.html" in output(entail, "report", "links", **clean)


def test_the_version():
    assert output(ENTAIL, "--version") == f"entail, version {__version__}\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("entail sc", "plain,score"),
        ("entail score --mo", "plain,--model"),
        ("entail score cas", "file,cas"),
        ("entail link new --out li", "file,li"),
        ("entail train cases --method ttcl-v", "plain,ttcl-vote"),
    ],
)
def test_shell_completion(typed, offered):
    asked = {"_ENTAIL_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    assert output(ENTAIL, env=os.environ | asked).splitlines() == [offered]
