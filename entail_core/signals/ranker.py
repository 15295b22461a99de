"""A learned linear ranker over the cheap signals. It sees every pair."""

from collections.abc import Container, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from entail_core.cases import Case
from entail_core.signals.base import CaseColumns, CaseSignal, Columns
from entail_core.signals.history import HISTORY
from entail_core.signals.lexicon import LEXICON_COSINES, LEXICON_SHARES
from entail_core.signals.listwise import fit_weights, log_softmax
from entail_core.signals.overlap import OVERLAPS
from entail_core.signals.profile import PROFILE
from entail_core.text.terms import Floats

_SHARES = (*OVERLAPS, "context_terms", *LEXICON_SHARES)
"""Columns between 0 and 1. Each gives two features: its square root, and its ratio to the case's best."""
_PLAIN = (*PROFILE, *LEXICON_COSINES, *HISTORY)
"""Columns that are features as they are."""
_NEIGHBOURS = (
    "log_rank",
    "previous",
    "next",
    "second_previous",
    "second_next",
    "neighbourhood",
    "best_before",
    "best_after",
)

# Saved models were fitted with the next four values, so changing one needs a new `kind`.
_BEST_SHARE_FLOOR = 0.02
"""Added to the best share before dividing by it, so that the best of very poor matches does not look perfect."""
_NEIGHBOURHOOD_RADIUS = 20
"""In paragraphs. Beyond it, a neighbour would count for under a hundredth."""
_NEIGHBOURHOOD_DECAY = 4
"""A neighbour's weight falls by a factor of e over this many paragraphs, about the length of one argument."""
_EPSILON = 1e-9
"""Keeps a case without any match from dividing by zero."""

_L2_PENALTY = 15.0
"""On the standardised features. It holds the many overlap features, which are strongly correlated, steady."""
_WEIGHT_DECIMALS = 5

_DISTANCES = np.abs(np.arange(-_NEIGHBOURHOOD_RADIUS, _NEIGHBOURHOOD_RADIUS + 1))
_NEIGHBOUR_WEIGHTS = np.where(_DISTANCES == 0, 0, np.exp(-_DISTANCES / _NEIGHBOURHOOD_DECAY))


class Ranker(CaseSignal):
    """Gives the log of each paragraph's share of the case's probability."""

    kind: Literal["ranker"] = "ranker"
    weights: dict[str, float]
    weights_in_context: dict[str, float] | None = None
    """For cases that have a context. Without one, these would leave the ranker too unsure."""
    further_columns: tuple[str, ...] = Field((), exclude_if=lambda names: not names)
    """Other signals' columns, such as a plugin's. Each is a feature as it is, and NaN counts as 0."""

    @model_validator(mode="after")
    def _has_a_weight_for_each_feature(self) -> Self:
        for weights in (self.weights, self.weights_in_context):
            if weights is None:
                continue
            if odd := set(weights) ^ set(_feature_names({*weights, *OVERLAPS}, self.further_columns)):
                raise ValueError(f"the weights do not fit the features, at {min(odd)}")
        return self

    @classmethod
    def fit(cls, training: Sequence[CaseColumns], further_columns: Sequence[str] = ()) -> "Ranker":
        """Fit to `further_columns`, and to whichever of the ranker's own columns the cases have."""
        further = tuple(name for name in further_columns if name not in (*_SHARES, *_PLAIN, *_NEIGHBOURS))

        def fitted(cases: Sequence[CaseColumns], given: Container[str]) -> dict[str, float]:
            features = [_features(columns, given, further) for _, columns in cases]
            weights = fit_weights(features, [case for case, _ in cases], _L2_PENALTY)
            return dict(zip(_feature_names(given, further), weights.round(_WEIGHT_DECIMALS).tolist(), strict=True))

        given = set(training[0].columns)
        with_context = [pairs for pairs in training if pairs.case.context and pairs.case.entailing]
        most_have_a_context = 2 * len(with_context) > len(training)
        return cls(
            weights=fitted(training, given - {"context_terms"}),
            weights_in_context=fitted(with_context, given) if most_have_a_context else None,
            further_columns=further,
        )

    @property
    def needs(self) -> tuple[str, ...]:
        weighed = {*self.weights, *(self.weights_in_context or ())}
        return tuple(name for name in (*_SHARES, *_PLAIN, *self.further_columns) if name in weighed)

    @property
    def gives(self) -> tuple[str, ...]:
        return ("ranker",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        weights = self.weights
        if case.context and self.weights_in_context:
            weights = self.weights_in_context
        vector = np.array([weights[name] for name in _feature_names(weights, self.further_columns)])
        return {"ranker": log_softmax(_features(columns, weights, self.further_columns) @ vector)}


def _feature_names(given: Container[str], further: Sequence[str]) -> list[str]:
    shares = [name for name in _SHARES if name in given]
    plain = [name for name in _PLAIN if name in given]
    return [*shares, *(f"{name}_against_best" for name in shares), *plain, *further, *_NEIGHBOURS]


def _features(columns: Columns, given: Container[str], further: Sequence[str]) -> Floats:
    """A row for each paragraph, in the order of `_feature_names`."""
    shares = np.array([columns[name] for name in _SHARES if name in given], dtype=float)
    against_best = shares / (shares.max(1, keepdims=True) + _BEST_SHARE_FLOOR)
    plain = [columns[name] for name in _PLAIN if name in given]
    plain += [np.nan_to_num(columns[name]) for name in further]
    return np.concatenate([np.sqrt(shares), against_best, np.array([*plain, *_neighbour_features(columns)])]).T


def _neighbour_features(columns: Columns) -> list[Floats]:
    """How the other paragraphs match. Answers cluster, and the first statement of a rule is the one cited."""
    match = _against_best(columns["terms_bm25"])
    log_rank = np.log1p(np.searchsorted(np.sort(-match), -match))

    padded = np.concatenate([[0, 0], match, [0, 0]])
    previous, following = padded[1:-3], padded[3:-1]
    second_previous, second_following = padded[:-4], padded[4:]
    neighbourhood = _sum_over_neighbours(match**2) / (_sum_over_neighbours(np.ones(len(match))) + _EPSILON)

    overall = _against_best(
        columns["terms_bm25"] + columns["best_sentence"] + columns["term_runs_2"] + columns["word_runs_3"]
    )
    best_before = _best_so_far(overall)
    best_after = _best_so_far(overall[::-1])[::-1]
    return [log_rank, previous, following, second_previous, second_following, neighbourhood, best_before, best_after]


def _sum_over_neighbours(values: Floats) -> Floats:
    return np.convolve(values, _NEIGHBOUR_WEIGHTS)[_NEIGHBOURHOOD_RADIUS:-_NEIGHBOURHOOD_RADIUS]


def _best_so_far(values: Floats) -> Floats:
    """For each paragraph, the best value among those before it."""
    return np.append(0, np.maximum.accumulate(values)[:-1])


def _against_best(values: np.ndarray) -> Floats:
    return values.astype(float) / (values.max() + _EPSILON)
