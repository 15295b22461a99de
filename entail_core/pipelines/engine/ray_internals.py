"""Every use of Ray that is private, experimental or deprecated. Check this file first when Ray's version changes."""

import os
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import ray
import ray.data
from ray._private import auto_init_hook, ray_constants
from ray.data.exceptions import ExecutionTimeoutError as ExecutionTimeoutError

ActorNamer = Callable[[], dict[str, str]]
"""Ray Data calls it for each actor that it starts, to get further options: here, a name."""

_MOST_ACTOR_DEATHS_AT_START = 3
_MOST_BLOCK_BYTES = 1 << 20
_UNLIMITED = -1

HIDE_GPUS_NOT_GRANTED = {"RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "1"}
"""For workers' environments. Otherwise a worker that was granted no GPU sees them all, and torch takes the first."""
_MOST_SOCKET_PATH_BYTES = 103 if sys.platform == "darwin" else 107
_SOCKET_BELOW_TEMPORARY_FOLDER = "/session_2000-01-01_00-00-00_000000_1234567/sockets/plasma_store"


def would_listen_on_network() -> bool:
    """Ray decides this once, from the environment, when it is imported."""
    return bool(ray_constants.ENABLE_RAY_CLUSTER)


def disable_automatic_start() -> None:
    """Otherwise any call into Ray starts one with default settings, if none is running."""
    auto_init_hook.enable_auto_connect = False


def has_room_for_sockets(temporary_folder: str) -> bool:
    """Ray makes its sockets below its temporary folder, and the system limits the length of their paths."""
    return len(os.fsencode(temporary_folder + _SOCKET_BELOW_TEMPORARY_FOLDER)) <= _MOST_SOCKET_PATH_BYTES


def start(cpus: int | None, temporary_folder: str, worker_settings: dict[str, str]) -> None:
    """Start a new Ray, without a dashboard. `_temp_dir` is experimental."""
    ray.init(
        address="local",
        num_cpus=cpus,
        include_dashboard=False,
        runtime_env={"env_vars": worker_settings | HIDE_GPUS_NOT_GRANTED},
        _temp_dir=temporary_folder,
    )


def configure_ray_data(most_failed_blocks: int, wait_seconds: float) -> None:
    """`DataContext` is a developer API, whose fields may change in any release."""
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    context.max_errored_blocks = most_failed_blocks
    context.max_consecutive_actor_init_deaths = _MOST_ACTOR_DEATHS_AT_START
    context.execution_no_progress_timeout_s = wait_seconds
    # Shards are handed on as they are made, not gathered into large blocks first.
    context.target_max_block_size = _MOST_BLOCK_BYTES
    context.target_min_block_size = 1


def task_options(retries: int) -> dict[str, Any]:
    """Options for a `map_batches` that runs in tasks. From Ray 2.64, `map_batches` no longer passes these on."""
    return {"max_retries": retries}


def actor_options(retries: int, name_actor: ActorNamer) -> dict[str, Any]:
    """Like `task_options`, for actors. Nodes may be preempted any number of times, so restarts are not limited."""
    return {"max_restarts": _UNLIMITED, "max_task_retries": retries, "ray_remote_args_fn": name_actor}


@contextmanager
def actors_killed_on_exit() -> Iterator[ActorNamer]:
    """Name the actors that start within the block, so that they can be found and killed at its end.

    Ray Data leaves its actors to the garbage collector, so after an error they would hold GPUs that the next job needs.
    """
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
