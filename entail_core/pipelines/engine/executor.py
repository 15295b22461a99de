"""The Ray Data pipeline that every job runs its shards through:

    read and cheap signals (CPU tasks) -> encoder (GPU actors) -> LLM, per-case reduce and write (CPU tasks)

Without GPUs the stages run in one worker, because separate stages would compete for the same cores. But an
encoder's actor never waits for an LLM's server.
"""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Generic, NoReturn

import ray.cloudpickle
import ray.data

from entail_core.errors import EntailError
from entail_core.pipelines.engine import ray_internals, stages
from entail_core.pipelines.engine.cluster import capacity, wait_seconds
from entail_core.pipelines.engine.job import Job, ResultT, ShardT, StageTimings
from entail_core.pipelines.engine.resources import CPU_SHARE, Pool, cpu_tasks
from entail_core.storage.crash_guard import CRASHES_TO_SET_ASIDE, recorded_cause

_SHARDS_IN_A_GPU_BATCH = 8
_BATCHES_IN_FLIGHT = 2
"""For each actor: the batch that it works on, and the next."""
_MOST_FAILED_SHARDS = 64
"""In one round. When more shards fail, the cause is not a single case."""
_MOST_CRASHES_IN_A_SHARD = 5 * CRASHES_TO_SET_ASIDE
"""Enough to set five of a shard's cases aside. With more crashes, the workers are taken to be at fault."""
_MOST_ROUNDS_WITHOUT_PROGRESS = 2
"""A round makes progress if it finishes a shard, or traces a crash to a case."""


class ShardExecutor(Generic[ShardT, ResultT]):
    """Runs a job's shards. Iterating over it yields each shard's name and result, as soon as the shard is finished.

    Shards that an earlier run finished come first. A shard whose worker dies is tried again. If it still fails, later
    rounds isolate its cases: they take the cases one at a time, and set aside those that crash.
    """

    def __init__(
        self,
        job: Job[ShardT, Any, ResultT],
        shards: Iterable[tuple[str, ShardT]],
        plan: Callable[[int], Pool | None] = Pool.plan,
    ) -> None:
        """If the job has an encoder, `plan` gives its pool for a number of shards."""
        self.job = job
        self.timings = StageTimings()
        self._finished_earlier: list[str] = []
        # Shards wait in Ray's object store, which spills to disk, so the driver need not hold the input.
        self._pending: dict[str, Any] = {}
        finished = job.finished_shards()
        for name, shard in shards:
            if name in finished:
                self._finished_earlier.append(name)
            else:
                self._pending[name] = ray.put(pickle.dumps(shard))
        self.size = len(self._finished_earlier) + len(self._pending)
        uses_encoder = any(step.signal.uses_encoder for step in job.steps_before_llm)
        self.pool = plan(len(self._pending)) if uses_encoder and self._pending else None
        if self.pool and job.asks_llm and not self.pool.gpus_each:
            # CPU actors that may grow hold whole CPUs, and would leave none for the tasks that ask the LLM.
            self.pool = replace(self.pool, max_size=self.pool.size)

    def __iter__(self) -> Iterator[tuple[str, ResultT]]:
        for name in self._finished_earlier:
            yield name, self._stored_result(name)
        if self._pending:
            yield from self._run_round(isolate_cases=False)

        rounds_without_progress = 0
        while self._pending:
            pending_before = len(self._pending)
            crashes_before = self._crash_counts()
            is_stuck = rounds_without_progress == _MOST_ROUNDS_WITHOUT_PROGRESS
            if is_stuck or max(crashes_before.values()) > _MOST_CRASHES_IN_A_SHARD:
                self._give_up()
            yield from self._run_round(isolate_cases=True)
            if len(self._pending) == pending_before and self._crash_counts() == crashes_before:
                rounds_without_progress += 1
            else:
                rounds_without_progress = 0

    def _run_round(self, isolate_cases: bool) -> Iterator[tuple[str, ResultT]]:
        """Send every pending shard through the pipeline. Those that fail stay pending."""
        with ray_internals.actors_killed_on_exit() as name_actor:
            dataset = self._pipeline(isolate_cases, name_actor)
            for rows in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                for shard in stages.from_rows(rows):
                    if isinstance(shard, EntailError):
                        raise shard
                    if shard.name in self._pending:
                        del self._pending[shard.name]
                        self.timings.add(shard.timings)
                        yield shard.name, shard.content
        if self._pending:
            # A worker may have died after it wrote a shard's receipt, but before it returned the result.
            for name in sorted(self.job.finished_shards() & self._pending.keys()):
                del self._pending[name]
                yield name, self._stored_result(name)

    def _pipeline(self, isolate_cases: bool, name_actor: ray_internals.ActorNamer) -> ray.data.Dataset:
        ray_internals.configure_ray_data(_MOST_FAILED_SHARDS, wait_seconds())
        shards = (stages.ShardInFlight(name, reference) for name, reference in self._pending.items())
        blocks = [stages.to_rows([shard], ray.cloudpickle.dumps) for shard in shards]
        dataset: ray.data.Dataset = ray.data.from_blocks(blocks)
        retries = CRASHES_TO_SET_ASIDE if isolate_cases else 1

        def in_tasks(dataset: ray.data.Dataset, to_run: Sequence[stages.Stage]) -> ray.data.Dataset:
            # Ray lends a waiting task's CPU to another, so tasks that wait for an LLM would multiply without a cap.
            waits = self.job.asks_llm and stages.ask_llm in to_run
            return dataset.map_batches(
                stages.run_stages,  # type: ignore[arg-type]
                fn_args=(self.job, to_run, isolate_cases),
                compute=ray.data.TaskPoolStrategy(size=capacity().cpus) if waits else cpu_tasks(),
                batch_format="pyarrow",
                batch_size=1,
                num_cpus=CPU_SHARE,
                **ray_internals.task_options(retries),
            )

        def in_actors(
            dataset: ray.data.Dataset, to_run: Sequence[stages.Stage], pool: Pool, batch_size: int
        ) -> ray.data.Dataset:
            # A shard that is queued behind a crashing one would be blamed with it.
            in_flight = 1 if isolate_cases else _BATCHES_IN_FLIGHT
            return dataset.map_batches(
                stages.EncoderActor,
                fn_constructor_args=(pool.threads_each, self.job, to_run, isolate_cases),
                compute=pool.actors(len(self._pending), in_flight),
                batch_format="pyarrow",
                batch_size=batch_size,
                num_cpus=pool.cpus_each,
                num_gpus=pool.gpus_each,
                **ray_internals.actor_options(retries, name_actor),
            )

        if self.pool is None:
            return in_tasks(dataset, stages.ALL)
        if self.pool.gpus_each and not isolate_cases:
            dataset = in_tasks(dataset, (stages.read,))
            dataset = in_actors(dataset, (stages.encode,), self.pool, _gpu_batch_size(len(self._pending), self.pool))
        elif self.job.asks_llm:
            dataset = in_actors(dataset, (stages.read, stages.encode), self.pool, batch_size=1)
        else:
            return in_actors(dataset, stages.ALL, self.pool, batch_size=1)
        return in_tasks(dataset, (stages.ask_llm, stages.reduce))

    def _stored_result(self, name: str) -> ResultT:
        """Read a finished shard's result from its receipt, and add its timings to the total."""
        result, timings = self.job.read_receipt(name)
        self.timings.add(timings)
        return result

    def _crash_counts(self) -> Counter[str]:
        return Counter({name: len(self.job.crash_notes_folder(name).children()) for name in self._pending})

    def _give_up(self) -> NoReturn:
        folders = [self.job.crash_notes_folder(name) for name in self._pending]
        cause = recorded_cause(folder / entry.name for folder in folders for entry in folder.children())
        # Otherwise a rerun would set these cases aside, even after the real cause was mended.
        self.job.discard_crash_notes()
        raise EntailError(f"workers keep failing, whatever the case ({cause}): check their memory, and see ray.log")


def _gpu_batch_size(shards: int, pool: Pool) -> int:
    """In shards. A small job gets smaller batches, so that every actor has work."""
    return max(1, min(_SHARDS_IN_A_GPU_BATCH, shards // (_BATCHES_IN_FLIGHT * pool.size)))
