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
from entail_core.pipelines.engine.job import Batch, Job, StageTimings, steps_before
from entail_core.signals.base import CaseFeatures, compute, in_batches
from entail_core.storage.crash_guard import CrashGuard


@dataclass
class ShardInFlight:
    name: str
    content: Any
    """At first a Ray reference to the shard. `read` replaces it with a `Batch`, and `reduce` with the result."""
    timings: StageTimings = field(default_factory=StageTimings)


Stage = Callable[[Job[Any, Any, Any], list[ShardInFlight], CrashGuard], None]


def read(job: Job[Any, Any, Any], shards: list[ShardInFlight], guard: CrashGuard) -> None:
    """Read each shard's cases, and compute the signals that need no encoder and no LLM."""
    cheap_steps = steps_before(job.steps_before_llm, lambda signal: signal.uses_encoder)
    for shard in shards:
        with shard.timings.timing("read"):
            batch: Batch[Any] = job.read(pickle.loads(ray.get(shard.content)), guard)
        shard.content = batch
        if guard.is_active:
            _compute_case_by_case(job, batch, guard)
        with shard.timings.timing("signals"):
            for features in in_batches(batch.features):
                compute(cheap_steps, features)


def encode(job: Job[Any, Any, Any], shards: list[ShardInFlight], guard: CrashGuard) -> None:
    """Compute the steps up to the last that uses an encoder. The shards go together, to fill the encoder's batches."""
    steps = job.steps_before_llm
    end = max((number for number, step in enumerate(steps, 1) if step.signal.uses_encoder), default=0)
    with shards[0].timings.timing("encoder"):
        compute(steps[:end], [features for shard in shards for features in shard.content.features])


def ask_llm(job: Job[Any, Any, Any], shards: list[ShardInFlight], guard: CrashGuard) -> None:
    """Compute the rest of the steps, if one of them asks an LLM."""
    if not job.asks_llm:
        return
    for shard in shards:
        with shard.timings.timing("llm"):
            compute(job.steps, shard.content.features)


def reduce(job: Job[Any, Any, Any], shards: list[ShardInFlight], guard: CrashGuard) -> None:
    """Turn each shard's batch into its result, and mark the shard as finished."""
    for shard in shards:
        with shard.timings.timing("reduce"):
            shard.content = job.reduce(shard.name, shard.content)
        job.write_receipt(shard.name, shard.content, shard.timings)


ALL: tuple[Stage, ...] = (read, encode, ask_llm, reduce)


def run_stages(rows: pa.Table, job: Job[Any, Any, Any], stages: Sequence[Stage], isolate_cases: bool) -> pa.Table:
    """Take the shards in `rows` through `stages`.

    An error that no case is to blame for, such as a full disk, is returned as a row and passed on by later stages.
    The driver raises it, so it ends the job without being retried or wrapped by Ray.
    """
    shards = from_rows(rows)
    if earlier_errors := [row for row in shards if isinstance(row, EntailError)]:
        return to_rows(earlier_errors)
    guard = CrashGuard()
    try:
        if isolate_cases:
            guard = CrashGuard(job.crash_notes_folder(shards[0].name))
        for shard in shards:
            shard.timings.add(StageTimings(workers=[this_worker()]))
        for stage in stages:
            stage(job, shards, guard)
    except (EntailError, OSError) as error:
        with suppress(EntailError, OSError):
            guard.clear_note()
        return to_rows([error if isinstance(error, EntailError) else OutputError(first_line(error))])
    except Exception as error:
        guard.record_error(error)
        raise
    return to_rows(shards)


class EncoderActor:
    """Runs stages in a long-lived process, so that an encoder is loaded once, on first use."""

    def __init__(self, threads: int, job: Job[Any, Any, Any], stages: Sequence[Stage], isolate_cases: bool) -> None:
        import torch

        torch.set_num_threads(threads)
        self._job = job
        self._stages = stages
        self._isolate_cases = isolate_cases

    def __call__(self, rows: pa.Table) -> pa.Table:
        return run_stages(rows, self._job, self._stages, self._isolate_cases)


def to_rows(items: Sequence[Any], dumps: Callable[[Any], bytes] = pickle.dumps) -> pa.Table:
    # A pickle holds a decision once, however many of the shard's cases cite it.
    return pa.table({"shard": pa.array(list(map(dumps, items)), pa.large_binary())})


def from_rows(rows: pa.Table) -> list[Any]:
    return [pickle.loads(value.as_buffer()) for value in rows["shard"]]


def _compute_case_by_case(job: Job[Any, Any, Any], batch: Batch[Any], guard: CrashGuard) -> None:
    """Compute every local signal for one case at a time, so that a crash can be traced to its case."""

    def set_aside(features: CaseFeatures, reason: str) -> None:
        batch.crashed.append((features.case, reason))

    survivors = []
    for features in guard.watch(batch.features, lambda features: ("score", features.case.case_id), set_aside):
        compute(job.steps_before_llm, [features])
        survivors.append(features)
    batch.features = survivors
