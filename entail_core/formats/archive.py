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
from entail_core.storage.location import Entry, Location

READ_ERRORS = (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
"""What reading a damaged or vanished file raises, in a folder or in a zip."""


@dataclass(frozen=True, slots=True)
class Zipped:
    """A path inside a zip file. Nothing is unpacked, so no member's name can lead outside."""

    archive: Location
    stamp: int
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
        return Zipped(self.archive, self.stamp, posixpath.dirname(self.path)) if self.path else self.archive.parent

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


def as_input_error(error: Exception, lead: str = "") -> InputError:
    """Only the system's own errors have a number. Decoders raise `OSError` too, for content that is damaged."""
    is_the_systems = isinstance(error, ReadError) or (isinstance(error, OSError) and error.errno is not None)
    return (ReadError if is_the_systems else InputError)(lead + first_line(error))


def visible(folder: Node) -> list[Entry]:
    """A folder's entries by name, without what operating systems and editors leave behind."""
    return sorted(
        entry
        for entry in folder.children()
        if not entry.name.startswith((".", "~$", "__MACOSX")) and entry.name.lower() not in ("thumbs.db", "desktop.ini")
    )


def read_many(folder: Node, names: Sequence[str]) -> tuple[tuple[str, bytes], ...]:
    if isinstance(folder, Zipped) or folder.uri is None:
        return tuple((name, (folder / name).read()) for name in names)
    with ThreadPoolExecutor(16) as threads:  # They hide an object store's latency.
        return tuple(threads.map(lambda name: (name, (folder / name).read()), names))


class _Index:
    def __init__(self, archive: Location, stamp: int) -> None:
        try:
            self.file = zipfile.ZipFile(archive.path if archive.uri is None else archive.open())
        except zipfile.BadZipFile as error:
            raise InputError(f"{archive} is not a whole zip file: {first_line(error)}") from error
        most = min(limits.ARCHIVE_BYTES, max(limits.FILE_BYTES, limits.ARCHIVE_GROWTH * archive.info().size))
        limits.require_within(most, sum(each.file_size for each in self.file.infolist()), "bytes unpacked", archive)
        self.members: dict[str, zipfile.ZipInfo] = {}
        self.folders: dict[str, dict[str, Entry]] = defaultdict(dict)
        for member in self.file.infolist():
            spelled = member.filename.replace("\\", "/")
            path = posixpath.normpath(spelled).lstrip("/")
            self.members[path] = member
            folder, _, name = path.rpartition("/")
            self.folders[folder][name] = Entry(name, spelled.endswith("/"), member.file_size, member.CRC)
            while folder:
                folder, _, name = folder.rpartition("/")
                if name in self.folders[folder]:
                    break
                self.folders[folder][name] = Entry(name, True, 0, 0)


_index = lru_cache(maxsize=8)(_Index)
