from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from entail_core.evaluation.metrics import Counts
from entail_core.methods.selection import SimilarityAndBert, Threshold, ranks


def test_ties_go_to_the_earlier_paragraph():
    assert ranks(np.array([1.0, 3.0, 3.0, 0.0])).tolist() == [3, 1, 2, 4]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (Threshold(threshold=0.5), [1, 2, 3]),
        (Threshold(threshold=0.5, at_most=2), [1, 3]),
        (Threshold(threshold=0.95), []),
        (Threshold(threshold=0.95, at_least=1), [1]),
        (Threshold(at_least=2), [1, 3]),
        (Threshold(at_most=3), [1, 2, 3]),
        (Threshold(margin=0.25), [1, 3]),
        (Threshold(margin=0.5, threshold=0.8), [1]),
    ],
)
def test_threshold(rule, expected):
    assert np.flatnonzero(rule.select(np.array([0.1, 0.9, 0.5, 0.7]), {})).tolist() == expected


@given(
    st.lists(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1, max_size=6), min_size=1, max_size=5),
)
def test_no_threshold_beats_the_fitted_one(cases):
    scores = [np.array([score for score, _ in case], dtype=float) for case in cases]
    labels = [[label for _, label in case] for case in cases]

    def f1(rule):
        selected = np.concatenate([rule.select(case_scores, {}) for case_scores in scores])
        return Counts.of_flags(selected, np.concatenate(labels)).f1

    best = max(f1(Threshold(threshold=threshold)) for threshold in range(7))
    assert f1(Threshold.for_best_f1(scores, labels)) == best


@given(st.lists(st.lists(st.floats(0.01, 1), min_size=1, max_size=3), min_size=1, max_size=3))
def test_no_choice_of_answers_has_a_higher_expected_f1(cases):
    cases = [np.array(sorted(case, reverse=True)) for case in cases]

    def expected_f1(counts):
        hits = sum(case[:count].sum() for case, count in zip(cases, counts, strict=True))
        answers = sum(case.sum() for case in cases)
        return 2 * hits / (sum(counts) + answers)

    rule = Threshold.for_expected_f1(cases)
    best = max(map(expected_f1, product(*(range(1, len(case) + 1) for case in cases))))
    assert expected_f1([rule.select(case, {}).sum() for case in cases]) == pytest.approx(best)


@pytest.mark.parametrize(
    ("similarity", "confidence", "expected"),
    [
        pytest.param([0.5, 0.4, 0.35, 0.1], [0.1, 0.1, 0.1, 0.4], [0, 1], id="at most two"),
        pytest.param([0.5, 0.3, 0.2, 0.1], [0.1, 0.1, 0.1, 0.1], [0, 1], id="at the threshold counts"),
        pytest.param([0.4, 0.5, 0.2, 0.1], [0.1, 0.1, 0.6, 0.9], [1, 3], id="bert pushes out the weakest"),
        pytest.param([0.5, 0.1, 0.2, 0.1], [0.1, 0.1, 0.1, 0.5], [0, 3], id="bert joins"),
        pytest.param([0.5, 0.4, 0.2, 0.1], [0.1, 0.9, 0.1, 0.1], [0, 1], id="bert agrees"),
        pytest.param([0.2, 0.1, 0.1, 0.1], [0.1, 0.1, 0.9, 0.1], [2], id="bert alone"),
        pytest.param([0.1, 0.2, 0.1, 0.1], [0.1, 0.1, 0.4, 0.1], [1], id="always one"),
    ],
)
def test_algorithm_1(similarity, confidence, expected):
    rule = SimilarityAndBert(threshold=0.3, min_bert=0.5)
    assert np.flatnonzero(rule.select(np.array(similarity), {"confidence": np.array(confidence)})).tolist() == expected
