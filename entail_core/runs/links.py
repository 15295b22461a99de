"""The `links/` table. A decision's rows are all in one file, so replacing that file never shows a row twice."""

import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from entail_core.checks.findings import AGAINST_THE_PINPOINT, Evidence
from entail_core.checks.verdict import FLAGS, Status
from entail_core.runs.marks import with_inherited_marks
from entail_core.storage.location import Location
from entail_core.storage.output_names import LINKS
from entail_core.storage.serialization import read_parquet, write_parquet

_FILES = [f"{LINKS}/part-{number:02}.parquet" for number in range(64)]

_EVIDENCE = pa.struct({field.name: pa.string() for field in fields(Evidence)})
SCHEMA = pa.schema(
    {
        "citing": pa.string(),
        "citing_paragraph": pa.string(),
        "fragment": pa.string(),
        "cited": pa.string(),
        "pinpoint": pa.list_(pa.string()),
        "supporting": pa.list_(pa.string()),
        "confidence": pa.float64(),
        "status": pa.string(),
        "scored_at": pa.timestamp("us", "UTC"),
        "cited_keys": pa.list_(pa.string()),
        "cited_version": pa.string(),
        "context_version": pa.string(),
        "sentence": pa.string(),
        "signal": pa.string(),
        "opinion": pa.string(),
        "name": pa.string(),
        "findings": pa.list_(pa.string()),
        "evidence": pa.list_(_EVIDENCE),
        "contradiction": pa.float64(),
        "checks_version": pa.string(),
        "mark": pa.string(),
        "llm_model": pa.string(),
        "llm_verdict": pa.string(),
        "llm_paragraph": pa.string(),
        "llm_quote": pa.string(),
    }
)


def file_for(citing: str) -> str:
    return _FILES[zlib.crc32(citing.encode()) % len(_FILES)]


def relied_on(row: Mapping[str, Any]) -> list[str]:
    """The judge's paragraphs, or the model's where the pinpoint is missing or faulted."""
    if row.get("findings") is None:  # Before there were findings, only a pinpoint could be doubtful.
        is_faulted = row["status"] == Status.DOUBTFUL
    else:
        is_faulted = not AGAINST_THE_PINPOINT.isdisjoint(row["findings"])
    if row["pinpoint"] and not is_faulted:
        return row["pinpoint"]
    return row["supporting"]


def is_flag(rows: pa.Table) -> pa.ChunkedArray:
    return pc.is_in(rows["status"], pa.array(FLAGS, pa.string()))


def with_columns(rows: pa.Table, names: Sequence[str] = SCHEMA.names) -> pa.Table:
    """These columns and no others. One that an earlier release did not write is null."""
    return pa.concat_tables([SCHEMA.empty_table().select(names), rows], promote_options="default").select(names)


def dated(rows: pa.Table, night: datetime) -> pa.Table:
    """New rows get their night as they enter the table, which may be a later night than the one that scored them."""
    field = SCHEMA.field("scored_at")
    times = pc.fill_null(rows["scored_at"], pa.scalar(night, field.type))
    return rows.set_column(SCHEMA.get_field_index("scored_at"), field, times)


class Links:
    def __init__(self, out: Location) -> None:
        self._out = out

    def files(self) -> list[str]:
        present = {f"{LINKS}/{entry.name}" for entry in (self._out / LINKS).children()}
        return [name for name in _FILES if name in present]

    def read(self, name: str) -> pa.Table:
        file = self._out / name
        return with_columns(read_parquet(file)) if file.exists() else SCHEMA.empty_table()

    def write(self, name: str, rows: pa.Table) -> None:
        write_parquet(rows, self._out / name)

    def rows_of(self, name: str, citing: Sequence[str]) -> list[dict[str, Any]]:
        file = self._out / name
        return read_parquet(file).filter(pc.field("citing").isin(citing)).to_pylist() if file.exists() else []

    def citers(self, names: Collection[str], keys: Collection[str]) -> Iterator[str]:
        """The decisions that have a link into one of `names`, or cite one of `keys`."""
        wanted_names, wanted_keys = pa.array(names, pa.string()), pa.array(keys, pa.string())
        for name in self.files() if names else ():
            table = read_parquet(self._out / name, ["citing", "cited", "cited_keys"]).combine_chunks()
            cited = table["cited_keys"]
            by_key = pc.list_parent_indices(cited).filter(pc.is_in(pc.list_flatten(cited), wanted_keys))
            yield from table["citing"].take(by_key).unique().to_pylist()
            yield from table["citing"].filter(pc.is_in(table["cited"], wanted_names)).unique().to_pylist()

    def all_citers(self) -> Iterator[str]:
        for name in self.files():
            yield from read_parquet(self._out / name, ["citing"])["citing"].unique().to_pylist()

    def lack_columns(self) -> bool:
        """Whether an earlier release wrote them. A night gives all files the same columns, so one tells."""
        return any(read_parquet(self._out / name).schema.names != SCHEMA.names for name in self.files()[:1])

    def tidy(self) -> None:
        if not self.files():
            self.replace(_FILES[0], [], [])  # Readers need a file for the columns.
        (self._out / LINKS).delete_drafts()

    def replace(self, name: str, citing: Collection[str], new: Sequence[pa.Table]) -> None:
        """In the file `name`, put `new` in place of the rows of the `citing` decisions, and hand on the marks."""
        old = self.read(name)
        kept = old.filter(pc.invert(pc.is_in(old["citing"], pa.array(citing, pa.string()))))
        marked = [with_inherited_marks(rows, old) for rows in new]
        self.write(name, pa.concat_tables([kept, *marked]).sort_by("citing"))
