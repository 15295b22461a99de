"""The `links/` table. A decision's rows are all in one file, so replacing that file never shows a row twice."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from entail_core.run_folder import LINKS, read_parquet, write_parquet
from entail_core.storage import Location

_FILES = [f"{LINKS}/part-{number:02}.parquet" for number in range(64)]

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
    }
)


def file_for(citing: str) -> str:
    return _FILES[zlib.crc32(citing.encode()) % len(_FILES)]


class Links:
    def __init__(self, out: Location) -> None:
        self._out = out

    def files(self) -> list[str]:
        present = {f"{LINKS}/{entry.name}" for entry in (self._out / LINKS).children()}
        return [name for name in _FILES if name in present]

    def rows_of(self, name: str, citing: Sequence[str]) -> list[dict[str, Any]]:
        file = self._out / name
        return read_parquet(file).filter(pc.field("citing").isin(citing)).to_pylist() if file.exists() else []

    def citers(self, keys: Collection[str] | None) -> Iterator[str]:
        """The decisions that cite any of `keys`; for None, all that have rows."""
        wanted = pa.array(keys or (), pa.string())
        for name in self.files() if keys is None or keys else ():
            table = read_parquet(self._out / name, ["citing", "cited_keys"]).combine_chunks()
            if keys is not None:
                cited = table["cited_keys"]
                table = table.take(pc.list_parent_indices(cited).filter(pc.is_in(pc.list_flatten(cited), wanted)))
            yield from table["citing"].unique().to_pylist()

    def replace(self, name: str, citing: Collection[str], new: Sequence[pa.Table]) -> None:
        """In the file `name`, put `new` in place of the rows of the `citing` decisions."""
        file = self._out / name
        old = read_parquet(file) if file.exists() else SCHEMA.empty_table()
        kept = old.filter(pc.invert(pc.is_in(old["citing"], pa.array(citing, pa.string()))))
        write_parquet(pa.concat_tables([kept, *new]).sort_by("citing"), file)

    def remove_drafts(self) -> None:
        for entry in (self._out / LINKS).children():
            if entry.name.startswith(".") and entry.name.endswith(".tmp"):
                (self._out / LINKS / entry.name).delete_file()
