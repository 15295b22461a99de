"""The papers' recipe: pairs are sampled at random, and each is taught on its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from entail_core.cases import Case
from entail_core.encoder.spec import Example, FineTuneSpec, Sample, Tuning
from entail_core.methods.base import Recipe, Training
from entail_core.signals.base import CaseFeatures
from entail_core.signals.sentence_pairs import sentence_pairs

_HELD_OUT_PAIRS = 128


@dataclass(frozen=True)
class SampledPairs(Recipe):
    unit: Literal["paragraph", "sentence"]
    max_tokens: int = 512

    @property
    def description(self) -> dict[str, object]:
        return {"unit": self.unit, "max_tokens": self.max_tokens}

    def lesson(self, training: Training) -> FineTuneSpec:
        # A small sample is enough to show the trend of the loss.
        held_out = self._sample(training.development, self.tuning.model_copy(update={"max_pairs": _HELD_OUT_PAIRS}))
        taught = self._sample(training.core, self.tuning)
        return FineTuneSpec(self.checkpoint, self.tuning, taught, held_out, self.max_tokens, self.unit == "sentence")

    def _sample(self, sheets: Sequence[CaseFeatures], tuning: Tuning) -> Sample:
        """A sentence pair takes its paragraph's label."""
        examples = [
            Example(*pair, entails)
            for sheet in sheets
            for pairs, entails in zip(self._pairs(sheet.case), sheet.case.labels, strict=True)
            for pair in pairs
        ]
        chosen, log_odds_raised = tuning.sample([example.entails for example in examples])
        return Sample([[examples[index]] for index in chosen], log_odds_raised)

    def _pairs(self, case: Case) -> list[list[tuple[str, str]]]:
        return sentence_pairs(case) if self.unit == "sentence" else [[(case.fragment, p)] for p in case.paragraphs]
