"""What the pipeline needs from a job, and the receipts by which an interrupted job resumes."""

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
from entail_core.signals.base import CaseFeatures, Signal, Step
from entail_core.signals.llm_choice import LlmChoice
from entail_core.storage.crash_guard import CrashGuard
from entail_core.storage.location import Location

Progress = Callable[[str, int, int | None], None]
"""Takes what is being done, how much is done, and out of how much if that is known."""

ShardT = TypeVar("ShardT")
"""A shard."""
CarriedT = TypeVar("CarriedT")
"""What a job's `read` hands to its `reduce`, beside the cases."""
ResultT = TypeVar("ResultT")
"""A shard's result."""


@dataclass
class StageTimings:
    seconds: dict[str, float] = field(default_factory=dict)
    """By stage, summed over workers."""
    workers: list[str] = field(default_factory=list)
    """The nodes and GPUs on which the time was spent."""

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
        """The timings as run.json records them. `started` is the `time.perf_counter()` of the job's start."""
        seconds = {**self.seconds, "wall": time.perf_counter() - started}
        return {"seconds": {stage: round(value, 2) for stage, value in seconds.items()}, "workers": self.workers}


@dataclass
class Batch(Generic[CarriedT]):
    """A shard on its way through the stages."""

    carried: CarriedT
    """Whatever else the job's `reduce` needs from its `read`."""
    features: list[CaseFeatures] = field(default_factory=list)
    """The cases to score."""
    rejected: list[Rejected] = field(default_factory=list)
    crashed: list[tuple[Case, str]] = field(default_factory=list)
    """Cases that were taken out of `features` because they crash their worker, each with the reason."""


@dataclass(frozen=True)
class Job(ABC, Generic[ShardT, CarriedT, ResultT]):
    """What to do with each shard. It is sent to a worker once, so it may hold a model."""

    folder: Location
    """Holds this job's files and no others. A shard's name must mean the same work whenever this folder is used."""

    result_type: ClassVar[Any]
    """The type that `reduce` returns, which is needed to store a result as JSON and to read it back."""

    @property
    def steps(self) -> Sequence[Step]:
        """The signals to compute for each case, between `read` and `reduce`."""
        return ()

    @property
    def steps_before_llm(self) -> list[Step]:
        """The steps that neither ask an LLM nor wait for one."""
        return steps_before(self.steps, lambda signal: isinstance(signal, LlmChoice) and signal.asker is not None)

    @property
    def asks_llm(self) -> bool:
        return len(self.steps_before_llm) < len(self.steps)

    @abstractmethod
    def read(self, shard: ShardT, guard: CrashGuard) -> Batch[CarriedT]:
        """Runs on a worker. Loop over the inputs with `guard.watch`, so that one that crashes can be set aside."""

    @abstractmethod
    def reduce(self, name: str, batch: Batch[CarriedT]) -> ResultT:
        """Runs on a worker. What it returns goes to the driver, so it should be small."""

    def finished_shards(self) -> set[str]:
        return {entry.name for entry in (self.folder / "receipts").children()}

    def write_receipt(self, name: str, result: ResultT, timings: StageTimings) -> None:
        """A receipt holds a shard's result. It is written after the shard's other files, so it marks it as finished."""
        receipt = _receipt_adapter(self.result_type).dump_python((result, timings))
        (self.folder / "receipts" / name).write(json.dumps(receipt).encode())

    def read_receipt(self, name: str) -> tuple[ResultT, StageTimings]:
        receipt = json.loads((self.folder / "receipts" / name).read())
        return _receipt_adapter(self.result_type).validate_python(receipt)

    def discard_receipt(self, name: str) -> None:
        """The shard is then run again."""
        (self.folder / "receipts" / name).delete_file()

    def crash_notes_folder(self, name: str) -> Location:
        """Where the `CrashGuard` of this shard keeps its notes."""
        return self.folder / "suspects" / name

    def discard_crash_notes(self) -> None:
        (self.folder / "suspects").delete_folder()


def steps_before(steps: Sequence[Step], is_later: Callable[[Signal], bool]) -> list[Step]:
    """The steps that are left without those that `is_later` picks, and without all that depend on them."""
    ready: dict[str, Step] = {}
    for step in steps:
        if not is_later(step.signal) and all(key in ready for key in step.sources.values()):
            ready[step.key] = step
    return list(ready.values())


@cache
def _receipt_adapter(result_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(tuple[result_type, StageTimings])
