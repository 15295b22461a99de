"""Paths on the local disk or on any file system that pyarrow knows."""

import errno
import io
import os
import posixpath
import re
import shutil
import stat
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import IO, NamedTuple, TypeVar

import pyarrow as pa
from pyarrow import fs

from entail_core.errors import InputError, OutputError, StoreError, first_line
from entail_core.storage.remote import PatientReader, patiently

PathLike = str | os.PathLike[str]
T = TypeVar("T")

_BLOCK = 1 << 20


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
        return Location(posixpath.join(self.path, name), self.uri) if name else self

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
        return self._do(lambda: self.filesystem.get_file_info(self.path))

    def exists(self) -> bool:
        return bool(self.info().type != fs.FileType.NotFound)

    def is_folder(self) -> bool:
        return bool(self.info().type == fs.FileType.Directory)

    def children(self) -> list[Entry]:
        """What the folder holds; nothing where it does not exist."""
        if self.uri is None:
            return _local_children(self.path)
        selector = fs.FileSelector(self.path, allow_not_found=True)
        return list(map(Entry.of, self._do(lambda: self.filesystem.get_file_info(selector))))

    def open(self) -> IO[bytes]:
        if self.uri is None:
            return open(self.path, "rb")
        return io.BufferedReader(self.open_unbuffered(), _BLOCK)

    def open_unbuffered(self) -> pa.NativeFile | PatientReader:
        """For small reads at scattered places."""
        file = self._do(lambda: self.filesystem.open_input_file(self.path))
        return file if self.uri is None else PatientReader(file, self)

    def read(self) -> bytes:
        with open(self.path, "rb", buffering=0) if self.uri is None else self.open() as stream:
            return stream.read()

    def write(self, content: bytes | pa.Buffer) -> None:
        self._upload(io.BytesIO(content))

    def write_new(self, files: Mapping[str, bytes]) -> None:
        """Write files into this folder, unless one would replace something else."""
        for name, content in files.items():
            if (self / name).exists() and (self / name).read() != content:
                raise OutputError(f"{self / name} already holds something else: choose another folder")
        for name, content in files.items():
            (self / name).write(content)

    def copy_to(self, target: "Location") -> None:
        with self.open() as source:
            target._upload(source)

    def _upload(self, source: IO[bytes]) -> None:
        """The file appears whole or not at all. pyarrow would complete an upload that an error had cut short."""
        self.parent.make_folder()
        draft = self.parent / f".{uuid.uuid4().hex}.tmp"

        def send() -> None:
            source.seek(0)
            with self.filesystem.open_output_stream(draft.path, compression=None) as stream:
                shutil.copyfileobj(source, stream, _BLOCK)

        try:
            self._do(send)
            draft.move_to(self)
        except BaseException as error:
            if not isinstance(error, StoreError):
                draft.delete_file()
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise OutputError(f"the disk is full at {self}: make room, and run the same command again") from error
            raise

    def make_folder(self) -> None:
        # Object stores have no folders, and making one can need rights over the whole bucket.
        if self.uri is None:
            os.makedirs(self.path, exist_ok=True)

    def move_to(self, target: "Location") -> None:
        """A rename on a disk; on an object store, a copy that appears at once and then a delete. It may be repeated."""
        target.parent.make_folder()
        try:
            self._do(lambda: self.filesystem.move(self.path, target.path))
        except (FileNotFoundError, StoreError):
            if self.exists() or not target.exists():
                raise

    def delete_file(self) -> None:
        with suppress(FileNotFoundError):
            self._do(lambda: self.filesystem.delete_file(self.path))

    def delete_drafts(self) -> None:
        """Remove from this folder what writes that were cut off have left."""
        for entry in self.children():
            if entry.name.startswith(".") and entry.name.endswith(".tmp"):
                (self / entry.name).delete_file()

    def delete_folder(self) -> None:
        with suppress(FileNotFoundError):
            self._do(lambda: self.filesystem.delete_dir(self.path))

    def _do(self, call: Callable[[], T]) -> T:
        return call() if self.uri is None else patiently(call, self)


def without_secrets(text: object) -> str:
    """For messages and records: any URI in the text loses its credentials and options."""
    return re.sub(r"(://)(?:\S*@)?([^\s?]*)(?:\?\S*)?", r"\1\2", str(text))


def _local_children(folder: str) -> list[Entry]:
    """pyarrow would leave out a link whose target has gone, and nobody would learn that it was not read."""
    children = []
    with suppress(FileNotFoundError), os.scandir(folder) as found:
        for child in found:
            try:
                status = child.stat()
            except OSError as error:
                if child.is_symlink() or error.errno != errno.ENOENT:
                    children.append(Entry(child.name, False, 0, 0))
                continue
            is_folder = stat.S_ISDIR(status.st_mode)
            children.append(Entry(child.name, is_folder, 0 if is_folder else status.st_size, status.st_mtime_ns))
    return children


@cache
def _connect(uri: str) -> tuple[fs.FileSystem, str]:
    filesystem, path = fs.FileSystem.from_uri(uri)
    return filesystem, path
