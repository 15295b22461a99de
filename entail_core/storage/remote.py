"""Calls to an object store, which may be away for a while."""

import io
import os
import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

import pyarrow as pa

from entail_core.errors import StoreError, first_line

T = TypeVar("T")

_PATIENCE_SECONDS = 120
_PASSING = re.compile(
    r"NETWORK_CONNECTION|SERVICE_UNAVAILABLE|INTERNAL_FAILURE|SLOW_DOWN|TIMEOUT|HTTP status 5|curlCode"
)


def patiently(call: Callable[[], T], what: object) -> T:
    """A store's failure is never an `OSError`, or a reader would blame the file and set it aside."""
    deadline = time.monotonic() + float(os.environ.get("ENTAIL_STORE_WAIT", _PATIENCE_SECONDS))
    pause = 0.5
    while True:
        try:
            return call()
        except FileNotFoundError:
            raise
        except OSError as error:
            if not _PASSING.search(str(error)) or time.monotonic() + pause > deadline:
                raise StoreError(f"the store failed at {what}: {first_line(error)}") from error
        time.sleep(pause)
        pause = min(2 * pause, 10)


class PatientReader(io.RawIOBase):
    def __init__(self, file: pa.NativeFile, what: object) -> None:
        self._file, self._what, self._size, self._position = file, what, file.size(), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("a seek before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        content = self._take(len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def readall(self) -> bytes:
        return self._take(self._size)

    def _take(self, most: int) -> bytes:
        count = min(most, self._size - self._position)
        content: bytes = patiently(lambda: self._file.read_at(count, self._position), self._what) if count > 0 else b""
        self._position += len(content)
        return content
