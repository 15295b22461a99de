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
"""A lease that has not been renewed for this long has expired."""
_RENEWALS_PER_LEASE = 10
_RENEWAL_SUFFIX = ".renewed"
_NANOSECONDS_PER_SECOND = 1e9

Check = Callable[[], None]
"""Fails if the lock has been lost."""


def locked(folder: Location) -> AbstractContextManager[Check]:
    return _file_lock(folder) if folder.uri is None else leased(folder)


@contextmanager
def _file_lock(folder: Location) -> Iterator[Check]:
    """The operating system releases the lock if this process dies."""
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
    """Object stores have no locks, so hold a lease: a file that another run may delete once it has expired.

    A thread renews it by rewriting a second file. If it rewrote the lease itself, a write that stalled would bring back
    a lease that another run had taken over.
    """
    renewal_interval = seconds / _RENEWALS_PER_LEASE
    lease = _take_lease(folder, seconds)
    renewal = lease.parent / (lease.name + _RENEWAL_SUFFIX)
    done = threading.Event()

    def check() -> None:
        if not lease.exists():
            raise OutputError(f"another run took {folder} over while this one could not reach it")

    def renew() -> None:
        with suppress(OutputError):
            while not done.wait(renewal_interval):
                with suppress(StoreError):
                    check()
                    renewal.write(b"")

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield check
    finally:
        done.set()
        renewer.join(renewal_interval)
        # A renewer that is still busy cannot reach the store. The lease is then left to expire.
        if not renewer.is_alive():
            with suppress(StoreError):
                lease.delete_file()
                renewal.delete_file()


def _take_lease(folder: Location, seconds: float) -> Location:
    """Write a lease, and keep it only if no other is current. Of two runs that start at once, at least one backs off.

    Another lease that gets renewed belongs to a live run, so this run fails. One that does not belongs to a dead run,
    so this run waits for it to expire.
    """
    leases = folder / f"{_LOCK}s"
    first_stamps: dict[str, int] = {}
    while True:
        lease = leases / uuid.uuid4().hex
        lease.write(b"")
        files = {entry.name: entry.stamp for entry in leases.children() if not entry.name.startswith(".")}
        # Ages are measured by the store's clock, which may differ from this machine's.
        now = files.pop(lease.name, None)
        if now is None:  # This run stalled for so long that another found the lease expired.
            continue
        stamps = _last_renewals(files)
        current = {name: stamp for name, stamp in stamps.items() if now - stamp < seconds * _NANOSECONDS_PER_SECOND}
        if not current:
            for expired in files:
                (leases / expired).delete_file()
            return lease
        lease.delete_file()
        for name, stamp in current.items():
            was_renewed = first_stamps.setdefault(name, stamp) != stamp
            if was_renewed:
                raise OutputError(f"another run is writing to {folder}")
        # The pause is random, so that two runs that collided do not collide again.
        time.sleep(random.uniform(0.2, 1) * seconds / _RENEWALS_PER_LEASE)


def _last_renewals(files: dict[str, int]) -> dict[str, int]:
    """The time at which each lease was last renewed, given each file's. A renewal without its lease counts for none."""
    leases = [name for name in files if not name.endswith(_RENEWAL_SUFFIX)]
    return {name: files.get(name + _RENEWAL_SUFFIX, files[name]) for name in leases}
