"""Temporary folders that do not pile up. Those that killed runs leave are deleted by the next run."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "entail-"
_LOCK = ".entail-lock"
_MARKER = ".entail-scratch"
"""Written once the lock is held. A folder without it is not ready yet, or is not one of these."""


@contextmanager
def scratch_folder(parent: str | None = None) -> Iterator[Path]:
    """A folder that only this user can read, in `parent` or else in the system's temporary folder."""
    if parent:
        Path(parent).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as name:
        folder = Path(name).absolute()
        with FileLock(folder / _LOCK):
            (folder / _MARKER).touch()
            _delete_abandoned(beside=folder)
            yield folder


def _delete_abandoned(beside: Path) -> None:
    """The operating system releases a dead process's locks, so a folder whose lock is free has no owner."""
    user = beside.stat().st_uid
    for folder in beside.parent.glob(f"{_PREFIX}*"):
        # A lock that is held raises `TimeoutError`, which is an `OSError`.
        with suppress(OSError):
            if folder != beside and folder.lstat().st_uid == user and (folder / _MARKER).exists():
                with FileLock(folder / _LOCK, blocking=False):
                    shutil.rmtree(folder)
