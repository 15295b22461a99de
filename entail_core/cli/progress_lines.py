"""Progress as plain lines, for the log of a job that has no terminal."""

import math
import time
from typing import TextIO

_SECONDS_BETWEEN_LINES = 15


class ProgressLines:
    """Writes a line when a step starts and when it ends, and in between at intervals."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._step = ""
        self._written_at = -math.inf

    def __call__(self, step: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        is_due = now - self._written_at >= _SECONDS_BETWEEN_LINES
        if step == self._step and done != total and not is_due:
            return
        self._step = step
        self._written_at = now
        count = f": {done:,} of {total:,}" if total else ""
        print(f"{time.strftime('%H:%M:%S')} {step}{count}", file=self._stream, flush=True)
