"""Yamada and Tokunaga (2019): BERT over sentence pairs, at one input length or by the vote of three."""

from collections.abc import Sequence
from typing import ClassVar

from entail_core.methods.base import BERT, PaperMethod, Training
from entail_core.methods.model import Model
from entail_core.methods.sampled_pairs import SampledPairs
from entail_core.signals.base import Signal
from entail_core.signals.sentence_pairs import SentencePairCounts, SentencePairs, Vote


class TtclVote(PaperMethod):
    paper_threshold: ClassVar[float] = 0.5
    default_encoder: ClassVar[str] = BERT
    lengths: ClassVar[tuple[int, ...]] = (128, 256, 512)

    def recipes(self) -> Sequence[SampledPairs]:
        return [SampledPairs(self.checkpoint, self.tuning, "sentence", length) for length in self.lengths]

    def fit(self, training: Training) -> Model:
        voters = [
            SentencePairs(checkpoint=training.encoders[recipe], max_tokens=recipe.max_tokens)
            for recipe in self.recipes()
        ]
        signals: list[Signal] = [*voters]
        if len(voters) > 1:
            signals.append(Vote(voters=tuple(voter.best_column for voter in voters)))
        column = signals[-1].gives[0]
        rule = self.bare_threshold(training, signals, column)
        if len(voters) == 1 and rule.threshold is not None:
            signals.append(SentencePairCounts(of=voters[0].table_column, threshold=rule.threshold))
        return Model.of(self.name, signals, column, rule)


class Ttcl128(TtclVote):
    lengths: ClassVar[tuple[int, ...]] = (128,)


class Ttcl256(TtclVote):
    lengths: ClassVar[tuple[int, ...]] = (256,)


class Ttcl512(TtclVote):
    lengths: ClassVar[tuple[int, ...]] = (512,)
