"""Figures for each system, and paired tests between systems.

Cases from one citing decision are alike, so the bootstrap and the permutation test resample decisions, not cases.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from entail_core.evaluation.metrics import Counts
from entail_core.evaluation.outcomes import Outcome, Systems

RESAMPLES = 5_000
RECALL_DEPTHS = (1, 3, 5, 10, 20)
_RESAMPLES_AT_A_TIME = 100
_RESAMPLE_BATCHES = RESAMPLES // _RESAMPLES_AT_A_TIME
_INTERVAL_QUANTILES = (0.025, 0.975)
_TIE_TOLERANCE = 1e-12
"""Differences in F1 that are this close are equal but for rounding."""


def total_counts(outcomes: Sequence[Outcome]) -> Counts:
    return sum((outcome.counts for outcome in outcomes if outcome.entailing is not None), Counts())


def pooled_figures(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Pooled figures for labelled outcomes, with a 95% percentile bootstrap interval for F1."""
    totals = _totals_by_decision(outcomes, grouped_as=outcomes)
    return {
        **total_counts(outcomes).as_metrics(),
        "cases": len(outcomes),
        "citing_decisions": len(totals),
        "f1_interval": _interval(_f1(_bootstrap(totals))) if len(totals) > 1 else None,
    }


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """The pooled figures, and whichever others the outcomes allow: by fold, by depth and by sentence pair."""
    summary = pooled_figures(outcomes)
    if f1_by_fold := _f1_by_fold(outcomes):
        summary["f1_by_fold"] = {str(fold): f1_by_fold[fold] for fold in sorted(f1_by_fold)}
        summary["f1_fold_sd"] = float(np.std(list(f1_by_fold.values()), ddof=1)) if len(f1_by_fold) > 1 else None
    if any(outcome.ranking for outcome in outcomes):
        summary["recall_at"] = {str(depth): _recall_at(depth, outcomes) for depth in RECALL_DEPTHS}
    if all(outcome.sentence_pairs for outcome in outcomes):
        summary["sentence_pairs"] = sum(map(_sentence_pair_counts, outcomes), Counts()).as_metrics()
    return summary


def compare(first: Sequence[Outcome], second: Sequence[Outcome]) -> dict[str, Any] | None:
    """The first system's F1 minus the second's, with a paired bootstrap interval and a p-value.

    Only the cases that both have count. If those come from fewer than two decisions, the result is None.
    """
    second_by_case = {outcome.case_id: outcome for outcome in second}
    first_shared = [outcome for outcome in first if outcome.case_id in second_by_case]
    second_shared = [second_by_case[outcome.case_id] for outcome in first_shared]
    first_totals = _totals_by_decision(first_shared, grouped_as=first_shared)
    second_totals = _totals_by_decision(second_shared, grouped_as=first_shared)
    if len(first_totals) < 2:
        return None
    difference = _f1(first_totals.sum(0)) - _f1(second_totals.sum(0))
    # Side by side, both systems get the same draws.
    first_resampled, second_resampled = np.hsplit(_bootstrap(np.hstack([first_totals, second_totals])), 2)
    return {
        "cases": len(first_shared),
        "f1_difference": float(difference),
        "interval": _interval(_f1(first_resampled) - _f1(second_resampled)),
        "p_value": _permutation_p_value(first_totals, second_totals, difference),
    }


def compare_all(systems: Systems) -> list[dict[str, Any]]:
    comparisons = []
    for first, second in combinations(systems, 2):
        if result := compare(systems[first], systems[second]):
            comparisons.append({"first": first, "second": second, **result})
    return comparisons


def _f1_by_fold(outcomes: Sequence[Outcome]) -> dict[int, float]:
    by_fold: dict[int, Counts] = defaultdict(Counts)
    for outcome in outcomes:
        if outcome.fold is not None:
            by_fold[outcome.fold] += outcome.counts
    return {fold: counts.f1 for fold, counts in by_fold.items()}


def _recall_at(depth: int, outcomes: Sequence[Outcome]) -> float:
    counts = (Counts.of(outcome.ranking[:depth], outcome.entailing or ()) for outcome in outcomes)
    return sum(counts, Counts()).recall


def _totals_by_decision(outcomes: Sequence[Outcome], grouped_as: Sequence[Outcome]) -> np.ndarray:
    """A row for each citing decision, with F1's numerator and denominator.

    The decisions are read from `grouped_as`, so that two systems get matching rows. A case whose decision is unknown
    has a row to itself.
    """
    totals: dict[tuple[bool, str], Counts] = defaultdict(Counts)
    for outcome, reference in zip(outcomes, grouped_as, strict=True):
        group = (True, reference.citing) if reference.citing else (False, reference.case_id)
        totals[group] += outcome.counts
    rows = [(2 * counts.right, counts.given + counts.wanted) for _, counts in sorted(totals.items())]
    return np.array(rows, float).reshape(-1, 2)


def _bootstrap(totals: np.ndarray) -> np.ndarray:
    """A row for each resample: the sum of as many rows of `totals` as it has, drawn with replacement."""
    generator = np.random.default_rng(0)
    sums = []
    for _ in range(_RESAMPLE_BATCHES):
        drawn = generator.integers(len(totals), size=(_RESAMPLES_AT_A_TIME, len(totals)))
        sums.append(np.take(totals.T, drawn, axis=1).sum(axis=2).T)
    return np.vstack(sums)


def _permutation_p_value(first: np.ndarray, second: np.ndarray, observed: np.ndarray) -> float:
    """Two-sided: how often swapping the systems' totals in random decisions gives as large a difference in F1."""
    generator = np.random.default_rng(0)
    batches = []
    for _ in range(_RESAMPLE_BATCHES):
        is_swapped = generator.integers(2, size=(_RESAMPLES_AT_A_TIME, len(first)))
        batches.append(is_swapped @ (second - first))
    moved_to_first = np.vstack(batches)
    by_chance = _f1(first.sum(0) + moved_to_first) - _f1(second.sum(0) - moved_to_first)
    as_large = (np.abs(by_chance) >= abs(observed) - _TIE_TOLERANCE).sum()
    # The observed assignment counts as one of the permutations, so the p-value is never 0.
    return float(1 + as_large) / (1 + RESAMPLES)


def _f1(totals: np.ndarray) -> np.ndarray:
    return totals[..., 0] / np.maximum(totals[..., 1], 1)


def _interval(values: np.ndarray) -> list[float]:
    return [float(bound) for bound in np.quantile(values, _INTERVAL_QUANTILES)]


def _sentence_pair_counts(outcome: Outcome) -> Counts:
    """Every sentence pair of an entailing paragraph counts as entailing."""
    total = Counts()
    for name, (pairs, selected) in zip(outcome.ranking, outcome.sentence_pairs, strict=True):
        if name in (outcome.entailing or ()):
            total += Counts(right=selected, given=selected, wanted=pairs)
        else:
            total += Counts(given=selected)
    return total
