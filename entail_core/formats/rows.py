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


class Row(NamedTuple):
    place: str
    """The file and the line or row, for messages."""
    values: dict[str, Any]
    fault: str | None = None


def is_table(name: str) -> bool:
    return _format(name) in _READERS


def read_rows(file: Node, key_columns: Sequence[str]) -> Iterator[Row]:
    """Empty rows are skipped. A CSV file's header is the first line that names one of `key_columns`."""
    partition = _partition(file)
    try:
        for row in _READERS[_format(file.name)](file, key_columns):
            if row.fault or any(value not in (None, "") for value in row.values.values()):
                yield row._replace(values=partition | row.values) if partition else row
    except (pa.ArrowException, *READ_ERRORS) as error:
        raise as_input_error(error, f"cannot read {file}: ") from error


def with_plain_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    return {_column_name(key): value for key, value in values.items()}


def _format(name: str) -> str:
    stem, _, suffix = name.lower().rpartition(".")
    if suffix in COMPRESSIONS and not stem.endswith(".parquet"):
        return stem.rpartition(".")[2]
    return suffix


def _partition(file: Node) -> dict[str, str]:
    """Spark, DuckDB and Arrow move the columns that they partition by into folders' names, such as `year=2019`."""
    columns = {}
    for folder in reversed(str(file).split("/")[:-1]):
        name, equals, value = folder.partition("=")
        if not equals:
            break
        if value != "__HIVE_DEFAULT_PARTITION__":
            columns[_column_name(name)] = unquote(value)
    return columns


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
    if not isinstance(item, dict):
        return Row(place, {}, "not a JSON object")
    if _is_too_deep(item):
        # Its id stays, so that the whole of its case is set aside.
        flat = {name: value for name, value in item.items() if not isinstance(value, dict | list)}
        return Row(place, with_plain_keys(flat), f"it is nested over {JSON_DEPTH} deep, which is the limit")
    return Row(place, with_plain_keys(item))


def _is_too_deep(item: dict[str, Any]) -> bool:
    level: list[Any] = [item]
    for _ in range(JSON_DEPTH):
        inside = chain.from_iterable(each.values() if isinstance(each, dict) else each for each in level)
        level = [each for each in inside if isinstance(each, dict | list)]
        if not level:
            return False
    return True


def _csv_rows(file: Node, key_columns: Sequence[str]) -> Iterator[Row]:
    csv.field_size_limit(FILE_BYTES)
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
        problem = "a quote is unclosed or not doubled"
        if "field limit" in str(error):
            problem = f"a cell is past the limit of {FILE_BYTES:,} characters, or {problem}"
        raise InputError(f"{file}, line {line}: {problem} ({error})") from error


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
