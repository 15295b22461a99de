"""Stream the rows of a Parquet, JSON Lines or CSV file, with column names in one spelling."""

import csv
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from entail_core.errors import InputError, first_line
from entail_core.formats.archive import READ_ERRORS, Node
from entail_core.formats.decoding import read_lines, read_text
from entail_core.limits import ROW_GROUP_BYTES, require_within

_HEADER_SEARCH_LINES = 20


class Row(NamedTuple):
    place: str
    """The file and the line or row, for messages."""
    values: dict[str, Any]
    fault: str | None = None


def is_table(name: str) -> bool:
    return name.rpartition(".")[2].lower() in _READERS


def read_rows(file: Node, key_columns: Sequence[str]) -> Iterator[Row]:
    """Empty rows are skipped. A CSV file's header is the first line that names one of `key_columns`."""
    try:
        for row in _READERS[file.name.rpartition(".")[2].lower()](file, key_columns):
            if row.fault or any(value not in (None, "") for value in row.values.values()):
                yield row
    except (pa.ArrowException, *READ_ERRORS) as error:
        raise InputError(f"cannot read {file}: {first_line(error)}") from error


def with_plain_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    return {_column_name(key): value for key, value in values.items()}


@lru_cache(maxsize=1024)
def _column_name(name: str) -> str:
    """`Case ID`, `case-id` and `caseId` are all `case_id`."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name))
    return re.sub(r"(?<=[a-z])id$", "_id", "_".join(words).lower())


def _parquet_rows(file: Node, key_columns: Sequence[str]) -> Iterator[Row]:
    with file.open() as stream:
        parquet = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        for group in map(parquet.metadata.row_group, range(parquet.num_row_groups)):
            require_within(ROW_GROUP_BYTES, group.total_byte_size, "bytes unpacked", f"a row group of {file}")
        batches = parquet.iter_batches(batch_size=64)
        for number, values in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
            yield Row(f"{file}, row {number}", with_plain_keys(values))


def _json_rows(file: Node, key_columns: Sequence[str]) -> Iterator[Row]:
    lines = ((number, line) for number, line in enumerate(read_lines(file), 1) if line.strip())
    head = list(islice(lines, 1))
    if head and (head[0][1].lstrip().startswith("[") or head[0][1].strip() == "{"):
        yield from _json_document_rows(file)
        return
    for number, line in chain(head, lines):
        try:
            yield _json_row(f"{file}, line {number}", json.loads(line))
        except (ValueError, RecursionError) as error:
            yield Row(f"{file}, line {number}", {}, f"not valid JSON: {first_line(error)}")


def _json_document_rows(file: Node) -> Iterator[Row]:
    """One array, or indented objects one after another. Neither can be read a line at a time."""
    text = read_text(file)
    position = count = 0
    while start := re.compile(r"\S").search(text, position):
        try:
            content, position = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{file} is not valid JSON: {first_line(error)}") from error
        for item in content if isinstance(content, list) else [content]:
            count += 1
            yield _json_row(f"{file}, item {count}", item)


def _json_row(place: str, item: Any) -> Row:
    return Row(place, with_plain_keys(item)) if isinstance(item, dict) else Row(place, {}, "not a JSON object")


def _csv_rows(file: Node, key_columns: Sequence[str]) -> Iterator[Row]:
    csv.field_size_limit(1 << 24)
    lines = (line.rstrip(" \n") + "\n" for line in read_lines(file))
    skipped, delimiter, header = _csv_header(file, lines, key_columns)
    # Strict, or a quote that is never closed would swallow the rows after it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            overflows = any(cell.strip() for cell in cells[len(header) :])
            fault = f"more cells than the header has: put quotes around text that holds {delimiter!r}"
            values = {name: cell.strip() for name, cell in zip(header, cells, strict=False)}
            yield Row(f"{file}, line {line}", values, fault if overflows else None)
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{file}, line {line}: a quote is unclosed or not doubled ({error})") from error


def _csv_header(file: Node, lines: Iterator[str], key_columns: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header's line number, the separator, and the column names."""
    for number, line in enumerate(islice(lines, _HEADER_SEARCH_LINES), 1):
        for delimiter in ",;\t|":
            names = [_column_name(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])]
            if set(key_columns) & set(names) and len(names) > 1:
                if repeated := [name for name in names if name and names.count(name) > 1]:
                    raise InputError(f"{file} has the column {repeated[0]} twice")
                while not names[-1]:
                    names.pop()
                return number, delimiter, names
    raise InputError(f"{file} has no header with a {key_columns[0]} column")


_READERS = {
    "parquet": _parquet_rows,
    **dict.fromkeys(("jsonl", "ndjson", "json"), _json_rows),
    **dict.fromkeys(("csv", "tsv"), _csv_rows),
}
