"""Calls to an object store, which may be unreachable for a while."""

import io
import os
import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

import pyarrow as pa

from entail_core.errors import StoreError, first_line

T = TypeVar("T")

_DEFAULT_WAIT_SECONDS = 120
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 10
_TRANSIENT_ERROR = re.compile(
    r"NETWORK_CONNECTION|SERVICE_UNAVAILABLE|INTERNAL_FAILURE|SLOW_DOWN|TIMEOUT|HTTP status 5|curlCode"
)


def with_retries(call: Callable[[], T], location: object) -> T:
    """Repeat `call` after transient errors, with exponential backoff. `location` is for the message.

    A failure is raised as `StoreError`. Given an `OSError`, a reader would blame the file and set it aside.
    """
    deadline = time.monotonic() + float(os.environ.get("ENTAIL_STORE_WAIT", _DEFAULT_WAIT_SECONDS))
    pause = _FIRST_PAUSE_SECONDS
    while True:
        try:
            return call()
        except FileNotFoundError:
            raise
        except OSError as error:
            if not _TRANSIENT_ERROR.search(str(error)) or time.monotonic() + pause > deadline:
                raise StoreError(f"the store failed at {location}: {first_line(error)}") from error
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


class RetryingReader(io.RawIOBase):
    """A file on an object store. Each read names its own offset, so a failed one can be repeated."""

    def __init__(self, file: pa.NativeFile, location: object) -> None:
        self._file = file
        self._location = location
        self._size = file.size()
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}
        position = origins[whence] + offset
        if position < 0:
            raise OSError("a seek before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        content = self._read_up_to(len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def readall(self) -> bytes:
        return self._read_up_to(self._size)

    def _read_up_to(self, most_bytes: int) -> bytes:
        count = min(most_bytes, self._size - self._position)
        if count <= 0:
            return b""
        content: bytes = with_retries(lambda: self._file.read_at(count, self._position), self._location)
        self._position += len(content)
        return content
