"""What the side-by-side page is given: statements, each with its paragraphs. `assets/reader.js` shows them."""

from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import numpy as np

from entail_core.runs.output_folder import OutputFolder
from entail_core.signals.matches import Matches
from entail_core.text.plural import counted
from entail_core.text.terms import count_matrix, word_spans

MOST_STATEMENTS = 20_000
_MOST_CHARACTERS = 6_000


class Kind(NamedTuple):
    """A status, as the page shows it."""

    label: str
    tone: str
    """`alert`, `unknown`, `fair` or `good`."""
    meaning: str


def set_aside_notes(run: OutputFolder, when: str = "") -> list[str]:
    """The page's note on inputs that were set aside, if any were."""
    count = run.record["counts"]["rejected"]
    if not count:
        return []
    return [f"{counted(count, 'input')} set aside{when}: see rejected.jsonl."]


class Texts:
    """Each paragraph is in the page once, however many statements stand beside it."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    @property
    def all(self) -> list[str]:
        return list(self._numbers)

    def shown(self, number: str, text: str | None, fragment: str, *tags: str) -> dict[str, Any]:
        """A paragraph beside a statement. One too long for a page is cut to the part around its matching sentence."""
        paragraph: dict[str, Any] = {"number": number, "tags": tags}
        if text is None:
            return paragraph
        start, end = matching_sentence(fragment, text)
        if len(text) > _MOST_CHARACTERS:
            first = max(0, start - _MOST_CHARACTERS // 3)
            text, start, end = text[first : first + _MOST_CHARACTERS], start - first, end - first
            paragraph["tags"] = (*tags, "excerpt")
        # JavaScript counts UTF-16 units.
        paragraph["mark"] = [len(text[:index].encode("utf-16-le", "replace")) // 2 for index in (start, end)]
        return paragraph | {"text": self._numbers.setdefault(text, len(self._numbers))}


def matching_sentence(fragment: str, text: str) -> tuple[int, int]:
    """Where the sentence that holds most of the fragment's terms stands; (0, 0) if none holds any."""
    matches = Matches(fragment, (text,))
    if not len(matches.positions):
        return 0, 0
    sentence = matches.decision.sentence
    found = count_matrix(sentence[matches.positions], matches.columns, (sentence[-1] + 1, matches.term_count)) > 0
    words, spans = np.flatnonzero(sentence == np.argmax(found.sum(1))), _word_spans(text)
    return spans[words[0]][0], spans[words[-1]][1]


def web_address(url: str | None) -> str | None:
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return None
    return parts.geturl() if parts.scheme in ("http", "https") and parts.netloc else None


_word_spans = lru_cache(maxsize=256)(word_spans)
