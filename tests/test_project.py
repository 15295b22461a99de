"""The docs' examples."""

import re
import shlex
from pathlib import Path

import pytest

from entail_core import load_model
from entail_core.cli.crossval import crossval
from entail_core.methods.registry import method_class
from tests.invented import example_cases

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [ROOT / "README.md", ROOT / "docs/python.md"], ids=lambda page: page.name)
def test_the_python_examples_run(page, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec("\n".join(blocks(page, "python")), {})
    assert "['4']" in capsys.readouterr().out


@pytest.mark.usefixtures("local_ray")
def test_the_readmes_commands_run(entail, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    (commands,) = blocks(ROOT / "README.md", "sh")
    shown = [entail(*shlex.split(line, comments=True)[1:]) for line in commands.splitlines()]
    assert shown[-1].startswith("System")
    assert (tmp_path / "runs/links/report.html").exists()
    assert load_model(tmp_path / "runs/model").predict(example_cases())["001"][0] == "4"


def test_the_campaign_files_are_accepted(tmp_path):
    (tmp_path / "docs.toml").write_text(*blocks(ROOT / "docs/training.md", "toml"))
    for file in (tmp_path / "docs.toml", ROOT / "benchmarks/papers.toml"):
        options = crossval.make_context("crossval", ["cases", "--out", "out", "--campaign", str(file)]).params
        assert options["folds"] == 10
        assert all(map(method_class, options["methods"]))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target), name
