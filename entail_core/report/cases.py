"""The report of a `score` folder: each fragment beside its answers, with hits and misses where labels exist."""

import heapq
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pyarrow.compute as pc

from entail_core.cases import id_key
from entail_core.report.reader import MOST_STATEMENTS, Kind, PageTexts, set_aside_notes
from entail_core.runs.output_folder import OutputFolder
from entail_core.storage.output_names import METRICS
from entail_core.text.plural import counted

_KINDS = {
    "miss": Kind("Miss", "alert", "No selected paragraph is a labelled answer."),
    "partial": Kind("Partly right", "fair", "An answer was missed, or a wrong paragraph was added."),
    "hit": Kind("Hit", "good", "The selected paragraphs are the labelled answers."),
    "unlabelled": Kind("Unlabelled", "unknown", "There is no label to check against."),
}


def cases_view(run: OutputFolder) -> dict[str, Any]:
    """The values that `assets/reader.html` is rendered with."""
    counts: Counter[str] = Counter()

    def read_and_count() -> Iterator[dict[str, Any]]:
        """One pass counts every case, while only those that are shown stay in memory."""
        for cases, pairs in zip(run.read_parts("cases"), run.read_parts("pairs", ["rank", "score"]), strict=True):
            best_scores = pairs.filter(pc.field("rank") == 1)["score"].to_pylist()
            for case, score in zip(cases.to_pylist(), best_scores, strict=True):
                counts[_kind(case)] += 1
                yield case | {"score": score}

    shown = heapq.nsmallest(MOST_STATEMENTS, read_and_count(), key=_page_order)
    total = counts.total()
    texts = PageTexts()
    items = [_item(case, texts) for case in shown]
    lead = f"{counted(total, 'case')}, scored by {run.record['settings']['method']}"
    if metrics := run.read_json(METRICS):
        lead += f". Precision {metrics['precision']:.3f}, recall {metrics['recall']:.3f}, F1 {metrics['f1']:.3f}"
    notes = set_aside_notes(run)
    if total > len(items):
        notes.append(f"This page lists {len(items):,} of {total:,} cases, misses first. cases/ holds them all.")
    return {
        "title": "Scored cases",
        "lead": lead,
        "notes": notes,
        "kinds": [(name, kind, counts[name]) for name, kind in _KINDS.items() if counts[name]],
        "data": {"noun": "cases", "items": items, "texts": texts.all, "decisions": {}},
    }


def _page_order(case: dict[str, Any]) -> tuple[int, tuple[str | int, ...]]:
    return list(_KINDS).index(_kind(case)), id_key(case["case_id"])


def _kind(case: dict[str, Any]) -> str:
    if case["entailing"] is None:
        return "unlabelled"
    selected, entailing = set(case["selected"]), set(case["entailing"])
    if selected == entailing:
        return "hit"
    if selected & entailing:
        return "partial"
    return "miss"


def _paragraph_tag(paragraph_id: str, case: dict[str, Any]) -> str:
    if case["entailing"] is None:
        return "selected"
    if paragraph_id not in case["selected"]:
        return "missed"
    return "hit" if paragraph_id in case["entailing"] else "wrong"


def _item(case: dict[str, Any], texts: PageTexts) -> dict[str, Any]:
    """A case in the form that `assets/reader.js` shows."""
    selected, entailing = case["selected"], case["entailing"]
    facts = [["Case", case["case_id"]], ["Selected", ", ".join(selected) or "none"]]
    if entailing is not None:
        facts.append(["Labelled", ", ".join(entailing) or "none"])
    stored_texts = {paragraph["id"]: paragraph["text"] for paragraph in case["paragraphs"]}
    paragraphs = [
        texts.shown(paragraph_id, stored_texts.get(paragraph_id), case["fragment"], _paragraph_tag(paragraph_id, case))
        for paragraph_id in dict.fromkeys([*selected, *(entailing or ())])
    ]
    return {
        "kind": _kind(case),
        "statement": case["fragment"],
        "citing": case["citing"],
        "cited": case["cited"],
        "facts": facts,
        "score": case["score"],
        "paragraphs": paragraphs,
    }
