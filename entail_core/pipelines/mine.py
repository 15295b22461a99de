"""The `mine` job: judges' pinpoints become labelled cases."""

import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from entail_core.cases import Case, Rejected
from entail_core.digest import digest
from entail_core.errors import InputError
from entail_core.formats.decisions.files import list_files
from entail_core.formats.table_case import CASE_SCHEMA, as_row
from entail_core.law.uses import find_uses
from entail_core.linking.cases import as_case, makes_a_label
from entail_core.linking.catalog import Catalog, Listing
from entail_core.linking.index import Index
from entail_core.pipelines import scoring
from entail_core.pipelines.indexing import in_tasks, read_files, share, shared_catalog
from entail_core.pipelines.session import ray_session
from entail_core.run_folder import LOG, MINED, REJECTED, WORK, RunFolder, format_rejected, write_parquet
from entail_core.storage import Location, PathLike

_DECISIONS_A_FILE = 32


def mine(
    corpus: Sequence[PathLike],
    out: PathLike,
    *,
    until: int | None = None,
    overwrite: bool = False,
    progress: scoring.Progress = lambda *_: None,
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
            index, catalog, rejected = Index(work / "index"), Catalog(), list[Rejected]()
            for seen, listings in read_files(index, files, {}, progress):
                rejected += seen.rejected
                for listing in listings:
                    catalog.add(listing, is_fresh=True)
            usable = [each for each in catalog if each.is_english and _is_in_time(each, until)]
            shared = share(catalog, work / uuid.uuid4().hex)
            tasks = [
                _Mine(index, shared, own, until, work, f"{MINED}/part-{number:05}.parquet")
                for number, own in enumerate(in_tasks(sorted(usable), _DECISIONS_A_FILE))
            ]
            counts: dict[str, int] = {}
            for name, count in scoring.run_tasks(tasks):
                counts[name] = count
                progress("Mining", len(counts), len(tasks))
        if not any(counts.values()):
            (run.location / WORK).delete_folder()
            why = f"; {rejected[0].path}: {rejected[0].reason}" if rejected else ""
            raise InputError(f"none of the {len(usable):,} usable decisions has a pinpoint into another{why}")
        summary = {
            "inputs": [str(Location.of(path)) for path in corpus],
            "counts": {"decisions": len(usable), "cases": sum(counts.values()), "rejected": len(rejected)},
            "seconds": {"wall": round(time.perf_counter() - started, 2)},
        }
        run.publish(
            {name: work / name for name in counts if counts[name]}, {REJECTED: format_rejected(rejected)}, summary
        )
    return run


def _is_in_time(listing: Listing, until: int | None) -> bool:
    return until is None or (listing.year is not None and listing.year <= until)


@dataclass(frozen=True)
class _Mine:
    index: Index
    catalog: Location
    citing: list[Listing]
    until: int | None
    work: Location
    name: str

    def __call__(self) -> tuple[str, int]:
        # In order of cited decision, so that compression meets a decision's copies together.
        cases = sorted((case for each in self.citing for case in self._cases(each)), key=lambda case: case.cited or "")
        write_parquet(pa.Table.from_pylist(list(map(as_row, cases)), CASE_SCHEMA), self.work / self.name)
        return self.name, len(cases)

    def _cases(self, citing: Listing) -> Iterator[Case]:
        decision = self.index.read(citing)
        for use in find_uses(decision):
            cited = shared_catalog(self.catalog).resolve(use.keys) if use.pinpoint else None
            if cited and cited != citing and cited.is_english and _is_in_time(cited, self.until):
                target = self.index.read(cited)
                if makes_a_label(use, target):
                    case_id = digest(citing.citation, use.citing_paragraph, use.fragment, use.cited)[:16]
                    yield as_case(case_id, use, citing, decision, cited, target).labelled(use.pinpoint)
