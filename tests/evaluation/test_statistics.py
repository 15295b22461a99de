from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from entail_core.evaluation.metrics import Counts
from entail_core.evaluation.outcomes import Outcome
from entail_core.evaluation.statistics import compare, summarise


def outcomes(hits):
    return [Outcome(str(number), ("1" if hit else "2",), ("1",)) for number, hit in enumerate(hits)]


def test_the_first_papers_best_run():
    counts = Counts(right=34, given=52, wanted=45)
    assert [round(value, 4) for value in (counts.precision, counts.recall, counts.f1)] == [0.6538, 0.7556, 0.7010]


def test_the_second_papers_table_5():
    selected, entailing = np.repeat([[1, 0, 1, 0], [1, 1, 0, 0]], [118, 64, 168, 4699], axis=1).astype(bool)
    counts = Counts.of_flags(selected, entailing)
    assert [round(value, 2) for value in (counts.precision, counts.recall, counts.f1)] == [0.41, 0.65, 0.50]


def test_pooled_figures_folds_recall_and_sentence_pairs():
    summary = summarise(
        [
            Outcome("1", ("a",), ("a", "c"), "x", 1, ("a", "b", "c"), ((4, 1), (2, 0), (3, 0))),
            Outcome("2", ("a", "b"), ("b",), "y", 2, ("a", "b"), ((5, 2), (1, 1))),
            Outcome("3", (), ("b",), "y", 2, ("a", "b"), ((1, 0), (2, 0))),
        ]
    )
    assert (summary["precision"], summary["recall"], summary["f1"]) == pytest.approx((2 / 3, 1 / 2, 4 / 7))
    assert summary["f1_by_fold"] == pytest.approx({"1": 2 / 3, "2": 1 / 2})
    assert summary["f1_fold_sd"] == pytest.approx((1 / 6) / 2**0.5)
    assert (summary["recall_at"]["1"], summary["recall_at"]["3"]) == (1 / 4, 1)
    assert (summary["sentence_pairs"]["precision"], summary["sentence_pairs"]["recall"]) == (2 / 4, 2 / 10)


def test_the_interval_is_the_binomials_and_widens_when_cases_cluster():
    independent = outcomes([True] * 200 + [False] * 200)
    assert summarise(independent)["f1_interval"] == pytest.approx([0.451, 0.549], abs=0.005)
    clustered = [replace(outcome, citing=str(number // 25)) for number, outcome in enumerate(independent)]
    assert summarise(clustered)["f1_interval"] == pytest.approx([0.25, 0.75], abs=0.01)
    assert summarise(clustered[:25])["f1_interval"] is None


def test_the_paired_test_is_the_sign_test_where_cases_are_independent():
    first = outcomes([True] * 12 + [False] * 4 + [True] * 30)
    second = outcomes([False] * 12 + [True] * 4 + [True] * 40)
    result = compare(first, second[::-1])
    assert (result["cases"], result["f1_difference"]) == (46, pytest.approx(8 / 46))
    assert result["p_value"] == pytest.approx(binomtest(12, 16).pvalue, abs=0.01)
    assert result["interval"][0] < 8 / 46 < result["interval"][1]
    assert compare(first, first)["p_value"] == 1


def test_wins_from_one_citing_decision_are_one_win():
    first = [replace(outcome, citing=str(number // 20)) for number, outcome in enumerate(outcomes([True] * 60))]
    assert compare(first, outcomes([False] * 20 + [True] * 40))["p_value"] == 1
