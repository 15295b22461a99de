"""Figures for each system, and paired tests between systems.

A judge's citations are alike, so it is citing decisions that are resampled, not cases.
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


def total_counts(outcomes: Sequence[Outcome]) -> Counts:
    return sum((outcome.counts for outcome in outcomes if outcome.entailing is not None), Counts())


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Pooled figures for labelled outcomes, with a 95% percentile bootstrap interval for F1."""
    totals = _by_decision(outcomes, outcomes)
    summary: dict[str, Any] = {**total_counts(outcomes).as_metrics(), "cases": len(outcomes)}
    summary["citing_decisions"] = len(totals)
    summary["f1_interval"] = _interval(_f1(_bootstrap(totals))) if len(totals) > 1 else None
    by_fold: dict[int, Counts] = defaultdict(Counts)
    for outcome in outcomes:
        if outcome.fold is not None:
            by_fold[outcome.fold] += outcome.counts
    if by_fold:
        summary["f1_by_fold"] = {str(fold): by_fold[fold].f1 for fold in sorted(by_fold)}
        summary["f1_fold_sd"] = float(np.std([c.f1 for c in by_fold.values()], ddof=1)) if len(by_fold) > 1 else None
    if all(outcome.ranking for outcome in outcomes):
        summary["recall_at"] = {
            str(depth): sum((Counts.of(o.ranking[:depth], o.entailing or ()) for o in outcomes), Counts()).recall
            for depth in RECALL_DEPTHS
        }
    if all(outcome.sentence_pairs for outcome in outcomes):
        summary["sentence_pairs"] = sum(map(_sentence_pair_counts, outcomes), Counts()).as_metrics()
    return summary


def compare(first: Sequence[Outcome], second: Sequence[Outcome]) -> dict[str, Any] | None:
    """First's F1 less second's, on the cases that both have; None if those come from under two decisions.

    The interval is a paired bootstrap's. The two-sided p-value is from swapping the systems decision by decision.
    """
    theirs = {outcome.case_id: outcome for outcome in second}
    shared = [outcome for outcome in first if outcome.case_id in theirs]
    ours, others = _by_decision(shared, shared), _by_decision([theirs[o.case_id] for o in shared], shared)
    if len(ours) < 2:
        return None
    difference = _f1(ours.sum(0)) - _f1(others.sum(0))
    generator = np.random.default_rng(0)
    swapped = np.vstack(
        [
            generator.integers(2, size=(_RESAMPLES_AT_A_TIME, len(ours))) @ (others - ours)
            for _ in range(RESAMPLES // _RESAMPLES_AT_A_TIME)
        ]
    )
    by_chance = _f1(ours.sum(0) + swapped) - _f1(others.sum(0) - swapped)
    resampled = _bootstrap(np.hstack([ours, others]))
    return {
        "cases": len(shared),
        "f1_difference": float(difference),
        "interval": _interval(_f1(resampled[:, :2]) - _f1(resampled[:, 2:])),
        "p_value": float(1 + (np.abs(by_chance) >= abs(difference) - 1e-12).sum()) / (1 + RESAMPLES),
    }


def compare_all(systems: Systems) -> list[dict[str, Any]]:
    results = ((first, second, compare(systems[first], systems[second])) for first, second in combinations(systems, 2))
    return [{"first": first, "second": second, **result} for first, second, result in results if result]


def _by_decision(outcomes: Sequence[Outcome], grouped_as: Sequence[Outcome]) -> np.ndarray:
    """F1's numerator and denominator for each citing decision. A case whose decision is unknown stands alone."""
    totals: dict[tuple[bool, str], Counts] = defaultdict(Counts)
    for outcome, guide in zip(outcomes, grouped_as, strict=True):
        totals[bool(guide.citing), guide.citing or guide.case_id] += outcome.counts
    return np.array([(2 * c.right, c.given + c.wanted) for _, c in sorted(totals.items())], float).reshape(-1, 2)


def _bootstrap(totals: np.ndarray) -> np.ndarray:
    generator = np.random.default_rng(0)
    size = (_RESAMPLES_AT_A_TIME, len(totals))
    rounds = range(RESAMPLES // _RESAMPLES_AT_A_TIME)
    return np.vstack([np.take(totals.T, generator.integers(len(totals), size=size), 1).sum(2).T for _ in rounds])


def _f1(totals: np.ndarray) -> np.ndarray:
    return totals[..., 0] / np.maximum(totals[..., 1], 1)


def _interval(values: np.ndarray) -> list[float]:
    return [float(bound) for bound in np.quantile(values, [0.025, 0.975])]


def _sentence_pair_counts(outcome: Outcome) -> Counts:
    """Every sentence pair of an entailing paragraph counts as entailing."""
    total = Counts()
    for name, (pairs, selected) in zip(outcome.ranking, outcome.sentence_pairs, strict=True):
        entails = name in (outcome.entailing or ())
        total += Counts(selected * entails, selected, pairs * entails)
    return total
