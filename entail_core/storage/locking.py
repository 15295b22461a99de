"""One writer at a time for an output folder."""

import random
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from filelock import FileLock, Timeout

from entail_core.errors import OutputError, StoreError
from entail_core.storage.location import Location

_LOCK = ".entail-lock"
LEASE_SECONDS = 30

Check = Callable[[], None]
"""Fails if the lock has been lost."""


def locked(folder: Location) -> AbstractContextManager[Check]:
    return _file_lock(folder) if folder.uri is None else leased(folder)


@contextmanager
def _file_lock(folder: Location) -> Iterator[Check]:
    """The operating system frees it if this process dies."""
    folder.make_folder()
    lock = FileLock((folder / _LOCK).path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise OutputError(f"another run is writing to {folder}") from None
    try:
        yield lambda: None
    finally:
        lock.release()


@contextmanager
def leased(folder: Location, seconds: float = LEASE_SECONDS) -> Iterator[Check]:
    """For object stores, which have no locks: keep a file fresh, and go on only if no other is."""
    own = _take_lease(folder, seconds)
    done = threading.Event()

    def check() -> None:
        if not own.exists():
            raise OutputError(f"another run took {folder} over while this one could not reach it")

    def renew() -> None:
        with suppress(OutputError):
            while not done.wait(seconds / 10):
                with suppress(StoreError):
                    check()
                    own.write(b"")

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield check
    finally:
        done.set()
        renewer.join(seconds / 10)
        if not renewer.is_alive():  # Or the store is away, and the lease will run out.
            with suppress(StoreError):
                own.delete_file()


def _take_lease(folder: Location, seconds: float) -> Location:
    """Of two runs that start at once, at least one sees the other and tries again later.

    A lease that is renewed is a live run's. One that is not is a dead run's, and is waited out.
    """
    leases = folder / f"{_LOCK}s"
    first_seen: dict[str, int] = {}
    while True:
        own = leases / uuid.uuid4().hex
        own.write(b"")
        # Ages are by the store's clock, not this machine's.
        stamps = {entry.name: entry.stamp for entry in leases.children() if not entry.name.startswith(".")}
        now = stamps.pop(own.name)
        fresh = {name: stamp for name, stamp in stamps.items() if now - stamp < seconds * 1e9}
        if not fresh:
            for name in stamps:
                (leases / name).delete_file()
            return own
        own.delete_file()
        if any(first_seen.setdefault(name, stamp) != stamp for name, stamp in fresh.items()):
            raise OutputError(f"another run is writing to {folder}")
        time.sleep(random.uniform(0.2, 1) * seconds / 10)
