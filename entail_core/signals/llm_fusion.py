"""Combine a local model's probabilities with an LLM's choice, so that the result is a probability too."""

from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import PositiveFloat

from entail_core.cases import Case
from entail_core.signals.base import CaseSignal, Columns
from entail_core.signals.listwise import log_softmax, sigmoid
from entail_core.signals.llm_choice import GRADE, Grade
from entail_core.text.terms import Floats

FUSED = "llm_probability"

_EPSILON = 1e-12
_PENALTY = 0.1
"""Pulls a fit towards ignoring the LLM, which matters only where the replies are few."""
_MIN_SLOPE = 0.01
_DECIMALS = 3

_SHARPNESS = 8
"""Fitted to BM25's scores on the benchmark's training cases."""
_CHANCE_OF_AN_ANSWER = 0.95


class GradedParagraph(NamedTuple):
    """A paragraph of a labelled case that the LLM was shown."""

    probability: float
    grade: int
    is_answer: bool


class LlmFusion(CaseSignal):
    """A logistic regression on the local log-odds and the LLM's grade. A case without a reply keeps its scores.

    The defaults were fitted to a large general model's replies on the benchmark's training cases.
    """

    kind: Literal["llm_fusion"] = "llm_fusion"
    is_calibrated: ClassVar[bool] = True
    column: str
    """The local probability."""
    slope: PositiveFloat = 0.122
    """The weight of the local log-odds of a paragraph that the LLM was shown."""
    shifts: tuple[float, float, float, float, float] = (-4.368, -1.465, 1.042, 1.042, 2.854)
    """What each `Grade` adds to the log-odds."""
    fitted_to: str | None = None
    """The name of the user's LLM, if the weights are for that one."""

    @classmethod
    def fit(cls, column: str, graded: Sequence[GradedParagraph], fitted_to: str | None = None) -> "LlmFusion":
        """The weights that make the labels of the shown paragraphs likeliest. A higher grade never counts for less."""
        from scipy.optimize import minimize

        probabilities, grades, labels = map(np.array, zip(*graded, strict=True))
        features = np.column_stack([_log_odds(probabilities), *(grades >= grade for grade in Grade)])
        ignoring = np.array([1.0] + [0.0] * len(Grade))

        def loss(weights: Floats) -> float:
            logits = features @ weights
            cross_entropy = np.logaddexp(0, np.where(labels, -logits, logits)).sum()
            return float(cross_entropy + _PENALTY * np.square(weights - ignoring).sum())

        # After the slope comes the lowest grade's shift, and then each step up to the next grade.
        bounds = [(_MIN_SLOPE, None), (None, None)] + [(0, None)] * (len(Grade) - 1)
        slope, *steps = minimize(loss, ignoring, bounds=bounds).x.round(_DECIMALS).tolist()
        shifts = np.cumsum(steps).round(_DECIMALS).tolist()
        return cls(column=column, slope=slope, shifts=tuple(shifts), fitted_to=fitted_to)

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.column, GRADE)

    @property
    def gives(self) -> tuple[str, ...]:
        return (FUSED,)

    def graded(self, case: Case, columns: Columns) -> list[GradedParagraph]:
        """What `fit` learns from one case."""
        labels = case.labels
        return [
            GradedParagraph(float(columns[self.column][index]), int(columns[GRADE][index]), labels[index])
            for index in np.flatnonzero(~np.isnan(columns[GRADE]))
        ]

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        fused = columns[self.column].astype(float)
        is_shown = ~np.isnan(columns[GRADE])
        shifts = np.array(self.shifts)[columns[GRADE][is_shown].astype(int)]
        fused[is_shown] = sigmoid(self.slope * _log_odds(fused[is_shown]) + shifts)
        chose_none = is_shown.any() and columns[GRADE][is_shown].max() < Grade.ALSO_CITED
        if chose_none:  # A paragraph that was too unlikely to be shown must not become the best by default.
            fused[~is_shown] = fused[~is_shown].clip(max=fused[is_shown].min())
        return {FUSED: fused}


class RelativeScore(CaseSignal):
    """A rough probability for a model that has none, from where each score lies between the case's worst and best."""

    kind: Literal["relative_score"] = "relative_score"
    column: str

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def gives(self) -> tuple[str, ...]:
        return ("relative_score",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        scores = columns[self.column].astype(float)
        relative = (scores - scores.min()) / (np.ptp(scores) or 1)
        return {"relative_score": _CHANCE_OF_AN_ANSWER * np.exp(log_softmax(_SHARPNESS * relative))}


def _log_odds(probabilities: Floats) -> Floats:
    clipped = probabilities.clip(_EPSILON, 1 - _EPSILON)
    return np.log(clipped) - np.log1p(-clipped)
