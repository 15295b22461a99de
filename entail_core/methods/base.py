"""The contract between a method and the jobs that fit it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

from pydantic import model_validator

from entail_core.cases import Case
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.spec import FineTuneSpec, Tuning
from entail_core.methods.model import Model
from entail_core.methods.selection import Threshold
from entail_core.settings import Settings
from entail_core.signals.base import CaseColumns, CaseFeatures, Signal, chain, compute, in_batches
from entail_core.signals.stored import StoredCheckpoint

BERT = "google-bert/bert-base-uncased"
SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Recipe(ABC):
    """How to turn labelled cases into the training examples of an encoder."""

    checkpoint: Checkpoint
    tuning: Tuning

    @property
    @abstractmethod
    def description(self) -> dict[str, object]:
        """What a run's record says about this recipe. Its `unit` names the kind of text that a pair holds."""

    @abstractmethod
    def fine_tune_spec(self, training: "Training") -> FineTuneSpec: ...


@dataclass(frozen=True)
class Training:
    """All that a method may learn from."""

    core: Sequence[CaseFeatures]
    """The training cases other than the development ones."""
    development: Sequence[CaseFeatures] = ()
    """Cases that no encoder or SVM is trained on, so that thresholds and grid searches can be judged on them."""
    encoders: Mapping[Recipe, Checkpoint] = field(default_factory=dict)
    """The fine-tuned encoder for each of the method's recipes."""

    @property
    def cases(self) -> list[Case]:
        return [features.case for features in (*self.core, *self.development)]

    def pairs(self, signals: Sequence[Signal]) -> list[CaseColumns]:
        """The signals' columns for all the cases, the core ones first."""
        return _computed(signals, [*self.core, *self.development])

    def core_pairs(self, signals: Sequence[Signal]) -> list[CaseColumns]:
        return _computed(signals, self.core)

    def development_pairs(self, signals: Sequence[Signal]) -> list[CaseColumns]:
        return _computed(signals, self.development)


class Method(Settings):
    """A subclass's further fields are its options, as in `ua:threshold=0.25`."""

    name: str
    encoder: StoredCheckpoint | None = None
    tuning: Tuning = Tuning()

    default_encoder: ClassVar[str | None] = None
    """None for a method that takes no `--encoder`."""
    default_tuning: ClassVar[Tuning] = Tuning()

    @property
    def checkpoint(self) -> Checkpoint:
        assert self.encoder, "only methods with a default encoder have one"
        return self.encoder

    def fixed_signals(self) -> Sequence[Signal]:
        """The signals that need no fitting. A campaign computes them once, for all its methods and folds."""
        return ()

    def recipes(self) -> Sequence[Recipe]:
        """The encoders to fine-tune before `fit`. Methods with an equal recipe share the result."""
        return ()

    @property
    def needs_development(self) -> bool:
        """Whether the method cannot be fitted without development cases."""
        return False

    @property
    def uses_development(self) -> bool:
        """Whether `train` sets development cases apart, if there are enough."""
        return self.needs_development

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
        """The rule that selects every paragraph whose `column` passes the threshold, however many or few they are."""
        if not self.fitted:
            return Threshold(threshold=self.fixed_threshold)
        pairs = training.development_pairs(signals) if self.needs_development else training.pairs(signals)
        scores = [columns[column] for _, columns in pairs]
        labels = [case.labels for case, _ in pairs]
        return Threshold.for_best_f1(scores, labels)


def _computed(signals: Sequence[Signal], cases: Sequence[CaseFeatures]) -> list[CaseColumns]:
    steps = chain(signals)
    # The work is done decision by decision, so that the signals' caches help. The last line only gathers the results.
    by_decision = sorted(cases, key=lambda features: features.case.decision_digest)
    for batch in in_batches(by_decision):
        compute(steps, batch)
    return compute(steps, cases)
