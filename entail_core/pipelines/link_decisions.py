"""One task of the `link` job: a few decisions' citations, through the scoring pipeline and into rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import pyarrow as pa

from entail_core.decisions import Decision
from entail_core.law.uses import Use, find_uses
from entail_core.linking.cases import as_case
from entail_core.linking.catalog import Listing
from entail_core.linking.index import Index
from entail_core.linking.links import SCHEMA, Links
from entail_core.linking.verdict import Status, Verdict, judge
from entail_core.model import Model
from entail_core.pipelines import scoring
from entail_core.pipelines.indexing import shared_catalog
from entail_core.run_folder import write_parquet
from entail_core.signals.base import Sheet, Step
from entail_core.storage import Location

_UNCHANGED_IF_EQUAL = ("citing_paragraph", "fragment", "cited", "pinpoint", "cited_version")


@dataclass
class _Rows(scoring.Batch):
    rows: list[dict[str, Any]] = field(default_factory=list)
    """Those without a status are scored, each as the sheet whose case id is its index here."""


class Linked(NamedTuple):
    """What the driver learns of a task."""

    citing: list[str]
    file: Location
    statuses: Counter[str]
    """Of the rows that are new."""
    seconds: Counter[str]


@dataclass(frozen=True)
class LinkDecisions:
    citing: list[Listing]
    index: Index
    catalog: Location
    earlier: Links | None
    """Rows that may be kept, if their statement and target have not changed."""
    model: Model
    tonight: datetime
    file: Location

    @property
    def steps(self) -> Sequence[Step]:
        return self.model.steps

    def read(self) -> _Rows:
        batch = _Rows([])
        for citing in self.citing:
            decision = self.index.read(citing)
            earlier = {_identity(row): row for row in self.earlier.rows_of(citing.citation)} if self.earlier else {}
            for use in find_uses(decision):
                cited = shared_catalog(self.catalog).resolve(use.keys)
                if cited is None or cited.citation != citing.citation:
                    self._add(batch, use, citing, decision, cited, earlier)
        batch.sheets.sort(key=lambda sheet: sheet.case.cited or "")
        return batch

    def reduce(self, batch: scoring.Batch) -> Linked:
        assert isinstance(batch, _Rows)
        with batch.timing("reduce"):
            for scored in self.model.decide(batch.sheets):
                row = batch.rows[int(scored.case.case_id)]
                row.update(judge(scored, row["pinpoint"], self.model.is_calibrated)._asdict())
            write_parquet(pa.Table.from_pylist(batch.rows, SCHEMA), self.file)
        statuses = Counter(str(row["status"]) for row in batch.rows if row["scored_at"] == self.tonight)
        return Linked([each.citation for each in self.citing], self.file, statuses, batch.seconds)

    def _add(
        self,
        batch: _Rows,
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
            "scored_at": self.tonight,
            "cited_keys": list(use.keys),
            "cited_version": cited and cited.digest,
        }
        if kept := earlier.get(_identity(row)):
            row = kept | {"cited_keys": row["cited_keys"]}
        elif obstacle := _obstacle(use, citing, cited):
            row |= Verdict(obstacle)._asdict()
        else:
            assert cited
            case = as_case(str(len(batch.rows)), use, citing, decision, cited, self.index.read(cited))
            batch.sheets.append(Sheet(case))
        batch.rows.append(row)


def _identity(row: dict[str, Any]) -> str:
    return repr([row[name] for name in _UNCHANGED_IF_EQUAL])


def _obstacle(use: Use, citing: Listing, cited: Listing | None) -> Status | None:
    if not citing.is_english or (cited and not cited.is_english):
        return Status.LANGUAGE
    if cited is None:
        return Status.NOT_IN_CORPUS
    if not cited.is_numbered:
        return Status.NO_PARAGRAPHS
    return None if use.fragment else Status.NO_STATEMENT
