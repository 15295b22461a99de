"""For each cited decision, how many decisions rely on each of its paragraphs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from entail_core.law.decision import Decision
from entail_core.report.cited_text import paragraph_of
from entail_core.report.link_rows import ReadParts
from entail_core.report.passages import Passage
from entail_core.runs.links import relied_on

MOST_PARAGRAPHS = 10_000
"""Every paragraph that is relied on comes with its text, so the maps stop when they hold this many."""
_COLUMNS = ("citing", "cited", "pinpoint", "supporting", "status", "findings")

HeatMap = dict[str, Any]


def heat_maps(
    read_parts: ReadParts, read_decision: Callable[[str], Decision | None], cited: Sequence[str]
) -> list[HeatMap]:
    """For the first of the `cited` decisions, as far as there is room. The counts cover all of `links/`."""
    reliance = _reliance(read_parts, cited)
    maps, paragraph_count = [], 0
    for citation in cited:
        if paragraph_count >= MOST_PARAGRAPHS:
            break
        if decision := read_decision(citation):
            maps.append(_heat_map(citation, decision, reliance[citation]))
            paragraph_count += len(maps[-1]["relied"])
    return maps


def _heat_map(citation: str, decision: Decision, reliance: Mapping[str, int]) -> HeatMap:
    relied = [
        paragraph_of(decision, number, Passage(text).excerpt(), []) | {"decisions": reliance[number]}
        for number, text in decision.candidates
        if number in reliance
    ]
    return {"cited": citation, "numbers": [number for number, _ in decision.paragraphs], "relied": relied}


def _reliance(read_parts: ReadParts, cited: Sequence[str]) -> dict[str, Counter[str]]:
    is_wanted = pc.field("cited").isin(pa.array(cited, pa.string()))
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for part in read_parts(_COLUMNS):
        rows = part.filter(is_wanted).to_pylist()
        for _, citation, number in {(row["citing"], row["cited"], number) for row in rows for number in relied_on(row)}:
            counts[citation][number] += 1
    return counts
