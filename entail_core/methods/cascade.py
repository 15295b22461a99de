"""The default: a ranker sees every pair, and a cross-encoder reads only those still in doubt."""

from entail_core.encoder.checkpoint import Checkpoint
from entail_core.methods.base import Method, Training, fitted_rule
from entail_core.model import Model
from entail_core.selection import Threshold
from entail_core.signals.bm25 import Bm25
from entail_core.signals.cross_encoder import CrossEncoder
from entail_core.signals.fusion import Fusion
from entail_core.signals.overlap import Overlap
from entail_core.signals.profile import Profile
from entail_core.signals.ranker import Ranker
from entail_core.signals.shortlist import Shortlist

ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"


class Cascade(Method):
    encoder: str = ENCODER

    def fit(self, training: Training) -> Model:
        cheap = (Profile(), Overlap(), Bm25())
        reading = (
            *cheap,
            Ranker.fit(training.pairs(cheap)),
            Shortlist(depth=8, margin=2, words=70),
            CrossEncoder(checkpoint=Checkpoint.find(self.encoder).require_classifier(), shortlisted=True),
        )
        signals = (*reading, Fusion.fit(training.pairs(reading)))
        rule = fitted_rule(Threshold(at_least=1), training.pairs(signals), "probability")
        return Model(method="default", signals=signals, score_column="probability", rule=rule)
