"""From the paths that a user gives to a source of cases."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from entail_core.cases import Case, Rejected, id_key
from entail_core.errors import InputError, first_line
from entail_core.formats.archive import READ_ERRORS, Node, Zipped
from entail_core.formats.coliee import CaseSet, find_sets, open_sets
from entail_core.formats.coliee_labels import INDEX_FILE
from entail_core.formats.labels import Labels, read_labels
from entail_core.formats.rows import is_table
from entail_core.formats.shards import Source, require_cases
from entail_core.formats.tables import open_tables
from entail_core.formats.walk import Found, is_zip, walk
from entail_core.storage.location import Entry, Location, PathLike


class Cases(list[Case]):
    """Cases in memory. `rejected` has what was set aside."""

    def __init__(self, cases: Iterable[Case], rejected: Iterable[Rejected]) -> None:
        super().__init__(cases)
        self.rejected = list(rejected)


def read_cases(*paths: PathLike, labels: PathLike | None = None) -> Cases:
    """Read everything that `entail score` reads, in order of case id."""
    return read_source(open_source(paths, labels))


def read_source(source: Source) -> Cases:
    cases: list[Case] = []
    rejected: list[Rejected] = []
    for shard in source.shards:
        shard_cases, shard_rejected = shard.read()
        cases += shard_cases
        rejected += shard_rejected
    cases.sort(key=lambda case: id_key(case.case_id))
    require_cases(len(cases), rejected)
    return Cases(cases, rejected)


def open_labels(path: PathLike | None) -> Labels | None:
    if path is None:
        return None
    location = Location.of(path)
    if not location.exists() or location.is_folder():
        raise InputError(f"there is no label file at {location}")
    return read_labels(location)


def open_source(paths: Sequence[PathLike], labels_path: PathLike | None = None) -> Source:
    """Find and list the input, and fail early on what is wrong with it as a whole."""
    try:
        return _open_source(paths, open_labels(labels_path))
    except READ_ERRORS as error:
        raise InputError(f"cannot read the input: {first_line(error)}") from error


def _open_source(paths: Sequence[PathLike], labels: Labels | None) -> Source:
    locations = list(map(Location.of, paths))
    coliee_sets: list[CaseSet] = []
    coliee_roots: list[Node] = []
    table_files: list[Found] = []
    for location in dict.fromkeys(locations):
        if not location.exists():
            raise InputError(f"{location} does not exist")
        entry = Entry.of(location.info())
        if not entry.is_folder and is_table(entry.name):
            table_files.append(Found(location, entry))
            continue
        folder = _as_folder(location, entry)
        if sets := find_sets(folder):
            coliee_sets += sets
            coliee_roots.append(folder)
            continue
        files = [file for file in walk(folder) if not labels or str(file.node) != labels.path]
        if not any(is_table(file.entry.name) for file in files):
            raise InputError(f"{location} holds no cases: no COLIEE case folders, Parquet, JSON Lines or CSV")
        table_files += files

    if coliee_sets and table_files:
        raise InputError("give COLIEE folders or tables, not both: their case ids could clash")
    if coliee_sets:
        source = replace(open_sets(coliee_sets, coliee_roots, labels), read_by_workers=locations)
    elif table_files:
        source = open_tables(table_files, labels)
    else:
        raise InputError("no input was given")
    return replace(source, paths=list(map(str, locations)))


def _as_folder(location: Location, entry: Entry) -> Node:
    if entry.is_folder:
        return location
    if is_zip(entry):
        return Zipped(location, entry.stamp)
    if entry.name.lower() == INDEX_FILE:
        return location.parent
    raise InputError(f"{location} is not a folder, nor a .zip, .parquet, .jsonl, .json, .csv or .tsv file")
