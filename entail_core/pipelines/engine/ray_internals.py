"""Every use of Ray that is private, experimental or deprecated. Check this file first when Ray's version changes."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import ray
import ray.data
from ray._private import auto_init_hook, ray_constants
from ray.data.exceptions import ExecutionTimeoutError as ExecutionTimeoutError

ActorNamer = Callable[[], dict[str, str]]


def would_listen_on_network() -> bool:
    """Ray decides this once, from the environment, when it is imported."""
    return bool(ray_constants.ENABLE_RAY_CLUSTER)


def disable_automatic_start() -> None:
    """Otherwise any call into Ray starts one with default settings, if none is running."""
    auto_init_hook.enable_auto_connect = False


def configure_ray_data(most_failed_blocks: int, wait_seconds: float) -> None:
    """`DataContext` is a developer API, whose fields may change in any release."""
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    context.max_errored_blocks = most_failed_blocks
    context.max_consecutive_actor_init_deaths = 3
    context.execution_no_progress_timeout_s = wait_seconds
    # Shards are handed on as they are made, not gathered into large blocks first.
    context.target_max_block_size = 1 << 20
    context.target_min_block_size = 1


def task_options(retries: int) -> dict[str, Any]:
    """For `map_batches`, which stops passing such arguments on in Ray 2.64."""
    return {"max_retries": retries}


def actor_options(retries: int, name_actor: ActorNamer) -> dict[str, Any]:
    """Likewise. Nodes may be preempted any number of times, so only a shard's retries are bounded."""
    return {"max_restarts": -1, "max_task_retries": retries, "ray_remote_args_fn": name_actor}


@contextmanager
def actors_killed_on_exit() -> Iterator[ActorNamer]:
    """Ray Data leaves its actors to the garbage collector. After an error they would keep their GPUs from the next."""
    names = []

    def name_actor() -> dict[str, str]:
        names.append(f"entail-{uuid.uuid4().hex}")
        return {"name": names[-1]}

    try:
        yield name_actor
    finally:
        for name in names:
            with suppress(ValueError):
                if ray.is_initialized():
                    ray.kill(ray.get_actor(name))
