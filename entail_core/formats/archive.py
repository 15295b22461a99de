"""A zip file read in place, as a folder."""

import lzma
import posixpath
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import IO

from entail_core import limits
from entail_core.errors import InputError, ReadError, first_line
from entail_core.storage.location import OBJECT_STORE_THREADS, Entry, Location

READ_ERRORS = (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
"""What reading a damaged or vanished file raises, in a folder or in a zip."""
_SYSTEM_PREFIXES = (".", "~$", "__MACOSX")
_SYSTEM_NAMES = ("thumbs.db", "desktop.ini")


@dataclass(frozen=True, slots=True)
class Zipped:
    """A path inside a zip file. Nothing is unpacked, so no member's name can lead outside."""

    archive: Location
    stamp: int
    """The archive's `Entry.stamp`. It keeps a changed archive from being read through its old, cached index."""
    path: str = ""

    def __str__(self) -> str:
        return f"{self.archive}/{self.path}".rstrip("/")

    def __truediv__(self, name: str) -> "Zipped":
        return Zipped(self.archive, self.stamp, posixpath.join(self.path, name))

    @property
    def name(self) -> str:
        return posixpath.basename(self.path) or self.archive.name[: -len(".zip")]

    @property
    def parent(self) -> "Node":
        if not self.path:
            return self.archive.parent
        return Zipped(self.archive, self.stamp, posixpath.dirname(self.path))

    def children(self) -> list[Entry]:
        return list(_index(self.archive, self.stamp).folders.get(self.path, {}).values())

    def open(self) -> IO[bytes]:
        index = _index(self.archive, self.stamp)
        try:
            return index.file.open(index.members[self.path])
        except RuntimeError as error:  # A password, or a compression that Python lacks.
            raise InputError(f"cannot read {self}: unpack the zip first ({first_line(error)[-60:]})") from error

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()


Node = Location | Zipped
"""A file or a folder: on a disk, on an object store, or inside a zip."""


def as_input_error(error: Exception, lead: str = "") -> InputError:
    """A `ReadError` if the operating system failed to read the file, or an `InputError` if its content is at fault.

    Decompressors raise `OSError` too, for damaged content, but only the operating system's errors have an `errno`.
    """
    message = lead + first_line(error)
    if isinstance(error, ReadError) or (isinstance(error, OSError) and error.errno is not None):
        return ReadError(message)
    return InputError(message)


def visible(folder: Node) -> list[Entry]:
    """A folder's entries by name, without what operating systems and editors leave behind."""
    return sorted(
        entry
        for entry in folder.children()
        if not entry.name.startswith(_SYSTEM_PREFIXES) and entry.name.lower() not in _SYSTEM_NAMES
    )


def is_remote(node: Node) -> bool:
    """Whether the node lies directly on an object store, where each read or listing is a request of its own."""
    return isinstance(node, Location) and node.uri is not None


def read_many(folder: Node, names: Sequence[str]) -> tuple[tuple[str, bytes], ...]:
    """Each file's name and content."""
    if not is_remote(folder):
        return tuple((name, (folder / name).read()) for name in names)
    with ThreadPoolExecutor(OBJECT_STORE_THREADS) as threads:
        return tuple(threads.map(lambda name: (name, (folder / name).read()), names))


class _Index:
    """An open zip file, with its members arranged in folders. `stamp` serves only as part of the cache's key."""

    def __init__(self, archive: Location, stamp: int) -> None:
        try:
            self.file = zipfile.ZipFile(archive.path if archive.uri is None else archive.open())
        except zipfile.BadZipFile as error:
            raise InputError(f"{archive} is not a whole zip file: {first_line(error)}") from error
        plausible_bytes = max(limits.FILE_BYTES, limits.ARCHIVE_GROWTH * archive.info().size)
        unpacked_bytes = sum(member.file_size for member in self.file.infolist())
        limits.require_within(min(limits.ARCHIVE_BYTES, plausible_bytes), unpacked_bytes, "bytes unpacked", archive)
        self.members: dict[str, zipfile.ZipInfo] = {}
        self.folders: dict[str, dict[str, Entry]] = defaultdict(dict)
        for member in self.file.infolist():
            self._add(member)

    def _add(self, member: zipfile.ZipInfo) -> None:
        stored_name = member.filename.replace("\\", "/")
        path = posixpath.normpath(stored_name).lstrip("/")
        self.members[path] = member
        folder, _, name = path.rpartition("/")
        self.folders[folder][name] = Entry(name, stored_name.endswith("/"), member.file_size, member.CRC)
        # A zip need not list its folders, so add those that the member's path implies.
        while folder:
            folder, _, name = folder.rpartition("/")
            if name in self.folders[folder]:
                break
            self.folders[folder][name] = Entry(name, is_folder=True, size=0, stamp=0)


_index = lru_cache(maxsize=8)(_Index)
