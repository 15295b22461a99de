"""One writer at a time for an output folder."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from filelock import FileLock, Timeout

from entail_core.errors import OutputError
from entail_core.storage import Location

_LOCK = ".entail-lock"
LEASE_SECONDS = 300


def locked(folder: Location) -> AbstractContextManager[None]:
    return _file_lock(folder) if folder.uri is None else leased(folder)


@contextmanager
def _file_lock(folder: Location) -> Iterator[None]:
    """The operating system frees it if this process dies."""
    folder.make_folder()
    lock = FileLock((folder / _LOCK).path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise OutputError(f"another run is writing to {folder}") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def leased(folder: Location, seconds: float = LEASE_SECONDS) -> Iterator[None]:
    """For object stores, which have no locks: leave a file, and go on only if no other is fresh.

    Of two runs that start at once, each sees the other or the later sees the first, so they never both go on.
    """
    leases = folder / f"{_LOCK}s"
    own = leases / uuid.uuid4().hex
    own.write(b"")
    done = threading.Event()

    def renew() -> None:
        while not done.wait(seconds / 10):
            with suppress(OSError):
                own.write(b"")

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        # Ages are by the store's clock, not this machine's.
        times = {entry.name: entry.stamp for entry in leases.children() if not entry.name.startswith(".")}
        now = times.pop(own.name)
        if any(now - time < seconds * 1e9 for time in times.values()):
            raise OutputError(f"another run is writing to {folder}, or was killed under {seconds:.0f} seconds ago")
        for name in times:
            (leases / name).delete_file()
        yield
    finally:
        done.set()
        renewer.join()
        own.delete_file()
