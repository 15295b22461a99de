"""Read new and changed files of decisions into an index, on Ray."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial

from entail_core.formats.decisions.files import DecisionFile
from entail_core.formats.shards import pack
from entail_core.linking.catalog import Catalog, Listing
from entail_core.linking.index import Index, Seen
from entail_core.pipelines import scoring
from entail_core.storage import Location

_BYTES_A_TASK = 4 << 20


def read_files(
    index: Index, files: Sequence[DecisionFile], known: Mapping[str, Sequence[str]], progress: scoring.Progress
) -> list[tuple[Seen, list[Listing]]]:
    """In the order of `files`. `known` has, by a file's path, the versions in it that need no parsing."""
    jobs = [(number, file, frozenset(known.get(str(file.node), ()))) for number, file in enumerate(files)]
    groups = pack(((str(job[0]), job[1].entry.size, job) for job in jobs), _BYTES_A_TASK)
    results: dict[int, tuple[Seen, list[Listing]]] = {}
    progress("Indexing", 0, len(files))
    for done in scoring.run_tasks(partial(_read, index, group) for group in groups):
        results.update(done)
        progress("Indexing", len(results), len(files))
    return [results[number] for number in range(len(files))]


def _read(index: Index, jobs: list[tuple[int, DecisionFile, frozenset[str]]]) -> dict[int, tuple[Seen, list[Listing]]]:
    return {number: index.take_in(file, known) for number, file, known in jobs}


def in_tasks(listings: Sequence[Listing], size: int) -> Iterator[list[Listing]]:
    return (list(listings[start : start + size]) for start in range(0, len(listings), size))


def share(catalog: Catalog, folder: Location) -> Location:
    """Put a catalog where workers can get it with `shared_catalog`. `folder` must be new to them."""
    Index(folder).write_state(catalog, {})
    return folder


@lru_cache(maxsize=1)
def shared_catalog(folder: Location) -> Catalog:
    return Index(folder).read_state()[0]
