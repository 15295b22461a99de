"""What an earlier release stored, from the invented examples, must open whole. Never regenerate these folders."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from entail_core import load_model
from tests.invented import EXAMPLES, example_cases

V1 = Path(__file__).parent / "v1"


def test_a_model_gives_the_scores_that_it_gave():
    expected = json.loads((V1 / "ranker-scores.json").read_text())
    for scored in load_model(V1 / "model").pipe(example_cases()[:2]):
        assert scored.signals["ranker"] == pytest.approx(expected[scored.case.case_id], abs=1e-3)
        assert scored.answers == list(scored.case.entailing)


def test_a_run_is_evaluated(entail):
    metrics = json.loads(entail("evaluate", V1 / "run", "--json"))["metrics"]["run"]
    assert (metrics["cases"], metrics["f1"]) == (6, 1)


@pytest.mark.usefixtures("local_ray")
def test_an_index_serves_another_night(entail, tmp_path):
    out = shutil.copytree(V1 / "links", tmp_path / "out")
    new = (EXAMPLES.parent / "decisions/new/dogwood.txt").read_text().replace("2033 FC 404", "2034 FC 1")
    (tmp_path / "new.txt").write_text(new)
    entail("link", tmp_path / "new.txt", "--corpus", tmp_path / "new.txt", "--out", out, "--model", "bm25")
    statuses = pd.read_parquet(out / "links").groupby("citing")["status"].agg(list)
    # The stored row keeps the status that a pinpoint could have before there were findings.
    assert statuses["2033 FC 404"] == ["confirmed", "confirmed", "supported", "supported", "unchecked_not_in_corpus"]
    assert statuses["2034 FC 1"] == ["confirmed", "confirmed", "supported", "unconfirmed", "unchecked_not_in_corpus"]


@pytest.mark.usefixtures("local_ray")
def test_an_upgrade_leaves_every_link_as_it_was(entail, tmp_path):
    out, decisions = shutil.copytree(V1 / "links", tmp_path / "out"), EXAMPLES.parent / "decisions"
    before = pd.read_parquet(out / "links").map(str)
    entail("report", out)
    assert "Harm is irreparable when money cannot make it good. The word" in (out / "report.html").read_text()
    printed = entail("link", decisions / "new", "--corpus", decisions / "corpus", "--out", out, "--model", "bm25")
    assert "No new links. The index holds 4 decisions." in printed
    assert pd.read_parquet(out / "links")[before.columns].map(str).equals(before)
    assert len({tuple(pd.read_parquet(file).columns) for file in (out / "links").iterdir()}) == 1
    assert pd.read_parquet(out / "links")["findings"].isna().all()

    entail("link", decisions / "new", "--corpus", decisions / "corpus", "--out", out, "--model", "bm25", "--overwrite")
    judged_again = pd.read_parquet(out / "links")
    assert (judged_again["findings"].notna().all(), judged_again["status"][3]) == (True, "unconfirmed")
