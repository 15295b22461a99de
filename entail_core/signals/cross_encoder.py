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
        text_pairs = []
        for (case, _), case_passages in zip(batch, passages, strict=True):
            text_pairs += [(case.fragment, text) for text in case_passages.values()]
        scores = iter(classifier(self.checkpoint).score(text_pairs))

        results = []
        for (case, _), case_passages in zip(batch, passages, strict=True):
            log_odds = np.full(len(case.paragraphs), np.nan)
            for index in case_passages:
                log_odds[index] = next(scores)
            results.append({"encoder_log_odds": log_odds})
        return results

    def _passages(self, pairs: CaseColumns) -> dict[int, str]:
        """The texts to read, by the index of their paragraph."""
        paragraphs = pairs.case.paragraphs
        if not self.shortlisted:
            return dict(enumerate(paragraphs))
        starts, ends = (pairs.columns[name] for name in PASSAGE)
        shortlist = np.flatnonzero(~np.isnan(starts)).tolist()
        return {index: paragraphs[index][int(starts[index]) : int(ends[index])] for index in shortlist}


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
