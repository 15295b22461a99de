"""A learned ranker over the cheap signals. It sees every pair."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import field_validator

from entail_core.cases import Case
from entail_core.signals.base import CaseSignal, Columns, Pairs
from entail_core.signals.listwise import fit_weights, log_softmax
from entail_core.signals.overlap import OVERLAPS
from entail_core.signals.profile import PROFILE
from entail_core.signals.terms import Floats

FEATURES = (
    *OVERLAPS,
    *(f"{name}_against_best" for name in OVERLAPS),
    *PROFILE,
    *("log_rank", "previous", "next", "second_previous", "second_next", "neighbourhood", "best_before", "best_after"),
)
_PENALTY = 15.0
_NEARNESS = np.exp(-np.abs(np.arange(-20, 21)) / 4) * (np.arange(-20, 21) != 0)


class Ranker(CaseSignal):
    """Gives the log of each paragraph's share of the case's probability."""

    kind: Literal["ranker"] = "ranker"
    weights: dict[str, float]

    @field_validator("weights")
    @classmethod
    def _one_for_each_feature(cls, weights: dict[str, float]) -> dict[str, float]:
        if odd := set(weights) ^ set(FEATURES):
            raise ValueError(f"the weights do not fit the features, at {min(odd)}")
        return weights

    @classmethod
    def fit(cls, training: Sequence[Pairs]) -> "Ranker":
        weights = fit_weights([_features(p.columns) for p in training], [p.case for p in training], _PENALTY)
        return cls(weights=dict(zip(FEATURES, weights.round(5).tolist(), strict=True)))

    @property
    def needs(self) -> tuple[str, ...]:
        return (*OVERLAPS, *PROFILE)

    @property
    def gives(self) -> tuple[str, ...]:
        return ("ranker",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        return {"ranker": log_softmax(_features(columns) @ np.array([self.weights[name] for name in FEATURES]))}


def _features(columns: Columns) -> Floats:
    """A row for each paragraph, in the order of `FEATURES`."""
    overlaps = np.array([columns[name] for name in OVERLAPS], dtype=float)
    against_best = overlaps / (overlaps.max(1, keepdims=True) + 0.02)
    return np.vstack([np.sqrt(overlaps), against_best, *(columns[name] for name in PROFILE), *_context(columns)]).T


def _context(columns: Columns) -> list[Floats]:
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
