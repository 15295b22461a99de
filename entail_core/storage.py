"""Paths on the local disk or on any file system that pyarrow knows."""

import os
import posixpath
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import IO, NamedTuple, cast

import pyarrow as pa
from pyarrow import fs

from entail_core.errors import InputError, first_line

PathLike = str | os.PathLike[str]


class Entry(NamedTuple):
    """A name in a folder."""

    name: str
    is_folder: bool
    size: int
    stamp: int
    """Changes when the file does."""

    @classmethod
    def of(cls, info: fs.FileInfo) -> "Entry":
        return cls(info.base_name, info.type == fs.FileType.Directory, info.size or 0, info.mtime_ns or 0)


@dataclass(frozen=True, slots=True)
class Location:
    """A path with its file system. It holds no connection, so it can be sent to a worker."""

    path: str
    uri: str | None = None
    """The URI that names the file system; None for the local disk."""

    @classmethod
    def of(cls, given: "PathLike | Location") -> "Location":
        if isinstance(given, Location):
            return given
        text = os.fspath(given)
        if "://" not in text:
            return cls(os.path.abspath(os.path.expanduser(text)).replace(os.sep, "/"))
        try:
            filesystem, path = _connect(text)
        except (pa.ArrowException, OSError) as error:
            raise InputError(without_secrets(f"cannot open {text} ({first_line(error)})")) from error
        return cls(path.rstrip("/"), None if isinstance(filesystem, fs.LocalFileSystem) else text)

    def __str__(self) -> str:
        """For messages and records, so without the URI's credentials and options."""
        return f"{self.uri.partition('://')[0]}://{self.path}" if self.uri else self.path

    def __truediv__(self, name: str) -> "Location":
        return Location(posixpath.join(self.path, name), self.uri)

    @property
    def filesystem(self) -> fs.FileSystem:
        return _connect(self.uri or "file:///")[0]

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def parent(self) -> "Location":
        return Location(posixpath.dirname(self.path), self.uri)

    def info(self) -> fs.FileInfo:
        return self.filesystem.get_file_info(self.path)

    def exists(self) -> bool:
        return bool(self.info().type != fs.FileType.NotFound)

    def is_folder(self) -> bool:
        return bool(self.info().type == fs.FileType.Directory)

    def children(self) -> list[Entry]:
        """What the folder holds; nothing where it does not exist."""
        return list(map(Entry.of, self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True))))

    def open(self) -> IO[bytes]:
        if self.uri is None:
            return open(self.path, "rb")
        return cast(IO[bytes], self.filesystem.open_input_file(self.path))

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def write(self, content: bytes | pa.Buffer) -> None:
        with self.writing() as stream:
            stream.write(content)

    @contextmanager
    def writing(self) -> Iterator[pa.NativeFile]:
        """A stream whose file appears whole or not at all."""
        self.parent.make_folder()
        draft = self.parent / f".{uuid.uuid4().hex}.tmp"
        try:
            with self.filesystem.open_output_stream(draft.path, compression=None) as stream:
                yield stream
            draft.move_to(self)
        except BaseException:
            draft.delete_file()
            raise

    def make_folder(self) -> None:
        # Object stores have no folders, and making one can need rights over the whole bucket.
        if self.uri is None:
            os.makedirs(self.path, exist_ok=True)

    def move_to(self, target: "Location") -> None:
        """A rename on a disk; on an object store, a copy that appears at once and then a delete."""
        target.parent.make_folder()
        self.filesystem.move(self.path, target.path)

    def delete_file(self) -> None:
        with suppress(FileNotFoundError):
            self.filesystem.delete_file(self.path)

    def delete_folder(self) -> None:
        with suppress(FileNotFoundError):
            self.filesystem.delete_dir(self.path)

    def copy_to(self, target: "Location") -> None:
        with self.open() as source, target.writing() as sink:
            sink.upload(source)


def without_secrets(text: object) -> str:
    """For messages and records: any URI in the text loses its credentials and options."""
    return re.sub(r"(://)(?:\S*@)?([^\s?]*)(?:\?\S*)?", r"\1\2", str(text))


@cache
def _connect(uri: str) -> tuple[fs.FileSystem, str]:
    filesystem, path = fs.FileSystem.from_uri(uri)
    return filesystem, path
