"""Cases in table files, whose rows may come in any order and from several files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from operator import itemgetter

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

_ROWS_CHECKED = 100
"""A file is a table of cases if one of its first rows has the required columns."""
_MAX_DEPTH = 3


def open_tables(found: Sequence[Found], labels: Labels | None) -> Source:
    """A file that is not a table of cases is set aside. It is an error only if no table is left."""
    tables, rejected = [], []
    # Tables come first, so that if none is usable the error gives a table's reason.
    for file in sorted(found, key=lambda file: not is_table(file.entry.name)):
        try:
            _check_kind_and_depth(file)
            _check_columns(file.node)
            tables.append(file.node)
        except InputError as error:
            rejected.append(Rejected(str(file.node), str(error)))
    require_cases(len(tables), rejected)
    # Of a file that is not a table only the name counts, because it may be this very run's growing log.
    file_states = (file.entry if is_table(file.entry.name) else file.entry.name for file in found)
    return Source(
        fingerprint=digest(*file_states, labels.fingerprint if labels else None),
        shards=_TableShards(tables, rejected, labels),
        label_files=[labels.path] if labels else [],
    )


def _check_kind_and_depth(found: Found) -> None:
    if found.fault:
        raise found.fault
    if is_zip(found.entry):
        raise InputError("a zip inside a folder is not opened: give the zip itself")
    if not is_table(found.entry.name):
        raise InputError("this is no table that entail reads: save it as Parquet, JSON Lines or CSV")
    if found.depth > _MAX_DEPTH:
        raise InputError(f"it lies more than {_MAX_DEPTH} folders deep: give its own folder")


def _check_columns(file: Node) -> None:
    rows = list(islice(read_rows(file, ["case_id"]), _ROWS_CHECKED))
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
class _TableShards:
    """The tables are read only when this is iterated over."""

    files: list[Node]
    rejected: list[Rejected]
    labels: Labels | None

    def __iter__(self) -> Iterator[Shard]:
        """Sort the rows by case, then the cases by the decision that they cite, both on disk."""
        by_decision = Spool((_decision_key(case), case) for case in self._cases())
        return map(Shard, pack((key, _pair_count(case), case) for key, case in by_decision))

    def _cases(self) -> Iterator[CaseRows | Rejected]:
        yield from self.rejected
        any_labelled = False
        by_case = Spool((_case_id(row), row) for file in self.files for row in read_rows(file, ["case_id"]))
        for case_id, keyed_rows in groupby(by_case, key=itemgetter(0)):
            if not case_id:
                for _, row in keyed_rows:
                    yield Rejected(row.place, row.fault or "the row has no case_id, or one that is not a line of text")
                continue
            rows = [row for _, row in keyed_rows]
            answers = self.labels.of(case_id) if self.labels else None
            if answers is not None:
                any_labelled = True
            try:
                case = CaseRows.from_rows(case_id, rows)
                yield case if answers is None else replace(case, answers=answers)
            except InputError as error:
                yield Rejected(rows[0].place, str(error), case_id)
        if self.labels and not any_labelled:
            raise InputError(f"{self.labels.path} labels none of these cases")


def _decision_key(case: CaseRows | Rejected) -> str:
    return case.decision_key if isinstance(case, CaseRows) else ""


def _pair_count(case: CaseRows | Rejected) -> int:
    return len(case.paragraphs) if isinstance(case, CaseRows) else 0


def _case_id(row: Row) -> str:
    """Empty if the row has no usable id."""
    try:
        return without_point_zero(as_id(row.values.get("case_id")))
    except InputError:
        return ""
