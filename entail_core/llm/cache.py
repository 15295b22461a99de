"""The replies that have been paid for: one small file each, written as soon as it arrives."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass

from entail_core.storage.location import Location
from entail_core.storage.serialization import to_json


@dataclass(frozen=True)
class CachedReply:
    text: str
    concerns: list[str]
    """The decisions whose withdrawal deletes it."""
    words: int | None = None
    """The most that were shown of one paragraph, which is fewer than asked if the prompt was too long."""


@dataclass(frozen=True)
class ReplyCache:
    folder: Location

    def get(self, key: str) -> CachedReply | None:
        file = self._file(key)
        return _read(file) if file.exists() else None

    def put(self, key: str, reply: CachedReply) -> None:
        self._file(key).write(to_json(asdict(reply)))

    def forget(self, is_gone: Callable[[str], bool]) -> None:
        """Delete the replies that concern a decision that is gone, and any file that is too damaged to tell."""
        for subfolder in self.folder.children():
            if not subfolder.is_folder:
                continue
            for entry in (self.folder / subfolder.name).children():
                file = self.folder / subfolder.name / entry.name
                reply = _read(file)
                if reply is None or any(map(is_gone, reply.concerns)):
                    file.delete_file()

    def _file(self, key: str) -> Location:
        return self.folder / key[:2] / f"{key}.reply"


def _read(file: Location) -> CachedReply | None:
    try:
        content = json.loads(file.read())
        return CachedReply(str(content["text"]), list(content["concerns"]), int(content.get("words") or 0) or None)
    except (KeyError, TypeError, ValueError):
        return None
