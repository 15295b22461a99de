"""Texts with the parts that matter picked out: a matching sentence, a quotation, the words that differ."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz

from entail_core.checks.alignment import QuotedWords
from entail_core.checks.words import WORD, folded
from entail_core.signals.matches import Matches
from entail_core.text.terms import count_matrix, word_spans

MOST_CHARACTERS = 6_000
"""A longer paragraph is shown as an excerpt."""
_LEAST_SIMILARITY = 85
"""Out of 100, for a stretch of text to count as the words that were looked for."""
_ELLIPSIS = "…"


class Span(NamedTuple):
    start: int
    end: int
    style: str = "match"
    """A class in `assets/styles/reader.css`."""


@dataclass(frozen=True)
class Passage:
    text: str
    spans: tuple[Span, ...] = ()
    """In order, and without overlaps."""

    @classmethod
    def of(cls, text: str, spans: Iterable[Span | None]) -> "Passage":
        """A span that overlaps one given before it is left out."""
        kept: list[Span] = []
        for span in spans:
            if span and all(span.end <= other.start or other.end <= span.start for other in kept):
                kept.append(span)
        return cls(text, tuple(sorted(kept)))

    def excerpt(self, most_characters: int = MOST_CHARACTERS) -> "Passage":
        """The part around the first span, with an ellipsis where text is left out."""
        if len(self.text) <= most_characters:
            return self
        focus = self.spans[0] if self.spans else Span(0, 0)
        room_before = max(0, most_characters - (focus.end - focus.start)) // 2
        start = max(0, focus.start - room_before)
        end = start + most_characters
        opening = _ELLIPSIS if start else ""
        closing = _ELLIPSIS if end < len(self.text) else ""
        shift = len(opening) - start
        spans = (
            Span(span.start + shift, min(span.end, end) + shift, span.style) for span in self.spans if span.start < end
        )
        return Passage(opening + self.text[start:end] + closing, tuple(spans))


def matching_sentence(statement: str, text: str) -> Span | None:
    """The sentence that holds most of the statement's terms, if any holds one."""
    matches = Matches(statement, (on_one_line(text),))
    if not len(matches.positions):
        return None
    sentence_of_word = matches.decision.sentence
    shape = (sentence_of_word[-1] + 1, matches.term_count)
    sentence_has_term = count_matrix(sentence_of_word[matches.positions], matches.columns, shape) > 0
    best_sentence = np.argmax(sentence_has_term.sum(1))
    words = np.flatnonzero(sentence_of_word == best_sentence)
    spans = _word_spans(text)
    return Span(spans[words[0]][0], spans[words[-1]][1])


def find_exactly(words: str | None, text: str, style: str = "match") -> Span | None:
    if not words:
        return None
    start = on_one_line(text).find(on_one_line(words))
    return Span(start, start + len(words), style) if start >= 0 else None


def find_roughly(words: str | None, text: str) -> Span | None:
    """Allows for the spacing and the marks that the readers mend."""
    if not words:
        return None
    if exact := find_exactly(words, text):
        return exact
    found = fuzz.partial_ratio_alignment(words, text, score_cutoff=_LEAST_SIMILARITY)
    return Span(found.dest_start, found.dest_end) if found else None


def differences(written: str, source: str) -> tuple[Passage, Passage]:
    """Both texts, each with the words picked out that the other lacks.

    Case and punctuation do not count, and nor does what an ellipsis or a change in brackets stands for.
    """
    quoted, source_words = QuotedWords(written), list(WORD.finditer(source))
    matcher = SequenceMatcher(None, quoted.words, [folded(word[0]) for word in source_words], autojunk=False)
    only_written, only_source = [], []
    for change, written_start, written_end, source_start, source_end in matcher.get_opcodes():
        tokens = quoted.tokens[written_start:written_end]
        is_liberty = bool(tokens) and all(token["liberty"] for token in tokens)
        if change != "equal" and not is_liberty:
            only_written.append(_span_of(tokens, "only-written"))
            only_source.append(_span_of(source_words[source_start:source_end], "only-source"))
    return Passage.of(written, only_written), Passage.of(source, only_source)


def on_one_line(text: str) -> str:
    """Keeps every offset."""
    return text.replace("\n", " ")


def _span_of(words: list[re.Match[str]], style: str) -> Span | None:
    return Span(words[0].start(), words[-1].end(), style) if words else None


_word_spans = lru_cache(maxsize=256)(word_spans)
