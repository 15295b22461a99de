import json

import pandas as pd
import pytest

from tests.invented import EXAMPLES, example_cases, many_cases, write_labels


@pytest.fixture(scope="module")
def run(local_ray, entail, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "baseline"
    entail("score", EXAMPLES, "--out", out, "--model", "bm25", "--submission", "same")
    return out


def test_a_submission_that_repeats_the_first_papers_counts(entail, tmp_path):
    labels = {f"{case:03}": ["001.txt"] for case in range(1, 45)} | {"044": ["001.txt", "002.txt"]}
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    lines = [f"{case} 1 UA" for case in range(1, 35)] + [f"{case:03} 009 UA" for case in range(1, 19)] + ["001 001 UA"]
    (tmp_path / "ua.txt").write_text("\n".join(lines))
    output = entail("evaluate", tmp_path / "ua.txt", "--labels", tmp_path / "labels.json")
    assert output.splitlines()[1].split()[:5] == ["UA", "44", "0.654", "0.756", "0.701"]


def test_a_submission_borrows_the_labels_of_a_run(entail, run):
    result = json.loads(entail("evaluate", run, run / "submission-same.txt", "--json"))
    stored = json.loads((run / "metrics.json").read_text())
    assert result["metrics"]["baseline"]["f1"] == result["metrics"]["same"]["f1"] == stored["f1"]
    assert [(test["f1_difference"], test["p_value"]) for test in result["comparisons"]] == [(0, 1)]


def test_other_labels_override_a_runs_own(entail, run, tmp_path):
    (tmp_path / "labels.json").write_text('{"1": [1], "2": "008.txt"}')
    metrics = json.loads(entail("evaluate", run, "--labels", tmp_path / "labels.json", "--json"))["metrics"]["baseline"]
    assert (metrics["cases"], metrics["f1"], metrics["recall_at"]["10"]) == (2, 0, 1)


def test_rankings_export_as_trec_runs(entail, run, tmp_path):
    entail("evaluate", run, "--trec", tmp_path)
    trec = pd.read_csv(tmp_path / "baseline.run", sep=" ", names=["q", "Q0", "d", "rank", "score", "tag"], dtype=str)
    pairs = pd.read_parquet(run / "pairs").astype(str)
    assert set(trec[["q", "d", "rank"]].itertuples(False)) == set(
        pairs[["case_id", "paragraph_id", "rank"]].itertuples(False)
    )
    qrels = [f"{case.case_id} 0 {case.entailing[0]} 1" for case in example_cases()]
    assert (tmp_path / "qrels.txt").read_text().splitlines() == qrels
    (tmp_path / "qrels.txt").write_text("mine")
    assert "already holds something else" in entail("evaluate", run, "--trec", tmp_path, status=1)


@pytest.mark.parametrize(
    ("content", "labelled", "message"),
    [("1 2 t", False, "give --labels"), ("1 2", True, "line 1"), ("", True, "is empty"), ("9 1 t", True, "case 9")],
)
def test_a_bad_submission_is_explained(entail, tmp_path, content, labelled, message):
    (tmp_path / "s.txt").write_text(content)
    flags = ["--labels", write_labels(many_cases(3), tmp_path / "labels.json")] * labelled
    assert message in entail("evaluate", tmp_path / "s.txt", *flags, status=1)
