"""The Ray Data pipeline that every job runs its shards through:

    read and cheap signals (CPU tasks) -> encoder (GPU actors) -> per-case reduce and write (CPU tasks)

Without GPUs one worker takes a shard through all three, as the stages would only compete for the same cores.
"""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic

import ray.cloudpickle
import ray.data

from entail_core.errors import EntailError
from entail_core.pipelines.engine import ray_internals, stages
from entail_core.pipelines.engine.cluster import capacity, wait_seconds
from entail_core.pipelines.engine.job import Job, R, S, StageTimings
from entail_core.pipelines.engine.resources import CPU_SHARE, Pool
from entail_core.storage.crash_guard import STRIKES

_SHARDS_IN_A_GPU_BATCH = 8
_MOST_FAILED_SHARDS = 64
"""In one round. With more, the fault is not a case's."""
_MOST_CRASHES_IN_A_SHARD = 5 * STRIKES
_FRUITLESS_ROUNDS = 2


class ShardExecutor(Generic[S, R]):
    """Iterate over it for each shard's name and result, as it is ready. Shards that were finished earlier come first.

    A shard whose worker dies is tried again. If it still fails, its cases are taken one at a time, and those that
    crash are set aside.
    """

    def __init__(
        self, job: Job[S, Any, R], shards: Iterable[tuple[str, S]], plan: Callable[[int], Pool | None] = Pool.plan
    ) -> None:
        """If the job has an encoder, `plan` gives its pool for a number of shards."""
        self.job, self.timings = job, StageTimings()
        finished = job.finished()
        self._kept: list[str] = []
        # The object store spills to disk, so the driver need not hold the input.
        self._waiting: dict[str, Any] = {}
        for name, shard in shards:
            if name in finished:
                self._kept.append(name)
            else:
                self._waiting[name] = ray.put(pickle.dumps(shard))
        self.size = len(self._kept) + len(self._waiting)
        encodes = any(step.signal.uses_encoder for step in job.steps)
        self.pool = plan(len(self._waiting)) if encodes and self._waiting else None

    def __iter__(self) -> Iterator[tuple[str, R]]:
        for name in self._kept:
            yield self._counted(name, *self.job.kept(name))
        yield from self._round(careful=False)
        fruitless = 0
        while self._waiting:
            before = len(self._waiting), self._crashes()
            if fruitless == _FRUITLESS_ROUNDS or max(before[1].values()) > _MOST_CRASHES_IN_A_SHARD:
                self._give_up()
            yield from self._round(careful=True)
            fruitless = fruitless + 1 if (len(self._waiting), self._crashes()) == before else 0

    def _round(self, careful: bool) -> Iterator[tuple[str, R]]:
        if not self._waiting:
            return
        with ray_internals.actors_killed_on_exit() as name_actor:
            data = self._dataset(careful, name_actor)
            batches = data.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)
            for parcel in (parcel for rows in batches for parcel in stages.from_rows(rows)):
                if isinstance(parcel, EntailError):
                    raise parcel
                if self._waiting.pop(parcel.name, None):
                    yield self._counted(parcel.name, parcel.content, parcel.timings)
        # A worker may have died between finishing a shard and saying so.
        for name in sorted(self.job.finished() & self._waiting.keys()) if self._waiting else ():
            del self._waiting[name]
            yield self._counted(name, *self.job.kept(name))

    def _dataset(self, careful: bool, name_actor: ray_internals.ActorNamer) -> ray.data.Dataset:
        ray_internals.configure_ray_data(_MOST_FAILED_SHARDS, wait_seconds())
        parcels = (stages.ShardInFlight(name, reference) for name, reference in self._waiting.items())
        data: ray.data.Dataset = ray.data.from_blocks([stages.to_rows([p], ray.cloudpickle.dumps) for p in parcels])
        retries, pool = STRIKES if careful else 1, self.pool
        everything = (stages.read, stages.encode, stages.reduce)

        def in_tasks(data: ray.data.Dataset, *own: stages.Stage) -> ray.data.Dataset:
            return data.map_batches(
                stages.run_stages,  # type: ignore[arg-type]
                fn_args=(self.job, own, careful),
                compute=ray.data.TaskPoolStrategy(size=capacity().cpus),
                batch_format="pyarrow",
                batch_size=1,
                num_cpus=CPU_SHARE,
                **ray_internals.task_options(retries),
            )

        if pool is None:
            return in_tasks(data, *everything)
        apart = pool.gpus_each and not careful
        data = (in_tasks(data, stages.read) if apart else data).map_batches(
            stages.EncoderActor,
            fn_constructor_args=(pool.threads_each, self.job, (stages.encode,) if apart else everything, careful),
            # A shard that waits behind a crashing one would share its blame.
            compute=pool.actors(len(self._waiting), in_flight=1 if careful else 2),
            batch_format="pyarrow",
            batch_size=max(1, min(_SHARDS_IN_A_GPU_BATCH, len(self._waiting) // (2 * pool.size))) if apart else 1,
            num_cpus=pool.cpus_each,
            num_gpus=pool.gpus_each,
            **ray_internals.actor_options(retries, name_actor),
        )
        return in_tasks(data, stages.reduce) if apart else data

    def _counted(self, name: str, result: R, timings: StageTimings) -> tuple[str, R]:
        self.timings.add(timings)
        return name, result

    def _crashes(self) -> Counter[str]:
        return Counter({name: len((self.job.folder / "suspects" / name).children()) for name in self._waiting})

    def _give_up(self) -> None:
        suspects = self.job.folder / "suspects"
        notes = [suspects / name / entry.name for name in self._waiting for entry in (suspects / name).children()]
        cause = max((note.read().decode(errors="replace") for note in notes), default="") or "the process died"
        suspects.delete_folder()  # Or a rerun, once the cause is mended, would set these cases aside.
        raise EntailError(f"workers keep failing, whatever the case ({cause}): check their memory, and see ray.log")
