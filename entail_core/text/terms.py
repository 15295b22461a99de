"""Texts as arrays of stemmed terms. A decision is converted once, however many fragments cite it."""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np
import Stemmer
from numpy.typing import NDArray

from entail_core.text.sentences import ABBREVIATIONS
from entail_core.text.vocabulary import ROLE_CUES, STOP_WORDS

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]


class Trait(IntEnum):
    """Bits that describe how a word is written."""

    STOP = 1
    CAPITALISED = 2
    NUMERIC = 4
    ENDS_SENTENCE = 8
    OPENS_QUOTE = 16
    CLOSES_QUOTE = 32


# A word's code holds its traits in the lowest byte, its role cue in the next, and its term above those.
_CUE_SHIFT = 8
_CUE_MASK = 0xFF
_TERM_SHIFT = 16
_CUE_OF = {word: number for number, words in enumerate(ROLE_CUES.values(), 1) for word in words}
_NOT_A_WORD = re.compile(r"['’]s\b|[\W_]+")
_SENTENCE_END = re.compile(r"[^.]{2}[.?!][\"'”’)\]]*$")
_SENTENCE_END_CHARACTERS = 12
"""Only this much of a word's end is searched, so that a very long word costs no more than a short one."""
_OPENING_QUOTES = tuple("\"'“‘")
_CLOSING_QUOTES = tuple("\"'”’")
_JOINERS = "-/—–‐"
_WORD = re.compile(rf"[{_JOINERS}]|[^{_JOINERS}\s]+[{_JOINERS}]?")

stem: Callable[[str], str] = Stemmer.Stemmer("english").stemWord


class _WordCodes(dict[str, int]):
    """Each word's term, role cue and traits in one integer, so that a text costs one look-up a word.

    A term is a hash of the stem, not a counter: it must not depend on what was read before.
    """

    _MAX_SIZE = 1_000_000

    def __missing__(self, word: str) -> int:
        bare = _NOT_A_WORD.sub("", word.casefold())
        term = zlib.crc32(stem(bare).encode())
        code = term << _TERM_SHIFT | _CUE_OF.get(bare, 0) << _CUE_SHIFT | _traits(word, bare)
        if len(self) >= self._MAX_SIZE:
            self.clear()
        self[word] = code
        return code


def _traits(word: str, bare: str) -> int:
    """`bare` is the word in lower case, without punctuation."""
    traits = 0
    if not bare or bare in STOP_WORDS:
        traits |= Trait.STOP
    if word.lstrip("\"'“‘([")[:1].isupper():
        traits |= Trait.CAPITALISED
    if bare[:1].isdigit():
        traits |= Trait.NUMERIC
    if bare not in ABBREVIATIONS and _SENTENCE_END.search(word[-_SENTENCE_END_CHARACTERS:]):
        traits |= Trait.ENDS_SENTENCE
    if word.lstrip("([").startswith(_OPENING_QUOTES):
        traits |= Trait.OPENS_QUOTE
    if word.rstrip(".,;:?!)]").endswith(_CLOSING_QUOTES):
        traits |= Trait.CLOSES_QUOTE
    return traits


_CODES = _WordCodes()


def split_words(text: str) -> list[str]:
    """Split at white space and after hyphens, dashes and slashes."""
    for joiner in _JOINERS:
        text = text.replace(joiner, joiner + " ")
    return text.split()


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where each of `split_words`' words stands in the text."""
    return [word.span() for word in _WORD.finditer(text)]


@dataclass(frozen=True)
class Terms:
    """The words of some paragraphs, end to end. Arrays have one entry a word unless they say otherwise."""

    codes: Ints
    paragraph: Ints
    """The index of each word's paragraph."""
    paragraph_count: int

    @cached_property
    def term(self) -> Ints:
        return self.codes >> _TERM_SHIFT

    @cached_property
    def cue(self) -> Ints:
        """The word's place in `ROLE_CUES`, from 1; 0 for a word that is no cue."""
        return (self.codes >> _CUE_SHIFT) & _CUE_MASK

    def has(self, trait: Trait) -> NDArray[np.bool_]:
        return (self.codes & int(trait)) != 0

    @cached_property
    def content_positions(self) -> Ints:
        return np.flatnonzero(~self.has(Trait.STOP))

    @cached_property
    def content(self) -> "Terms":
        """The same paragraphs without their stop words."""
        kept = self.content_positions
        return Terms(self.codes[kept], self.paragraph[kept], self.paragraph_count)

    @cached_property
    def lengths(self) -> Ints:
        """Words in each paragraph."""
        return np.bincount(self.paragraph, minlength=self.paragraph_count)

    @cached_property
    def starts(self) -> Ints:
        """Where each paragraph's words begin."""
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def sentence(self) -> Ints:
        """Rough sentence numbers, which never run across paragraphs."""
        begins = np.ones(len(self.codes), dtype=bool)
        begins[1:] = self.has(Trait.ENDS_SENTENCE)[:-1] | (self.paragraph[1:] != self.paragraph[:-1])
        return np.cumsum(begins) - 1

    @cached_property
    def sentence_paragraph(self) -> Ints:
        """The paragraph of each sentence."""
        return self.paragraph[np.flatnonzero(np.diff(self.sentence, prepend=-1))]

    @cached_property
    def sentence_terms(self) -> Ints:
        """Words in each sentence, stop words aside."""
        return np.bincount(self.sentence[self.content_positions], minlength=len(self.sentence_paragraph))

    @cached_property
    def quoted(self) -> NDArray[np.bool_]:
        """Whether a word stands between quotation marks."""
        position = np.arange(len(self.codes))
        last_opened = np.maximum.accumulate(np.where(self.has(Trait.OPENS_QUOTE), position, -1))
        last_closed = np.maximum.accumulate(np.where(self.has(Trait.CLOSES_QUOTE), position, -1))
        closed_before_word = np.append(-1, last_closed)[:-1]
        is_opened_in_paragraph = last_opened >= self.starts[self.paragraph]
        return is_opened_in_paragraph & (last_opened > closed_before_word)

    @cached_property
    def vocabulary(self) -> tuple[Ints, Ints]:
        """The distinct terms in order, and each word's place among them."""
        return np.unique(self.term, return_inverse=True)

    def find(self, terms: Ints) -> tuple[Ints, Ints]:
        """Where the sorted, distinct `terms` occur: the positions, and which term is at each."""
        distinct, place = self.vocabulary
        which = locate(distinct, terms)[place]
        positions = np.flatnonzero(which >= 0)
        return positions, which[positions]


def locate(values: Ints, ordered: Ints) -> Ints:
    """Each value's index in the sorted array `ordered`, or -1."""
    if not len(ordered):
        return np.full(len(values), -1)
    index = np.minimum(np.searchsorted(ordered, values), len(ordered) - 1)
    return np.where(ordered[index] == values, index, -1)


def count_matrix(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Ints:
    """How often each (row, column) occurs."""
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)


def idf(frequency: Ints, paragraph_count: int) -> Floats:
    """Lucene's inverse document frequency, which stays positive for a term that most paragraphs hold."""
    return np.log1p((paragraph_count - frequency + 0.5) / (frequency + 0.5))


def _to_terms(texts: tuple[str, ...]) -> Terms:
    words = [split_words(text) for text in texts]
    lengths = [len(text) for text in words]
    codes = np.fromiter(map(_CODES.__getitem__, chain.from_iterable(words)), np.int64, sum(lengths))
    return Terms(codes, np.repeat(np.arange(len(texts)), lengths), len(texts))


decision_terms = lru_cache(maxsize=128)(_to_terms)


@lru_cache(maxsize=256)
def fragment_terms(fragment: str) -> Terms:
    return _to_terms((fragment,))
