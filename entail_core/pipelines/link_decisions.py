"""The scoring of the `link` job: a few decisions' citations, through the scoring pipeline and into rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import pyarrow as pa

from entail_core.cases import Rejected
from entail_core.corpus.catalog import Catalog
from entail_core.corpus.records import Listing
from entail_core.corpus.texts import Texts
from entail_core.decisions import Decision
from entail_core.digest import digest
from entail_core.errors import InputError
from entail_core.guard import Guard
from entail_core.law.uses import Use, find_uses
from entail_core.linking.cases import as_case, context_of
from entail_core.linking.links import SCHEMA, Links, file_for
from entail_core.linking.verdict import Status, Verdict, judge
from entail_core.model import Model
from entail_core.pipelines.job import Batch, Job
from entail_core.run_folder import write_parquet
from entail_core.signals.base import Sheet, Step

_UNCHANGED_IF_EQUAL = (
    "citing",
    "citing_paragraph",
    "fragment",
    "cited",
    "pinpoint",
    "cited_version",
    "context_version",
)


@dataclass
class Linked:
    """What the driver learns of a shard."""

    statuses: dict[str, int]
    """Of the rows that are new."""
    rejected: list[Rejected]
    crashed: list[str]
    """The citing decisions that have no rows in the shard, as they crashed its worker."""
    to_retry: list[str]
    """Those, and the ones of which a single citation did."""


@dataclass(frozen=True)
class LinkDecisions(Job[list[Listing], Linked]):
    """A batch carries its rows. Those without a status are scored, each as the sheet whose case id is its index."""

    catalog: Catalog
    texts: Texts
    earlier: Links | None
    """Rows that may be kept, if their statement and target have not changed."""
    outdated: Sequence[str]
    """The citing decisions whose earlier rows may not."""
    model: Model
    result_type: ClassVar[Any] = Linked

    @property
    def steps(self) -> Sequence[Step]:
        return self.model.steps

    def read(self, shard: list[Listing], guard: Guard) -> Batch:
        batch, earlier = Batch(carried=[]), self._earlier_rows(shard)

        def set_aside(citing: Listing, reason: str) -> None:
            batch.rejected.append(Rejected(citing.citation, reason))

        for citing in guard.each(shard, lambda citing: citing.citation, set_aside):
            decision = self.texts.read(citing.standing.digest)
            for use in find_uses(decision):
                cited = self.catalog.resolve(use.keys)
                if cited is None or cited.citation != citing.citation:
                    self._add(batch, use, citing, decision, cited, earlier)
        batch.sheets.sort(key=lambda sheet: sheet.case.cited or "")
        return batch

    def reduce(self, name: str, batch: Batch) -> Linked:
        rows = batch.carried
        for scored in self.model.decide(batch.sheets):
            row = rows[int(scored.case.case_id)]
            row.update(judge(scored, row["pinpoint"], self.model.is_calibrated)._asdict())
        linked = {row["citing"] for row in rows}
        crashed = [each.path for each in batch.rejected if each.path not in linked]
        to_retry = [*crashed, *(rows[int(case.case_id)]["citing"] for case, _ in batch.crashed)]
        for case, reason in batch.crashed:
            _fail(batch, rows[int(case.case_id)], reason)
        write_parquet(pa.Table.from_pylist(rows, SCHEMA), self.folder / name)
        statuses = Counter(str(row["status"]) for row in rows if row["scored_at"] is None)
        return Linked(dict(statuses), batch.rejected, crashed, to_retry)

    def _earlier_rows(self, shard: list[Listing]) -> dict[str, dict[str, Any]]:
        if self.earlier is None:
            return {}
        citing = [each.citation for each in shard if each.citation not in self.outdated]
        return {
            _identity(row): row for name in set(map(file_for, citing)) for row in self.earlier.rows_of(name, citing)
        }

    def _add(
        self,
        batch: Batch,
        use: Use,
        citing: Listing,
        decision: Decision,
        cited: Listing | None,
        earlier: dict[str, Any],
    ) -> None:
        row = {
            "citing": citing.citation,
            "citing_paragraph": use.citing_paragraph,
            "fragment": use.fragment,
            "cited": cited.citation if cited else use.cited,
            "pinpoint": list(use.pinpoint),
            "scored_at": None,
            "cited_keys": list(use.keys),
            "cited_version": cited and (cited.standing.former_body or cited.standing.body),
            "context_version": cited and digest(context_of(use, decision), decision.year),
        }
        if (kept := earlier.get(_identity(row))) and kept["status"] != Status.FAILED:
            row = kept | {"cited_keys": row["cited_keys"]}
        elif obstacle := _obstacle(use, citing, cited):
            row |= Verdict(obstacle)._asdict()
        else:
            assert cited
            try:
                case = as_case(
                    str(len(batch.carried)), use, citing, decision, cited, self.texts.read(cited.standing.digest)
                )
                batch.sheets.append(Sheet(case))
            except InputError as error:
                _fail(batch, row, str(error))
        batch.carried.append(row)


def _fail(batch: Batch, row: dict[str, Any], reason: str) -> None:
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
