"""Bring `links/` up to date with the index's backlog: plan, score, commit."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

import pyarrow.compute as pc

from entail_core.cases import Rejected
from entail_core.corpus.index import Index
from entail_core.corpus.records import Listing, Problems
from entail_core.law.authorities import Authorities
from entail_core.linking.linker import Linker
from entail_core.linking.models import LinkModels
from entail_core.pipelines.engine.executor import ShardExecutor
from entail_core.pipelines.engine.job import Progress, StageTimings
from entail_core.pipelines.engine.resources import Pool
from entail_core.pipelines.steps.indexing import in_tasks
from entail_core.pipelines.steps.link_decisions import LinkDecisions
from entail_core.runs.link_folder import LinkFolder
from entail_core.runs.links import SCHEMA, Links, dated, file_for, is_flag
from entail_core.runs.marks import Marks, link_ids, with_marks
from entail_core.storage.digest import digest
from entail_core.storage.location import Location
from entail_core.storage.serialization import read_parquet

_FEWEST_SHARDS = 16
_MOST_DECISIONS_A_SHARD = 8


@dataclass(frozen=True)
class LinkPlan:
    citing: list[Listing]
    """The decisions whose citations are to be linked."""
    stale: set[str]
    """The names whose rows are to be replaced: theirs, and those of decisions that have gone or been renamed."""
    rescoring: bool
    """Whether even unchanged rows are scored again."""
    authorities: Authorities


@dataclass
class StagedLinks:
    """New rows that wait in the work folder."""

    files: dict[str, set[Location]] = field(default_factory=lambda: defaultdict(set))
    """By the file of `links/` that they go into."""
    statuses: Counter[str] = field(default_factory=Counter)
    findings: Counter[str] = field(default_factory=Counter)
    rejected: list[Rejected] = field(default_factory=list)
    crashed: set[str] = field(default_factory=set)
    to_retry: set[str] = field(default_factory=set)
    timings: StageTimings = field(default_factory=StageTimings)


def plan_links(index: Index, links: Links, rescoring: bool, authorities: Authorities) -> LinkPlan:
    backlog = index.state.backlog
    stale = set(backlog.names)
    stale.update(name for name, problems in index.state.unlinked.items() if problems.is_failure)
    if backlog.everything:
        stale.update(links.all_citers())
        listings = list(index.catalog)
    else:
        stale.update(links.citers(backlog.names, backlog.keys))
        listings = list(filter(None, map(index.catalog.named, stale)))
    citing = [listing for listing in listings if listing.is_linked and listing.has_text]
    citing.sort(key=lambda listing: (file_for(listing.citation), listing.citation))
    stale.update(listing.citation for listing in citing)
    return LinkPlan(citing, stale, rescoring, authorities)


def score_links(
    plan: LinkPlan, run: LinkFolder, index: Index, models: LinkModels, workers: int | None, progress: Progress
) -> StagedLinks:
    """A retry that has the same work to do goes on from the finished shards."""
    names = [listing.citation for listing in plan.citing]
    basis = (index.state.edition, index.state.reader, plan.authorities, plan.rescoring, SCHEMA.names)
    work = run.work / "nights" / digest(*basis, models.steps[-1].key, *names)
    size = min(max(len(names) // _FEWEST_SHARDS, 1), _MOST_DECISIONS_A_SHARD)
    shards = {f"{number}.parquet": listings for number, listings in enumerate(in_tasks(plan.citing, size))}
    earlier = None if plan.rescoring else run.links
    linker = Linker(index.catalog.committed(), index.texts, plan.authorities, models)
    job = LinkDecisions(work, linker, earlier, index.state.outdated)
    executor = ShardExecutor(job, shards.items(), partial(Pool.plan, workers=workers))
    staged = StagedLinks(timings=executor.timings)
    for done, (name, linked) in enumerate(executor, 1):
        for listing in shards[name]:
            staged.files[file_for(listing.citation)].add(work / name)
        staged.statuses.update(linked.statuses)
        staged.findings.update(linked.findings)
        staged.rejected += linked.rejected
        staged.crashed.update(linked.crashed)
        staged.to_retry.update(linked.to_retry)
        progress("Linking", done, executor.size)
    return staged


def commit_links(plan: LinkPlan, staged: StagedLinks, links: Links, index: Index) -> None:
    """A decision that crashed its worker keeps the rows that it had."""
    names_by_file: dict[str, list[str]] = defaultdict(list)
    if index.state.backlog.everything:  # Even a file without rows must get this release's columns.
        names_by_file.update({file: [] for file in links.files()})
    for name in plan.stale - staged.crashed:
        names_by_file[file_for(name)].append(name)
    tonight = datetime.fromisoformat(index.state.nights[index.night])
    for file, names in names_by_file.items():
        tables = [read_parquet(shard).filter(pc.field("citing").isin(names)) for shard in staged.files[file]]
        links.replace(file, names, [dated(table, tonight) for table in tables])
    links.tidy()
    _record_problems(plan, staged, index)


def commit_marks(marks: Marks, run: LinkFolder) -> dict[str, int]:
    """Returns how many marks are now `stored`, and how many are `unmatched` because no flag has their id."""
    if not marks:
        return {"stored": 0, "unmatched": 0}
    matched: set[str] = set()
    for file in run.links.files():
        rows = run.links.read(file)
        ids = link_ids(rows, pc.or_(is_flag(rows), pc.is_valid(rows["mark"])))
        matched.update(marks.keys() & ids.values())
        marked = with_marks(rows, ids, marks)
        if not marked["mark"].equals(rows["mark"]):
            run.delete_report()
            run.links.write(file, marked)
    return {"stored": len(matched), "unmatched": len(marks) - len(matched)}


def _record_problems(plan: LinkPlan, staged: StagedLinks, index: Index) -> None:
    state = index.state
    if plan.rescoring:
        state.outdated = sorted(staged.crashed)
    else:
        state.outdated = sorted(staged.crashed.intersection(state.outdated))
    known = {rejected for problems in state.unlinked.values() for rejected in problems.rejected}
    state.unlinked = {name: problems for name, problems in state.unlinked.items() if name not in plan.stale}
    ids = {listing.citation: listing.id for listing in plan.citing}
    for rejected in sorted(staged.rejected, key=lambda rejected: (rejected.path, rejected.reason)):
        name = rejected.path
        is_failure = name in staged.to_retry
        state.unlinked.setdefault(name, Problems([], is_failure)).rejected.append(rejected)
        if is_failure or rejected not in known:
            index.set_aside(rejected, ids[name])
