"""Error analysis: each system's figures for each kind of case."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from entail_core.cases import id_key
from entail_core.evaluation.outcomes import Outcome
from entail_core.evaluation.statistics import pooled_figures

TRAITS = ("year", "court", "fragment_words", "answers", "wording")
UNKNOWN = "unknown"
_LENGTH_BANDS = ((20, "1-19"), (40, "20-39"), (60, "40-59"))
"""Each band holds the fragments that have fewer words than its number."""
_LONGEST_BAND = "60 or more"
_MANY_ANSWERS = 3
_QUOTED_WORDS = 8
_WORD = re.compile(r"\w+")

Traits = Mapping[str, str | None]
"""The group that a case is in, for each of `TRAITS`. None where it is not known."""


def length_band(fragment: str | None) -> str | None:
    if not fragment:
        return None
    words = len(fragment.split())
    return next((band for limit, band in _LENGTH_BANDS if words < limit), _LONGEST_BAND)


def answer_band(count: int) -> str:
    return str(count) if count < _MANY_ANSWERS else f"{_MANY_ANSWERS} or more"


def wording(fragment: str | None, answer_texts: Sequence[str | None]) -> str | None:
    """A fragment is quoted if it shares eight words in a row with an answer, with or without quotation marks."""
    if not fragment or not answer_texts:
        return None
    words = _words(fragment)
    runs = [" ".join(words[start : start + _QUOTED_WORDS]) for start in range(len(words) - _QUOTED_WORDS + 1)]
    for text in filter(None, answer_texts):
        answer = f" {' '.join(_words(text))} "
        if any(f" {run} " in answer for run in runs):
            return "quoted"
    return None if None in answer_texts else "paraphrased"


def break_down(outcomes: Iterable[Outcome], traits: Mapping[str, Traits]) -> dict[str, dict[str, Any]]:
    """For each trait, each group's figures. `traits` is by case id. A trait that no case has is left out."""
    groups: dict[str, dict[str, list[Outcome]]] = {trait: defaultdict(list) for trait in TRAITS}
    for outcome in outcomes:
        for trait in TRAITS:
            groups[trait][traits[outcome.case_id][trait] or UNKNOWN].append(outcome)
    return {
        trait: {group: pooled_figures(members[group]) for group in sorted(members, key=group_order)}
        for trait, members in groups.items()
        if set(members) != {UNKNOWN}
    }


def group_order(group: str) -> tuple[bool, tuple[str | int, ...]]:
    return group == UNKNOWN, id_key(group)


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())
