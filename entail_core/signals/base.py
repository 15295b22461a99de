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
    def gives(self) -> tuple[str, ...]: ...

    @abstractmethod
    def compute(self, batch: Sequence[CaseColumns]) -> list[Columns]: ...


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


@dataclass(frozen=True)
class Step:
    """A signal in its place in a chain."""

    signal: Signal
    sources: dict[str, str]
    """For each column that it needs, the key of the step that gives it."""
    key: str
    """Covers the signal's settings and those of all that it depends on."""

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


def in_batches(sheets: Iterable[CaseFeatures]) -> Iterator[list[CaseFeatures]]:
    """Few enough that what one signal caches of a case is still there for the next."""
    remaining = iter(sheets)
    while batch := list(islice(remaining, 96)):
        yield batch


def compute(steps: Sequence[Step], sheets: Sequence[CaseFeatures]) -> list[CaseColumns]:
    """Run what has not run yet, and gather all the steps' columns."""
    for step in steps:
        step.run(sheets)
    return [
        CaseColumns(sheet.case, {name: values for step in steps for name, values in sheet.results[step.key].items()})
        for sheet in sheets
    ]
