"""JSON and Parquet files, written one way throughout."""

import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from entail_core.errors import OutputError, first_line
from entail_core.storage.location import Location


def to_json(content: Any) -> bytes:
    return json.dumps(content, indent=1).encode() + b"\n"


def write_parquet(table: pa.Table, file: Location) -> None:
    text_columns = [field.name for field in table.schema if pa.types.is_string(field.type)]
    stream = pa.BufferOutputStream()
    pq.write_table(table, stream, compression="zstd", use_dictionary=text_columns)
    file.write(stream.getvalue())


def read_parquet(file: Location, columns: Sequence[str] | None = None) -> pa.Table:
    """Read all the columns, or only `columns`. A name that the file lacks is ignored."""
    try:
        with file.open() as stream:
            parquet = pq.ParquetFile(stream)
            if columns is None:
                return parquet.read()
            return parquet.read([name for name in parquet.schema_arrow.names if name in columns])
    except pa.ArrowInvalid as error:
        raise OutputError(f"{file} is damaged: {first_line(error)}") from error
