"""What the pipeline needs from a job, and what it keeps of each finished shard."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import TypeAdapter

from entail_core.cases import Case, Rejected
from entail_core.signals.base import CaseFeatures, Step
from entail_core.storage.crash_guard import CrashGuard
from entail_core.storage.location import Location

Progress = Callable[[str, int, int | None], None]
"""Takes what is being done, how much is done, and out of how much if that is known."""

S = TypeVar("S")
"""A shard."""
C = TypeVar("C")
"""What a job's `read` hands to its `reduce`, beside the cases."""
R = TypeVar("R")
"""A shard's result."""


@dataclass
class StageTimings:
    seconds: dict[str, float] = field(default_factory=dict)
    """By stage, summed over workers."""
    workers: list[str] = field(default_factory=list)
    """Where it was spent: nodes, and their GPUs."""

    def add(self, other: "StageTimings") -> None:
        for stage, seconds in other.seconds.items():
            self.seconds[stage] = self.seconds.get(stage, 0) + seconds
        self.workers = sorted({*self.workers, *other.workers})

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.add(StageTimings({stage: time.perf_counter() - start}))

    def summary(self, started: float) -> dict[str, Any]:
        seconds = {**self.seconds, "wall": time.perf_counter() - started}
        return {"seconds": {stage: round(value, 2) for stage, value in seconds.items()}, "workers": self.workers}


@dataclass
class Batch(Generic[C]):
    """A shard on its way through the stages."""

    carried: C
    features: list[CaseFeatures] = field(default_factory=list)
    """The cases to score."""
    rejected: list[Rejected] = field(default_factory=list)
    crashed: list[tuple[Case, str]] = field(default_factory=list)
    """Cases that were taken out of `features`, and why."""


@dataclass(frozen=True)
class Job(ABC, Generic[S, C, R]):
    """What to do with each shard. It is sent to a worker once, so it may hold a model."""

    folder: Location
    """For this job's files alone. A shard's name must mean the same work whenever this folder is used."""

    result_type: ClassVar[Any]

    @property
    def steps(self) -> Sequence[Step]:
        return ()

    @abstractmethod
    def read(self, shard: S, guard: CrashGuard) -> Batch[C]: ...

    @abstractmethod
    def reduce(self, name: str, batch: Batch[C]) -> R:
        """Runs on a worker. What it returns goes to the driver, so it should be small."""

    def finished(self) -> set[str]:
        return {entry.name for entry in (self.folder / "receipts").children()}

    def keep(self, name: str, result: R, timings: StageTimings) -> None:
        """Written after the shard's other files, so it marks the shard as done."""
        receipt = _receipt(self.result_type).dump_python((result, timings))
        (self.folder / "receipts" / name).write(json.dumps(receipt).encode())

    def kept(self, name: str) -> tuple[R, StageTimings]:
        return _receipt(self.result_type).validate_python(json.loads((self.folder / "receipts" / name).read()))


@cache
def _receipt(result_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(tuple[result_type, StageTimings])
