"""What to fine-tune, on which examples, and how. Plain data: no torch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from entail_core.encoder.checkpoint import Checkpoint
from entail_core.settings import Settings
from entail_core.storage.digest import digest

TRAINING_LOG_FILE = "training.log"
"""It holds JSON. Its name does not say so, which keeps the times in it out of the checkpoint's digest."""
_PAIRS_PER_POSITIVE = 4
"""Positives take at most one in this many places of a capped sample, which leaves room for negatives."""
_DEFAULT_LORA_RANK = 16


def _is_unset(value: object) -> bool:
    return value is None


class Tuning(Settings):
    """The settings of a fine-tuning. A method may have defaults of its own.

    The papers give no values, so the first three defaults are those of BERT's own script.
    """

    epochs: PositiveInt = 3
    learning_rate: PositiveFloat = 2e-5
    batch_size: PositiveInt = 32
    negatives: PositiveInt = 10
    """Negative pairs sampled for each positive one."""
    max_pairs: PositiveInt | None = None
    """A cap on the sample, of which positives then make up a quarter at most."""
    seed: NonNegativeInt = 0
    # These are left out of the JSON unless they are set, as it is part of stored campaigns' fingerprints.
    lora_rank: NonNegativeInt | None = Field(default=None, exclude_if=_is_unset)
    """The rank of LoRA's adapters, or 0 to train all the weights. By default only large models get adapters."""
    gradient_checkpointing: bool | None = Field(default=None, exclude_if=_is_unset)
    """Whether to save memory by computing each layer twice. By default only large models do."""

    def sample(self, labels: Sequence[bool]) -> tuple[list[int], float]:
        """The indices to train on, and by how much sampling raised the log-odds of a positive."""
        positives = np.flatnonzero(labels)
        negatives = np.flatnonzero(np.logical_not(labels))
        cap = self.max_pairs or _PAIRS_PER_POSITIVE * len(labels)  # The latter is too high to leave anything out.
        positive_count = min(len(positives), math.ceil(cap / _PAIRS_PER_POSITIVE))
        negative_count = min(len(negatives), self.negatives * positive_count, max(cap - positive_count, 1))
        generator = np.random.default_rng(self.seed)
        chosen_positives = generator.permutation(positives)[:positive_count]
        chosen_negatives = generator.permutation(negatives)[:negative_count]
        chosen = sorted(map(int, [*chosen_positives, *chosen_negatives]))
        if positive_count == 0 or negative_count == 0:
            return chosen, 0.0
        return chosen, math.log(positive_count / len(positives) * len(negatives) / negative_count)


# The names of the next two classes and of their fields are part of `FineTuneSpec.fingerprint`.
class Example(NamedTuple):
    fragment: str
    text: str
    entails: bool


class Sample(NamedTuple):
    lists: Sequence[Sequence[Example]] = ()
    """A list holds examples that are trained on together: a case's candidates, or a single pair."""
    log_odds_raised: float = 0.0
    """How much sampling raised the log-odds of a positive. The loss adds it to the model's output, so that the model
    learns the probabilities of unsampled data."""

    @property
    def examples(self) -> list[Example]:
        return [example for examples in self.lists for example in examples]


@dataclass(frozen=True)
class FineTuneSpec:
    """Everything that decides the result of one fine-tuning."""

    checkpoint: Checkpoint
    tuning: Tuning
    training: Sample
    development: Sample
    """Examples that are not trained on. Their loss is logged to show the progress."""
    max_tokens: int = 512
    truncates: bool = False
    """Whether a pair that is too long loses its end, or is represented by its best window."""
    listwise: bool = False
    """Whether a list's examples compete under a softmax. If so, dropout is off and the word vectors are frozen."""

    @property
    def lora_rank(self) -> int:
        if self.tuning.lora_rank is not None:
            return self.tuning.lora_rank
        return _DEFAULT_LORA_RANK if self._is_large else 0

    @property
    def checkpoints_gradients(self) -> bool:
        if self.tuning.gradient_checkpointing is not None:
            return self.tuning.gradient_checkpointing
        return self._is_large

    @property
    def _is_large(self) -> bool:
        """Any causal reranker counts: even the small ones are deep, and read long prompts."""
        return self.checkpoint.is_causal or self.checkpoint.is_large

    @property
    def fingerprint(self) -> str:
        settings = (self.tuning.model_dump_json(), self.max_tokens, self.truncates, self.listwise)
        return digest(self.checkpoint.digest, *settings, self.training, self.development)
