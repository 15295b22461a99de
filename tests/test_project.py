"""The docs' examples and the deployment files."""

import re
import tomllib
from pathlib import Path

import pytest
import yaml

from entail_core.cli.crossval import crossval
from entail_core.methods.catalog import method_class

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [ROOT / "README.md", ROOT / "docs/python.md"], ids=lambda page: page.name)
def test_the_python_examples_run(page, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec("\n".join(blocks(page, "python")), {})
    assert "['4']" in capsys.readouterr().out


def test_the_campaign_files_are_accepted(tmp_path):
    (tmp_path / "docs.toml").write_text(*blocks(ROOT / "docs/training.md", "toml"))
    for file in (tmp_path / "docs.toml", ROOT / "benchmarks/papers.toml"):
        options = crossval.make_context("crossval", ["cases", "--out", "out", "--campaign", str(file)]).params
        assert options["folds"] == 10
        assert all(map(method_class, options["methods"]))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_runtime_environment_has_the_projects_dependencies():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    listed = yaml.safe_load((ROOT / "cluster/runtime-env.yaml").read_text())["pip"]
    assert listed == [each for each in wanted if not each.startswith(("ray", "torch"))]
