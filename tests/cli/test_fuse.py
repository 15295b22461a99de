import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.cli.stored_runs import noisy_scores, unlabelled, write_campaign, write_run, write_table
from tests.invented import many_cases, write_labels

STORED_V1 = Path(__file__).parents[1] / "stored/v1/run"
CASES = many_cases(120)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).write_text(text)
    return name


def pairs(folder):
    return pd.read_parquet(f"{folder}/pairs").set_index(["case_id", "paragraph_id"])


def answers(folder):
    cases = pd.read_parquet(f"{folder}/cases")
    return dict(zip(cases.case_id, map(list, cases.selected), strict=True))


def f1(folder):
    return json.loads(Path(folder, "metrics.json").read_text())["f1"]


def test_without_labels_it_fuses_by_reciprocal_rank_however_the_ids_are_spelled(entail):
    trec = write("a.run", "007 Q0 001.txt 1 9 a\n007 Q0 002.txt 2 8 a\n007 Q0 003.txt 3 7 a\n")
    table = write("b.csv", "case_id,paragraph_id,score\n7,3,0.1\n7,2,0.9\n8,1,0.5\n")
    output = entail("fuse", trec, table, "--out", "out", "--submission", "mine")
    expected = {("007", "001"): 1 / 61, ("007", "002"): 1 / 62 + 1 / 61, ("007", "003"): 1 / 63 + 1 / 62}
    assert pairs("out").score.to_dict() == pytest.approx(expected | {("8", "1"): 1 / 61})
    assert pairs("out").score_2.isna().tolist() == [True, False, False, False]
    assert Path("out/submission-mine.txt").read_text() == "007 002 mine\n8 1 mine\n"
    assert "a lacks 1 of the 2 cases" in output


def test_a_vote_takes_the_majority_and_settles_a_tie_by_rank(entail):
    write("s.txt", "1 1 a\n1 2 a\n1 1 b\n1 2 b\n1 3 b\n2 1 a\n2 2 b\n")
    write("c.csv", "case_id,paragraph_id,score\n1,4,1\n2,3,9\n2,2,8\n")
    entail("fuse", "s.txt", "c.csv", "--by", "vote", "--out", "out")
    assert answers("out") == {"1": ["1", "2"], "2": ["2"]}


def test_a_campaigns_seeds_are_averaged_into_one_more_system(entail):
    scores = {("default", seed): noisy_scores(CASES, 1.5, seed) for seed in range(3)}
    write_campaign("campaign", CASES, scores | {("bm25", 0): noisy_scores(CASES, 0, 9)})
    entail("fuse", "campaign", "--system", "default seed *", "--by", "mean", "--out", "average")
    assert pairs("average").score.tolist() == pytest.approx(np.mean(list(scores.values()), axis=0).ravel())
    metrics = json.loads(entail("evaluate", "campaign", "average", "--json"))["metrics"]
    assert len(metrics) == 5
    assert max(metrics, key=lambda name: metrics[name]["f1"]) == "average"


def test_a_single_pair_can_be_fused_and_read_back(entail):
    entail("fuse", write("a.csv", "case_id,paragraph_id,score,label\n1,1,2,1"), "--by", "mean", "--out", "out")
    assert json.loads(entail("evaluate", "out", "--json"))["metrics"]["out"]["f1"] == 1


def test_the_mean_selects_as_many_as_the_average_system(entail):
    write("s.txt", "1 1 a\n1 2 a\n2 1 a\n1 1 b\n1 2 b\n2 2 b\n")
    entail("fuse", "s.txt", "--by", "mean", "--out", "out")
    assert answers("out") == {"1": ["1", "2"], "2": ["1"]}


def test_fitted_weights_beat_each_system_and_ignore_a_useless_one(entail):
    write_run("stored", CASES, noisy_scores(CASES, 1.5, 1))
    write_table(Path("few.csv"), CASES, [1000 * scores for scores in noisy_scores(CASES, 1.5, 2)], best=3)
    write_table(Path("noise.csv"), CASES, noisy_scores(CASES, 0, 3))
    inputs = ["stored", "few.csv", "noise.csv"]
    entail("fuse", *inputs, "--out", "weighed")
    entail("fuse", *inputs, "--out", "ranked", "--by", "rank")
    metrics = json.loads(entail("evaluate", *inputs, "ranked", "weighed", "--json"))["metrics"]
    assert metrics.pop("weighed")["f1"] == f1("weighed") > max(figures["f1"] for figures in metrics.values()) + 0.05
    folds = pd.read_parquet("weighed/cases").groupby("citing").fold
    assert (folds.nunique().max(), folds.first().nunique()) == (1, 10)


def test_no_label_of_a_fold_reaches_its_own_scores_or_answers(entail):
    scores = noisy_scores(CASES, 1, 1)
    entail("fuse", write_run("run", CASES, scores), "--out", "first")
    first = pairs("first")
    in_fold = set(first[first.fold == 1].index.get_level_values("case_id"))
    changed = [case.labelled(["1", "2"]) if case.case_id in in_fold else case for case in CASES]
    entail("fuse", "run", "--labels", write_labels(changed, Path("labels.json")), "--out", "second")
    is_same = (first[["score", "selected"]] == pairs("second")[["score", "selected"]]).all(axis=1)
    assert is_same.tolist() == (first.fold == 1).tolist()


def test_weights_from_labelled_runs_apply_to_a_test_set(entail):
    test_cases = [replace(case, fragment=f"Later. {case.fragment}") for case in many_cases(30, seed=5)]
    for split, cases in (("dev", CASES), ("test", test_cases)):
        Path(split).mkdir()
        write_run(f"{split}/noise", cases if split == "dev" else unlabelled(cases), noisy_scores(cases, 0, 1))
        write_table(Path(f"{split}/good.csv"), cases, noisy_scores(cases, 8, 2))
    entail("fuse", "dev/noise", "dev/good.csv", "--out", "dev/fused")
    entail("fuse", "test/good.csv", "test/noise", "--weights", "dev/fused", "--out", "by-name")
    assert answers("by-name") == {case.case_id: list(case.entailing) for case in test_cases}

    Path("test/good.csv").rename("test/other.csv")
    output = entail("fuse", "test/other.csv", "test/noise", "--weights", "dev/fused", "--out", "by-order")
    assert "other takes the weights of good" in output
    assert answers("by-order") == answers("by-name")
    assert "are for noise, good" in entail("fuse", "test/noise", "--weights", "dev/fused", "--out", "x", status=1)
    assert "not held out" in entail("fuse", "dev/noise", "dev/good.csv", "--weights", "dev/fused", "--out", "again")


def test_an_answer_that_no_run_ranks_counts_as_missed_and_an_unlabelled_case_is_scored(entail):
    write_table(Path("best.csv"), CASES, noisy_scores(CASES, 1, 1), best=2)
    labels = write_labels(CASES[:100], Path("labels.json"))
    entail("fuse", "best.csv", "--labels", labels, "--top", 1, "--out", "out")
    metrics = json.loads(entail("evaluate", "out", "best.csv", "--labels", labels, "--json"))["metrics"]
    assert metrics["out"]["wanted"] == 100
    assert metrics["out"]["f1"] == f1("out") == pytest.approx(metrics["best"]["f1"], abs=0.03)
    assert metrics["out"]["recall_at"]["20"] < 1
    assert pd.read_parquet("out/cases").fold.isna().sum() == 20
    entail("report", "out")


def test_the_result_is_an_ordinary_run(entail):
    entail("evaluate", STORED_V1, "--trec", "trec")
    entail("fuse", STORED_V1, "trec/run.run", "--out", "out")
    assert answers("out") == answers(STORED_V1)
    entail("select", "out", "--top", 2, "--out", "two", "--submission", "two")
    assert len(Path("two/submission-two.txt").read_text().splitlines()) == 12
    entail("select", "out", "--at-least", 1, "--out", "same")
    assert answers("same") == answers("out")
    entail("report", "out")
    assert "6 cases, scored by fusion" in Path("out/report.html").read_text("utf-8")
    kept, original = (pd.read_parquet(f"{run}/cases").sort_values("case_id") for run in ("out", STORED_V1))
    assert list(map(list, kept.paragraphs)) == list(map(list, original.paragraphs))


def test_a_finished_fusion_is_replaced_only_with_overwrite(entail):
    write("a.csv", "case_id,paragraph_id,score\n1,1,2\n1,2,1\n")
    entail("fuse", "a.csv", "--out", "out")
    entail("fuse", "a.csv", "--out", "out")
    write("a.csv", "case_id,paragraph_id,score\n1,1,2\n1,2,3\n")
    assert "--overwrite" in entail("fuse", "a.csv", "--out", "out", status=1)
    assert "folder of its own" in entail("fuse", "out", "--out", "out", "--overwrite", status=1)
    assert answers("out") == {"1": ["1"]}
    entail("fuse", "a.csv", "--out", "out", "--overwrite")
    assert answers("out") == {"1": ["2"]}


def test_runs_of_different_cases_with_the_same_ids_are_refused(entail):
    for seed in (1, 2):
        cases = many_cases(6, seed=seed)
        write_run(f"set-{seed}", unlabelled(cases), noisy_scores(cases, 1, seed))
    assert "another fragment" in entail("fuse", "set-1", "set-2", "--out", "out", status=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.csv --by weights", "needs labels"),
        ("a.csv --labels one.json", "two citing decisions"),
        ("a.csv --labels other.json", "labels none of the runs' cases"),
        ("a.csv --system b", "the runs have 'a'"),
        ("a.csv other.csv", "shares no case"),
        ("RUN a.csv", "ranks paragraph 0 of case 001"),
        ("a.csv --weights RUN", "has no fitted weights"),
    ],
)
def test_what_cannot_be_fused_is_explained(entail, arguments, message):
    write("a.csv", "case_id,paragraph_id,score\n1,0,2\n1,1,1\n")
    write("other.csv", "case_id,paragraph_id,score\nq1,1,2\n")
    write("one.json", '{"1": [1]}')
    write("other.json", '{"9": [1]}')
    words = [STORED_V1 if word == "RUN" else word for word in arguments.split()]
    assert message in entail("fuse", *words, "--out", "out", status=1)
    assert not Path("out/run.json").exists()
