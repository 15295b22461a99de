"""Combine the ranker's and the encoder's scores into one calibrated probability.

The two scores give each paragraph a share of its case. Platt scaling turns that share into the chance that the
paragraph is an answer if the decision is the right one, and that is multiplied by the chance that it is.
"""

from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
from pydantic import PositiveFloat

from entail_core.cases import Case
from entail_core.signals.base import CaseColumns, CaseSignal, Columns
from entail_core.signals.listwise import log_softmax, sigmoid
from entail_core.text.terms import Floats

# Saved models were fitted with the next three values, so changing one needs a new `kind`.
_ODDS_OF_A_WRONG_DECISION = 0.1
"""The prior odds that a case comes with the wrong decision. `support` itself is fitted at even odds."""
_SUPPORT_FLOOR = 1e-6
"""Keeps a case's probabilities above zero, so that they still rank its paragraphs."""
_UNLIKELY_ANSWER_CHANCE = 0.01
"""Stands for the chance that the answer is none of the likely paragraphs. It keeps the odds of a full share finite."""

# A fit is pulled towards these priors, which matter only where the cases are few.
_PRIOR_ENCODER_WEIGHT = 0.4
_ENCODER_WEIGHT_PENALTY = 3.0
_IDENTITY_SCALING = (1, 1, 0)
_SCALING_PENALTY = 0.3

_ENCODER_WEIGHT_BOUNDS = (0, 4)
_MIN_SLOPE = 0.01
"""A slope of zero or less would flatten or reverse the ranking."""
_EPSILON = 1e-12
"""Keeps the logarithm of a likelihood finite."""
_DECIMALS = 5


class Fusion(CaseSignal):
    """The encoder moves the candidates that it read up or down against each other."""

    kind: Literal["fusion"] = "fusion"
    is_calibrated: ClassVar[bool] = True
    encoder_weight: float
    scaling: tuple[PositiveFloat, PositiveFloat, float]
    """Platt scaling's parameters: a slope for shares under a half, a slope for the others, and an intercept."""

    @classmethod
    def fit(cls, read: Sequence[CaseColumns], everything: Sequence[CaseColumns]) -> "Fusion":
        """Fit the encoder's weight to the cases that it `read`, and then the scaling to `everything`."""
        encoder_weight = _fit_encoder_weight(read)
        scaling = _fit_scaling(everything, encoder_weight)
        return cls(encoder_weight=round(encoder_weight, _DECIMALS), scaling=tuple(scaling.round(_DECIMALS).tolist()))

    @property
    def needs(self) -> tuple[str, ...]:
        return ("ranker", "support", "encoder_log_odds")

    @property
    def gives(self) -> tuple[str, ...]:
        return ("probability",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        chance_if_right = _platt_scale(_share_log_odds(columns, self.encoder_weight), *self.scaling)
        return {"probability": _chance_of_right_decision(columns) * chance_if_right}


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
        is_unread = np.isnan(probability)
        lowest_read = probability[~is_unread].min(initial=1.0)
        return {"probability": np.where(is_unread, lowest_read * np.exp(columns["ranker"]), probability)}


def log_shares(columns: Columns, encoder_weight: float) -> Floats:
    """The log of each paragraph's share of its case.

    A paragraph that the encoder read moves up or down by how far its log-odds lie from their mean in the case.
    """
    log_odds = columns.get("encoder_log_odds", np.full(len(columns["ranker"]), np.nan))
    is_read = ~np.isnan(log_odds)
    mean = log_odds[is_read].sum() / max(is_read.sum(), 1)
    lead = np.where(is_read, log_odds - mean, 0)
    return log_softmax(columns["ranker"] + encoder_weight * lead)


def _share_log_odds(columns: Columns, encoder_weight: float) -> Floats:
    log_share = log_shares(columns, encoder_weight)
    others_share = -np.expm1(log_share)
    return log_share - np.log(_UNLIKELY_ANSWER_CHANCE + others_share)


def _platt_scale(log_odds: Floats, low_slope: float, high_slope: float, intercept: float) -> Floats:
    """Platt scaling (Platt, 1999), with a slope for each side of even odds."""
    return sigmoid(np.where(log_odds < 0, low_slope, high_slope) * log_odds + intercept)


def _chance_of_right_decision(columns: Columns) -> Floats:
    """Move `support` from even odds to the prior odds, by Bayes' rule."""
    support = columns["support"].clip(_SUPPORT_FLOOR)
    return support / (support + _ODDS_OF_A_WRONG_DECISION * (1 - support))


def _fit_encoder_weight(cases: Sequence[CaseColumns]) -> float:
    """The weight that gives the answers the largest shares."""
    from scipy.optimize import minimize_scalar

    answered = [(columns, np.array(case.labels)) for case, columns in cases if case.entailing]

    def loss(weight: float) -> float:
        log_likelihood = sum(log_shares(columns, weight)[labels].mean() for columns, labels in answered)
        return _ENCODER_WEIGHT_PENALTY * (weight - _PRIOR_ENCODER_WEIGHT) ** 2 - log_likelihood

    return float(minimize_scalar(loss, bounds=_ENCODER_WEIGHT_BOUNDS, method="bounded").x)


def _fit_scaling(cases: Sequence[CaseColumns], encoder_weight: float) -> Floats:
    """The slopes and the intercept that make all the pairs' labels likeliest."""
    from scipy.optimize import minimize

    log_odds = np.concatenate([_share_log_odds(columns, encoder_weight) for _, columns in cases])
    right_decision = np.concatenate([_chance_of_right_decision(columns) for _, columns in cases])
    labels = np.concatenate([case.labels for case, _ in cases])

    def loss(scaling: Floats) -> float:
        probability = right_decision * _platt_scale(log_odds, *scaling)
        log_likelihood = np.log(np.where(labels, probability, 1 - probability) + _EPSILON).sum()
        return float(_SCALING_PENALTY * np.square(scaling - _IDENTITY_SCALING).sum() - log_likelihood)

    return minimize(loss, _IDENTITY_SCALING, bounds=[(_MIN_SLOPE, None), (_MIN_SLOPE, None), (None, None)]).x
