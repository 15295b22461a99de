"""Wait for a single Ray task."""

from typing import Any

import ray

from entail_core.errors import EntailError

_POLL_SECONDS = 1


def result_of(task: Any) -> Any:
    """Tasks return an `EntailError`, so that Ray does not wrap its message in a traceback. It is raised here."""
    # A thread that is in `ray.get` when Ctrl-C shuts Ray down spins for ever, and the process cannot exit.
    while ray.is_initialized():
        if ray.wait([task], timeout=_POLL_SECONDS)[0]:
            result = ray.get(task)
            if isinstance(result, EntailError):
                raise result
            return result
    raise EntailError("Ray was shut down before the task ended")
