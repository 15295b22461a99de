"""The scoring of the `link` job: a few decisions' citations, through the scoring pipeline and into rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import pyarrow as pa

from entail_core.cases import Rejected
from entail_core.checks.verdict import Status
from entail_core.checks.words import words_of
from entail_core.corpus.link_cases import UseInContext, uses_in
from entail_core.corpus.records import Listing
from entail_core.linking.linker import Link, Linker
from entail_core.linking.rows import LLM_COLUMNS, Row
from entail_core.pipelines.engine.job import Batch, Job
from entail_core.runs.links import SCHEMA, Links, file_for
from entail_core.signals.base import Step
from entail_core.storage.crash_guard import CrashGuard
from entail_core.storage.digest import digest
from entail_core.storage.serialization import write_parquet

_UNCHANGED_IF_EQUAL = (
    "citing",
    "citing_paragraph",
    "cited",
    "pinpoint",
    "cited_version",
    "context_version",
)
_FROM_JUDGING = (
    "fragment",
    "supporting",
    "confidence",
    "status",
    "findings",
    "evidence",
    "contradiction",
    "checks_version",
    "scored_at",
    *LLM_COLUMNS,
)
_FAILED = "failed"
"""In place of a digest, so that the row is judged again even if a finding hides its failure."""


@dataclass
class LinkedShard:
    """What the driver learns of a shard."""

    statuses: dict[str, int]
    """Of the rows that are new."""
    findings: dict[str, int]
    rejected: list[Rejected]
    crashed: list[str]
    """The citing decisions that have no rows in the shard, as they crashed its worker."""
    to_retry: list[str]
    """Those, and the ones of which a single citation did."""


@dataclass(frozen=True)
class LinkDecisions(Job[list[Listing], list[Link], LinkedShard]):
    """A batch carries its links. One without a status is scored as the case whose id is the link's index."""

    linker: Linker
    earlier: Links | None
    """Rows that may be kept, if their statement and target have not changed."""
    outdated: Sequence[str]
    """The citing decisions whose earlier rows may not."""
    result_type: ClassVar[Any] = LinkedShard

    @property
    def steps(self) -> Sequence[Step]:
        return self.linker.models.steps

    def read(self, shard: list[Listing], guard: CrashGuard) -> Batch[list[Link]]:
        batch = Batch[list[Link]]([])
        earlier = self._earlier_rows(shard)
        for found in uses_in(shard, self.linker.texts, self.linker.authorities, guard, batch.rejected):
            if link := self.linker.examine(found):
                self._add(batch, link, found, earlier.get(_identity(link.row)))
        batch.features.sort(key=lambda features: features.case.cited or "")
        return batch

    def reduce(self, name: str, batch: Batch[list[Link]]) -> LinkedShard:
        links = batch.carried
        self.linker.judge(links, batch.features)
        rows = [link.row for link in links]
        linked = {row["citing"] for row in rows}
        crashed = [rejected.path for rejected in batch.rejected if rejected.path not in linked]
        to_retry = [*crashed, *(rows[int(case.case_id)]["citing"] for case, _ in batch.crashed)]
        for case, reason in batch.crashed:
            self.linker.record_failure(links[int(case.case_id)], reason)
        for link in links:
            if link.failure:
                link.row["checks_version"] = _FAILED
                batch.rejected.append(link.failure)
        write_parquet(pa.Table.from_pylist(rows, SCHEMA), self.folder / name)
        new = [row for row in rows if row["scored_at"] is None]
        statuses = Counter(str(row["status"]) for row in new)
        findings = Counter(str(finding) for row in new for finding in row["findings"])
        return LinkedShard(dict(statuses), dict(findings), batch.rejected, crashed, to_retry)

    def _earlier_rows(self, shard: list[Listing]) -> dict[str, Row]:
        if self.earlier is None:
            return {}
        citing = [listing.citation for listing in shard if listing.citation not in self.outdated]
        return {
            _identity(row): row for name in set(map(file_for, citing)) for row in self.earlier.rows_of(name, citing)
        }

    def _add(self, batch: Batch[list[Link]], link: Link, found: UseInContext, earlier: Row | None) -> None:
        link.row["checks_version"] = digest(*(asdict(evidence) for evidence in link.examined.evidence))
        if earlier and _still_holds(earlier, link.row):
            link.row |= {name: earlier.get(name) for name in _FROM_JUDGING}
            self.linker.record_opinion(link)
        else:
            batch.features += self.linker.prepare(link, found, len(batch.carried))
        batch.carried.append(link)


def _identity(row: Row) -> str:
    """A new reader that only punctuates a statement otherwise has not changed it."""
    return repr([words_of(row["fragment"]), *(row[name] for name in _UNCHANGED_IF_EQUAL)])


def _still_holds(earlier: Row, row: Row) -> bool:
    """A row from before there were findings is kept until the user asks for it to be judged again."""
    return earlier["status"] != Status.FAILED and earlier.get("checks_version") in (None, row["checks_version"])
