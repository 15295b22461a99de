"""What runs on the workers. A row between stages is a whole shard, pickled.

Ray never splits a row, so the reduce needs no shuffle, and a shard's output has one name however often it is retried.
"""

import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import ray

from entail_core.errors import EntailError, OutputError, first_line
from entail_core.pipelines.engine.cluster import this_worker
from entail_core.pipelines.engine.job import Batch, Job, StageTimings
from entail_core.signals.base import CaseFeatures, Step, compute, in_batches
from entail_core.storage.crash_guard import CrashGuard


@dataclass
class ShardInFlight:
    name: str
    content: Any
    """A reference to the shard; then its batch; then its result."""
    timings: StageTimings = field(default_factory=StageTimings)


Stage = Callable[[Job[Any, Any, Any], list[ShardInFlight], CrashGuard], None]


def read(job: Job[Any, Any, Any], parcels: list[ShardInFlight], guard: CrashGuard) -> None:
    for parcel in parcels:
        with parcel.timings.timing("read"):
            batch: Batch[Any] = job.read(pickle.loads(ray.get(parcel.content)), guard)
        parcel.content = batch
        if guard.is_careful:
            _one_by_one(job, batch, guard)
        with parcel.timings.timing("signals"):
            for sheets in in_batches(batch.features):
                compute(_before_encoders(job.steps), sheets)


def encode(job: Job[Any, Any, Any], parcels: list[ShardInFlight], guard: CrashGuard) -> None:
    """The shards go through together, to fill the batches."""
    last = max((index + 1 for index, step in enumerate(job.steps) if step.signal.uses_encoder), default=0)
    with parcels[0].timings.timing("encoder"):
        compute(job.steps[:last], [sheet for parcel in parcels for sheet in parcel.content.features])


def reduce(job: Job[Any, Any, Any], parcels: list[ShardInFlight], guard: CrashGuard) -> None:
    for parcel in parcels:
        with parcel.timings.timing("reduce"):
            parcel.content = job.reduce(parcel.name, parcel.content)
        job.keep(parcel.name, parcel.content, parcel.timings)


def run_stages(rows: pa.Table, job: Job[Any, Any, Any], stages: Sequence[Stage], careful: bool) -> pa.Table:
    """A failure that is not the shard's travels to the driver as a value, and ends the job without Ray's wrapping."""
    parcels, guard = from_rows(rows), CrashGuard()
    if any(isinstance(parcel, EntailError) for parcel in parcels):
        return to_rows([parcel for parcel in parcels if isinstance(parcel, EntailError)])
    try:
        guard = CrashGuard(job.folder / "suspects" / parcels[0].name if careful else None)
        for parcel in parcels:
            parcel.timings.add(StageTimings(workers=[this_worker()]))
        for stage in stages:
            stage(job, parcels, guard)
    except (EntailError, OSError) as error:
        with suppress(EntailError, OSError):
            guard.excuse()
        return to_rows([error if isinstance(error, EntailError) else OutputError(first_line(error))])
    except Exception as error:
        guard.blame(error)
        raise
    return to_rows(parcels)


class EncoderActor:
    """Loads a model when it first meets it, and keeps it."""

    def __init__(self, threads: int, *work: Any) -> None:
        import torch

        torch.set_num_threads(threads)
        self._work = work

    def __call__(self, rows: pa.Table) -> pa.Table:
        return run_stages(rows, *self._work)


def to_rows(items: Sequence[Any], dumps: Callable[[Any], bytes] = pickle.dumps) -> pa.Table:
    # A pickle holds a decision once, however many of the shard's cases cite it.
    return pa.table({"shard": pa.array(list(map(dumps, items)), pa.large_binary())})


def from_rows(rows: pa.Table) -> list[Any]:
    return [pickle.loads(value.as_buffer()) for value in rows["shard"]]


def _one_by_one(job: Job[Any, Any, Any], batch: Batch[Any], guard: CrashGuard) -> None:
    def set_aside(sheet: CaseFeatures, reason: str) -> None:
        batch.crashed.append((sheet.case, reason))

    survivors = []
    for sheet in guard.each(batch.features, lambda sheet: ("score", sheet.case.case_id), set_aside):
        compute(job.steps, [sheet])
        survivors.append(sheet)
    batch.features = survivors


def _before_encoders(steps: Sequence[Step]) -> list[Step]:
    """The steps that neither use an encoder nor wait for one."""
    ready: dict[str, Step] = {}
    for step in steps:
        if not step.signal.uses_encoder and all(key in ready for key in step.sources.values()):
            ready[step.key] = step
    return list(ready.values())
