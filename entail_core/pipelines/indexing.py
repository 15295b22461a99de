"""Read new and changed files of decisions into an index, on Ray."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from entail_core.formats.decisions.files import DecisionFile
from entail_core.formats.shards import pack
from entail_core.linking.catalog import Catalog, Listing
from entail_core.linking.index import Index, Seen
from entail_core.pipelines import scoring
from entail_core.signals.base import Step
from entail_core.storage import Location

_BYTES_A_TASK = 4 << 20
DECISIONS_A_TASK = 4


def read_files(
    index: Index, files: Sequence[DecisionFile], known: Mapping[str, Sequence[str]], progress: scoring.Progress
) -> list[tuple[Seen, list[Listing]]]:
    """In the order of `files`. `known` has, by a file's path, the versions in it that need no parsing."""
    jobs = [(number, file, frozenset(known.get(str(file.node), ()))) for number, file in enumerate(files)]
    groups = pack(((str(job[0]), job[1].entry.size, job) for job in jobs), _BYTES_A_TASK)
    results: dict[int, tuple[Seen, list[Listing]]] = {}
    progress("Indexing", 0, len(files))
    for done in scoring.run([[_Read(index, group)] for group in groups], None) if files else ():
        results.update(done)
        progress("Indexing", len(results), len(files))
    return [results[number] for number in range(len(files))]


@dataclass(frozen=True)
class _Read:
    index: Index
    jobs: list[tuple[int, DecisionFile, frozenset[str]]]
    steps: Sequence[Step] = ()

    def read(self) -> scoring.Batch:
        return scoring.Batch([])

    def reduce(self, batch: scoring.Batch) -> dict[int, tuple[Seen, list[Listing]]]:
        return {number: self.index.take_in(file, known) for number, file, known in self.jobs}


def in_tasks(listings: Sequence[Listing], size: int = DECISIONS_A_TASK) -> Iterator[list[Listing]]:
    return (list(listings[start : start + size]) for start in range(0, len(listings), size))


def share(catalog: Catalog, folder: Location) -> Location:
    """Put a catalog where workers can get it with `shared_catalog`. `folder` must be new to them."""
    Index(folder).write_state(catalog, {})
    return folder


@lru_cache(maxsize=1)
def shared_catalog(folder: Location) -> Catalog:
    return Index(folder).read_state()[0]
