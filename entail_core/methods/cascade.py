"""The default: a ranker sees every pair, and a cross-encoder reads only those still in doubt."""

from collections.abc import Sequence
from typing import ClassVar, Self

from pydantic import model_validator

from entail_core.methods.base import Method, Training, fitted_rule
from entail_core.model import Model
from entail_core.selection import Threshold
from entail_core.signals.base import Signal
from entail_core.signals.bm25 import Bm25
from entail_core.signals.cross_encoder import CrossEncoder
from entail_core.signals.fusion import Fusion
from entail_core.signals.overlap import Overlap
from entail_core.signals.profile import Profile
from entail_core.signals.ranker import Ranker
from entail_core.signals.shortlist import Shortlist

CHEAP_SIGNALS = (Profile(), Overlap(), Bm25())


class Cascade(Method):
    default_encoder: ClassVar[str] = "cross-encoder/ms-marco-MiniLM-L6-v2"

    @model_validator(mode="after")
    def _has_a_trained_head(self) -> Self:
        """The encoder is used as it is, not fine-tuned."""
        self.checkpoint.require_classifier()
        return self

    def fixed_signals(self) -> Sequence[Signal]:
        return CHEAP_SIGNALS

    def fit(self, training: Training) -> Model:
        reading = (
            *CHEAP_SIGNALS,
            Ranker.fit(training.pairs(CHEAP_SIGNALS)),
            Shortlist(depth=8, margin=2, words=70),
            CrossEncoder(checkpoint=self.checkpoint, shortlisted=True),
        )
        signals = (*reading, Fusion.fit(training.pairs(reading)))
        rule = fitted_rule(Threshold(at_least=1), training.pairs(signals), "probability")
        return Model.of(self.name, signals, "probability", rule)
