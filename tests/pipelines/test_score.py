import json

import duckdb
import pandas as pd
import pytest

from entail_core import load_model, measure
from tests.invented import (
    EXAMPLES,
    case_rows,
    csv_text,
    example_cases,
    many_cases,
    pair_rows,
    write_folders,
    write_jsonl,
    write_labels,
)
from tests.models import edit_weights, tiny_model

pytestmark = pytest.mark.usefixtures("local_ray")
CASES = many_cases(36, paragraphs=250)


def in_order(frame):
    return frame.sort_values(["case_id", "paragraph_id"], ignore_index=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    parent = tmp_path_factory.mktemp("coliee")
    write_folders(CASES, parent / "cases")
    write_labels(CASES, parent / "labels.json")
    return parent


@pytest.mark.parametrize(("form", "workers"), [("folder", 2), ("shuffled csv", 1)])
def test_ray_gives_the_python_apis_answers(entail, folder, default_model, tmp_path, form, workers):
    if form != "folder":
        folder = tmp_path / "pairs.csv"
        folder.write_text(csv_text(pair_rows(CASES)[::-1]))
    output = entail("score", folder, "--out", tmp_path / "out", "--workers", workers)
    expected = default_model.score(CASES).to_pandas()
    pd.testing.assert_frame_equal(in_order(pd.read_parquet(tmp_path / "out/pairs")), in_order(expected), atol=0.05)
    outcome = measure(CASES, default_model.predict(CASES))
    assert json.loads((tmp_path / "out/metrics.json").read_text()) == outcome.as_metrics()
    record = json.loads((tmp_path / "out/run.json").read_text())
    assert (record["complete"], record["pool"]["size"]) == (True, workers)
    assert record["counts"]["encoder_pairs"] == expected["encoder_log_odds"].count() > 0
    assert set(record["seconds"]) == {"read", "signals", "encoder", "reduce", "wall"}
    assert len(list((tmp_path / "out/pairs").iterdir())) > 1
    assert "Scored 36 cases (9,000 pairs" in output
    assert f"F1 {outcome.f1:.3f}" in output


def test_running_again_never_doubles_rows_or_deletes_the_users_files(entail, folder, tmp_path):
    def rows():
        query = f"SELECT count(*), count(DISTINCT (case_id, paragraph_id)) FROM '{tmp_path}/pairs/*.parquet'"
        return duckdb.sql(query).fetchall()[0]

    (tmp_path / "notes.txt").write_text("mine")
    for flags in ([], [], ["--overwrite"]):
        entail("score", folder, "--out", tmp_path, "--model", "bm25", *flags)
        assert rows() == (9000, 9000)
    assert "--overwrite" in entail("score", EXAMPLES, "--out", tmp_path, "--model", "bm25", status=1)
    assert rows() == (9000, 9000)
    entail("score", EXAMPLES, "--out", tmp_path, "--model", "bm25", "--overwrite")
    assert rows() == (46, 46)
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("flags", [["--top", 3], ["--threshold", 2, "--at-least", 0], ["--margin", 0.5, "--top", 4]])
def test_a_rule_gives_the_same_on_a_stored_run_as_when_scoring(entail, folder, tmp_path, flags):
    entail("score", folder, "--out", tmp_path / "stored", "--model", "bm25")
    entail("score", folder, "--out", tmp_path / "scored", "--model", "bm25", "--submission", "t", *flags)
    entail("select", tmp_path / "stored", "--out", tmp_path / "selected", "--submission", "t", *flags)
    stored, scored, selected = (pd.read_parquet(tmp_path / name / "pairs") for name in ("stored", "scored", "selected"))
    pd.testing.assert_frame_equal(selected, scored)
    assert selected["selected"].sum() > stored["selected"].sum() == 36
    for name in ("metrics.json", "submission-t.txt"):
        assert (tmp_path / "selected" / name).read_text() == (tmp_path / "scored" / name).read_text()
    assert "folder of their own" in entail(
        "select", tmp_path / "stored", "--out", tmp_path / "stored", *flags, status=1
    )


def test_a_bad_case_is_set_aside_and_the_rest_is_submitted(entail, tmp_path):
    rows = [row | {"entailing": None} for row in case_rows(example_cases())]
    rows[1]["fragment"] = ""
    file = write_jsonl(rows, tmp_path / "cases.jsonl")
    output = entail("score", tmp_path, "--out", tmp_path / "out", "--model", "bm25", "--submission", "run1", status=3)
    assert "case 002 has an empty fragment" in output
    rejected = json.loads((tmp_path / "out/rejected.jsonl").read_text())
    assert rejected == {"path": f"{file}, line 2", "reason": "case 002 has an empty fragment", "case_id": "002"}
    answers = load_model("bm25").predict(example_cases())
    expected = "".join(f"{case_id} {selected[0]} run1\n" for case_id, selected in answers.items() if case_id != "002")
    assert (tmp_path / "out/submission-run1.txt").read_text() == expected
    assert not (tmp_path / "out/metrics.json").exists()
    assert (
        entail("score", tmp_path, "--out", tmp_path / "out", "--model", "bm25", "--submission", "run1", status=3)
        == output
    )


def test_a_failure_on_a_worker_is_one_clear_line(entail, tmp_path):
    edit_weights(tiny_model(tmp_path / "model"), lambda weights: weights["classifier.bias"].fill_(float("nan")))
    output = entail("score", EXAMPLES, "--out", tmp_path / "out", "--model", tmp_path / "model", status=1)
    assert output == f"Error: {tmp_path}/model returned NaN or infinity, which cannot be ranked: check its weights\n"
    assert not (tmp_path / "out/pairs").exists()


def test_an_input_with_no_good_case_fails(entail, tmp_path):
    write_jsonl([{"case_id": "1", "fragment": "", "paragraphs": ["a"]}], tmp_path / "a.jsonl")
    assert "no case could be read" in entail("score", tmp_path / "a.jsonl", "--out", tmp_path / "out", status=1)
