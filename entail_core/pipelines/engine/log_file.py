"""Send Ray's output to a job's log, which may be on an object store."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from entail_core.errors import StoreError
from entail_core.storage.location import Location
from entail_core.storage.scratch import scratch_folder

_UPLOAD_SECONDS = 30
_EARLIER_BYTES_KEPT = 1 << 20
"""Of what earlier runs logged to an object store. Every upload sends the whole file, so it must not grow for ever."""


@contextmanager
def output_to(log: Location) -> Iterator[None]:
    """Redirect the file descriptors, as much of Ray's output comes from C++ and from child processes."""
    with ExitStack() as stack:
        path = stack.enter_context(mirrored(log)) if log.uri else Path(log.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        file = stack.enter_context(path.open("ab"))
        for descriptor, stream in ((1, sys.stdout), (2, sys.stderr)):
            stream.flush()
            original = os.dup(descriptor)
            stack.callback(os.close, original)
            stack.callback(os.dup2, original, descriptor)
            stack.callback(stream.flush)
            os.dup2(file.fileno(), descriptor)
        yield


@contextmanager
def mirrored(log: Location, seconds: float = _UPLOAD_SECONDS) -> Iterator[Path]:
    """A local file to append to. It is uploaded to `log` at intervals, so that a killed driver leaves a log too."""
    with scratch_folder() as folder:
        path = folder / log.name
        # A retry must not wipe out the reason why the last attempt failed.
        path.write_bytes(log.read()[-_EARLIER_BYTES_KEPT:] if log.exists() else b"")
        done = threading.Event()

        def upload_changes() -> None:
            uploaded_size = 0
            while not done.wait(seconds):
                size = path.stat().st_size
                if size != uploaded_size:
                    with suppress(StoreError):
                        Location.of(path).copy_to(log)
                        uploaded_size = size

        uploader = threading.Thread(target=upload_changes, daemon=True)
        uploader.start()
        try:
            yield path
        finally:
            done.set()
            uploader.join()
            Location.of(path).copy_to(log)
