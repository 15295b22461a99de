"""The baseline: BM25's best paragraph."""

from collections.abc import Sequence

from entail_core.methods.base import Method, Training
from entail_core.methods.model import Model
from entail_core.methods.selection import Threshold
from entail_core.signals.base import Signal
from entail_core.signals.bm25 import Bm25


class Baseline(Method):
    def fixed_signals(self) -> Sequence[Signal]:
        return (Bm25(),)

    def fit(self, training: Training) -> Model:
        return Model(method=self.name, signals=(Bm25(),), score_column="bm25", rule=Threshold(at_least=1))
