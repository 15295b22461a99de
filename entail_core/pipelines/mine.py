"""The `mine` job: judges' pinpoints become labelled cases."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import pyarrow as pa

from entail_core.cases import Case, Rejected, format_rejected
from entail_core.corpus.catalog import Catalog
from entail_core.corpus.index import Index
from entail_core.corpus.link_cases import UseInContext, makes_a_label, uses_in
from entail_core.corpus.records import Listing
from entail_core.corpus.texts import Texts
from entail_core.corpus.update import Update
from entail_core.errors import InputError
from entail_core.formats.decisions.authorities_file import read_authorities
from entail_core.formats.decisions.files import list_files
from entail_core.formats.table_case import CASE_SCHEMA, as_row
from entail_core.law.authorities import Authorities
from entail_core.law.decision import READER_VERSION
from entail_core.pipelines.engine.cluster import require_workers
from entail_core.pipelines.engine.executor import ShardExecutor
from entail_core.pipelines.engine.job import Batch, Job, Progress
from entail_core.pipelines.engine.session import ray_session
from entail_core.pipelines.steps.indexing import in_tasks, index_files
from entail_core.runs.run_folder import RunFolder
from entail_core.storage.crash_guard import CrashGuard
from entail_core.storage.digest import digest
from entail_core.storage.location import Location, PathLike
from entail_core.storage.output_names import LOG, MINED, REJECTED
from entail_core.storage.serialization import write_parquet

UNUSED = "unused.jsonl"
_DECISIONS_A_FILE = 32


def mine(
    corpus: Sequence[PathLike],
    out: PathLike,
    *,
    until: int | None = None,
    authorities_file: PathLike | None = None,
    overwrite: bool = False,
    progress: Progress = lambda *_: None,
) -> RunFolder:
    """`until` is the last year from which citing and cited decisions are taken."""
    started = time.perf_counter()
    spellings = read_authorities(authorities_file)
    run = RunFolder(out)
    files = list_files(corpus)
    if not files:
        raise InputError(f"{Location.of(corpus[0])} holds no files")
    settings = {"until": until, "reader": READER_VERSION, "authorities": str(spellings)}
    identity = {"job": "mine", "settings": settings, "input_fingerprint": digest(*(f.entry for f in files))}
    with run.claim(identity, overwrite) as work:
        if work is None:
            return run
        progress("Starting Ray", 0, None)
        with ray_session(run.location / LOG):
            require_workers(run.location, list(map(Location.of, corpus)), encodes=False)
            index = Index(work / "index")
            update = Update(index, files)
            update.apply(index_files(update, work / "indexing", progress))
            authorities = update.commit(spellings)
            rejected, listings = list(update.rejected()), sorted(index.catalog, key=lambda listing: listing.citation)
            usable = [listing for listing in listings if not _why_unusable(listing, until)]
            unused = [text for listing in listings for text in _unused(listing, until)]
            shards = ((f"part-{n:05}.parquet", shard) for n, shard in enumerate(in_tasks(usable, _DECISIONS_A_FILE)))
            executor = ShardExecutor(_Mining(work, index.catalog.committed(), index.texts, authorities, until), shards)
            counts: dict[str, int] = {}
            for name, (count, crashed) in executor:
                counts[name] = count
                rejected += crashed
                progress("Mining", len(counts), executor.size)
        if not any(counts.values()):
            run.discard_work()
            why = f"; {rejected[0].path}: {rejected[0].reason}" if rejected else ""
            raise InputError(f"none of the {len(usable):,} usable decisions has a pinpoint into another{why}")
        summary = {
            "inputs": [str(Location.of(path)) for path in corpus],
            "counts": {
                "decisions": len(usable),
                "cases": sum(counts.values()),
                "rejected": len(rejected),
                "unused": len(unused),
            },
            "seconds": {"wall": round(time.perf_counter() - started, 2)},
        }
        staged = [f"{MINED}/{name}" for name in counts if counts[name]]
        run.publish(staged, {REJECTED: format_rejected(rejected), UNUSED: format_rejected(unused)}, summary)
    return run


def _why_unusable(listing: Listing, until: int | None) -> str | None:
    year = listing.standing.year
    if not listing.standing.is_english:
        return "it is not in English"
    if until is not None and year is None:
        return "its year is not known, which --until needs"
    if until is not None and year is not None and year > until:
        return f"it is from after {until}"
    return None


def _unused(listing: Listing, until: int | None) -> Iterator[Rejected]:
    """The texts that were read without fault, and are not mined."""
    for version in listing.versions[:-1]:
        yield Rejected(version.place, f"another version of {listing.citation} stands: {listing.standing.place}")
    if reason := _why_unusable(listing, until):
        yield Rejected(listing.standing.place, reason)


@dataclass(frozen=True)
class _Mining(Job[list[Listing], list[Case], tuple[int, list[Rejected]]]):
    """A shard's result is its number of cases, and the decisions that crashed."""

    catalog: Catalog
    texts: Texts
    authorities: Authorities
    until: int | None
    result_type: ClassVar[Any] = tuple[int, list[Rejected]]

    def read(self, shard: list[Listing], guard: CrashGuard) -> Batch[list[Case]]:
        crashed: list[Rejected] = []
        cases = filter(None, map(self._labelled_case, uses_in(shard, self.texts, self.authorities, guard, crashed)))
        # In order of cited decision, so that compression meets a decision's copies together.
        return Batch(sorted(cases, key=lambda case: case.cited or ""), rejected=crashed)

    def reduce(self, name: str, batch: Batch[list[Case]]) -> tuple[int, list[Rejected]]:
        write_parquet(pa.Table.from_pylist(list(map(as_row, batch.carried)), CASE_SCHEMA), self.folder / MINED / name)
        return len(batch.carried), batch.rejected

    def _labelled_case(self, found: UseInContext) -> Case | None:
        use = found.use
        cited = self.catalog.resolve(use.keys) if use.pinpoint else None
        if cited is None or cited.citation == found.citing or _why_unusable(cited, self.until):
            return None
        target = self.texts.read(cited.standing.digest)
        if not makes_a_label(use, target):
            return None
        case_id = digest(found.citing, use.citing_paragraph, use.fragment, use.cited)[:16]
        try:
            return found.as_case(case_id, cited, target).labelled(use.pinpoint)
        except InputError:  # It is past a limit.
            return None
