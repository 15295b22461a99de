"""A folder for a dry run. It lies inside the output folder, because that is the one place that every worker sees."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from entail_core.storage.location import Location
from entail_core.storage.output_names import WORK


@contextmanager
def scratch_folder(out: Location) -> Iterator[Location]:
    """If the dry run is killed, the next real run deletes what it left."""
    made_for_it = [folder for folder in (out / WORK, out) if folder.uri is None and not folder.exists()]
    scratch = out / WORK / f"dry-run-{uuid.uuid4().hex}"
    try:
        yield scratch
    finally:
        scratch.delete_folder()
        for folder in made_for_it:
            with suppress(OSError):  # It is left if another run has put something there.
                os.rmdir(folder.path)
