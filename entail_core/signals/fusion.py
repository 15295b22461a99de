"""The ranker's and the encoder's opinions as one probability."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np

from entail_core.cases import Case
from entail_core.signals.base import CaseSignal, Columns, Pairs
from entail_core.signals.listwise import fit_weights, log_softmax, sigmoid
from entail_core.signals.terms import Floats


class _Probability(CaseSignal):
    @property
    def needs(self) -> tuple[str, ...]:
        return ("ranker", "encoder_log_odds")

    @property
    def gives(self) -> tuple[str, ...]:
        return ("probability",)


class Fusion(_Probability):
    """The encoder moves the candidates that it read up or down against each other."""

    kind: Literal["fusion"] = "fusion"
    is_calibrated: ClassVar[bool] = True
    encoder_weight: float
    slope: float
    intercept: float
    """Platt scaling, from a share of the case to the chance of being one of its answers."""

    @classmethod
    def fit(cls, training: Sequence[Pairs]) -> "Fusion":
        from sklearn.linear_model import LogisticRegression

        opinions = [np.column_stack([pairs.columns["ranker"], _encoder_lead(pairs.columns)]) for pairs in training]
        ranker_weight, encoder_weight = fit_weights(opinions, [pairs.case for pairs in training], penalty=0.01)
        weight = max(0.0, encoder_weight / max(ranker_weight, 1.0))
        shares = np.concatenate([_share_log_odds(pairs.columns, weight) for pairs in training])
        platt = LogisticRegression().fit(shares[:, None], np.concatenate([pairs.case.labels for pairs in training]))
        slope = max(platt.coef_.item(), 0.01)  # It must not turn the ranking round.
        return cls(encoder_weight=round(weight, 5), slope=round(slope, 5), intercept=round(platt.intercept_.item(), 5))

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        return {"probability": sigmoid(self.slope * _share_log_odds(columns, self.encoder_weight) + self.intercept)}


class EncoderVerdict(_Probability):
    """The encoder's own probability. Paragraphs that it did not read follow, in the ranker's order."""

    kind: Literal["encoder_verdict"] = "encoder_verdict"

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        probability = sigmoid(columns["encoder_log_odds"])
        unread = np.isnan(probability)
        below = probability[~unread].min(initial=1.0) * np.exp(columns["ranker"])
        return {"probability": np.where(unread, below, probability)}


def _encoder_lead(columns: Columns) -> Floats:
    """The encoder's log-odds against their mean in the case; 0 for a pair that it did not read."""
    encoder = columns["encoder_log_odds"]
    read = ~np.isnan(encoder)
    return np.where(read, encoder - encoder[read].sum() / max(read.sum(), 1), 0)


def _share_log_odds(columns: Columns, encoder_weight: float) -> Floats:
    log_share = log_softmax(columns["ranker"] + encoder_weight * _encoder_lead(columns))
    # The floor stands for the chance that the answer is none of the likely paragraphs.
    return log_share - np.log(0.01 - np.expm1(log_share))
