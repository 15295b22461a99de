"""Which label file belongs to a folder of COLIEE cases. Train and test ids both start at 001, so ids alone mislead."""

import re
from collections.abc import Iterator, Sequence

from entail_core.cases import id_key
from entail_core.errors import InputError
from entail_core.formats.archive import READ_ERRORS, Node, Zipped, visible
from entail_core.formats.labels import Labels, read_labels
from entail_core.limits import FILE_BYTES
from entail_core.storage.location import Entry

_Keys = set[tuple[str | int, ...]]


def read_index(folder: Node) -> Labels | None:
    """The task2.xml of the 2019 layout."""
    names = [entry.name for entry in visible(folder) if entry.name.lower() == "task2.xml"]
    return read_labels(folder / names[0]) if names else None


def find_labels(folder: Node, case_ids: Sequence[str]) -> Labels | None:
    """The one label file inside or beside `folder` that fits its cases."""
    own = set(map(id_key, case_ids))
    fitting = [
        labels
        for labels in _candidates(folder)
        if 2 * len(own & set(labels.by_key)) >= min(len(own), len(labels.by_key)) > 0
    ]
    exact = [labels for labels in fitting if set(labels.by_key) == own]
    fitting = exact or [labels for labels in fitting if not _fits_a_sibling_better(labels, folder, own)]
    if len(fitting) > 1:
        raise InputError(f"{fitting[0].path} and {fitting[1].path} both fit {folder}: choose one with --labels")
    return fitting[0] if fitting else None


def is_a_label_file(file: Node, entry: Entry) -> bool:
    """Whichever set it is for."""
    if not _may_hold_labels(entry):
        return False
    try:
        labels = read_labels(file)
    except (InputError, *READ_ERRORS):
        return False
    return bool(labels.answers or labels.listed)


def _may_hold_labels(entry: Entry) -> bool:
    return not entry.is_folder and entry.name.lower().endswith((".json", ".xml")) and entry.size <= FILE_BYTES


def _candidates(folder: Node) -> Iterator[Labels]:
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
            if not _may_hold_labels(entry) or name == "task2.xml" or _names_disagree(name, folder.name.lower()):
                continue
            try:
                yield read_labels(place / entry.name)
            except (InputError, PermissionError):
                if "label" in name:
                    raise


def _names_disagree(file_name: str, folder_name: str) -> bool:
    """Whether they name different splits or years."""
    for pattern in (r"train|test", r"(?<!\d)20\d\d(?!\d)"):
        of_file, of_folder = (set(re.findall(pattern, name)) for name in (file_name, folder_name))
        if of_file and of_folder and not of_file & of_folder:
            return True
    return False


def _fits_a_sibling_better(labels: Labels, folder: Node, own: _Keys) -> bool:
    def agreement(keys: _Keys) -> float:
        return len(keys & set(labels.by_key)) / len(keys | set(labels.by_key))

    def keys_in(sibling: Node) -> _Keys:
        try:
            return {id_key(entry.name) for entry in visible(sibling) if entry.is_folder}
        except PermissionError:
            return set()

    if labels.path.startswith(f"{folder}/"):
        return False
    siblings = (folder.parent / entry.name for entry in visible(folder.parent) if entry.is_folder)
    return any(agreement(keys_in(sibling)) > agreement(own) for sibling in siblings if sibling != folder)
