"""The cited side of a link's card: the paragraphs that an editor must read to settle it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from entail_core.checks.findings import as_ranges
from entail_core.checks.verdict import FLAGS, Status
from entail_core.law.decision import Decision
from entail_core.report.link_rows import Row
from entail_core.report.passages import Passage, find_roughly, matching_sentence, on_one_line
from entail_core.signals.matches import Matches

_MOST_NAMED_IN_VIEW = 2
"""Of the named paragraphs that were not found and that no finding is about."""
_MOST_FOLDED = 10
_BRIEF_CHARACTERS = 400


def cited_paragraphs(row: Row, cited: Decision | None, in_full: bool) -> dict[str, Any]:
    """The `paragraphs` in view, the other named ones that are `folded` away, and the range of those `omitted`."""
    if cited is None:
        return {"paragraphs": [], "folded": []}
    texts = dict(cited.candidates)
    # A named paragraph may not exist, and the rows of a decision that crashed its worker may be older than the text.
    tags = {number: its_tags for number, its_tags in _tags(row, texts).items() if number in texts}
    named = [number for number in row["pinpoint"] if number in texts]
    others = [number for number in named if not _is_singled_out(number, row)]
    if row["status"] != Status.CONFIRMED:
        others = others[_MOST_NAMED_IN_VIEW:]
    in_view = [number for number in tags if number not in others]
    folded = others[:_MOST_FOLDED] if in_full else []

    def shown(number: str) -> dict[str, Any]:
        passage = _highlighted(texts[number], number, row)
        excerpt = passage.excerpt() if in_full else passage.excerpt(_BRIEF_CHARACTERS)
        return paragraph_of(cited, number, excerpt, tags[number])

    return {
        "paragraphs": list(map(shown, in_view)),
        "folded": list(map(shown, folded)),
        "omitted": as_ranges(others[len(folded) :]) or None,
    }


def paragraph_of(decision: Decision, number: str, passage: Passage, tags: list[str]) -> dict[str, Any]:
    """A paragraph in the form that `assets/scripts/paragraphs.js` shows, with whose reasons it is in."""
    opinion = decision.opinion_of(number)
    paragraph = {"number": number, "tags": tags, "passage": passage}
    if opinion.kind != "unknown":
        kind = f"{opinion.kind} in part" if opinion.in_part else opinion.kind
        paragraph["opinion"] = f"{kind}, {opinion.author}" if opinion.author else kind
    return paragraph


def _tags(row: Row, texts: Mapping[str, str]) -> dict[str, list[str]]:
    """Every paragraph that bears on the link, with what brings it in. The named ones come first."""
    tags = {number: ["pinpoint"] for number in row["pinpoint"]}
    for number in row["supporting"]:
        tags.setdefault(number, []).append("found")
    for entry in row["evidence"] or ():
        if entry["finding"] and entry["paragraph"]:
            tags.setdefault(entry["paragraph"], [])
    has_nothing_found = not any(_is_singled_out(number, row) for number in tags)
    if row["status"] in FLAGS and has_nothing_found and (closest := _closest(row["fragment"], texts)):
        tags.setdefault(closest, []).append("closest in wording")
    return tags


def _is_singled_out(number: str, row: Row) -> bool:
    return number in row["supporting"] or any(entry["paragraph"] == number for entry in row["evidence"] or ())


def _closest(statement: str, texts: Mapping[str, str]) -> str | None:
    """By BM25. A link without support names no best paragraph, but an editor needs somewhere to start."""
    if not texts:
        return None
    matches = Matches(statement, tuple(map(on_one_line, texts.values())))
    scores = matches.saturation @ matches.idf
    return list(texts)[int(np.argmax(scores))] if scores.any() else None


def _highlighted(text: str, number: str, row: Row) -> Passage:
    """The words that an LLM or a finding quotes, or else the sentence that is most like the statement."""
    sources = [entry["source"] or entry["written"] for entry in row["evidence"] or () if entry["paragraph"] == number]
    if row["llm_paragraph"] == number:
        sources.insert(0, row["llm_quote"])
    passage = Passage.of(text, [find_roughly(source, text) for source in sources])
    return passage if passage.spans else Passage.of(text, [matching_sentence(row["fragment"], text)])
