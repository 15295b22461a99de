"""A transformer that reads the fragment and a paragraph together."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np

from entail_core.cases import Case
from entail_core.signals.base import CaseColumns, CaseSignal, Columns, Signal
from entail_core.signals.listwise import sigmoid
from entail_core.signals.shortlist import PASSAGE
from entail_core.signals.stored import StoredCheckpoint


class CrossEncoder(Signal):
    """Gives the log-odds of entailment."""

    kind: Literal["cross_encoder"] = "cross_encoder"
    uses_encoder: ClassVar[bool] = True
    checkpoint: StoredCheckpoint
    shortlisted: bool = False
    """Whether it reads only the shortlist's passages, or all of every paragraph."""

    @property
    def needs(self) -> tuple[str, ...]:
        return PASSAGE if self.shortlisted else ()

    @property
    def gives(self) -> tuple[str, ...]:
        return ("encoder_log_odds",)

    def compute(self, batch: Sequence[CaseColumns]) -> list[Columns]:
        from entail_core.encoder.inference import classifier

        passages = [self._passages(pairs) for pairs in batch]
        texts = [(p.case.fragment, text) for p, own in zip(batch, passages, strict=True) for text in own.values()]
        scores = iter(classifier(self.checkpoint).score(texts))
        return [
            {
                "encoder_log_odds": np.array(
                    [next(scores) if i in own else np.nan for i in range(len(pairs.case.paragraphs))]
                )
            }
            for pairs, own in zip(batch, passages, strict=True)
        ]

    def _passages(self, pairs: CaseColumns) -> dict[int, str]:
        paragraphs = pairs.case.paragraphs
        if not self.shortlisted:
            return dict(enumerate(paragraphs))
        starts, ends = (pairs.columns[name] for name in PASSAGE)
        return {i: paragraphs[i][int(starts[i]) : int(ends[i])] for i in np.flatnonzero(~np.isnan(starts)).tolist()}


class EncoderProbability(CaseSignal):
    """The cross-encoder's log-odds as a probability."""

    kind: Literal["confidence"] = "confidence"

    @property
    def needs(self) -> tuple[str, ...]:
        return ("encoder_log_odds",)

    @property
    def gives(self) -> tuple[str, ...]:
        return ("confidence",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        return {"confidence": sigmoid(columns["encoder_log_odds"])}
