"""The scoring of the `link` job: a few decisions' citations, through the scoring pipeline and into rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import pyarrow as pa

from entail_core.cases import Rejected
from entail_core.checks.verdict import Status, Verdict, judge
from entail_core.corpus.catalog import Catalog
from entail_core.corpus.link_cases import UseInContext, uses_in
from entail_core.corpus.records import Listing
from entail_core.corpus.texts import Texts
from entail_core.errors import InputError
from entail_core.law.authorities import Authorities
from entail_core.law.uses import Use
from entail_core.methods.model import Model
from entail_core.pipelines.engine.job import Batch, Job
from entail_core.runs.links import SCHEMA, Links, file_for, relied_on
from entail_core.signals.base import CaseFeatures, Step
from entail_core.storage.crash_guard import CrashGuard
from entail_core.storage.digest import digest
from entail_core.storage.serialization import write_parquet

_Row = dict[str, Any]
"""Of `links/`."""

_UNCHANGED_IF_EQUAL = (
    "citing",
    "citing_paragraph",
    "fragment",
    "cited",
    "pinpoint",
    "cited_version",
    "context_version",
)
_FROM_SCORING = ("supporting", "confidence", "status", "scored_at")


@dataclass
class LinkedShard:
    """What the driver learns of a shard."""

    statuses: dict[str, int]
    """Of the rows that are new."""
    rejected: list[Rejected]
    crashed: list[str]
    """The citing decisions that have no rows in the shard, as they crashed its worker."""
    to_retry: list[str]
    """Those, and the ones of which a single citation did."""


@dataclass(frozen=True)
class LinkDecisions(Job[list[Listing], list[_Row], LinkedShard]):
    """A batch carries its rows. A row without a status is scored as the case whose id is the row's index."""

    catalog: Catalog
    texts: Texts
    authorities: Authorities
    earlier: Links | None
    """Rows that may be kept, if their statement and target have not changed."""
    outdated: Sequence[str]
    """The citing decisions whose earlier rows may not."""
    model: Model
    result_type: ClassVar[Any] = LinkedShard

    @property
    def steps(self) -> Sequence[Step]:
        return self.model.steps

    def read(self, shard: list[Listing], guard: CrashGuard) -> Batch[list[_Row]]:
        batch = Batch[list[_Row]]([])
        earlier = self._earlier_rows(shard)
        for found in uses_in(shard, self.texts, self.authorities, guard, batch.rejected):
            cited = self.catalog.resolve(found.use.keys)
            if cited is None or cited.id != found.citing.id:
                self._add(batch, found, cited, earlier)
        batch.features.sort(key=lambda features: features.case.cited or "")
        return batch

    def reduce(self, name: str, batch: Batch[list[_Row]]) -> LinkedShard:
        rows = batch.carried
        for scored in self.model.decide(batch.features):
            row = rows[int(scored.case.case_id)]
            row.update(judge(scored, row["pinpoint"], self.model.is_calibrated)._asdict())
        linked = {row["citing"] for row in rows}
        crashed = [rejected.path for rejected in batch.rejected if rejected.path not in linked]
        to_retry = [*crashed, *(rows[int(case.case_id)]["citing"] for case, _ in batch.crashed)]
        for case, reason in batch.crashed:
            _fail(batch, rows[int(case.case_id)], reason)
        for row in sorted(rows, key=lambda row: row["cited"]):
            row["opinion"] = self._opinion_relied_on(row)
        write_parquet(pa.Table.from_pylist(rows, SCHEMA), self.folder / name)
        statuses = Counter(str(row["status"]) for row in rows if row["scored_at"] is None)
        return LinkedShard(dict(statuses), batch.rejected, crashed, to_retry)

    def _opinion_relied_on(self, row: _Row) -> str | None:
        """That of the first paragraph that the judge named, unless the pinpoint is missing or doubtful."""
        numbers = relied_on(row)
        cited = self.catalog.named(row["cited"]) if row["cited_version"] and numbers else None
        if cited is None:
            return None
        return self.texts.read(cited.standing.digest).opinion_of(numbers[0]).kind

    def _earlier_rows(self, shard: list[Listing]) -> dict[str, dict[str, Any]]:
        if self.earlier is None:
            return {}
        citing = [listing.citation for listing in shard if listing.citation not in self.outdated]
        return {
            _identity(row): row for name in set(map(file_for, citing)) for row in self.earlier.rows_of(name, citing)
        }

    def _add(
        self, batch: Batch[list[_Row]], found: UseInContext, cited: Listing | None, earlier: dict[str, _Row]
    ) -> None:
        row = _unjudged_row(found, cited)
        kept = earlier.get(_identity(row))
        if kept and kept["status"] != Status.FAILED:
            row |= {name: kept[name] for name in _FROM_SCORING}
        elif obstacle := _obstacle(found.use, found.citing, cited):
            row |= Verdict(obstacle)._asdict()
        else:
            assert cited
            try:
                case = found.as_case(str(len(batch.carried)), cited, self.texts.read(cited.standing.digest))
                batch.features.append(CaseFeatures(case))
            except InputError as error:
                _fail(batch, row, str(error))
        batch.carried.append(row)


def _unjudged_row(found: UseInContext, cited: Listing | None) -> _Row:
    use = found.use
    row: _Row = {
        "citing": found.citing.citation,
        "citing_paragraph": use.citing_paragraph,
        "fragment": use.fragment,
        "cited": use.cited,
        "pinpoint": list(use.pinpoint),
        "scored_at": None,
        "cited_keys": list(use.keys),
        "cited_version": None,
        "context_version": None,
        "sentence": use.sentence,
        "signal": use.signal or None,
    }
    if cited:
        row["cited"] = cited.citation
        row["cited_version"] = cited.standing.former_body or cited.standing.body
        row["context_version"] = digest(found.context, found.decision.year)
    return row


def _fail(batch: Batch[list[_Row]], row: _Row, reason: str) -> None:
    row.update(Verdict(Status.FAILED)._asdict())
    batch.rejected.append(Rejected(row["citing"], f"a citation of {row['cited']}: {reason}"))


def _identity(row: dict[str, Any]) -> str:
    return repr([row[name] for name in _UNCHANGED_IF_EQUAL])


def _obstacle(use: Use, citing: Listing, cited: Listing | None) -> Status | None:
    if not citing.standing.is_english or (cited and not cited.standing.is_english):
        return Status.LANGUAGE
    if cited is None:
        return Status.NOT_IN_CORPUS
    if not cited.standing.is_numbered:
        return Status.NO_PARAGRAPHS
    return None if use.fragment else Status.NO_STATEMENT
