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


def copy_tree(source: Location, target: Location) -> None:
    """On a disk the files are hard links where possible. That is safe, as entail replaces files and never edits one."""
    if source.is_folder():
        for entry in source.children():
            copy_tree(source / entry.name, target / entry.name)
    elif source.exists():
        if source.uri is None:
            target.parent.make_folder()
            with suppress(OSError):
                os.link(source.path, target.path)
                return
        source.copy_to(target)
