import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from entail_core import make_case
from entail_core.runs.output_folder import OutputFolder
from entail_core.runs.submission import add_submission
from tests.cli.stored_runs import write_run, write_table
from tests.invented import example_cases, many_cases, write_labels


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "baseline"
    add_submission(OutputFolder(write_run(out, example_cases())), "same")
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
    [
        ("1 2 t", False, "give --labels"),
        ("1 2", True, "line 1"),
        ("", True, "is empty"),
        ("9 1 t", True, "case 9"),
        ("1 2 0.5\n1 3 0.25", True, "A table of scores needs"),
    ],
)
def test_a_bad_submission_is_explained(entail, tmp_path, content, labelled, message):
    (tmp_path / "s.txt").write_text(content)
    flags = ["--labels", write_labels(many_cases(3), tmp_path / "labels.json")] * labelled
    assert message in entail("evaluate", tmp_path / "s.txt", *flags, status=1)


def test_an_exported_trec_run_and_its_qrels_give_the_runs_own_figures(entail, run, tmp_path):
    stored = json.loads(entail("evaluate", run, "--trec", tmp_path, "--json"))["metrics"]["baseline"]
    output = entail("evaluate", tmp_path / "baseline.run", "--labels", tmp_path / "qrels.txt", "--json")
    outside = json.loads(output)["metrics"]["baseline"]
    assert (outside["f1"], outside["recall_at"]) == (stored["f1"], stored["recall_at"])


def test_what_a_run_of_the_best_few_leaves_out_counts_as_missed(entail, tmp_path):
    (tmp_path / "labels.json").write_text('{"001": ["002.txt", "009.txt"], "002": ["001.txt"], "003": ["001.txt"]}')
    (tmp_path / "few.csv").write_text("case_id,paragraph_id,score\n1,2,.9\n1,3,.8\n2,4,.4\n2,1,.3\n7,1,1")

    def evaluated(*flags):
        result = json.loads(entail("evaluate", tmp_path / "few.csv", "--labels", tmp_path / "labels.json", *flags))
        return [result["metrics"]["few"][name] for name in ("right", "given", "wanted")], result["notes"]

    counts, notes = evaluated("--json")
    assert counts == [1, 2, 4]
    assert notes == [
        "few has 1 case without a label, left out.",
        "few does not answer 1 labelled case, counted as missed.",
    ]
    assert evaluated("--json", "--top", 2)[0] == [2, 4, 4]
    assert evaluated("--json", "--threshold", 0.85, "--at-least", 0)[0] == [1, 1, 4]


def test_a_table_may_bring_its_own_labels_years_and_systems(entail, tmp_path):
    rows = ["a,1,1,2,1,2001", "a,1,2,1,0,2001", "b,1,1,1,1,2001", "b,1,2,2,0,2001"]
    (tmp_path / "s.csv").write_text("\n".join(["system,case_id,paragraph_id,score,label,year", *rows]))
    breakdown = json.loads(entail("evaluate", tmp_path / "s.csv", "--json"))["breakdown"]
    assert {name: traits["year"]["2001"]["f1"] for name, traits in breakdown.items()} == {"a": 1, "b": 0}


def test_a_rule_for_a_stored_run_is_refused(entail, run):
    assert "entail select" in entail("evaluate", run, "--top", 2, status=2)


def test_the_error_analysis_groups_the_cases_of_a_run_and_of_a_table_beside_it(entail, tmp_path):
    texts = [
        "The keeper of a ferry must post the fares where every passenger can read them.",
        "Costs follow.",
        "So ordered.",
    ]
    quoted = make_case("1", "It held that THE KEEPER of a ferry, must post the fares.", texts, [1])
    seven_words = make_case("2", "Indeed the keeper of a ferry must post " + "prices " * 20, texts, [1, 2])
    cases = [
        replace(quoted, year=2001, citing="2001 FCA 900"),
        replace(seven_words, year=2002, citing="[2002] UKHL 900"),
        make_case("3", "Fares are public.", texts, [1]),
    ]
    write_run(tmp_path / "stored", cases, np.array([[3, 2, 1], [3, 2, 1], [1, 2, 3]], float))
    write_table(tmp_path / "table.csv", cases, np.array([[1, 2, 3]] * 2 + [[3, 2, 1]]))
    inputs = [tmp_path / "stored", tmp_path / "table.csv"]
    breakdown = json.loads(entail("evaluate", *inputs, "--json"))["breakdown"]
    f1 = {trait: {name: group["f1"] for name, group in groups.items()} for trait, groups in breakdown["stored"].items()}
    assert f1 == {
        "year": {"2001": 1, "2002": 2 / 3, "unknown": 0},
        "court": {"FCA": 1, "UKHL": 2 / 3, "unknown": 0},
        "fragment_words": {"1-19": 0.5, "20-39": 2 / 3},
        "answers": {"1": 0.5, "2": 2 / 3},
        "wording": {"quoted": 1, "paraphrased": 0.4},
    }
    assert ["paraphrased", "2", "0.400", "0.400"] in map(str.split, entail("evaluate", *inputs).splitlines())
