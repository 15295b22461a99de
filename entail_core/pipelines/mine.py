"""The `mine` job: judges' pinpoints become labelled cases."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

import pyarrow as pa

from entail_core.cases import Case, Rejected
from entail_core.digest import digest
from entail_core.errors import InputError
from entail_core.formats.decisions.files import list_files
from entail_core.formats.table_case import CASE_SCHEMA, as_row
from entail_core.guard import Guard
from entail_core.law.uses import find_uses
from entail_core.linking.cases import as_case, makes_a_label
from entail_core.linking.catalog import Catalog, Listing
from entail_core.linking.index import Index
from entail_core.pipelines.cluster import require_workers
from entail_core.pipelines.indexing import in_tasks, read_files, share, shared_catalog
from entail_core.pipelines.job import Batch, Job, Progress
from entail_core.pipelines.scoring import Pipeline
from entail_core.pipelines.session import ray_session
from entail_core.run_folder import LOG, MINED, REJECTED, RunFolder, format_rejected, write_parquet
from entail_core.storage import Location, PathLike

_DECISIONS_A_FILE = 32


def mine(
    corpus: Sequence[PathLike],
    out: PathLike,
    *,
    until: int | None = None,
    overwrite: bool = False,
    progress: Progress = lambda *_: None,
) -> RunFolder:
    """`until` is the last year from which citing and cited decisions are taken."""
    started = time.perf_counter()
    run = RunFolder(out)
    files = list_files(corpus, run.location)
    if not files:
        raise InputError(f"{Location.of(corpus[0])} holds no files")
    identity = {"job": "mine", "settings": {"until": until}, "input_fingerprint": digest(*(f.entry for f in files))}
    with run.claim(identity, overwrite) as work:
        if work is None:
            return run
        progress("Starting Ray", 0, None)
        with ray_session(run.location / LOG):
            require_workers(run.location, list(map(Location.of, corpus)), encodes=False)
            index, catalog, rejected = Index(work / "index"), Catalog(), list[Rejected]()
            for seen, listings in read_files(index, files, {}, work / "indexing", progress):
                rejected += seen.rejected
                for listing in listings:
                    catalog.add(listing, is_fresh=True)
            usable = [each for each in catalog if each.is_english and _is_in_time(each, until)]
            shards = (
                (f"part-{n:05}.parquet", own) for n, own in enumerate(in_tasks(sorted(usable), _DECISIONS_A_FILE))
            )
            pipeline = Pipeline(_Mining(work, index, share(catalog, work), until), shards)
            counts: dict[str, int] = {}
            for name, (count, crashed) in pipeline:
                counts[name] = count
                rejected += crashed
                progress("Mining", len(counts), pipeline.size)
        if not any(counts.values()):
            run.discard_work()
            why = f"; {rejected[0].path}: {rejected[0].reason}" if rejected else ""
            raise InputError(f"none of the {len(usable):,} usable decisions has a pinpoint into another{why}")
        summary = {
            "inputs": [str(Location.of(path)) for path in corpus],
            "counts": {"decisions": len(usable), "cases": sum(counts.values()), "rejected": len(rejected)},
            "seconds": {"wall": round(time.perf_counter() - started, 2)},
        }
        staged = [f"{MINED}/{name}" for name in counts if counts[name]]
        run.publish(staged, {REJECTED: format_rejected(rejected)}, summary)
    return run


def _is_in_time(listing: Listing, until: int | None) -> bool:
    return until is None or (listing.year is not None and listing.year <= until)


@dataclass(frozen=True)
class _Mining(Job[list[Listing], tuple[int, list[Rejected]]]):
    index: Index
    catalog: Location
    until: int | None
    result_type: ClassVar[Any] = tuple[int, list[Rejected]]

    def read(self, shard: list[Listing], guard: Guard) -> Batch:
        batch = Batch()

        def set_aside(citing: Listing, reason: str) -> None:
            batch.rejected.append(Rejected(citing.citation, reason))

        citing = guard.each(shard, lambda each: each.citation, set_aside)
        # In order of cited decision, so that compression meets a decision's copies together.
        batch.carried = sorted((case for each in citing for case in self._cases(each)), key=lambda c: c.cited or "")
        return batch

    def reduce(self, name: str, batch: Batch) -> tuple[int, list[Rejected]]:
        write_parquet(pa.Table.from_pylist(list(map(as_row, batch.carried)), CASE_SCHEMA), self.folder / MINED / name)
        return len(batch.carried), batch.rejected

    def _cases(self, citing: Listing) -> Iterator[Case]:
        decision = self.index.read(citing)
        for use in find_uses(decision):
            cited = shared_catalog(self.catalog).resolve(use.keys) if use.pinpoint else None
            if cited and cited != citing and cited.is_english and _is_in_time(cited, self.until):
                target = self.index.read(cited)
                if makes_a_label(use, target):
                    case_id = digest(citing.citation, use.citing_paragraph, use.fragment, use.cited)[:16]
                    with suppress(InputError):  # Past a limit, it makes no case.
                        yield as_case(case_id, use, citing, decision, cited, target).labelled(use.pinpoint)
