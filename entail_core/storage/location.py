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
from entail_core.storage.remote import RetryingReader, with_retries

PathLike = str | os.PathLike[str]
T = TypeVar("T")

OBJECT_STORE_THREADS = 16
"""How many requests to make at once, to hide an object store's latency. On a local disk, threads only slow things."""
_BUFFER_BYTES = 1 << 20
_MOST_BYTES_MOVED = 5 << 30
"""pyarrow moves an object with one CopyObject request, which S3 refuses for a larger one."""


class Entry(NamedTuple):
    """A file or folder, as a listing gives it. Its repr goes into fingerprints, so the fields must keep their names."""

    name: str
    is_folder: bool
    size: int
    stamp: int
    """Changes when the file does: the time of modification in nanoseconds, or in a zip the checksum."""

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
        uri = None if isinstance(filesystem, fs.LocalFileSystem) else text
        return cls(path.rstrip("/"), uri)

    def __str__(self) -> str:
        """Leaves out the URI's credentials and options, because this text goes into messages and records."""
        if not self.uri:
            return self.path
        scheme = self.uri.partition("://")[0]
        return f"{scheme}://{self.path}"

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
        return self._retrying(lambda: self.filesystem.get_file_info(self.path))

    def exists(self) -> bool:
        return bool(self.info().type != fs.FileType.NotFound)

    def is_folder(self) -> bool:
        return bool(self.info().type == fs.FileType.Directory)

    def children(self) -> list[Entry]:
        """What the folder holds; nothing where it does not exist."""
        if self.uri is None:
            return _local_children(self.path)
        selector = fs.FileSelector(self.path, allow_not_found=True)
        return list(map(Entry.of, self._retrying(lambda: self.filesystem.get_file_info(selector))))

    def open(self) -> IO[bytes]:
        if self.uri is None:
            return open(self.path, "rb")
        return io.BufferedReader(self.open_unbuffered(), _BUFFER_BYTES)

    def open_unbuffered(self) -> pa.NativeFile | RetryingReader:
        """Open for small reads at scattered offsets, where a buffer would fetch far more than is needed."""
        file = self._retrying(lambda: self.filesystem.open_input_file(self.path))
        return file if self.uri is None else RetryingReader(file, self)

    def read(self) -> bytes:
        if self.uri is None:
            with open(self.path, "rb", buffering=0) as file:
                return file.read()
        with self.open() as stream:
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
        """Write a draft and move it into place, so that the file appears whole or not at all.

        An object store needs the draft too, because pyarrow completes an upload that an error has cut short. A file
        that is too large to move there is written in place instead, and deleted if that fails.
        """
        self.parent.make_folder()
        can_move = self._can_move(source.seek(0, io.SEEK_END))
        draft = self.parent / f".{uuid.uuid4().hex}.tmp" if can_move else self

        def send() -> None:
            source.seek(0)
            with self.filesystem.open_output_stream(draft.path, compression=None) as stream:
                shutil.copyfileobj(source, stream, _BUFFER_BYTES)

        try:
            self._retrying(send)
            if can_move:
                draft.move_to(self)
        except BaseException as error:
            # A draft that is left does no harm, so it is not worth a second wait for a store that is away.
            if not can_move or not isinstance(error, StoreError):
                draft.delete_file()
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise OutputError(f"the disk is full at {self}: make room, and run the same command again") from error
            raise

    def make_folder(self) -> None:
        # Object stores have no folders, and making one can need rights over the whole bucket.
        if self.uri is None:
            os.makedirs(self.path, exist_ok=True)

    def move_to(self, target: "Location") -> None:
        """Rename the file, or on an object store copy and then delete it. Repeating a finished move does nothing."""
        target.parent.make_folder()
        try:
            self._retrying(lambda: self.filesystem.move(self.path, target.path))
        except (FileNotFoundError, StoreError):
            info = self.info()
            if info.type == fs.FileType.NotFound and target.exists():
                return
            if self._can_move(info.size or 0):
                raise
            self.copy_to(target)
            self.delete_file()

    def _can_move(self, size: int) -> bool:
        return self.uri is None or size <= _MOST_BYTES_MOVED

    def delete_file(self) -> None:
        with suppress(FileNotFoundError):
            self._retrying(lambda: self.filesystem.delete_file(self.path))

    def delete_drafts(self) -> None:
        """Delete the temporary files that interrupted writes have left in this folder."""
        for entry in self.children():
            if entry.name.startswith(".") and entry.name.endswith(".tmp"):
                (self / entry.name).delete_file()

    def delete_folder(self) -> None:
        with suppress(FileNotFoundError):
            self._retrying(lambda: self.filesystem.delete_dir(self.path))

    def _retrying(self, call: Callable[[], T]) -> T:
        return call() if self.uri is None else with_retries(call, self)


def without_secrets(text: object) -> str:
    """Remove the credentials and options from any URI in the text, so that it can go into a message or a record."""
    return re.sub(r"(://)(?:\S*@)?([^\s?]*)(?:\?\S*)?", r"\1\2", str(text))


def _local_children(folder: str) -> list[Entry]:
    """List a folder without pyarrow, which omits broken symbolic links. Nobody would learn that those were not read."""
    children = []
    with suppress(FileNotFoundError), os.scandir(folder) as found:
        for child in found:
            try:
                status = child.stat()
            except OSError as error:
                was_just_deleted = not child.is_symlink() and error.errno == errno.ENOENT
                if not was_just_deleted:
                    children.append(Entry(child.name, False, 0, 0))
                continue
            is_folder = stat.S_ISDIR(status.st_mode)
            size = 0 if is_folder else status.st_size
            children.append(Entry(child.name, is_folder, size, status.st_mtime_ns))
    return children


@cache
def _connect(uri: str) -> tuple[fs.FileSystem, str]:
    filesystem, path = fs.FileSystem.from_uri(uri)
    return filesystem, path
