"""The report of a `score` folder: each fragment beside its answers, with hits and misses where labels exist."""

import heapq
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pyarrow.compute as pc

from entail_core.cases import id_key
from entail_core.report.reader import MOST_STATEMENTS, Kind, Texts, set_aside_notes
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
    counts: Counter[str] = Counter()

    def tallied() -> Iterator[dict[str, Any]]:
        for cases, pairs in zip(run.read_parts("cases"), run.read_parts("pairs", ["rank", "score"]), strict=True):
            best = pairs.filter(pc.field("rank") == 1)["score"].to_pylist()
            for case, score in zip(cases.to_pylist(), best, strict=True):
                counts[_kind(case)] += 1
                yield case | {"score": score}

    chosen = heapq.nsmallest(MOST_STATEMENTS, tallied(), lambda c: (list(_KINDS).index(_kind(c)), id_key(c["case_id"])))
    texts, total = Texts(), sum(counts.values())
    items = [_item(case, texts) for case in chosen]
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


def _kind(case: dict[str, Any]) -> str:
    if case["entailing"] is None:
        return "unlabelled"
    selected, right = set(case["selected"]), set(case["entailing"])
    return "hit" if selected == right else "partial" if selected & right else "miss"


def _item(case: dict[str, Any], texts: Texts) -> dict[str, Any]:
    selected, right = case["selected"], case["entailing"]
    kept = {paragraph["id"]: paragraph["text"] for paragraph in case["paragraphs"]}

    def tag(name: str) -> str:
        return (
            "selected" if right is None else "missed" if name not in selected else "hit" if name in right else "wrong"
        )

    facts = [["Case", case["case_id"]], ["Selected", ", ".join(selected) or "none"]]
    return {
        "kind": _kind(case),
        "statement": case["fragment"],
        "citing": case["citing"],
        "cited": case["cited"],
        "facts": facts + ([] if right is None else [["Labelled", ", ".join(right) or "none"]]),
        "score": case["score"],
        "paragraphs": [
            texts.shown(name, kept.get(name), case["fragment"], tag(name))
            for name in dict.fromkeys([*selected, *(right or ())])
        ],
    }
