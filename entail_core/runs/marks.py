"""An editor's marks on flags. The report exports them as CSV, and `link --marks` stores them in `links/`.

A mark is kept nowhere but in its row, so it goes when the row goes and leaves no trace of a withdrawn decision.
"""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from entail_core.errors import InputError
from entail_core.formats.rows import Row, is_table, read_rows
from entail_core.storage.digest import digest
from entail_core.storage.location import Location, PathLike


class Mark(StrEnum):
    DEALT_WITH = "dealt_with"
    FALSE_ALARM = "false_alarm"


Marks = Mapping[str, Mark | None]
"""By `link_id`. None takes a mark away."""

ID_COLUMNS = ("citing", "fragment", "sentence", "cited", "pinpoint", "cited_version")
_ID_PREFIX = "link-"
"""Without it, a spreadsheet would take some digests for numbers, and round them."""
_ID = re.compile(rf"{_ID_PREFIX}[0-9a-f]{{{len(digest())}}}")
_SPELLINGS = {"dealt with": Mark.DEALT_WITH, "false alarm": Mark.FALSE_ALARM, "reopened": None}


def link_id(row: Mapping[str, Any]) -> str:
    """Stays the same until the link's statement, its pinpoint or the cited text changes.

    It leaves out the verdict, which another model may change, and the citing paragraph, which may be renumbered.
    It leaves out the statement's punctuation too, which a new release may cut differently.
    """
    words = re.findall(r"\w+", row["fragment"] or row["sentence"] or "")
    return _ID_PREFIX + digest(row["citing"], words, row["cited"], row["pinpoint"], row["cited_version"])


def read_marks(paths: Sequence[PathLike]) -> Marks:
    """Where the files disagree, the last one wins. A row whose mark is blank says nothing."""
    marks: dict[str, Mark | None] = {}
    for path in paths:
        marks |= _marks_in_file(Location.of(path))
    return marks


def link_ids(links: pa.Table, is_wanted: pa.ChunkedArray) -> dict[int, str]:
    """The ids of the wanted rows, by their positions."""
    positions = pc.indices_nonzero(is_wanted.combine_chunks())
    rows = links.select(ID_COLUMNS).take(positions).to_pylist()
    return dict(zip(positions.to_pylist(), map(link_id, rows), strict=True))


def with_marks(links: pa.Table, ids: Mapping[int, str], marks: Marks) -> pa.Table:
    """`ids` is from `link_ids`. A row that `marks` does not name keeps the mark that it has."""
    column = links["mark"].to_pylist()
    for position, identifier in ids.items():
        column[position] = marks.get(identifier, column[position])
    return links.set_column(links.schema.get_field_index("mark"), "mark", pa.array(column, pa.string()))


def with_inherited_marks(new: pa.Table, old: pa.Table) -> pa.Table:
    """Each new row gets the mark of the old row that had the same id."""
    marked = old.filter(pc.is_valid(old["mark"]))
    if not marked:
        return new
    marks = {link_id(row): row["mark"] for row in marked.to_pylist()}
    return with_marks(new, link_ids(new, pc.is_in(new["citing"], marked["citing"].unique())), marks)


def _marks_in_file(file: Location) -> Marks:
    if not file.exists() or file.is_folder():
        raise InputError(f"there is no file of marks at {file}")
    if not is_table(file.name):
        raise InputError(f"{file} is not a CSV file: save the marks as CSV")
    marks: dict[str, Mark | None] = {}
    has_rows = has_mark_column = False
    for row in read_rows(file, ["link_id"]):
        if row.fault:
            raise InputError(f"{row.place}: {row.fault}")
        has_rows = True
        has_mark_column = has_mark_column or "mark" in row.values
        if _cell(row, "mark"):
            identifier, mark = _id_in(row), _mark_in(row)
            if marks.setdefault(identifier, mark) != mark:
                raise InputError(f"{row.place}: an earlier row gives {identifier} another mark")
    if has_rows and not has_mark_column:
        raise InputError(f"{file} has no mark column")
    return marks


def _id_in(row: Row) -> str:
    identifier = _cell(row, "link_id").lower()
    if not _ID.fullmatch(identifier):
        raise InputError(f"{row.place}: {identifier!r:.40} is not a link_id as the report exports it")
    return identifier


def _mark_in(row: Row) -> Mark | None:
    written = _cell(row, "mark")
    spelling = " ".join(re.split(r"[\s_-]+", written.lower()))
    if spelling not in _SPELLINGS:
        raise InputError(f"{row.place}: the mark {written!r:.40} is none of these: {', '.join(_SPELLINGS)}")
    return _SPELLINGS[spelling]


def _cell(row: Row, column: str) -> str:
    return str(row.values.get(column) or "").strip()
