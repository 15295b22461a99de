"""How many workers a job gets, and what each holds."""

from dataclasses import dataclass

import ray.data

from entail_core.errors import SettingError
from entail_core.pipelines.engine.cluster import capacity, gpu_setting, is_attached

CPU_SHARE = 0.5
"""Logical CPUs for each thread. Actors that held whole CPUs would leave none for reading and writing, and hang."""
_MAX_THREADS = 4
_MOST_CPUS_FOR_SINGLE_THREADS = 8
"""One thread a worker is fastest, but every worker holds a copy of the model. So a larger cluster pairs its CPUs."""


@dataclass(frozen=True)
class Pool:
    """The workers that run an encoder. run.json records these fields."""

    size: int
    gpus_each: int
    threads_each: int
    max_size: int
    """How far the pool may grow, as nodes join a cluster."""

    @classmethod
    def plan(cls, most_useful: int, workers: int | None = None) -> "Pool":
        """Plan one worker for each GPU that the cluster has or can get. Without GPUs, the workers divide the CPUs.

        There are never more workers than `most_useful`, nor more than the `workers` that the user asked for.
        """
        cpus, gpus, _ = capacity()
        if gpus:
            size = gpus
        elif cpus <= _MOST_CPUS_FOR_SINGLE_THREADS:
            size = cpus
        else:
            size = cpus // 2
        limit = min(most_useful, workers or most_useful)
        if gpus:
            limit = min(limit, gpu_setting(limit))
        size = min(size, limit)
        max_size = limit if is_attached() else size
        return cls(size, gpus_each=min(gpus, 1), threads_each=_threads(cpus // size), max_size=max_size)

    @classmethod
    def plan_training(cls, workers: int, jobs: int) -> tuple["Pool", int]:
        """The workers of each job, and how many of the `jobs` have room to run at once."""
        cpus, gpus, _ = capacity()
        available, unit = (gpus, "GPUs") if gpus else (cpus, "CPUs")
        if workers > available:
            raise SettingError(
                f"{workers} workers cannot be placed on a cluster that has {available} {unit}: lower --workers"
            )
        jobs_at_once = max(1, cls.plan(workers * jobs).size // workers)
        threads = _threads(cpus // (workers * jobs_at_once))
        return cls(workers, gpus_each=min(gpus, 1), threads_each=threads, max_size=workers), jobs_at_once

    @property
    def cpus_each(self) -> float:
        # A pool grows for as long as its actors find room. At a share each, they would double up on the cores.
        if self.max_size > self.size and not self.gpus_each:
            return self.threads_each
        return self.threads_each * CPU_SHARE

    def actors(self, shards: int, in_flight: int) -> ray.data.ActorPoolStrategy:
        """Ask for the planned actors at once, which makes an autoscaler add nodes. Work starts when the first is up."""
        return ray.data.ActorPoolStrategy(
            min_size=min(self.size, shards),
            max_size=min(self.max_size, shards),
            max_tasks_in_flight_per_actor=in_flight,
        )


def cpu_tasks() -> ray.data.TaskPoolStrategy:
    """One task at a time for each CPU of this machine. A cluster gets no cap, because nodes may join it."""
    return ray.data.TaskPoolStrategy(size=None if is_attached() else capacity().cpus)


def _threads(spare_cpus: int) -> int:
    return max(1, min(_MAX_THREADS, spare_cpus, capacity().smallest_node_cpus))
