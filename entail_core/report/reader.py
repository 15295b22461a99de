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
"""A longer paragraph is shown as an excerpt."""
_CHARACTERS_BEFORE_MATCH = _MOST_CHARACTERS // 3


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


class PageTexts:
    """The page's paragraph texts. Each is stored once and referred to by index, however many statements show it."""

    def __init__(self) -> None:
        self._indices: dict[str, int] = {}

    @property
    def all(self) -> list[str]:
        return list(self._indices)

    def shown(self, number: str, text: str | None, fragment: str, *tags: str) -> dict[str, Any]:
        """A paragraph as the page shows it beside `fragment`, with the best matching sentence marked."""
        paragraph: dict[str, Any] = {"number": number, "tags": tags}
        if text is None:
            return paragraph
        start, end = matching_sentence(fragment, text)
        if len(text) > _MOST_CHARACTERS:
            excerpt_start = max(0, start - _CHARACTERS_BEFORE_MATCH)
            text = text[excerpt_start : excerpt_start + _MOST_CHARACTERS]
            start -= excerpt_start
            end -= excerpt_start
            paragraph["tags"] = (*tags, "excerpt")
        paragraph["mark"] = [_utf16_length(text[:start]), _utf16_length(text[:end])]
        paragraph["text"] = self._indices.setdefault(text, len(self._indices))
        return paragraph


def _utf16_length(text: str) -> int:
    """The length as JavaScript counts it."""
    return len(text.encode("utf-16-le", "replace")) // 2


def matching_sentence(fragment: str, text: str) -> tuple[int, int]:
    """The start and end of the sentence that holds most of the fragment's terms; (0, 0) if none holds any."""
    matches = Matches(fragment, (text,))
    if not len(matches.positions):
        return 0, 0
    sentence_of_word = matches.decision.sentence
    shape = (sentence_of_word[-1] + 1, matches.term_count)
    sentence_has_term = count_matrix(sentence_of_word[matches.positions], matches.columns, shape) > 0
    best_sentence = np.argmax(sentence_has_term.sum(1))
    words = np.flatnonzero(sentence_of_word == best_sentence)
    spans = _word_spans(text)
    return spans[words[0]][0], spans[words[-1]][1]


def web_address(url: str | None) -> str | None:
    """The URL if it is safe to link to. It comes from the input, so it could be a `javascript:` URL."""
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return None
    return parts.geturl() if parts.scheme in ("http", "https") and parts.netloc else None


_word_spans = lru_cache(maxsize=256)(word_spans)
