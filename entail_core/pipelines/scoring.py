"""The Ray Data pipeline that every job scores through:

    shard -> read and cheap signals (CPU tasks) -> encoder (actors) -> per-case reduce and write (CPU tasks)

A row between stages is a whole shard. Ray never splits a row, so the reduce needs no shuffle, and a shard's
output has one name however often it is retried.
"""

import pickle
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import pyarrow as pa
import ray.data

from entail_core.cases import Rejected
from entail_core.errors import EntailError
from entail_core.pipelines.resources import CPU_SHARE, Pool
from entail_core.signals.base import Sheet, Step

Progress = Callable[[str, int, int | None], None]
"""Takes what is being done, how much is done, and out of how much if that is known."""

T = TypeVar("T")

_RETRIES = 3
_SHARDS_IN_A_GPU_BATCH = 8


@dataclass
class Batch:
    """A shard on its way through the stages."""

    sheets: list[Sheet]
    rejected: list[Rejected] = field(default_factory=list)
    seconds: Counter[str] = field(default_factory=Counter)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - start  # type: ignore[assignment]


class Work(Protocol):
    """One shard, with what to compute for it and what to do with the result."""

    @property
    def steps(self) -> Sequence[Step]: ...

    def read(self) -> Batch: ...

    def reduce(self, batch: Batch) -> Any:
        """Runs on a worker. What it returns goes to the driver, so it should be small."""


@dataclass
class _InFlight:
    work: Work
    batch: Batch


def run(parts: Sequence[Iterable[Work]], pool: Pool | None) -> Iterator[Any]:
    """Yield each shard's reduced result as it is ready. `pool` is None where no step uses an encoder."""
    if not parts:
        return
    _configure()
    task: dict[str, Any] = {"batch_format": "pyarrow", "batch_size": 1, "max_retries": _RETRIES}
    # Stages that ask for different resources are not fused. This one must stay apart, as it may be a single task.
    data: ray.data.Dataset = ray.data.from_arrow([_to_rows([part]) for part in parts])
    data = data.map_batches(_shard, num_cpus=CPU_SHARE / 2, **task)
    data = data.map_batches(_read_and_compare, num_cpus=CPU_SHARE, **task)
    if pool:
        data = data.map_batches(
            _EncoderActor,
            fn_constructor_args=[pool.threads_each],
            compute=ray.data.ActorPoolStrategy(size=pool.size, max_tasks_in_flight_per_actor=2),
            batch_format="pyarrow",
            batch_size=_SHARDS_IN_A_GPU_BATCH if pool.gpus_each else 1,
            num_cpus=pool.cpus_each,
            num_gpus=pool.gpus_each,
            max_restarts=_RETRIES,
            max_task_retries=_RETRIES,
        )
    data = data.map_batches(_reduce, num_cpus=CPU_SHARE, **task)
    for rows in data.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        for result in _from_rows(rows):
            if isinstance(result, EntailError):
                raise result
            yield result


def run_tasks(tasks: Iterable[Callable[[], T]]) -> Iterator[T]:
    """Work that scores nothing, with the pipeline's retries and errors. Results come as they are ready."""
    return run([[_Task(task)] for task in tasks], None)


@dataclass(frozen=True)
class _Task:
    call: Callable[[], Any]
    steps: Sequence[Step] = ()

    def read(self) -> Batch:
        return Batch([])

    def reduce(self, batch: Batch) -> Any:
        return self.call()


def _configure() -> None:
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    # Shards are handed on as they are made, not gathered into large blocks first.
    context.target_max_block_size = 1 << 20
    context.target_min_block_size = 1


def _shard(rows: pa.Table) -> Iterator[pa.Table]:
    try:
        for part in _from_rows(rows):
            for work in part:
                yield _to_rows([work])
    except EntailError as error:
        yield _to_rows([error])


def _read_and_compare(rows: pa.Table) -> pa.Table:
    def read(work: Work) -> _InFlight:
        start = Batch([])
        with start.timing("read"):
            batch = work.read()
        batch.seconds += start.seconds
        with batch.timing("signals"):
            for step in _before_encoders(work.steps):
                step.run(batch.sheets)
        return _InFlight(work, batch)

    return _apply(lambda works: [read(work) for work in works], rows)


class _EncoderActor:
    """Loads a model when it first meets it, and keeps it."""

    def __init__(self, threads: int) -> None:
        import torch

        torch.set_num_threads(threads)

    def __call__(self, rows: pa.Table) -> pa.Table:
        return _apply(self._encode, rows)

    @staticmethod
    def _encode(shards: list[_InFlight]) -> list[_InFlight]:
        # Shards that have a step in common go through it together, to fill the batches.
        sheets_for: dict[str, tuple[Step, list[Sheet]]] = {}
        for shard in shards:
            for step in _through_encoders(shard.work.steps):
                sheets_for.setdefault(step.key, (step, []))[1].extend(shard.batch.sheets)
        with shards[0].batch.timing("encoder"):
            for step, sheets in sheets_for.values():
                step.run(sheets)
        return shards


def _reduce(rows: pa.Table) -> pa.Table:
    return _apply(lambda shards: [shard.work.reduce(shard.batch) for shard in shards], rows)


def _before_encoders(steps: Sequence[Step]) -> list[Step]:
    """The steps that neither use an encoder nor wait for one."""
    ready: dict[str, Step] = {}
    for step in steps:
        if not step.signal.uses_encoder and all(key in ready for key in step.sources.values()):
            ready[step.key] = step
    return list(ready.values())


def _through_encoders(steps: Sequence[Step]) -> Sequence[Step]:
    return steps[: max((index + 1 for index, step in enumerate(steps) if step.signal.uses_encoder), default=0)]


def _apply(stage: Callable[[list[Any]], list[Any]], rows: pa.Table) -> pa.Table:
    """Our own errors travel to the driver as values, so that they arrive without Ray's wrapping."""
    items = _from_rows(rows)
    try:
        return _to_rows([item for item in items if isinstance(item, EntailError)] or stage(items))
    except EntailError as error:
        return _to_rows([error])


def _to_rows(items: Sequence[Any]) -> pa.Table:
    # A pickle holds a decision once, however many of the shard's cases cite it.
    return pa.table({"shard": pa.array([pickle.dumps(item) for item in items], pa.large_binary())})


def _from_rows(rows: pa.Table) -> list[Any]:
    return [pickle.loads(value.as_buffer()) for value in rows["shard"]]
