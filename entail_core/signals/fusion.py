"""The ranker's and the encoder's opinions as one probability."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
from pydantic import PositiveFloat

from entail_core.cases import Case
from entail_core.signals.base import CaseColumns, CaseSignal, Columns
from entail_core.signals.listwise import log_softmax, sigmoid
from entail_core.text.terms import Floats

_ODDS_OF_A_WRONG_DECISION = 0.1
_USUAL_ENCODER_WEIGHT = 0.4
_UNSCALED = (1, 1, 0)
_PULL = 3.0
"""How strongly a fit is drawn to the usual values. It decides only where the cases are few."""


class Fusion(CaseSignal):
    """The encoder moves the candidates that it read up or down against each other."""

    kind: Literal["fusion"] = "fusion"
    is_calibrated: ClassVar[bool] = True
    encoder_weight: float
    scaling: tuple[PositiveFloat, PositiveFloat, float]
    """Platt's, from a share of the case to the chance of being one of its answers: a slope for shares under a half,
    one for those over, and an intercept."""

    @classmethod
    def fit(cls, read: Sequence[CaseColumns], everything: Sequence[CaseColumns]) -> "Fusion":
        """The encoder's weight from the cases that it `read`, and the scaling from `everything`."""
        from scipy.optimize import minimize, minimize_scalar

        answered = [(columns, np.array(case.labels)) for case, columns in read if case.entailing]

        def ranking_loss(weight: float) -> float:
            fit = sum(log_shares(columns, weight)[labels].mean() for columns, labels in answered)
            return _PULL * (weight - _USUAL_ENCODER_WEIGHT) ** 2 - fit

        weight = float(minimize_scalar(ranking_loss, bounds=(0, 4), method="bounded").x)
        shares = np.concatenate([_share_log_odds(columns, weight) for _, columns in everything])
        ceilings = np.concatenate([_right_decision(columns) for _, columns in everything])
        right = np.concatenate([case.labels for case, _ in everything])

        def scaling_loss(scaling: Floats) -> float:
            probability = ceilings * _scaled(shares, *scaling)
            fit = np.log(np.where(right, probability, 1 - probability) + 1e-12).sum()
            return float(_PULL / 10 * np.square(scaling - _UNSCALED).sum() - fit)

        # The slopes must not turn the ranking round.
        scaling = minimize(scaling_loss, _UNSCALED, bounds=[(0.01, None), (0.01, None), (None, None)]).x
        return cls(encoder_weight=round(weight, 5), scaling=tuple(scaling.round(5).tolist()))

    @property
    def needs(self) -> tuple[str, ...]:
        return ("ranker", "support", "encoder_log_odds")

    @property
    def gives(self) -> tuple[str, ...]:
        return ("probability",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        if_right = _scaled(_share_log_odds(columns, self.encoder_weight), *self.scaling)
        return {"probability": _right_decision(columns) * if_right}


class EncoderVerdict(CaseSignal):
    """The encoder's own probability. Paragraphs that it did not read follow, in the ranker's order."""

    kind: Literal["encoder_verdict"] = "encoder_verdict"

    @property
    def needs(self) -> tuple[str, ...]:
        return ("ranker", "encoder_log_odds")

    @property
    def gives(self) -> tuple[str, ...]:
        return ("probability",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        probability = sigmoid(columns["encoder_log_odds"])
        unread = np.isnan(probability)
        below = probability[~unread].min(initial=1.0) * np.exp(columns["ranker"])
        return {"probability": np.where(unread, below, probability)}


def _scaled(log_odds: Floats, low_slope: float, high_slope: float, intercept: float) -> Floats:
    return sigmoid(np.where(log_odds < 0, low_slope, high_slope) * log_odds + intercept)


def _right_decision(columns: Columns) -> Floats:
    support = columns["support"].clip(1e-6)
    return support / (support + _ODDS_OF_A_WRONG_DECISION * (1 - support))


def log_shares(columns: Columns, encoder_weight: float) -> Floats:
    """A pair that the encoder read moves by its log-odds against their mean in the case."""
    encoder = columns.get("encoder_log_odds", np.full(len(columns["ranker"]), np.nan))
    read = ~np.isnan(encoder)
    lead = np.where(read, encoder - encoder[read].sum() / max(read.sum(), 1), 0)
    return log_softmax(columns["ranker"] + encoder_weight * lead)


def _share_log_odds(columns: Columns, encoder_weight: float) -> Floats:
    log_share = log_shares(columns, encoder_weight)
    # The floor stands for the chance that the answer is none of the likely paragraphs.
    return log_share - np.log(0.01 - np.expm1(log_share))
