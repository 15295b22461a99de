"""Which label file belongs to a folder of COLIEE cases. Train and test ids both start at 001, so ids alone mislead."""

import re
from collections.abc import Iterator, Sequence

from entail_core.cases import id_key
from entail_core.errors import InputError
from entail_core.formats.archive import READ_ERRORS, Node, Zipped, visible
from entail_core.formats.labels import Labels, read_labels
from entail_core.limits import FILE_BYTES
from entail_core.storage.location import Entry

INDEX_FILE = "task2.xml"
_SPLIT_IN_NAME = r"train|test"
_YEAR_IN_NAME = r"(?<!\d)20\d\d(?!\d)"

_Keys = set[tuple[str | int, ...]]
"""Case ids, as `id_key` gives them."""


def read_index(folder: Node) -> Labels | None:
    """The task2.xml of the 2019 layout."""
    names = [entry.name for entry in visible(folder) if entry.name.lower() == INDEX_FILE]
    return read_labels(folder / names[0]) if names else None


def find_labels(folder: Node, case_ids: Sequence[str]) -> Labels | None:
    """The one label file inside or beside `folder` that fits its cases."""
    case_keys = set(map(id_key, case_ids))
    overlapping = [labels for labels in _nearby_label_files(folder) if _mostly_overlap(case_keys, set(labels.by_key))]
    fitting = [labels for labels in overlapping if set(labels.by_key) == case_keys]
    if not fitting:
        fitting = [labels for labels in overlapping if not _fits_a_sibling_better(labels, folder, case_keys)]
    if len(fitting) > 1:
        raise InputError(f"{fitting[0].path} and {fitting[1].path} both fit {folder}: choose one with --labels")
    return fitting[0] if fitting else None


def is_a_label_file(file: Node, entry: Entry) -> bool:
    """Whether the file holds labels, for any set of cases."""
    if not _may_hold_labels(entry):
        return False
    try:
        labels = read_labels(file)
    except (InputError, *READ_ERRORS):
        return False
    return bool(labels.answers or labels.candidates)


def _mostly_overlap(first: _Keys, second: _Keys) -> bool:
    """Whether at least half of the smaller set is in the other."""
    smaller = min(len(first), len(second))
    return smaller > 0 and 2 * len(first & second) >= smaller


def _may_hold_labels(entry: Entry) -> bool:
    return not entry.is_folder and entry.name.lower().endswith((".json", ".xml")) and entry.size <= FILE_BYTES


def _nearby_label_files(folder: Node) -> Iterator[Labels]:
    """Look inside the folder, beside it, and beside the zip that holds it."""
    places = [folder, folder.parent]
    if isinstance(folder.parent, Zipped):
        places.append(folder.parent.archive.parent)
    for place in places:
        try:
            entries = visible(place)
        except PermissionError:
            continue
        for entry in entries:
            name = entry.name.lower()
            if not _may_hold_labels(entry) or name == INDEX_FILE or _names_disagree(name, folder.name.lower()):
                continue
            try:
                yield read_labels(place / entry.name)
            except (InputError, PermissionError):
                # Any other JSON or XML file may have nothing to do with the cases.
                if "label" in name:
                    raise


def _names_disagree(file_name: str, folder_name: str) -> bool:
    """Whether they name different splits or years."""
    for pattern in (_SPLIT_IN_NAME, _YEAR_IN_NAME):
        in_file_name = set(re.findall(pattern, file_name))
        in_folder_name = set(re.findall(pattern, folder_name))
        if in_file_name and in_folder_name and in_file_name.isdisjoint(in_folder_name):
            return True
    return False


def _fits_a_sibling_better(labels: Labels, folder: Node, case_keys: _Keys) -> bool:
    """Whether a label file beside `folder` matches the ids in another folder there more closely."""

    def jaccard(keys: _Keys) -> float:
        return len(keys & set(labels.by_key)) / len(keys | set(labels.by_key))

    def keys_in(sibling: Node) -> _Keys:
        try:
            return {id_key(entry.name) for entry in visible(sibling) if entry.is_folder}
        except PermissionError:
            return set()

    if labels.path.startswith(f"{folder}/"):
        return False
    siblings = (folder.parent / entry.name for entry in visible(folder.parent) if entry.is_folder)
    return any(jaccard(keys_in(sibling)) > jaccard(case_keys) for sibling in siblings if sibling != folder)
