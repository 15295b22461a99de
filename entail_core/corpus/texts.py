"""A file for each version of a decision. It is named by its content, so workers write them freely."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pyarrow as pa

from entail_core.corpus.keyvalues import damaged
from entail_core.law.decision import Decision
from entail_core.storage.digest import digest
from entail_core.storage.location import Location


@dataclass(frozen=True)
class Texts:
    folder: Location

    def write(self, decision: Decision) -> str:
        """Returns the digest to read it by."""
        content = json.dumps(decision.as_json())
        name = digest(content)
        write_compressed(self._file(name), content)
        return name

    def read(self, name: str) -> Decision:
        return _read_decision(self._file(name))

    def stored(self) -> Iterator[str]:
        for folder in self.folder.children():
            (self.folder / folder.name).delete_drafts()
            for entry in (self.folder / folder.name).children():
                yield entry.name.partition(".")[0]

    def delete(self, names: Iterable[str]) -> None:
        for name in names:
            self._file(name).delete_file()

    def _file(self, name: str) -> Location:
        return self.folder / f"{name[:2]}/{name}.json.zst"


def write_compressed(file: Location, content: str) -> None:
    file.write(pa.compress(content.encode(), "zstd"))


def read_compressed(file: Location) -> Any:
    try:
        return json.loads(pa.input_stream(pa.py_buffer(file.read()), "zstd").read())
    except (OSError, ValueError) as error:
        raise damaged(file) from error


@lru_cache(maxsize=256)
def _read_decision(file: Location) -> Decision:
    return Decision.from_json(read_compressed(file))
