"""The last step of `link --llm`: the LLM reads the rows of `links/` that wait for it, whichever night made them."""

import uuid
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.compute as pc

from entail_core.corpus.catalog import Catalog
from entail_core.corpus.index import Index
from entail_core.corpus.texts import Texts
from entail_core.formats.shards import pack
from entail_core.linking.review import COLUMNS_TO_CHOOSE_BY, Review, decision_named, has_failed, is_to_be_read
from entail_core.linking.rows import Row
from entail_core.llm.usage import ANSWERED, UNANSWERED
from entail_core.pipelines.engine.executor import ShardExecutor
from entail_core.pipelines.engine.job import Batch, Job, Progress
from entail_core.pipelines.steps.relinking import LinkPlan, StagedLinks
from entail_core.runs.link_folder import LinkFolder
from entail_core.runs.links import SCHEMA, Links, file_for
from entail_core.storage.crash_guard import CrashGuard
from entail_core.storage.serialization import read_parquet, write_parquet

_LINKS_A_SHARD = 100

_Shards = list[list[str]]
"""Citing decisions. A shard's rows are all in one file."""


def waiting_citers(run: LinkFolder, reads_all: bool) -> list[_Shards]:
    """The citing decisions that have rows to be read, in rounds: where none of those has failed, some, and all."""
    rounds: dict[tuple[bool, bool], _Shards] = defaultdict(list)
    for file in run.links.files():
        citers_by_round = defaultdict(list)
        for citing, failed in _waiting_rows(run, file, reads_all).items():
            citers_by_round[any(failed), all(failed)].append((citing, len(failed), citing))
        for turn, citers in citers_by_round.items():
            rounds[turn] += pack(citers, _LINKS_A_SHARD)
    return [rounds[turn] for turn in sorted(rounds)]


def review_links(
    rounds: list[_Shards],
    review: Review,
    run: LinkFolder,
    index: Index,
    plan: LinkPlan,
    staged: StagedLinks,
    progress: Progress,
) -> list[dict[str, int]]:
    """Returns each shard's count of replies."""
    return [counts for shards in rounds for counts in _review_round(shards, review, run, index, plan, staged, progress)]


def _review_round(
    shards: _Shards,
    review: Review,
    run: LinkFolder,
    index: Index,
    plan: LinkPlan,
    staged: StagedLinks,
    progress: Progress,
) -> list[dict[str, int]]:
    """Replace the rows, and bring the night's counts in `staged` up to date."""
    tonight = datetime.fromisoformat(index.state.nights[index.night])
    linked = frozenset(listing.citation for listing in plan.citing)
    # A new folder, so that an unanswered row is asked again. The replies themselves are in the cache.
    folder = run.work / "reviews" / uuid.uuid4().hex
    job = _ReviewLinks(folder, review, run.links, index.catalog.committed(), index.texts, tonight, linked)
    named_shards = {f"{number}.parquet": citers for number, citers in enumerate(shards)}
    executor = ShardExecutor(job, named_shards.items())
    replies = []
    names_by_file = defaultdict(list)
    for name, reviewed in executor:
        replies.append(reviewed.replies)
        staged.statuses.update(reviewed.statuses)
        staged.findings.update(reviewed.findings)
        names_by_file[file_for(named_shards[name][0])].append(name)
        progress("Asking the LLM", len(replies), executor.size)
    staged.statuses, staged.findings = +staged.statuses, +staged.findings  # This drops the counts of zero.
    staged.timings.add(executor.timings)

    run.require_lock()
    if any(ANSWERED in counts for counts in replies):
        run.delete_report()
    for file, names in names_by_file.items():
        citers = [citer for name in names for citer in named_shards[name]]
        run.links.replace(file, citers, [read_parquet(folder / name) for name in names])
    return replies


def _waiting_rows(run: LinkFolder, file: str, reads_all: bool) -> dict[str, list[bool]]:
    """For each citing decision, whether each of its rows to be read has failed before."""
    table = read_parquet(run.location / file, COLUMNS_TO_CHOOSE_BY)
    is_unread = pc.field("llm_verdict").is_null() | (pc.field("llm_verdict") == UNANSWERED)
    rows = table.filter(is_unread & pc.field("confidence").is_valid()).to_pylist()
    failed = defaultdict(list)
    for row in rows:
        if is_to_be_read(row, reads_all):
            failed[row["citing"]].append(has_failed(row))
    return failed


@dataclass
class _ReviewedShard:
    replies: dict[str, int]
    statuses: dict[str, int]
    """The change to the run's counts of new rows, so some may be negative."""
    findings: dict[str, int]


@dataclass(frozen=True)
class _ReviewLinks(Job[list[str], list[Row], _ReviewedShard]):
    review: Review
    links: Links
    catalog: Catalog
    texts: Texts
    tonight: datetime
    linked: frozenset[str]
    """The citing decisions that this run has linked, and whose new rows it has counted."""
    result_type: ClassVar[Any] = _ReviewedShard

    @property
    def asks_llm(self) -> bool:
        return True

    def read(self, shard: list[str], guard: CrashGuard) -> Batch[list[Row]]:
        return Batch(self.links.rows_of(file_for(shard[0]), shard))

    def reduce(self, name: str, batch: Batch[list[Row]]) -> _ReviewedShard:
        rows = batch.carried
        before = [dict(row) for row in rows]
        replies = self.review.read(rows, partial(decision_named, self.catalog, self.texts))
        statuses: Counter[str] = Counter()
        findings: Counter[str] = Counter()
        for old, new in zip(before, rows, strict=True):
            if new["llm_verdict"] in (old["llm_verdict"], UNANSWERED):
                continue
            if old["citing"] in self.linked and old["scored_at"] == self.tonight:
                statuses.subtract([old["status"]])
                findings.subtract(old["findings"] or ())
            new["scored_at"] = self.tonight
            statuses.update([str(new["status"])])
            findings.update(map(str, new["findings"]))
        write_parquet(pa.Table.from_pylist(rows, SCHEMA), self.folder / name)
        return _ReviewedShard(dict(replies), dict(statuses), dict(findings))
