"""Cases in table files, whose rows may come in any order and from several files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice

from entail_core.cases import Rejected, without_point_zero
from entail_core.errors import InputError
from entail_core.formats.archive import Node
from entail_core.formats.labels import Labels, as_id
from entail_core.formats.rows import Row, is_table, read_rows
from entail_core.formats.shards import Shard, Source, pack, require_cases
from entail_core.formats.spool import Spool
from entail_core.formats.table_case import CaseRows, missing_columns
from entail_core.formats.walk import Found, is_zip
from entail_core.storage.digest import digest

_ROWS_TRIED = 100
_MAX_DEPTH = 3


def open_tables(found: Sequence[Found], labels: Labels | None) -> Source:
    """A file that is no table of cases is set aside, unless no other is left."""
    files, rejected = [], []
    for each in sorted(found, key=lambda each: not is_table(each.entry.name)):
        try:
            _check_place(each)
            _check_columns(each.node)
            files.append(each.node)
        except InputError as error:
            rejected.append(Rejected(str(each.node), str(error)))
    require_cases(len(files), rejected)
    # Of any other file only the name counts: it may be this very run's log.
    read = (each.entry if is_table(each.entry.name) else each.entry.name for each in found)
    return Source(
        fingerprint=digest(*read, labels and labels.fingerprint),
        shards=_Tables(files, rejected, labels),
        label_files=[labels.path] if labels else [],
    )


def _check_place(found: Found) -> None:
    if found.fault:
        raise found.fault
    if is_zip(found.entry):
        raise InputError("a zip inside a folder is not opened: give the zip itself")
    if not is_table(found.entry.name):
        raise InputError("this is no table that entail reads: save it as Parquet, JSON Lines or CSV")
    if found.depth > _MAX_DEPTH:
        raise InputError(f"it lies more than {_MAX_DEPTH} folders deep: give its own folder")


def _check_columns(file: Node) -> None:
    rows = list(islice(read_rows(file, ["case_id"]), _ROWS_TRIED))
    if not rows:
        raise InputError(f"{file} has no rows")
    if all(row.fault for row in rows):
        raise InputError(f"{rows[0].place}: {rows[0].fault}")
    missing = min((missing_columns(row) for row in rows if not row.fault), key=len)
    if missing:
        raise InputError(
            f"{file} lacks {' and '.join(missing)}: a table needs case_id, fragment, and "
            "either paragraphs or paragraph_id and paragraph"
        )


@dataclass(frozen=True)
class _Tables:
    files: list[Node]
    rejected: list[Rejected]
    labels: Labels | None

    def __iter__(self) -> Iterator[Shard]:
        """Sort the rows by case, then the cases by the decision that they cite, both on disk."""
        by_decision = Spool((case.decision if isinstance(case, CaseRows) else "", case) for case in self._cases())
        items = ((key, len(case.paragraphs) if isinstance(case, CaseRows) else 0, case) for key, case in by_decision)
        return map(Shard, pack(items))

    def _cases(self) -> Iterator[CaseRows | Rejected]:
        yield from self.rejected
        labels_used = False
        by_case = Spool((_case_id(row), row) for file in self.files for row in read_rows(file, ["case_id"]))
        for case_id, group in groupby(by_case, key=lambda keyed: keyed[0]):
            if not case_id:
                yield from (
                    Rejected(row.place, row.fault or "the row has no case_id, or one that is not a line of text")
                    for _, row in group
                )
                continue
            rows = [row for _, row in group]
            answers = self.labels.of(case_id) if self.labels else None
            labels_used |= answers is not None
            try:
                case = CaseRows.gather(case_id, rows)
                yield case if answers is None else replace(case, answers=answers)
            except InputError as error:
                yield Rejected(rows[0].place, str(error), case_id)
        if self.labels and not labels_used:
            raise InputError(f"{self.labels.path} labels none of these cases")


def _case_id(row: Row) -> str:
    try:
        return without_point_zero(as_id(row.values.get("case_id")))
    except InputError:
        return ""
