"""Stream the rows of a Parquet, JSON Lines or CSV file, with column names in one spelling."""

import csv
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from entail_core.errors import InputError, first_line
from entail_core.formats.archive import READ_ERRORS, Node, as_input_error
from entail_core.formats.decoding import COMPRESSIONS, read_lines, read_text
from entail_core.limits import FILE_BYTES, JSON_DEPTH, ROW_GROUP_BYTES, require_within

_HEADER_SEARCH_LINES = 20
_CSV_DELIMITERS = ",;\t|"
_PARQUET_BUFFER_BYTES = 1 << 20
_PARQUET_ROWS_AT_A_TIME = 64
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_NOT_SPACE = re.compile(r"\S")


class Row(NamedTuple):
    place: str
    """The file and the line or row, for messages."""
    values: dict[str, Any]
    fault: str | None = None
    """Why the row cannot be used, if it cannot."""


def is_table(name: str) -> bool:
    return _table_format(name) in _READERS


def read_rows(file: Node, key_columns: Sequence[str]) -> Iterator[Row]:
    """Empty rows are skipped. A CSV file's header is the first line that names one of `key_columns`."""
    partition = _partition_columns(file)
    try:
        for row in _READERS[_table_format(file.name)](file, key_columns):
            if row.fault or any(value not in (None, "") for value in row.values.values()):
                yield row._replace(values=partition | row.values) if partition else row
    except (pa.ArrowException, *READ_ERRORS) as error:
        raise as_input_error(error, f"cannot read {file}: ") from error


def with_plain_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    """The same values, with each key in the standard spelling of a column name."""
    return {_column_name(key): value for key, value in values.items()}


def _table_format(name: str) -> str:
    """The file name's suffix, or the one before it if the file is compressed text, as in `cases.csv.gz`."""
    stem, _, suffix = name.lower().rpartition(".")
    if suffix in COMPRESSIONS and not stem.endswith(".parquet"):
        return stem.rpartition(".")[2]
    return suffix


def _partition_columns(file: Node) -> dict[str, str]:
    """Spark, DuckDB and Arrow move the columns that they partition by into folders' names, such as `year=2019`."""
    columns = {}
    for folder in reversed(str(file).split("/")[:-1]):
        name, equals, value = folder.partition("=")
        if not equals:
            break
        if value != _NULL_PARTITION:
            columns[_column_name(name)] = unquote(value)
    return columns


@lru_cache(maxsize=1024)
def _column_name(name: str) -> str:
    """`Case ID`, `case-id` and `caseId` are all `case_id`."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name))
    return re.sub(r"(?<=[a-z])id$", "_id", "_".join(words).lower())


def _parquet_rows(file: Node, key_columns: Sequence[str]) -> Iterator[Row]:
    with file.open() as stream:
        parquet = pq.ParquetFile(stream, buffer_size=_PARQUET_BUFFER_BYTES, pre_buffer=False)
        for group in map(parquet.metadata.row_group, range(parquet.num_row_groups)):
            require_within(ROW_GROUP_BYTES, group.total_byte_size, "bytes unpacked", f"a row group of {file}")
        batches = parquet.iter_batches(batch_size=_PARQUET_ROWS_AT_A_TIME)
        records = chain.from_iterable(batch.to_pylist() for batch in batches)
        for number, values in enumerate(records, 1):
            yield Row(f"{file}, row {number}", with_plain_keys(values))


def _json_rows(file: Node, key_columns: Sequence[str]) -> Iterator[Row]:
    lines = ((number, line) for number, line in enumerate(read_lines(file), 1) if line.strip())
    first = next(lines, None)
    if first is None:
        return
    first_text = first[1].strip()
    if first_text.startswith("[") or first_text == "{":
        yield from _json_document_rows(file)
        return
    for number, line in chain([first], lines):
        try:
            yield _json_row(f"{file}, line {number}", json.loads(line))
        except (ValueError, RecursionError) as error:
            yield Row(f"{file}, line {number}", {}, f"not valid JSON: {first_line(error)}")


def _json_document_rows(file: Node) -> Iterator[Row]:
    """Read a file that holds one array, or a series of indented objects. Neither can be read a line at a time."""
    text = read_text(file)
    position = count = 0
    while start := _NOT_SPACE.search(text, position):
        try:
            content, position = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{file} is not valid JSON: {first_line(error)}") from error
        items = content if isinstance(content, list) else [content]
        for item in items:
            count += 1
            yield _json_row(f"{file}, item {count}", item)


def _json_row(place: str, item: Any) -> Row:
    if not isinstance(item, dict):
        return Row(place, {}, "not a JSON object")
    if _is_too_deep(item):
        # Its id stays, so that the whole of its case is set aside.
        flat = {name: value for name, value in item.items() if not isinstance(value, dict | list)}
        return Row(place, with_plain_keys(flat), f"it is nested over {JSON_DEPTH} deep, which is the limit")
    return Row(place, with_plain_keys(item))


def _is_too_deep(item: dict[str, Any]) -> bool:
    """Goes down a level at a time, so that deep nesting cannot exhaust the stack."""
    containers: list[Any] = [item]
    for _ in range(JSON_DEPTH):
        contents = (container.values() if isinstance(container, dict) else container for container in containers)
        containers = [value for value in chain.from_iterable(contents) if isinstance(value, dict | list)]
        if not containers:
            return False
    return True


def _csv_rows(file: Node, key_columns: Sequence[str]) -> Iterator[Row]:
    csv.field_size_limit(FILE_BYTES)
    lines = (line.rstrip(" \n") + "\n" for line in read_lines(file))
    header_line, delimiter, header = _csv_header(file, lines, key_columns)
    # Without `strict`, a quote that is never closed would swallow the rows after it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line_number = header_line + 1  # Where the next row starts. A row may span several lines.
    try:
        for cells in reader:
            fault = None
            if any(cell.strip() for cell in cells[len(header) :]):
                fault = f"more cells than the header has: put quotes around text that holds {delimiter!r}"
            values = {name: cell.strip() for name, cell in zip(header, cells, strict=False)}
            yield Row(f"{file}, line {line_number}", values, fault)
            line_number = header_line + reader.line_num + 1
    except csv.Error as error:
        problem = "a quote is unclosed or not doubled"
        if "field limit" in str(error):
            problem = f"a cell is past the limit of {FILE_BYTES:,} characters, or {problem}"
        raise InputError(f"{file}, line {line_number}: {problem} ({error})") from error


def _csv_header(file: Node, lines: Iterator[str], key_columns: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header's line number, the separator, and the column names."""
    for number, line in enumerate(islice(lines, _HEADER_SEARCH_LINES), 1):
        for delimiter in _CSV_DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter), [])
            names = [_column_name(cell) for cell in cells]
            if set(key_columns) & set(names) and len(names) > 1:
                if repeated := [name for name in names if name and names.count(name) > 1]:
                    raise InputError(f"{file} has the column {repeated[0]} twice")
                while not names[-1]:
                    names.pop()
                return number, delimiter, names
    raise InputError(f"{file} has no header with a {key_columns[0]} column")


_READERS = {
    "parquet": _parquet_rows,
    "jsonl": _json_rows,
    "ndjson": _json_rows,
    "json": _json_rows,
    "csv": _csv_rows,
    "tsv": _csv_rows,
}
