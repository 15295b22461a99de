"""Read new and changed files of decisions into an index, on Ray."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, TypeVar

from entail_core.cases import Rejected
from entail_core.digest import digest
from entail_core.formats.decisions.files import DecisionFile
from entail_core.formats.rows import is_table
from entail_core.formats.shards import pack
from entail_core.guard import Guard
from entail_core.linking.catalog import Catalog, Listing
from entail_core.linking.index import Index, Seen, Taken
from entail_core.pipelines.job import Batch, Job, Progress
from entail_core.pipelines.scoring import Pipeline
from entail_core.storage import Location

T = TypeVar("T")

_BYTES_A_TASK = 4 << 20
_MOST_SLICES = 16
"""Each slice of a table reads all of it, which costs about a twentieth of parsing it."""


class _Slice(NamedTuple):
    number: int
    """The file's."""
    file: DecisionFile
    known: list[str]
    first: int
    step: int

    @property
    def weight(self) -> int:
        return self.file.entry.size if self.step == 1 else _BYTES_A_TASK

    @property
    def identity(self) -> str:
        return digest(self.number, self.file.node, self.file.stamp, self.known, self.first, self.step)


def read_files(
    index: Index, files: Sequence[DecisionFile], known: Mapping[str, Sequence[str]], work: Location, progress: Progress
) -> list[tuple[Seen, list[Listing]]]:
    """In the order of `files`. `known` has, by a file's path, the versions in it that need no parsing."""
    slices = [
        _Slice(number, file, sorted(known.get(str(file.node), ())), first, step)
        for number, file in enumerate(files)
        for step in [min(_MOST_SLICES, file.entry.size // _BYTES_A_TASK + 1) if is_table(file.entry.name) else 1]
        for first in range(step)
    ]
    groups = pack(((str(number), own.weight, own) for number, own in enumerate(slices)), _BYTES_A_TASK)
    named = ((digest(*(own.identity for own in group)), group) for group in groups)
    pipeline = Pipeline(_Indexing(work, index), named)
    taken: dict[int, list[Taken]] = defaultdict(list)
    for done, (_, results) in enumerate(pipeline, 1):
        for number, own in results:
            taken[number] += own
        progress("Indexing", done, pipeline.size)
    return [_in_order(file, taken[number]) for number, file in enumerate(files)]


@dataclass(frozen=True)
class _Indexing(Job[list[_Slice], list[tuple[int, list[Taken]]]]):
    index: Index
    result_type: ClassVar[Any] = list[tuple[int, list[Taken]]]

    def read(self, shard: list[_Slice], guard: Guard) -> Batch:
        results = []

        def set_aside(own: _Slice, reason: str) -> None:
            results.append((own.number, [Taken(0, rejected=Rejected(str(own.file.node), reason))]))

        for own in guard.each(shard, lambda own: (own.file.node, own.first), set_aside):
            results.append((own.number, self.index.take_in(own.file, set(own.known), own.first, own.step, guard)))
        return Batch(carried=results)


def _in_order(file: DecisionFile, taken: list[Taken]) -> tuple[Seen, list[Listing]]:
    taken.sort(key=lambda each: each.row)
    rejected = list(dict.fromkeys(each.rejected for each in taken if each.rejected))
    versions = [each.version for each in taken if each.version]
    return Seen(file.stamp, versions, rejected), [each.listing for each in taken if each.listing]


def in_tasks(items: Sequence[T], size: int) -> Iterator[list[T]]:
    return (list(items[start : start + size]) for start in range(0, len(items), size))


def share(catalog: Catalog, work: Location) -> Location:
    """Put a catalog where workers can get it with `shared_catalog`. They cache it by its place."""
    folder = work / f"catalog-{catalog.fingerprint}"
    Index(folder).write_state(catalog, {})
    return folder


@lru_cache(maxsize=1)
def shared_catalog(folder: Location) -> Catalog:
    return Index(folder).read_state()[0]
