"""Every file under a folder, so that a reader can use it or say why not."""

import json
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass

from entail_core.errors import InputError
from entail_core.formats.archive import READ_ERRORS, Node, Zipped, as_input_error, visible
from entail_core.formats.decoding import read_text
from entail_core.storage.location import Entry, Location
from entail_core.storage.output_names import LOG, RECORD, written_names

MAX_DEPTH = 12
_NOT_INPUT = re.compile(
    r"(?i:read_?me(?:[._-]\w+)?(?:\.(?:txt|md|rst|html?|pdf|docx?))?)"
    # What Spark and Arrow leave beside a table.
    r"|_SUCCESS|_metadata|_common_metadata|_(?:started|committed)_\w+"
)
_MODEL_RECORD = "model.json"
_MODEL_FILE = re.compile(r"model\.json|training\.json|encoder-[0-9a-f]{20}|array-[0-9a-f]{20}\.safetensors")


@dataclass(frozen=True, slots=True)
class Found:
    """A file that `walk` came to, or a folder that it could not enter."""

    node: Node
    entry: Entry
    depth: int = 0
    """How many folders lie between the given one and the file."""
    fault: InputError | None = None
    """Set for a folder or a zip whose files cannot be listed."""


def walk(folder: Node, *, opens_zips: bool = False, skip: Container[Node] = (), depth: int = 0) -> Iterator[Found]:
    """Yield the files under `folder`, except those in `skip`, system files, a README, and what entail itself wrote."""
    for entry in inputs_in(folder):
        node = folder / entry.name
        if node in skip:
            continue
        if opens_zips and isinstance(node, Location) and is_zip(entry):
            node = Zipped(node, entry.stamp)
        elif not entry.is_folder:
            yield Found(node, entry, depth)
            continue
        try:
            if depth == MAX_DEPTH:
                raise InputError(f"it lies more than {MAX_DEPTH} folders deep, or in a loop of links")
            yield from walk(node, opens_zips=opens_zips, skip=skip, depth=depth + 1)
        except (InputError, *READ_ERRORS) as error:
            yield Found(folder / entry.name, entry, depth, as_input_error(error))


def inputs_in(folder: Node) -> list[Entry]:
    entries = visible(folder)
    names = {entry.name for entry in entries}
    written_by_entail = {LOG}
    if RECORD in names:
        written_by_entail |= written_names(_json_object(folder / RECORD))
    if _MODEL_RECORD in names and "signals" in _json_object(folder / _MODEL_RECORD):
        written_by_entail |= set(filter(_MODEL_FILE.fullmatch, names))
    return [entry for entry in entries if entry.name not in written_by_entail and not _NOT_INPUT.fullmatch(entry.name)]


def is_zip(entry: Entry) -> bool:
    return not entry.is_folder and entry.name.lower().endswith(".zip")


def _json_object(file: Node) -> dict[str, object]:
    """Empty if the file holds no JSON object, since a user's file may happen to have the name of one of entail's."""
    try:
        content = json.loads(read_text(file))
    except (ValueError, RecursionError, InputError, *READ_ERRORS):
        return {}
    return content if isinstance(content, dict) else {}
