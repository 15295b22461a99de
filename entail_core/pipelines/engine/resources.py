"""How many workers a job gets, and what each holds."""

from dataclasses import dataclass

import ray.data

from entail_core.errors import SettingError
from entail_core.pipelines.engine.cluster import capacity

CPU_SHARE = 0.5
"""Logical CPUs for each thread. Actors that held whole CPUs would leave none for reading and writing, and hang."""
_MAX_THREADS = 4


@dataclass(frozen=True)
class Pool:
    size: int
    gpus_each: int
    threads_each: int

    @classmethod
    def plan(cls, most_useful: int, workers: int | None = None) -> "Pool":
        """One worker a GPU where the cluster has any, or can get any. Otherwise workers that share the CPUs out."""
        cpus, gpus, *_ = capacity()
        # One thread a worker is fastest, but each worker holds a copy of the model.
        size = min(gpus or (cpus if cpus <= 8 else cpus // 2), most_useful, workers or most_useful)
        return cls(size, min(gpus, 1), _threads(cpus // size))

    @classmethod
    def plan_training(cls, workers: int, jobs: int) -> tuple["Pool", int]:
        """The workers of each job, and how many of the `jobs` have room to run at once."""
        cpus, gpus, *_ = capacity()
        if workers > (gpus or cpus):
            has = f"{gpus} GPUs" if gpus else f"{cpus} CPUs"
            raise SettingError(f"{workers} workers cannot be placed on a cluster that has {has}: lower --workers")
        at_once = max(1, cls.plan(workers * jobs).size // workers)
        return cls(workers, min(gpus, 1), _threads(cpus // (workers * at_once))), at_once

    @property
    def cpus_each(self) -> float:
        return self.threads_each * CPU_SHARE

    def actors(self, shards: int, in_flight: int) -> ray.data.ActorPoolStrategy:
        """All are asked for at once, which is what makes an autoscaler add nodes. Work starts with the first."""
        return ray.data.ActorPoolStrategy(size=min(self.size, shards), max_tasks_in_flight_per_actor=in_flight)


def _threads(spare_cpus: int) -> int:
    return max(1, min(_MAX_THREADS, spare_cpus, capacity().smallest_node))
