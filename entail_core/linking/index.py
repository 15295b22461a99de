"""The corpus index: a catalog, what each input file held, and a file for each decision.

A decision's file is named by its content, so workers write them freely. The catalog alone says which are current.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa

from entail_core.cases import Rejected
from entail_core.decisions import Decision, Published
from entail_core.errors import InputError, OutputError
from entail_core.formats.decisions.files import DecisionFile
from entail_core.guard import Guard
from entail_core.linking.catalog import Catalog, Listing
from entail_core.storage import Location
from entail_core.text import clean_paragraph

FORMAT_VERSION = 1


class Seen(NamedTuple):
    """What an input file held when it was last read."""

    stamp: str
    digests: list[str]
    rejected: list[Rejected]


@dataclass(frozen=True)
class Taken:
    """What became of one decision in an input file. It has no listing if its version was known."""

    row: int
    version: str | None = None
    listing: Listing | None = None
    rejected: Rejected | None = None


@dataclass(frozen=True)
class Index:
    folder: Location

    @property
    def state_file(self) -> Location:
        return self.folder / "catalog.json.zst"

    def read_state(self) -> tuple[Catalog, dict[str, Seen]]:
        if not self.state_file.exists():
            return Catalog(), {}
        state = _read(self.state_file)
        if state["format_version"] > FORMAT_VERSION:
            raise OutputError(f"{self.folder} has format version {state['format_version']}: upgrade entail to read it")
        files = {
            name: Seen(s, d, [Rejected(**r) for r in rejected]) for name, (s, d, rejected) in state["files"].items()
        }
        listings = (Listing(citation, tuple(keys), *rest) for citation, keys, *rest in state["decisions"])
        return Catalog(listings, state["withdrawn"]), files

    def write_state(self, catalog: Catalog, files: dict[str, Seen]) -> None:
        state = {
            "format_version": FORMAT_VERSION,
            "decisions": list(catalog),
            "withdrawn": sorted(catalog.withdrawn),
            "files": {
                name: (seen.stamp, seen.digests, [r.as_json() for r in seen.rejected]) for name, seen in files.items()
            },
        }
        _write(self.state_file, state)

    def take_in(self, file: DecisionFile, known: Collection[str], first: int, step: int, guard: Guard) -> list[Taken]:
        """Read a slice of an input file's decisions, and store those whose digests are not `known`."""
        taken = []

        def own_decisions() -> Iterator[tuple[int, str, Published]]:
            for row, item in islice(enumerate(file.read()), first, None, step):
                if isinstance(item, Rejected):
                    taken.append(Taken(row, rejected=item))
                else:
                    yield row, *item

        def set_aside(item: tuple[int, str, Published], reason: str) -> None:
            taken.append(Taken(item[0], rejected=Rejected(item[1], reason)))

        for item in guard.each(own_decisions(), lambda item: item[1], set_aside):
            row, _, published = item
            version = published.digest
            try:
                taken.append(Taken(row, version, None if version in known else self._store(published.parse(), version)))
            except InputError as error:
                set_aside(item, str(error))
        return taken

    def _store(self, decision: Decision, version: str) -> Listing:
        _write(self._file(version), vars(decision))
        is_numbered = any(clean_paragraph(text, number) for number, text in decision.candidates)
        return Listing(decision.citations[0], decision.keys, version, decision.is_english, is_numbered, decision.year)

    def read(self, listing: Listing) -> Decision:
        return _read_decision(self._file(listing.digest))

    def stored_versions(self) -> Iterator[str]:
        for folder in (self.folder / "decisions").children():
            for entry in (self.folder / "decisions" / folder.name).children():
                if entry.name.startswith("."):  # A write that was cut off.
                    (self.folder / "decisions" / folder.name / entry.name).delete_file()
                else:
                    yield entry.name.partition(".")[0]

    def delete(self, versions: Iterable[str]) -> None:
        for version in versions:
            self._file(version).delete_file()

    def _file(self, version: str) -> Location:
        return self.folder / f"decisions/{version[:2]}/{version}.json.zst"


@lru_cache(maxsize=256)
def _read_decision(file: Location) -> Decision:
    stored = _read(file)
    tuples = {name: tuple(stored[name]) for name in ("citations", "keys")}
    return Decision(**stored | tuples | {"paragraphs": tuple(map(tuple, stored["paragraphs"]))})


def _write(file: Location, content: Any) -> None:
    file.write(pa.compress(json.dumps(content).encode(), "zstd"))


def _read(file: Location) -> Any:
    try:
        return json.loads(pa.input_stream(pa.py_buffer(file.read()), "zstd").read())
    except (OSError, ValueError) as error:
        raise OutputError(f"the index is damaged at {file}: link into a new --out") from error
