"""Attach to the cluster that this job was submitted to, or start a private Ray on this machine."""

import os
import secrets
import signal
import site
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import ray

from entail_core.errors import EntailError, SettingError, first_line
from entail_core.pipelines.engine import ray_internals
from entail_core.pipelines.engine.cluster import is_attached
from entail_core.pipelines.engine.log_file import output_to
from entail_core.storage.location import Location
from entail_core.storage.scratch import scratch_folder

PRIVATE_SETTINGS = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Some ways of starting Ray report even that reporting is off.
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    # torch's process groups otherwise listen on the host name's address.
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    "NCCL_SOCKET_IFNAME": "lo",
    # Otherwise each fine-tuning starts a process that waits for the node to be drained, which never happens here.
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
}
_RESEND_SECONDS = 0.01
_SHORT_TEMPORARY_FOLDER = "/tmp"
_TOKEN = secrets.token_hex(32)  # Ray caches the first token that a process sees.


@contextmanager
def ray_session(log: Location | None = None, cpus: int | None = None) -> Iterator[None]:
    """Have Ray running within the block. A Ray that is already running is used, and left running.

    Ray's output goes to `log`. `cpus` limits only an embedded Ray, which is one that this process starts.
    """
    with ExitStack() as stack:
        stack.enter_context(_ctrl_c_never_lost())
        if log:
            stack.enter_context(output_to(log))
        if not ray.is_initialized():
            stack.enter_context(_attached() if is_attached() else _embedded(cpus))
        try:
            yield
        except ray_internals.ExecutionTimeoutError as error:
            raise SettingError("no shard finished in time: check that workers are up, or raise ENTAIL_WAIT") from error
        except ray.exceptions.RayError as error:
            cause = first_line(getattr(error, "cause", None) or error)
            message = f"the job failed on Ray: {cause}"
            if log:
                message += f" (see {log})"
            raise EntailError(message) from error


@contextmanager
def _ctrl_c_never_lost() -> Iterator[None]:
    """Python ignores a Ctrl-C that lands in a finaliser, and Ray's driver runs many. This sends it again."""
    usual_hook = sys.unraisablehook

    def hook(unraisable: "sys.UnraisableHookArgs") -> None:
        if unraisable.exc_type is KeyboardInterrupt:
            # Later, and from another thread, or it would land in this hook and be ignored too.
            threading.Timer(_RESEND_SECONDS, os.kill, (os.getpid(), signal.SIGINT)).start()
        else:
            usual_hook(unraisable)

    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = usual_hook


@contextmanager
def _attached() -> Iterator[None]:
    # Ray refuses a variable that the submitted job sets too.
    settings = {name: value for name, value in ray_internals.HIDE_GPUS_NOT_GRANTED.items() if name not in os.environ}
    try:
        ray.init(runtime_env={"env_vars": settings})
    except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
        raise SettingError(f"cannot attach to the cluster that RAY_ADDRESS names: {first_line(error)}") from error
    try:
        yield
    finally:
        ray.shutdown()


@contextmanager
def _embedded(cpus: int | None) -> Iterator[None]:
    """A Ray that listens on loopback only and contacts nothing."""
    if ray_internals.would_listen_on_network():
        raise SettingError(
            "Ray was imported before entail_core.pipelines, so it would listen on the network: "
            "swap the imports, or call ray.init() yourself"
        )
    # Otherwise a thread that outlives this Ray would start another, without the private settings.
    ray_internals.disable_automatic_start()
    user_home = str(Path.home())
    earlier_processes = _descendants(psutil.Process())
    ray_processes: set[psutil.Process] = set()
    with (
        private_home() as home,
        _session_folder() as session_folder,
        _environment({**PRIVATE_SETTINGS, "RAY_AUTH_TOKEN": _TOKEN}),
    ):
        try:
            # Python would look for `pip install --user` packages under the private home.
            with _environment({"HOME": home, "PYTHONUSERBASE": site.getuserbase()}):
                try:
                    # Workers need the real home for the model cache and for cloud credentials.
                    # Their temporary files go into the private one, to be deleted with it even if they are killed.
                    ray_internals.start(cpus, session_folder, {"HOME": user_home, "TMPDIR": home})
                finally:
                    ray_processes = _descendants(psutil.Process()) - earlier_processes
            yield
        finally:
            try:
                ray_processes |= _descendants(*ray_processes)
                ray.shutdown()
            finally:
                # Ray gives its processes a second to end, and a busy one leaves its own children behind.
                for process in ray_processes:
                    with suppress(psutil.Error):
                        process.kill()


def _descendants(*processes: psutil.Process) -> set[psutil.Process]:
    found = set()
    for process in processes:
        with suppress(psutil.Error):
            found.update(process.children(recursive=True))
    return found


@contextmanager
def private_home() -> Iterator[str]:
    """A temporary home folder for Ray, with an empty cluster configuration.

    Without that file, Ray contacts the cloud providers' metadata addresses to learn which cloud it is on.
    """
    with scratch_folder() as home:
        (home / "ray_bootstrap_config.yaml").write_text("{}\n", encoding="ascii")
        yield str(home)


@contextmanager
def _session_folder() -> Iterator[str]:
    """For Ray's sockets, its logs and the data that it spills. Ray itself never deletes such a folder.

    Ray opens it to every user, so it lies inside a private one.
    """
    with scratch_folder(os.environ.get("RAY_TMPDIR")) as private:
        folder = str(private / "ray")
        if ray_internals.has_room_for_sockets(folder):
            yield folder
            return
    with scratch_folder(_SHORT_TEMPORARY_FOLDER) as private:
        yield str(private / "ray")


@contextmanager
def _environment(settings: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
