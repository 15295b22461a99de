"""A sorted key-value store in files that never change, so that it works on an object store too.

Each commit adds one Parquet segment with what changed. Segments of like size are merged, which keeps them few.
A lookup reads one small row group from each.
"""

import json
import uuid
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from entail_core.errors import OutputError
from entail_core.storage.location import Location
from entail_core.storage.serialization import read_parquet

T = TypeVar("T")

_SCHEMA = pa.schema({"key": pa.large_string(), "value": pa.large_string()})
"""A null value hides the key in older segments."""
_BLOCK_BYTES = 32 << 10
_GROWTH = 4
"""A segment is merged into the one before unless that is this many times larger."""


class Segment(NamedTuple):
    name: str
    rows: int


class KeyValues:
    def __init__(self, folder: Location, segments: Sequence[Segment] = ()) -> None:
        self._folder = folder
        self.segments = list(segments)
        """Oldest first. The store is what this list says, so its owner commits by saving the list."""
        self._pending: dict[str, str | None] = {}

    def committed(self) -> "KeyValues":
        """Small enough to send to a worker."""
        return KeyValues(self._folder, self.segments)

    def get(self, key: str) -> str | None:
        if key in self._pending:
            return self._pending[key]
        for segment in reversed(self.segments):
            reader = _open(self._folder.path, self._folder.uri, segment.name)
            block = _block(reader, reader.block_for(key))
            if key in block:
                return block[key]
        return None

    def put(self, key: str, value: str | None) -> None:
        if value != self.get(key):
            self._pending[key] = value

    def scan(self, prefix: str) -> dict[str, str]:
        found: dict[str, str | None] = {}
        for segment in self.segments:
            reader = _open(self._folder.path, self._folder.uri, segment.name)
            for number in range(reader.block_for(prefix), reader.block_for(prefix + "~") + 1):
                found |= _block(reader, number)
        found |= self._pending
        return {key: value for key, value in found.items() if key.startswith(prefix) and value is not None}

    def flush(self, *, purge: bool = False) -> None:
        """Write what was put. `purge` rewrites everything, so that no overwritten value stays on disk."""
        if not (self._pending or purge):
            return
        table = pa.table([list(self._pending), list(self._pending.values())], schema=_SCHEMA)
        while self.segments and (purge or self.segments[-1].rows < _GROWTH * len(table)):
            table = pa.concat_tables([table, read_parquet(self._folder / self.segments.pop().name).cast(_SCHEMA)])
        table = _first_of_each_key(table)
        if not self.segments:
            table = table.drop_null()
        if len(table):
            self.segments.append(Segment(f"{uuid.uuid4().hex}.parquet", len(table)))
            _write(table, self._folder / self.segments[-1].name)
        self._pending = {}

    def delete_unused(self) -> None:
        """Call this once the list of segments is saved."""
        used = {segment.name for segment in self.segments}
        for entry in self._folder.children():
            if entry.name not in used:
                (self._folder / entry.name).delete_file()


class Table(Generic[T]):
    """The keys under one prefix, whose values have one type. Keys are ASCII."""

    def __init__(self, store: KeyValues, name: str, value_type: Any) -> None:
        self._store, self._prefix, self._type = store, f"{name}/", value_type

    def get(self, key: str) -> T | None:
        text = self._store.get(self._prefix + key)
        return None if text is None else from_json(self._type, text)

    def put(self, key: str, value: T | None) -> None:
        """None deletes."""
        self._store.put(self._prefix + key, None if value is None else as_json(self._type, value))

    def items(self) -> Iterator[tuple[str, T]]:
        for key, text in sorted(self._store.scan(self._prefix).items()):
            yield key.removeprefix(self._prefix), from_json(self._type, text)


def as_json(value_type: Any, value: Any) -> str:
    # Not pydantic's own JSON, which refuses the lone surrogates that a file's name may hold.
    return json.dumps(_adapter(value_type).dump_python(value), separators=(",", ":"))


def from_json(value_type: Any, text: str) -> Any:
    return _adapter(value_type).validate_python(json.loads(text))


_adapter = cache(TypeAdapter[Any])


def _first_of_each_key(table: pa.Table) -> pa.Table:
    if not len(table):
        return table
    table = table.sort_by("key")  # The sort is stable.
    keys = table["key"].combine_chunks()
    return table.filter(pa.concat_arrays([pa.array([True]), pc.not_equal(keys[1:], keys[:-1])]))


def _write(table: pa.Table, file: Location) -> None:
    sizes = sum(pc.binary_length(column).fill_null(0).to_numpy() for column in table.columns)
    _, starts = np.unique(np.cumsum(sizes) // _BLOCK_BYTES, return_index=True)
    stream = pa.BufferOutputStream()
    options = {"compression": "zstd", "use_dictionary": False, "write_statistics": False, "store_schema": False}
    with pq.ParquetWriter(stream, _SCHEMA, **options) as writer:
        for start, end in zip(starts, [*starts[1:], len(table)], strict=True):
            writer.write_table(table[start:end])
        writer.add_key_value_metadata({"first_keys": json.dumps(table["key"].take(starts).to_pylist())})
    file.write(stream.getvalue())


class _Reader:
    def __init__(self, path: str, uri: str | None, name: str) -> None:
        self._file = Location(path, uri) / name
        try:
            self._parquet = pq.ParquetFile(self._file.open_unbuffered())
        except (pa.ArrowInvalid, FileNotFoundError) as error:
            raise damaged(self._file) from error
        self._first_keys = json.loads(self._parquet.metadata.metadata[b"first_keys"])

    def block_for(self, key: str) -> int:
        return max(bisect_right(self._first_keys, key) - 1, 0)

    def block(self, number: int) -> dict[str, str | None]:
        try:
            rows = self._parquet.reader.read_row_group(number, use_threads=False)
        except (pa.ArrowInvalid, OSError) as error:
            raise damaged(self._file) from error
        return dict(zip(rows["key"].to_pylist(), rows["value"].to_pylist(), strict=True))


_open = lru_cache(maxsize=32)(_Reader)
_block = lru_cache(maxsize=2048)(_Reader.block)


def damaged(file: Location) -> OutputError:
    return OutputError(f"the index is damaged at {file}: restore it from a backup, or link into a new --out")
