"""BM25 in the encoder's place, in a worker that dies."""

import os
import signal
from pathlib import Path
from typing import ClassVar

from entail_core.methods.bm25 import Baseline
from entail_core.methods.model import Model
from entail_core.methods.selection import Threshold
from entail_core.pipelines.steps.link_decisions import LinkDecisions
from entail_core.signals.bm25 import Bm25


class FragileBm25(Bm25):
    uses_encoder: ClassVar[bool] = True
    trigger: str
    once: str | None = None
    """A file. With it, only the first worker that meets the trigger dies."""
    raises: bool = False

    def compute_case(self, case, columns):
        if self.trigger in case.fragment and not (self.once and Path(self.once).exists()):
            if self.once:
                Path(self.once).touch()
            if self.raises:
                raise ZeroDivisionError("an invented bug")
            os.kill(os.getpid(), signal.SIGKILL)
        return super().compute_case(case, columns)


def fragile_model(**settings):
    """Unvalidated, as no package declares its signal."""
    signals = (FragileBm25(**settings),)
    return Model.model_construct(method="bm25", signals=signals, score_column="bm25", rule=Threshold(at_least=1))


class FragileMethod(Baseline):
    settings: tuple

    def fixed_signals(self):
        return ()

    def fit(self, training):
        return fragile_model(**dict(self.settings))


class FragileLinking(LinkDecisions):
    def _add(self, batch, link, found, *rest):
        if found.citing == "2033 FC 404":
            raise ZeroDivisionError("an invented bug")
        super()._add(batch, link, found, *rest)
