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
"""How much of a streamed file is read to detect its encoding."""
_FIRST_NON_ASCII_BYTE = b"\x80"
_BYTE_ORDER_MARK = "\ufeff"
COMPRESSIONS: dict[str, Callable[[IO[bytes]], Any]] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open}


def decode(content: bytes, source: object) -> str:
    if not content:
        return ""  # The library would log that it replaced characters.
    return _detect_and_decode(content, source).unicode_markup or ""


def read_text(file: Node) -> str:
    with file.open() as stored, _unpacked(file, stored) as stream:
        content = stream.read(FILE_BYTES + 1)
    if len(content) > FILE_BYTES:
        raise InputError(f"{file} has over {FILE_BYTES:,} bytes, which is the limit")
    return decode(content, file)


def read_lines(file: Node) -> Iterator[str]:
    """Stream a file of any size, in the encoding of its first megabytes."""
    with file.open() as stored, _unpacked(file, stored) as stream:
        encoding = _detect_encoding(stream, file)
        stream.seek(0)
        characters_read = 0
        characters_allowed = FILE_BYTES
        try:
            text = io.TextIOWrapper(stream, encoding)
            while line := text.readline(FILE_BYTES + 1):
                if len(line) > FILE_BYTES:
                    raise InputError(f"{file} has a line of over {FILE_BYTES:,} characters, which is the limit")
                characters_read += len(line)
                if characters_read > characters_allowed:
                    # The allowance grows with the stored bytes read so far. It is renewed only when it is used up.
                    characters_allowed = ARCHIVE_GROWTH * stored.tell()
                    if characters_read > characters_allowed:
                        raise InputError(f"{file} unpacks to over {ARCHIVE_GROWTH} times its size, which is the limit")
                yield line.removeprefix(_BYTE_ORDER_MARK)
        except UnicodeDecodeError as error:
            raise InputError(f"{file} begins as {encoding} but holds other bytes later: save it as UTF-8") from error


def _detect_encoding(stream: IO[bytes], source: object) -> str:
    sample = bytearray(stream.read(_SAMPLE_BYTES))
    if not sample:
        return "utf-8"
    # The sample must not end inside a character. Reading four bytes at a time keeps UTF-16 and UTF-32 aligned.
    while sample[-1:] >= _FIRST_NON_ASCII_BYTE and (more := stream.read(4)):
        sample += more
    return _detect_and_decode(bytes(sample), source).original_encoding or "utf-8"


def _unpacked(file: Node, stored: IO[bytes]) -> Any:
    """A context manager for the file's content, which is decompressed if the name ends like a compressed file's."""
    suffix = file.name.rpartition(".")[2].lower()
    if suffix in COMPRESSIONS:
        return COMPRESSIONS[suffix](stored)
    return nullcontext(stored)


def _detect_and_decode(content: bytes, source: object) -> UnicodeDammit:
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if text.count("\0") > len(text) / 10:
        raise InputError(f"{source} is binary, or UTF-16 without a byte-order mark: save it as UTF-8")
    return decoded
