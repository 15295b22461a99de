"""How labelled cases become a lesson for an encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from entail_core.cases import Case
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.lesson import Example, Lesson, Sample, Tuning
from entail_core.signals.sentence_pairs import sentence_pairs

_HELD_OUT_PAIRS = 128


@dataclass(frozen=True)
class Recipe:
    checkpoint: Checkpoint
    tuning: Tuning
    unit: Literal["paragraph", "sentence"]
    max_tokens: int = 512

    def lesson(self, cases: Sequence[Case], development: Sequence[Case]) -> Lesson:
        # A small sample is enough to show the trend of the loss.
        held_out = self._sample(development, self.tuning.model_copy(update={"max_pairs": _HELD_OUT_PAIRS}))
        taught = self._sample(cases, self.tuning)
        return Lesson(self.checkpoint, self.tuning, taught, held_out, self.max_tokens, self.unit == "sentence")

    def _sample(self, cases: Sequence[Case], tuning: Tuning) -> Sample:
        """A sentence pair takes its paragraph's label."""
        examples = [
            Example(*pair, entails)
            for case in cases
            for pairs, entails in zip(self._pairs(case), case.labels, strict=True)
            for pair in pairs
        ]
        chosen, log_odds_raised = tuning.sample([example.entails for example in examples])
        return Sample([examples[index] for index in chosen], log_odds_raised)

    def _pairs(self, case: Case) -> list[list[tuple[str, str]]]:
        return sentence_pairs(case) if self.unit == "sentence" else [[(case.fragment, p)] for p in case.paragraphs]
