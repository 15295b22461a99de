"""A learned ranker over the cheap signals. It sees every pair."""

from collections.abc import Container, Sequence
from typing import Literal

import numpy as np
from pydantic import field_validator

from entail_core.cases import Case
from entail_core.signals.base import CaseSignal, Columns, Pairs
from entail_core.signals.history import HISTORY
from entail_core.signals.lexicon import LEXICON_COSINES, LEXICON_SHARES
from entail_core.signals.listwise import fit_weights, log_softmax
from entail_core.signals.overlap import OVERLAPS
from entail_core.signals.profile import PROFILE
from entail_core.signals.terms import Floats

_SHARES = (*OVERLAPS, "context_terms", *LEXICON_SHARES)
"""Each gives two features: its root, and its ratio to the case's best."""
_AS_THEY_ARE = (*PROFILE, *LEXICON_COSINES, *HISTORY)
_NEIGHBOURS = (
    *("log_rank", "previous", "next", "second_previous", "second_next", "neighbourhood", "best_before", "best_after"),
)
_PENALTY = 15.0
_NEARNESS = np.exp(-np.abs(np.arange(-20, 21)) / 4) * (np.arange(-20, 21) != 0)


class Ranker(CaseSignal):
    """Gives the log of each paragraph's share of the case's probability."""

    kind: Literal["ranker"] = "ranker"
    weights: dict[str, float]
    weights_in_context: dict[str, float] | None = None
    """For cases that have a context. Without one, these would leave the ranker too unsure."""

    @field_validator("weights", "weights_in_context")
    @classmethod
    def _one_for_each_feature(cls, weights: dict[str, float] | None) -> dict[str, float] | None:
        if weights is not None and (odd := set(weights) ^ set(_feature_names({*weights, *OVERLAPS}))):
            raise ValueError(f"the weights do not fit the features, at {min(odd)}")
        return weights

    @classmethod
    def fit(cls, training: Sequence[Pairs]) -> "Ranker":
        """To whichever of its signals the pairs have."""

        def fitted(cases: Sequence[Pairs], given: Container[str]) -> dict[str, float]:
            weights = fit_weights([_features(p.columns, given) for p in cases], [p.case for p in cases], _PENALTY)
            return dict(zip(_feature_names(given), weights.round(5).tolist(), strict=True))

        given = set(training[0].columns)
        in_context = [pairs for pairs in training if pairs.case.context and pairs.case.entailing]
        return cls(
            weights=fitted(training, given - {"context_terms"}),
            weights_in_context=fitted(in_context, given) if 2 * len(in_context) > len(training) else None,
        )

    @property
    def needs(self) -> tuple[str, ...]:
        read = {*self.weights, *(self.weights_in_context or ())}
        return tuple(name for name in (*_SHARES, *_AS_THEY_ARE) if name in read)

    @property
    def gives(self) -> tuple[str, ...]:
        return ("ranker",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        weights = (self.weights_in_context if case.context else None) or self.weights
        logits = _features(columns, weights) @ np.array([weights[name] for name in _feature_names(weights)])
        return {"ranker": log_softmax(logits)}


def _feature_names(given: Container[str]) -> list[str]:
    shares = [name for name in _SHARES if name in given]
    others = [name for name in _AS_THEY_ARE if name in given]
    return [*shares, *(f"{name}_against_best" for name in shares), *others, *_NEIGHBOURS]


def _features(columns: Columns, given: Container[str]) -> Floats:
    """A row for each paragraph, in the order of `_feature_names`."""
    shares = np.array([columns[name] for name in _SHARES if name in given], dtype=float)
    against_best = shares / (shares.max(1, keepdims=True) + 0.02)
    others = [columns[name] for name in _AS_THEY_ARE if name in given]
    return np.concatenate([np.sqrt(shares), against_best, np.array([*others, *_neighbours(columns)])]).T


def _neighbours(columns: Columns) -> list[Floats]:
    """How the other paragraphs match. Answers cluster, and the first statement of a rule is the one cited."""
    match = _relative(columns["terms_bm25"])
    mixed = _relative(
        columns["terms_bm25"] + columns["best_sentence"] + columns["term_runs_2"] + columns["word_runs_3"]
    )
    around = np.concatenate([[0, 0], match, [0, 0]])

    def nearby(values: Floats) -> Floats:
        return np.convolve(values, _NEARNESS)[20:-20]

    return [
        np.log1p(np.searchsorted(np.sort(-match), -match)),
        *(around[1:-3], around[3:-1], around[:-4], around[4:]),
        nearby(match**2) / (nearby(np.ones(len(match))) + 1e-9),
        np.append(0, np.maximum.accumulate(mixed)[:-1]),
        np.append(np.maximum.accumulate(mixed[::-1])[::-1][1:], 0),
    ]


def _relative(values: np.ndarray) -> Floats:
    return values.astype(float) / (values.max() + 1e-9)
