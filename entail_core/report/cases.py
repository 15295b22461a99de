"""The report of a `score` folder: each fragment with its answers, and hits and misses where labels exist."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from entail_core.cases import id_key
from entail_core.report.blocks import Item, encode_blocks, in_batches
from entail_core.report.passages import Passage, matching_sentence
from entail_core.report.reader import MOST_IN_FULL, MOST_STATEMENTS, Kind, set_aside_notes
from entail_core.runs.output_folder import OutputFolder
from entail_core.storage.output_names import METRICS
from entail_core.text.plural import counted

_KINDS = {
    "miss": Kind("Miss", "alert", "No selected paragraph is a labelled answer."),
    "partial": Kind("Partly right", "fair", "An answer was missed, or a wrong paragraph was added."),
    "hit": Kind("Hit", "good", "The selected paragraphs are the labelled answers."),
    "unlabelled": Kind("Unlabelled", "unknown", "There is no label to check against."),
}
_RANKS_SHOWN = 5
_COLUMNS = 2
"""How many paragraphs stand side by side. Runners-up fill the row, and the others are folded away."""

_Row = dict[str, Any]


def cases_view(run: OutputFolder) -> dict[str, Any]:
    """The values that `assets/cases.html` is rendered with."""
    counts: Counter[str] = Counter()

    def read_and_count() -> Iterator[_Row]:
        """One pass counts every case, while only those that are shown stay in memory."""
        for part in run.read_parts("cases"):
            for case in part.to_pylist():
                counts[_kind(case)] += 1
                yield case

    shown = heapq.nsmallest(MOST_STATEMENTS, read_and_count(), key=_page_order)
    pairs = _notable_pairs(run, [case["case_id"] for case in shown])
    items = [_item(case, pairs[case["case_id"]], number < MOST_IN_FULL) for number, case in enumerate(shown)]
    total = counts.total()
    lead = f"{counted(total, 'case')}, scored by {run.record['settings']['method']}"
    if metrics := run.read_json(METRICS):
        lead += f". Precision {metrics['precision']:.3f}, recall {metrics['recall']:.3f}, F1 {metrics['f1']:.3f}"
    notes = set_aside_notes(run)
    if total > len(items):
        notes.append(f"This page lists {len(items):,} of {total:,} cases, misses first. cases/ holds them all.")
    if len(items) > MOST_IN_FULL:
        notes.append(f"After the first {MOST_IN_FULL:,} cases, it shows only the selected and the labelled paragraphs.")
    left_out = counts - Counter(item["kind"] for item in items)
    return {
        "title": "Scored cases",
        "lead": lead,
        "notes": notes,
        "kinds": {name: kind for name, kind in _KINDS.items() if counts[name]},
        "settings": {"leftOut": [{"kind": kind, "count": count} for kind, count in left_out.items()]},
        "blocks": encode_blocks({"items": batch} for batch in in_batches(items)),
    }


def _page_order(case: _Row) -> tuple[int, tuple[str | int, ...]]:
    return list(_KINDS).index(_kind(case)), id_key(case["case_id"])


def _kind(case: _Row) -> str:
    if case["entailing"] is None:
        return "unlabelled"
    selected, entailing = set(case["selected"]), set(case["entailing"])
    if selected == entailing:
        return "hit"
    if selected & entailing:
        return "partial"
    return "miss"


def _notable_pairs(run: OutputFolder, case_ids: list[str]) -> dict[str, list[_Row]]:
    """Each case's best, selected and labelled paragraphs, by rank."""
    is_shown = pc.field("case_id").isin(pa.array(case_ids, pa.string()))
    is_notable = (pc.field("rank") <= _RANKS_SHOWN) | pc.field("selected") | pc.field("label")
    by_case = defaultdict(list)
    for part in run.read_parts("pairs", ["case_id", "paragraph_id", "rank", "score", "selected", "label"]):
        for pair in part.filter(is_shown & is_notable).sort_by("rank").to_pylist():
            by_case[pair["case_id"]].append(pair)
    return by_case


def _item(case: _Row, pairs: list[_Row], with_runners_up: bool) -> Item:
    """A case in the form that `assets/scripts/cases_page.js` shows."""
    answers = [pair for pair in pairs if pair["selected"] or pair["label"]]
    runners_up = [pair for pair in pairs if pair not in answers] if with_runners_up else []
    texts = {paragraph["id"]: paragraph["text"] for paragraph in case["paragraphs"]}
    paragraphs = [_paragraph(pair, texts.get(pair["paragraph_id"]), case["fragment"]) for pair in answers + runners_up]
    in_view = max(len(answers), _COLUMNS)
    return {
        "kind": _kind(case),
        "id": case["case_id"],
        "statement": case["fragment"],
        "citing": case["citing"],
        "cited": case["cited"],
        "selected": case["selected"],
        "labelled": case["entailing"],
        "paragraphs": paragraphs[:in_view],
        "folded": paragraphs[in_view:],
    }


def _paragraph(pair: _Row, text: str | None, fragment: str) -> dict[str, Any]:
    passage = None if text is None else Passage.of(text, [matching_sentence(fragment, text)]).excerpt()
    return {
        "number": pair["paragraph_id"],
        "rank": pair["rank"],
        "score": pair["score"],
        "tags": [_tag(pair)],
        "passage": passage,
    }


def _tag(pair: _Row) -> str:
    if not pair["selected"]:
        return "missed" if pair["label"] else "not selected"
    if pair["label"] is None:
        return "selected"
    return "hit" if pair["label"] else "wrong"
