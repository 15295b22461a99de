"""The papers' recipe: pairs are sampled at random, and each is a training example of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from entail_core.cases import Case
from entail_core.encoder.spec import Example, FineTuneSpec, Sample, Tuning
from entail_core.methods.base import Recipe, Training
from entail_core.signals.base import CaseFeatures
from entail_core.signals.sentence_pairs import sentence_pairs

_MAX_DEVELOPMENT_PAIRS = 128
"""A small sample is enough to show the trend of the loss."""


@dataclass(frozen=True)
class SampledPairs(Recipe):
    unit: Literal["paragraph", "sentence"]
    max_tokens: int = 512

    @property
    def description(self) -> dict[str, object]:
        return {"unit": self.unit, "max_tokens": self.max_tokens}

    def fine_tune_spec(self, training: Training) -> FineTuneSpec:
        development_tuning = self.tuning.model_copy(update={"max_pairs": _MAX_DEVELOPMENT_PAIRS})
        return FineTuneSpec(
            self.checkpoint,
            self.tuning,
            training=self._sample(training.core, self.tuning),
            development=self._sample(training.development, development_tuning),
            max_tokens=self.max_tokens,
            truncates=self.unit == "sentence",
        )

    def _sample(self, cases: Sequence[CaseFeatures], tuning: Tuning) -> Sample:
        examples = [example for features in cases for example in self._examples(features.case)]
        chosen, log_odds_raised = tuning.sample([example.entails for example in examples])
        return Sample([[examples[index]] for index in chosen], log_odds_raised)

    def _examples(self, case: Case) -> list[Example]:
        """A sentence pair takes its paragraph's label."""
        if self.unit == "sentence":
            pairs_by_paragraph = sentence_pairs(case)
        else:
            pairs_by_paragraph = [[(case.fragment, paragraph)] for paragraph in case.paragraphs]
        examples = []
        for pairs, entails in zip(pairs_by_paragraph, case.labels, strict=True):
            examples += [Example(fragment, text, entails) for fragment, text in pairs]
        return examples
