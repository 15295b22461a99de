"""The report of a `link` folder, for an editor on the morning after."""

import re
from collections import Counter, defaultdict
from datetime import datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from entail_core.checks.verdict import Status
from entail_core.corpus.index import Index
from entail_core.law.decision import Decision
from entail_core.law.references import find_references
from entail_core.report.reader import MOST_STATEMENTS, Kind, PageTexts, set_aside_notes, web_address
from entail_core.runs.links import SCHEMA, relied_on
from entail_core.runs.output_folder import OutputFolder
from entail_core.storage.output_names import INDEX, LINKS
from entail_core.text.cleaning import clean_paragraph
from entail_core.text.plural import counted

_MOST_PINPOINTED_TEXTS = 3
_UNCHECKED = "unchecked"
_KINDS = {
    Status.DOUBTFUL: Kind("Doubtful pinpoint", "alert", "Another paragraph fits far better than the one named."),
    Status.NO_SUPPORT: Kind("No support found", "alert", "No paragraph of the cited decision fits well."),
    _UNCHECKED: Kind("Could not be checked", "unknown", "Nothing is known about these, either way."),
    Status.SUPPORTED: Kind("Supported", "fair", "Support was found, but not at a paragraph that the judge named."),
    Status.CONFIRMED: Kind("Confirmed", "good", "The paragraph found is one that the judge named."),
}
_WHY_UNCHECKED = {
    Status.NOT_IN_CORPUS: "The cited decision is not in the corpus, or the citation fits several.",
    Status.NO_PARAGRAPHS: "The cited decision has no numbered paragraphs.",
    Status.NO_STATEMENT: "The citation backs no statement.",
    Status.LANGUAGE: "One of the decisions is not in English.",
    Status.FAILED: "Scoring failed for this citation.",
}


def links_view(run: OutputFolder) -> dict[str, Any]:
    index = Index(run.location / INDEX)
    rows, counts = _most_urgent(run)
    texts, items = PageTexts(), []
    decisions: dict[str, dict[str, Any]] = {}

    def described(citation: str) -> Decision | None:
        decision = index.read(citation)
        name, url = (decision.name, decision.url) if decision else (None, None)
        decisions[citation] = {"name": name, "url": web_address(url), "court": _court(citation)}
        return decision

    for citation in sorted({row["citing"] for row in rows}):
        described(citation)
    by_cited = defaultdict(list)
    for row in rows:
        by_cited[row["cited"]].append(row)
    reliance = _reliance(run, list(by_cited))
    for cited, its_rows in by_cited.items():
        decision = described(cited)
        paragraphs = dict(decision.candidates) if decision else {}
        if paragraphs:
            decisions[cited] |= {"paragraphs": list(paragraphs), "reliance": reliance.get(cited, {})}
        items += [_item(row, decision, texts) for row in its_rows]
    items.sort(key=lambda item: item.pop("order"))
    total = sum(counts.values())
    notes = set_aside_notes(run, " on the last night")
    if total > len(items):
        notes.append(
            f"This page lists {len(items):,} of {total:,} links: the last night's, then the most urgent. "
            "The counts and heat maps cover them all, and links/ holds every row."
        )
    return {
        "title": "Citation check",
        "lead": f"{counted(total, 'link')}, as of {_night(datetime.fromisoformat(run.record['night']))}",
        "notes": notes,
        "kinds": [(str(name), kind, counts[name]) for name, kind in _KINDS.items()],
        "data": {"noun": "links", "items": items, "texts": texts.all, "decisions": decisions},
    }


def _most_urgent(run: OutputFolder) -> tuple[list[dict[str, Any]], Counter[str]]:
    """One file at a time, so that memory does not grow with the table."""
    counts: Counter[str] = Counter()
    statuses = pa.array([str(status) for status in sorted(Status, key=lambda s: list(_KINDS).index(_kind(s)))])
    tonight = pa.scalar(datetime.fromisoformat(run.record["night"]), SCHEMA.field("scored_at").type)
    order = [("tonight", "descending"), ("urgency", "ascending"), ("scored_at", "descending"), ("citing", "ascending")]
    kept: list[pa.Table] = []
    for part in run.read_parts(LINKS, SCHEMA.names[:9]):
        for status in part["status"].value_counts().to_pylist():
            counts[_kind(status["values"])] += status["counts"]
        part = part.append_column("urgency", pc.index_in(part["status"], statuses))
        part = part.append_column("tonight", pc.equal(part["scored_at"], tonight))
        kept = [pa.concat_tables([*kept, part]).sort_by(order)[:MOST_STATEMENTS]]
    return [row | {"order": number} for number, row in enumerate(kept[0].to_pylist())], counts


def _reliance(run: OutputFolder, cited: list[str]) -> dict[str, Counter[str]]:
    """How many decisions rely on each paragraph."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for part in run.read_parts(LINKS, ["citing", "cited", "pinpoint", "supporting", "status"]):
        relied = {
            (row["citing"], row["cited"], number)
            for row in part.filter(pc.is_in(part["cited"], pa.array(cited, pa.string()))).to_pylist()
            for number in relied_on(row)
        }
        for _, name, number in relied:
            counts[name][number] += 1
    return counts


def _item(row: dict[str, Any], decision: Decision | None, texts: PageTexts) -> dict[str, Any]:
    paragraphs = dict(decision.candidates) if decision else {}
    # The rows of a decision that crashed its worker may be older than the text that they cite.
    found, named = [number for number in row["supporting"] if number in paragraphs], row["pinpoint"]
    others = [number for number in named if number not in found and number in paragraphs]
    shown = []
    for number in [*found, *(others[:_MOST_PINPOINTED_TEXTS] if row["status"] != Status.CONFIRMED else ())]:
        tags = [tag for tag, numbers in (("found", found), ("judge's pinpoint", named)) if number in numbers]
        if decision and (opinion := decision.opinion_of(number).kind) in ("concurrence", "dissent"):
            tags.append(opinion)
        shown.append(texts.shown(number, clean_paragraph(paragraphs[number], number), row["fragment"], *tags))
    missing = named and paragraphs and not set(named) & paragraphs.keys()
    return {
        "kind": _kind(row["status"]),
        "statement": row["fragment"],
        "citing": row["citing"],
        "place": row["citing_paragraph"],
        "cited": row["cited"],
        "facts": [["Judge's pinpoint", ", ".join(named) or "none"]],
        "confidence": row["confidence"],
        "note": _WHY_UNCHECKED.get(row["status"], "The decision has no paragraph of that number." if missing else None),
        "night": _night(row["scored_at"]),
        "paragraphs": shown,
        "relies": relied_on(row),
        "order": (row["urgency"], row["order"]),
    }


def _kind(status: str) -> str:
    return _UNCHECKED if status in _WHY_UNCHECKED else str(status)


def _night(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S} UTC"


def _court(citation: str) -> str:
    """As the citation abbreviates it. A decision that is known only by a report goes under that report."""
    for reference in find_references(citation):
        if reference.kind == "docket" or reference.text.startswith("EU:"):
            return "CJEU"
        return reference.series or " ".join(re.findall(r"[^\W\d]+", reference.text.partition("(")[0]))
    return "Other"
