"""Rows of `links/` as the cards that `assets/scripts/link_card.js` shows."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from entail_core.checks.findings import as_ranges
from entail_core.checks.party_names import caption_of
from entail_core.law.courts import court_of
from entail_core.law.decision import Decision
from entail_core.report.blocks import Item
from entail_core.report.cited_text import cited_paragraphs
from entail_core.report.citing_text import paragraph_around, sentence_of
from entail_core.report.link_rows import Row
from entail_core.report.reader import MOST_IN_FULL, web_address
from entail_core.report.reasons import reasons_for
from entail_core.runs.links import relied_on
from entail_core.runs.marks import link_id

ReadDecision = Callable[[str], Decision | None]
"""Gives a text by its name in `citing` or `cited`. `Index.read` is one."""


class LinkCards:
    """Each decision is read once for the links out of it, and once for the links into it."""

    def __init__(self, rows: Sequence[Row], read_decision: ReadDecision) -> None:
        """The first `MOST_IN_FULL` rows get whole paragraphs."""
        self.items = [_card(row) for row in rows]
        """One for each row."""
        self.decisions: dict[str, dict[str, Any]] = {}
        """What the page says of each citing and cited decision."""
        self.numbered: set[str] = set()
        """The cited decisions that have numbered paragraphs."""
        self._rows = rows
        self._read_decision = read_decision
        self._add_citing_sides()
        self._add_cited_sides()

    def _add_citing_sides(self) -> None:
        for number, citing in self._with_decisions("citing"):
            if number < MOST_IN_FULL:
                self.items[number]["context"] = paragraph_around(self._rows[number], citing)

    def _add_cited_sides(self) -> None:
        for number, cited in self._with_decisions("cited"):
            row, item = self._rows[number], self.items[number]
            item |= cited_paragraphs(row, cited, in_full=number < MOST_IN_FULL)
            item["reasons"] = reasons_for(row, cited)
            if cited and cited.paragraphs:
                self.numbered.add(row["cited"])

    def _with_decisions(self, column: str) -> Iterator[tuple[int, Decision | None]]:
        """Each row's number, with the decision that `column` names."""
        numbers_by_name = defaultdict(list)
        for number, row in enumerate(self._rows):
            numbers_by_name[row[column]].append(number)
        for name, numbers in numbers_by_name.items():
            decision = self._read_decision(name)
            self.decisions[name] = _described(name, decision)
            for number in numbers:
                yield number, decision


def _card(row: Row) -> Item:
    return {
        "id": link_id(row),
        "status": row["status"],
        "mark": row["mark"],
        "citing": row["citing"],
        "place": row["citing_paragraph"],
        "position": row["position"],
        "sentence": sentence_of(row),
        "statement": row["fragment"],
        "signal": row["signal"],
        "cited": row["cited"],
        "name": row["name"],
        "pinpoint": as_ranges(row["pinpoint"]),
        "found": as_ranges(sorted(row["supporting"], key=int)),
        "relies": relied_on(row),
        "confidence": row["confidence"],
        "llm": _llm_reading(row),
    }


def _llm_reading(row: Row) -> dict[str, str] | None:
    """Its paragraph is among the cited ones, and its sentence is in the reasons too."""
    if row["llm_verdict"] is None:
        return None
    return {"model": row["llm_model"], "verdict": row["llm_verdict"], "quote": row["llm_quote"]}


def _described(citation: str, decision: Decision | None) -> dict[str, Any]:
    if decision is None:
        return {"court": court_of(citation) or "Other"}
    return {
        "court": court_of(citation) or "Other",
        "name": decision.name or caption_of(decision).name,
        "url": web_address(decision.url),
        "parallels": [parallel for parallel in decision.citations if parallel != citation],
    }
