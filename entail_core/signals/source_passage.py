"""The few sentences of a statement's source that say most about it. A model reads these, not the whole source."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from entail_core.text.sentences import split_sentences
from entail_core.text.terms import stem
from entail_core.text.vocabulary import STOP_WORDS

PASSAGE_WORDS = 68
STATEMENT_WORDS = 90
"""Of a longer statement, only the part that is closest to the source is read."""

_PHRASE_WEIGHT = 0.5
"""What two words in a row count for, beside one word of substance."""
_REPEAT_WEIGHT = 0.25
"""What a shared word counts for when an earlier chosen sentence has it already."""
_LEAST_GAIN = 1.0
_WINDOW_STEP = 4
_WORD = re.compile(r"[^\W_]+")
_ASIDE_WITH_CITATION = re.compile(r" ?\((?=[^()]*(?:\([^()]*\)[^()]*)?\b(?:v|paras?|pp?)\. )(?:[^()]|\([^()]*\))*\)")
_CLOSING_CITATIONS = re.compile(r"[:;] (?:see\b|(?:\S+ ){1,5}v\. |(?:\S+ ){1,3}at (?:paras?|pp?)\. ).*")
_REPORT = re.compile(r",? \[\d{4}\] (?:\d+ )?[A-Z][A-Za-z.]+ \d+|,? \d{4} [A-Z]{3,5} \d+|,? at (?:paras?|pp?)\. [\d-]+")

_Terms = frozenset[str | tuple[str, str]]
"""A text's stems of substance, and its pairs of neighbouring stems."""


class Sentence(NamedTuple):
    paragraph: int
    start: int
    end: int
    text: str
    """Without its citations, and cut to the length of a passage."""


class Passage(NamedTuple):
    statement: str
    text: str
    """The chosen sentences, in the source's order."""
    closest: Sentence
    closeness: float
    """The share of the statement's words and phrases that the passage has too."""

    @property
    def is_verbatim(self) -> bool:
        """Only a whole sentence counts, because a part can leave out a "no" or an "unless"."""
        return words_of(self.statement) == words_of(self.closest.text)


def find_passage(statement: str, paragraphs: Mapping[int, str]) -> Passage | None:
    """None if the statement or the paragraphs, which are given by their indices, have no words."""
    statement = _closest_part(statement, _terms(" ".join(paragraphs.values())), STATEMENT_WORDS)
    wanted = _terms(statement)
    sentences = [sentence for index, text in paragraphs.items() for sentence in _sentences(index, text, wanted)]
    if not (wanted and sentences):
        return None
    chosen = _cover(wanted, sentences)
    text = " ".join(sentence.text for sentence in sorted(chosen))
    return Passage(statement, text, chosen[0], _weight(wanted & _terms(text)) / _weight(wanted))


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _cover(wanted: _Terms, sentences: Sequence[Sentence]) -> list[Sentence]:
    """The closest sentence, then those that add most of what is still missing, while there is room."""
    shared = {sentence: wanted & _terms(sentence.text) for sentence in sentences}
    chosen: list[Sentence] = []
    missing = wanted
    room = PASSAGE_WORDS
    while shared:
        gains = {
            sentence: _weight(terms & missing) + _REPEAT_WEIGHT * _weight(terms - missing)
            for sentence, terms in shared.items()
        }
        best = max(gains, key=gains.__getitem__)
        if chosen and gains[best] < _LEAST_GAIN:
            break
        chosen.append(best)
        missing -= shared.pop(best)
        room -= len(best.text.split())
        shared = {sentence: terms for sentence, terms in shared.items() if len(sentence.text.split()) <= room}
    return chosen


def _sentences(index: int, paragraph: str, wanted: _Terms) -> Iterator[Sentence]:
    end = 0
    for written in split_sentences(paragraph):
        start = paragraph.index(written, end)
        end = start + len(written)
        text = _without_citations(" ".join(written.split()))
        if _WORD.search(text):
            yield Sentence(index, start, end, _closest_part(text, wanted, PASSAGE_WORDS))


def _without_citations(sentence: str) -> str:
    sentence = _ASIDE_WITH_CITATION.sub("", sentence)
    sentence = _CLOSING_CITATIONS.sub(".", sentence)
    return _REPORT.sub("", sentence)


def _closest_part(text: str, wanted: _Terms, size: int) -> str:
    """The `size` words in a row that have most of the `wanted` terms."""
    words = text.split()
    if len(words) <= size:
        return text
    last_start = len(words) - size
    parts = [" ".join(words[start : start + size]) for start in [*range(0, last_start, _WINDOW_STEP), last_start]]
    return max(parts, key=lambda part: _weight(wanted & _terms(part)))


@lru_cache(maxsize=1_024)
def _terms(text: str) -> _Terms:
    words = words_of(text)
    stems = [stem(word) for word in words]
    of_substance = [word_stem for word, word_stem in zip(words, stems, strict=True) if word not in STOP_WORDS]
    return frozenset([*of_substance, *pairwise(stems)])


def _weight(terms: _Terms) -> float:
    return sum(1.0 if isinstance(term, str) else _PHRASE_WEIGHT for term in terms)
