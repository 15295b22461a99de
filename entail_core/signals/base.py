"""A signal turns cases into columns with one value for each paragraph."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, ClassVar, NamedTuple

from numpy.typing import NDArray

from entail_core.cases import Case
from entail_core.errors import ModelError
from entail_core.settings import Settings
from entail_core.storage.digest import digest

_BATCH_CASES = 96
"""Few enough that what one signal caches about a case is still there for the next signal: the caches hold 128."""

Columns = dict[str, NDArray[Any]]
"""NaN marks a pair that the signal skipped. A name that starts with `_` is not stored, and may have any shape."""


class CaseColumns(NamedTuple):
    """A case, expanded into its fragment-paragraph pairs."""

    case: Case
    columns: Columns


class Signal(Settings):
    """A case's values must not depend on the other cases in its batch."""

    kind: str
    """Its name in a model folder. Give it a new one when what it computes changes."""

    uses_encoder: ClassVar[bool] = False
    """Such a signal runs in the pool of actors, on GPUs where there are any."""

    is_calibrated: ClassVar[bool] = False
    """Whether it gives probabilities that were fitted to labelled cases."""

    @property
    def needs(self) -> tuple[str, ...]:
        """The earlier signals' columns that this one reads."""
        return ()

    @property
    @abstractmethod
    def gives(self) -> tuple[str, ...]:
        """The names of the columns that this signal computes."""

    @abstractmethod
    def compute(self, batch: Sequence[CaseColumns]) -> list[Columns]:
        """The new columns for each case of the batch, in order."""


class CaseSignal(Signal):
    """A signal that gains nothing from batches."""

    @abstractmethod
    def compute_case(self, case: Case, columns: Columns) -> Columns: ...

    def compute(self, batch: Sequence[CaseColumns]) -> list[Columns]:
        return [self.compute_case(*pairs) for pairs in batch]


@dataclass
class CaseFeatures:
    """A case with everything computed for it so far. Models that have a step in common share its result."""

    case: Case
    results: dict[str, Columns] = field(default_factory=dict)
    """Each finished step's columns, by the step's key."""


@dataclass(frozen=True)
class Step:
    """A signal in its place in a chain."""

    signal: Signal
    sources: dict[str, str]
    """For each column that it needs, the key of the step that gives it."""
    key: str
    """A digest of the signal's settings and of those of every step that it depends on."""

    def run(self, batch: Sequence[CaseFeatures]) -> None:
        waiting = [features for features in batch if self.key not in features.results]
        if not waiting:
            return
        results = self.signal.compute([self._inputs(features) for features in waiting])
        for features, columns in zip(waiting, results, strict=True):
            self._check(features.case, columns)
            features.results[self.key] = columns

    def _inputs(self, features: CaseFeatures) -> CaseColumns:
        return CaseColumns(features.case, {name: features.results[key][name] for name, key in self.sources.items()})

    def _check(self, case: Case, columns: Columns) -> None:
        """A plugin's mistake would otherwise surface far from its cause."""
        for name in self.signal.gives:
            if not name.startswith("_") and getattr(columns.get(name), "shape", None) != (len(case.paragraphs),):
                raise ModelError(f"the signal {self.signal.kind} must give {name} as an array, one number a paragraph")


def chain(signals: Sequence[Signal]) -> list[Step]:
    """Connect each signal to the earlier ones that it reads."""
    steps = []
    givers: dict[str, str] = {}
    for signal in signals:
        if missing := [name for name in signal.needs if name not in givers]:
            raise ModelError(f"{type(signal).__name__} needs the column {missing[0]}, which no earlier signal gives")
        sources = {name: givers[name] for name in signal.needs}
        steps.append(Step(signal, sources, digest(signal.model_dump_json(), *sources.values())))
        givers.update(dict.fromkeys(signal.gives, steps[-1].key))
    return steps


def merged(chains: Iterable[Sequence[Step]]) -> list[Step]:
    """Several chains as one, each step once."""
    return list({step.key: step for steps in chains for step in steps}.values())


def in_batches(cases: Iterable[CaseFeatures]) -> Iterator[list[CaseFeatures]]:
    remaining = iter(cases)
    while batch := list(islice(remaining, _BATCH_CASES)):
        yield batch


def compute(steps: Sequence[Step], batch: Sequence[CaseFeatures]) -> list[CaseColumns]:
    """Run what has not run yet, and gather all the steps' columns."""
    for step in steps:
        step.run(batch)
    return [_gather(steps, features) for features in batch]


def _gather(steps: Sequence[Step], features: CaseFeatures) -> CaseColumns:
    columns: Columns = {}
    for step in steps:
        columns.update(features.results[step.key])
    return CaseColumns(features.case, columns)
