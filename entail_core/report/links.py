"""The report of a `link` folder, for an editor on the morning after, and of a draft before it goes out."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa

from entail_core.cases import id_key
from entail_core.checks.verdict import Status
from entail_core.corpus.index import Index
from entail_core.report.blocks import Block, Item, encode_blocks, in_batches
from entail_core.report.heat_maps import HeatMap, heat_maps
from entail_core.report.link_cards import LinkCards, ReadDecision
from entail_core.report.link_kinds import FINDING_LABELS, FLAG, KINDS, UNVERIFIED, kind_of
from entail_core.report.link_rows import ReadParts, Row, select_rows
from entail_core.report.missing import MOST_MISSING, missing_decisions
from entail_core.report.reader import MOST_IN_FULL, set_aside_notes
from entail_core.runs.links import with_columns
from entail_core.runs.output_folder import OutputFolder
from entail_core.storage.output_names import INDEX, LINKS
from entail_core.text.plural import counted


def links_view(run: OutputFolder) -> dict[str, Any]:
    """The values that `assets/links.html` is rendered with."""

    def read_parts(columns: Sequence[str]) -> Iterator[pa.Table]:
        return (with_columns(part, columns) for part in run.read_parts(LINKS, columns))

    index = Index(run.location / INDEX)
    tonight = datetime.fromisoformat(run.record["night"])
    night_names = {datetime.fromisoformat(time): name for name, time in index.state.nights.items()}
    page = _LinksPage(read_parts, index.read, tonight, night_names)
    night = page.name_of_night(tonight)
    links_tonight, flags_tonight = page.count(night=night), page.count(FLAG, night)
    if links_tonight:
        lead = f"Night {night}: {counted(links_tonight, 'new or changed link')}, with {counted(flags_tonight, 'flag')}"
    else:
        lead = f"Night {night} changed no links"
    if page.count() > links_tonight:
        lead += f". All nights: {counted(page.count(), 'link')}, with {counted(page.count(FLAG), 'flag')}"
    # The page opens on the flags, and on tonight's, where there are any.
    opening_night = night if links_tonight else None
    opening = {"night": opening_night}
    if page.count(FLAG, opening_night):
        opening |= {"kind": FLAG, "mark": "open"}
    return page.view("Citation check", lead, set_aside_notes(run, " on the last night"), opening)


def drafts_view(links: pa.Table, read_decision: ReadDecision, notes: Sequence[str]) -> dict[str, Any]:
    """The same for drafts, which have no nights. The page opens on all their citations."""
    page = _LinksPage(lambda columns: [with_columns(links, columns)], read_decision, None, {})
    lead = f"{counted(page.count(), 'citation')}: {page.count(UNVERIFIED):,} unverified, {page.count(FLAG):,} flagged"
    return page.view("Draft check", lead, notes, opening={})


class _Group(NamedTuple):
    """What the page can count links by, even those that it does not hold."""

    night: str | None
    kind: str
    mark: str | None


class _LinksPage:
    def __init__(
        self,
        read_parts: ReadParts,
        read_decision: ReadDecision,
        tonight: datetime | None,
        night_names: Mapping[datetime, str],
    ) -> None:
        """`tonight` is None for drafts."""
        self._read_parts = read_parts
        self._read_decision = read_decision
        self._is_draft = tonight is None
        self._night_names = night_names
        self._selected = select_rows(read_parts, tonight)
        self._cards = LinkCards(self._selected.rows, read_decision)
        self._totals: Counter[_Group] = Counter()
        for (time, status, mark), count in self._selected.totals.items():
            self._totals[_Group(self.name_of_night(time), kind_of(status, self._is_draft), mark)] += count

    def name_of_night(self, time: datetime | None) -> str | None:
        if time is None or self._is_draft:
            return None
        return self._night_names.get(time) or f"{time:%Y-%m-%d %H:%M:%S} UTC"

    def count(self, kind: str | None = None, night: str | None = None) -> int:
        """Of all the links, or of those that have this kind and night."""
        return sum(
            count
            for group, count in self._totals.items()
            if kind in (None, group.kind) and night in (None, group.night)
        )

    def view(self, title: str, lead: str, notes: Sequence[str], opening: Mapping[str, str | None]) -> dict[str, Any]:
        """`opening` has the filters that the page opens with."""
        missing, is_missing_complete = missing_decisions(self._read_parts)
        left_out = self._totals - Counter(_Group(item["night"], item["kind"], item["mark"]) for item in self._items)
        last_block = {"heatMaps": self._heat_maps, "missing": missing}
        return {
            "title": title,
            "lead": lead,
            "notes": [*notes, *self._notes(is_missing_complete)],
            "is_draft": self._is_draft,
            "kinds": {name: kind for name, kind in KINDS.items() if name == FLAG or self.count(name)},
            "options": self._options(),
            "settings": {
                "opening": {name: value for name, value in opening.items() if value},
                "leftOut": [group._asdict() | {"count": count} for group, count in left_out.items()],
            },
            "blocks": encode_blocks([*self._blocks_of_links(), last_block]),
        }

    @cached_property
    def _items(self) -> list[Item]:
        """In the page's order."""
        pairs = sorted(zip(self._selected.rows, self._cards.items, strict=True), key=lambda pair: self._order(pair[0]))
        return [
            item | {"kind": kind_of(row["status"], self._is_draft), "night": self.name_of_night(row["scored_at"])}
            for row, item in pairs
        ]

    def _order(self, row: Row) -> tuple[Any, ...]:
        """The most urgent kind first. Within it the latest night, and a finding before a mere lack of support."""
        urgency = list(KINDS).index(kind_of(row["status"], self._is_draft))
        recency = -row["scored_at"].timestamp() if row["scored_at"] else 0
        is_marked, lacks_support = bool(row["mark"]), row["status"] == Status.NO_SUPPORT
        return urgency, is_marked, recency, lacks_support, id_key(row["citing"]), row["position"]

    @cached_property
    def _heat_maps(self) -> list[HeatMap]:
        pairs = sorted({(item["cited"], item["citing"]) for item in self._items})
        citer_counts = Counter(cited for cited, _ in pairs if cited in self._cards.numbered)
        return heat_maps(self._read_parts, self._read_decision, [cited for cited, _ in citer_counts.most_common()])

    def _blocks_of_links(self) -> Iterator[Block]:
        """A decision is described in the first block that names it."""
        waiting = dict(self._cards.decisions)
        for items in in_batches(self._items):
            names = (name for item in items for name in (item["citing"], item["cited"]))
            decisions = [
                waiting.pop(name) | {"citation": name, "links": self._selected.by_citing[name]}
                for name in names
                if name in waiting
            ]
            yield {"items": items, "decisions": decisions}

    def _options(self) -> dict[str, list[tuple[str, str]]]:
        """The values and the labels of each filter."""
        findings = {reason["finding"] for item in self._items for reason in item["reasons"]}
        times = sorted({group.scored_at for group in self._selected.totals if group.scored_at}, reverse=True)
        nights = dict.fromkeys(filter(None, map(self.name_of_night, times)))
        options = {
            "finding": [(finding, label) for finding, label in FINDING_LABELS.items() if finding in findings],
            "night": [(night, night) for night in nights],
        }
        for side in ("citing", "cited"):
            courts = {self._cards.decisions[item[side]]["court"] for item in self._items}
            options[side] = [(court, court) for court in sorted(courts) if court and len(courts) > 1]
        return options

    def _notes(self, is_missing_complete: bool) -> Iterator[str]:
        held, total = len(self._items), self.count()
        if held < total:
            yield (
                f"This page holds {held:,} of {total:,} links: every flag of the last night, then that night's other "
                "links, then earlier flags. links/ holds every row."
            )
        if held > MOST_IN_FULL:
            yield f"The first {MOST_IN_FULL:,} links, flags first, have whole paragraphs. The rest have excerpts."
        if len(self._heat_maps) < len(self._cards.numbered):
            yield f"The {len(self._heat_maps):,} most cited decisions have heat maps."
        if not is_missing_complete:
            yield f"The list of missing decisions covers the {MOST_MISSING:,} citations that have most links."
