"""Weights for several systems' rankings, fitted to labelled cases."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from entail_core.errors import InputError
from entail_core.evaluation.folds import k_folds, leak_groups
from entail_core.methods.combining import Pooled
from entail_core.methods.selection import Threshold
from entail_core.settings import Settings
from entail_core.signals.listwise import fit_weights, log_softmax
from entail_core.text.terms import Floats

_L2_PENALTY = 3.0
_MOST_TRAINING_CASES = 2_000
"""So few weights settle long before this, and more cases only cost time."""
_SMALLEST_PROBABILITY = 1e-6
_SMALLEST_SPREAD = 1e-12
_FEATURES = ("score", "standard_score", "log_rank")


class SystemWeights(Settings):
    name: str
    gives_probabilities: bool
    """Whether all its scores lay between 0 and 1. They are then weighed as log-odds."""
    score: float
    standard_score: float
    """For the score in standard deviations from the case's best."""
    log_rank: float
    """For the negated logarithm of the rank."""


class Weights(Settings):
    """A softmax over each case's candidates, and the rule that selects from it."""

    systems: tuple[SystemWeights, ...]
    rule: Threshold

    def probabilities(self, pooled: Pooled) -> Floats:
        as_log_odds = np.array([system.gives_probabilities for system in self.systems])
        vector = np.array([getattr(system, feature) for feature in _FEATURES for system in self.systems])
        return _probabilities(_features(pooled, as_log_odds), vector)

    def for_systems(self, names: Sequence[str], pool: Sequence[Pooled]) -> Self:
        """These weights in the order of `names`. A system is found by its name, or else by its place among the rest."""
        by_name = {system.name: system for system in self.systems}
        if len(names) != len(self.systems):
            raise InputError(f"the weights are for {', '.join(by_name)}, but the systems are {', '.join(names)}")
        unnamed = iter(system for system in self.systems if system.name not in names)
        systems = tuple(by_name.get(name) or next(unnamed) for name in names)
        for name, system, is_bounded in zip(names, systems, _gives_probabilities(pool), strict=True):
            if system.gives_probabilities and not is_bounded and name != system.name:
                raise InputError(
                    f"{name} would take the weights of {system.name}, whose scores lay between 0 and 1, but its own do "
                    f"not: give the runs in the order {', '.join(by_name)}, or name them so"
                )
        return self.model_copy(update={"systems": systems})


class Stacker:
    """Fits weights to any part of a pool of cases. The features are computed once."""

    def __init__(self, pool: Sequence[Pooled], names: Sequence[str]) -> None:
        self._cases = [pooled.case for pooled in pool]
        self._names = names
        self._as_log_odds = _gives_probabilities(pool)
        self._features = [_features(pooled, self._as_log_odds) for pooled in pool]
        self.labelled = [index for index, case in enumerate(self._cases) if case.entailing is not None]
        # A case teaches nothing if no system ranks its answer.
        self._has_answer = [any(case.labels) for case in self._cases]

    def folds(self, most: int) -> list[list[int]]:
        """The labelled cases that each fold holds out."""
        cases = [self._cases[index] for index in self.labelled]
        group_count = len(set(leak_groups(cases)))
        if group_count < 2:
            raise InputError("fitting weights needs labelled cases from two citing decisions or more: use --by rank")
        return [[self.labelled[index] for index in fold.held_out] for fold in k_folds(cases, min(most, group_count))]

    def fit(self, held_out: Sequence[int] = ()) -> Weights:
        training = [index for index in sorted(set(self.labelled) - set(held_out)) if self._has_answer[index]]
        if not training:
            raise InputError("the runs rank too few of the labelled answers to fit weights: check the paragraphs' ids")
        if len(training) > _MOST_TRAINING_CASES:
            training = np.random.default_rng(0).choice(training, _MOST_TRAINING_CASES, replace=False).tolist()
        features = [self._features[index] for index in training]
        vector = fit_weights(features, [self._cases[index] for index in training], _L2_PENALTY)
        systems = [
            SystemWeights(name=name, gives_probabilities=is_bounded, **dict(zip(_FEATURES, weights, strict=True)))
            for name, is_bounded, weights in zip(
                self._names, self._as_log_odds.tolist(), vector.reshape(len(_FEATURES), -1).T.tolist(), strict=True
            )
        ]
        rule = Threshold.for_expected_f1([_probabilities(matrix, vector) for matrix in features])
        return Weights(systems=tuple(systems), rule=rule)


def _gives_probabilities(pool: Sequence[Pooled]) -> np.ndarray:
    scores = np.concatenate([pooled.scores for pooled in pool])
    return np.asarray(~((scores < 0) | (scores > 1)).any(axis=0))


def _features(pooled: Pooled, as_log_odds: np.ndarray) -> Floats:
    """A row for each candidate, and for each of `_FEATURES` a column for each system.

    What a system leaves out comes just after its last rank. A system that lacks the case has constant columns, which
    the softmax ignores.
    """
    scores = np.nan_to_num(pooled.filled_scores())
    bounded = np.clip(scores[:, as_log_odds], _SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY)
    scores[:, as_log_odds] = np.log(bounded / (1 - bounded))
    scores -= scores.max(axis=0)
    spread = np.maximum(scores.std(axis=0), _SMALLEST_SPREAD)
    is_ranked = np.isfinite(pooled.ranks)
    ranks = np.where(is_ranked, pooled.ranks, is_ranked.sum(axis=0) + 1)
    return np.hstack([scores, scores / spread, -np.log(ranks)])


def _probabilities(features: Floats, vector: Floats) -> Floats:
    return np.exp(log_softmax(features @ vector))
