"""The contract between a method and the jobs that fit it."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

from pydantic import model_validator

from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.lesson import Tuning
from entail_core.methods.recipe import Recipe
from entail_core.model import Model
from entail_core.selection import Threshold
from entail_core.settings import Settings
from entail_core.signals.base import Pairs, Sheet, Signal, chain, compute
from entail_core.signals.stored import StoredCheckpoint

BERT = "google-bert/bert-base-uncased"
SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Training:
    """All that a method may learn from."""

    core: Sequence[Sheet]
    development: Sequence[Sheet] = ()
    """Cases that no encoder or SVM is taught, so that thresholds and grid searches can be judged on them."""
    encoders: Mapping[Recipe, Checkpoint] = field(default_factory=dict)
    """What each of the method's recipes gave."""

    def pairs(self, signals: Sequence[Signal]) -> list[Pairs]:
        """Signals for all the cases."""
        return compute(chain(signals), [*self.core, *self.development])

    def core_pairs(self, signals: Sequence[Signal]) -> list[Pairs]:
        return compute(chain(signals), self.core)

    def development_pairs(self, signals: Sequence[Signal]) -> list[Pairs]:
        return compute(chain(signals), self.development)


class Method(Settings):
    """A subclass's further fields are its options, as in `ua:threshold=0.25`."""

    name: str
    encoder: StoredCheckpoint | None = None
    tuning: Tuning = Tuning()

    default_encoder: ClassVar[str | None] = None
    """None for a method that takes no `--encoder`."""

    @property
    def checkpoint(self) -> Checkpoint:
        assert self.encoder, "only methods with a default encoder have one"
        return self.encoder

    def fixed_signals(self) -> Sequence[Signal]:
        """Those that need no fitting. A campaign computes them once, for all its methods and folds."""
        return ()

    def recipes(self) -> Sequence[Recipe]:
        """The encoders to fine-tune before `fit`. Methods with an equal recipe share the result."""
        return ()

    @property
    def needs_development(self) -> bool:
        return False

    @abstractmethod
    def fit(self, training: Training) -> Model: ...


class PaperMethod(Method):
    """Selects by the paper's threshold, by another that is given, or by a fitted one."""

    threshold: float | None = None
    fitted: bool = False

    paper_threshold: ClassVar[float]

    @model_validator(mode="after")
    def _one_threshold(self) -> Self:
        if self.fitted and self.threshold is not None:
            raise ValueError("give a threshold or ask for a fitted one, not both")
        return self

    @property
    def fixed_threshold(self) -> float:
        return self.paper_threshold if self.threshold is None else self.threshold

    @property
    def needs_development(self) -> bool:
        return self.fitted and bool(self.recipes())

    def bare_threshold(self, training: Training, signals: Sequence[Signal], column: str) -> Threshold:
        if not self.fitted:
            return Threshold(threshold=self.fixed_threshold)
        pairs = training.development_pairs(signals) if self.needs_development else training.pairs(signals)
        return fitted_rule(Threshold(), pairs, column)


def fitted_rule(rule: Threshold, pairs: Sequence[Pairs], column: str) -> Threshold:
    return rule.fitted([each.columns[column] for each in pairs], [each.case.labels for each in pairs])
