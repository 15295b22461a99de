"""What to fine-tune, on which examples, and how. Plain data: no torch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from entail_core.encoder.checkpoint import Checkpoint
from entail_core.settings import Settings
from entail_core.storage.digest import digest

HISTORY_FILE = "training.log"
"""JSON, under a name that keeps its times out of the checkpoint's digest."""


class Tuning(Settings):
    """The papers give no values, so the first three are those of BERT's own script. A method may have its own."""

    epochs: PositiveInt = 3
    learning_rate: PositiveFloat = 2e-5
    batch_size: PositiveInt = 32
    negatives: PositiveInt = 10
    """Negative pairs sampled for each positive one."""
    max_pairs: PositiveInt | None = None
    """A cap on the sample, of which positives then make up a quarter at most."""
    seed: NonNegativeInt = 0

    def sample(self, labels: Sequence[bool]) -> tuple[list[int], float]:
        """The indices to train on, and by how much sampling raised the log-odds of a positive."""
        positives, negatives = np.flatnonzero(labels), np.flatnonzero(np.logical_not(labels))
        cap = self.max_pairs or 4 * len(labels)
        positive_count = min(len(positives), math.ceil(cap / 4))
        negative_count = min(len(negatives), self.negatives * positive_count, max(cap - positive_count, 1))
        generator = np.random.default_rng(self.seed)
        chosen = [
            *generator.permutation(positives)[:positive_count],
            *generator.permutation(negatives)[:negative_count],
        ]
        if not (positive_count and negative_count):
            return sorted(map(int, chosen)), 0.0
        return sorted(map(int, chosen)), math.log(positive_count / len(positives) * len(negatives) / negative_count)


class Example(NamedTuple):
    fragment: str
    text: str
    entails: bool


class Sample(NamedTuple):
    lists: Sequence[Sequence[Example]] = ()
    """Examples that are taught together: a case's candidates, or one pair."""
    log_odds_raised: float = 0.0
    """By sampling. It is added inside the loss, so that the model learns probabilities for unsampled data."""

    @property
    def examples(self) -> list[Example]:
        return [example for own in self.lists for example in own]


@dataclass(frozen=True)
class FineTuneSpec:
    checkpoint: Checkpoint
    tuning: Tuning
    taught: Sample
    held_out: Sample
    max_tokens: int = 512
    truncates: bool = False
    """Whether a pair that is too long loses its end, or is taught by its best window."""
    listwise: bool = False
    """Whether a list's examples compete under a softmax. Such a lesson has no dropout, and keeps the word vectors."""

    @property
    def fingerprint(self) -> str:
        settings = (self.tuning.model_dump_json(), self.max_tokens, self.truncates, self.listwise)
        return digest(self.checkpoint.digest, *settings, self.taught, self.held_out)
