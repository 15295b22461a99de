"""How many workers a job gets, and what each holds."""

from dataclasses import dataclass

import ray

CPU_SHARE = 0.5
"""Logical CPUs for each thread. Actors that held whole CPUs would leave none for reading and writing, and hang."""
_MAX_THREADS = 4


@dataclass(frozen=True)
class Pool:
    size: int
    gpus_each: int
    threads_each: int

    @classmethod
    def plan(cls, most_useful: int | None = None) -> "Pool":
        """One worker a GPU where the cluster has any. Otherwise workers that share the CPUs out."""
        resources = ray.cluster_resources()
        cpus, gpus = max(1, int(resources.get("CPU", 0))), int(resources.get("GPU", 0))
        # One thread a worker is fastest, but each worker holds a copy of the model.
        size = min(gpus or (cpus if cpus <= 8 else cpus // 2), most_useful or cpus)
        smallest_node = min(
            (int(node["Resources"]["CPU"]) for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")),
            default=1,
        )
        return cls(size, min(gpus, 1), max(1, min(_MAX_THREADS, smallest_node, cpus // size)))

    @property
    def cpus_each(self) -> float:
        return self.threads_each * CPU_SHARE
