"""Bytes to text: UTF-8, UTF-16 or UTF-32 with a byte-order mark, or Windows-1252."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import IO, Any

from bs4.dammit import UnicodeDammit

from entail_core.errors import InputError
from entail_core.formats.archive import Node
from entail_core.limits import ARCHIVE_GROWTH, FILE_BYTES

_SAMPLE_BYTES = 1 << 22
COMPRESSIONS: dict[str, Callable[[IO[bytes]], Any]] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open}


def decode(content: bytes, source: object) -> str:
    return _sniff(content, source).unicode_markup or ""


def read_text(file: Node) -> str:
    with file.open() as stored, _unpacked(file, stored) as stream:
        content = stream.read(FILE_BYTES + 1)
    if len(content) > FILE_BYTES:
        raise InputError(f"{file} has over {FILE_BYTES:,} bytes, which is the limit")
    return decode(content, file)


def read_lines(file: Node) -> Iterator[str]:
    """Stream a file of any size, in the encoding of its first megabytes."""
    with file.open() as stored, _unpacked(file, stored) as stream:
        sample = bytearray(stream.read(_SAMPLE_BYTES))
        while sample[-1:] >= b"\x80" and (more := stream.read(4)):  # Do not end inside a character.
            sample += more
        encoding = _sniff(bytes(sample), file).original_encoding or "utf-8"
        stream.seek(0)
        size, most = 0, FILE_BYTES
        try:
            text = io.TextIOWrapper(stream, encoding)
            while line := text.readline(FILE_BYTES + 1):
                if len(line) > FILE_BYTES:
                    raise InputError(f"{file} has a line of over {FILE_BYTES:,} characters, which is the limit")
                size += len(line)
                if size > most and size > (most := ARCHIVE_GROWTH * stored.tell()):
                    raise InputError(f"{file} unpacks to over {ARCHIVE_GROWTH} times its size, which is the limit")
                yield line.removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            raise InputError(f"{file} begins as {encoding} but holds other bytes later: save it as UTF-8") from error


def _unpacked(file: Node, stored: IO[bytes]) -> Any:
    return COMPRESSIONS.get(file.name.rpartition(".")[2].lower(), nullcontext)(stored)


def _sniff(content: bytes, source: object) -> UnicodeDammit:
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if text.count("\0") > len(text) / 10:
        raise InputError(f"{source} is binary, or UTF-16 without a byte-order mark: save it as UTF-8")
    return decoded
