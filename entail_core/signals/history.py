"""What earlier decisions said when they cited each paragraph. Courts keep citing the same few paragraphs."""

import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from entail_core.cases import Case
from entail_core.signals.base import CaseSignal, Columns
from entail_core.signals.matches import find_matches
from entail_core.signals.stored import StoredArray
from entail_core.storage.digest import digest
from entail_core.text.terms import Floats, Ints, decision_terms, fragment_terms, locate

HISTORY = ("history_citers", "history_share", "history_nearby", "history_terms", "history_best_statement")
_UNKNOWN = 0
"""Stands for a citing decision or a year that is not known."""
_CITATION_COLUMNS = 7

# Saved models were fitted with the values below, so changing one needs a new `kind`.
_OPENING_TERMS = 12
"""How many of a paragraph's first terms identify it."""
_HASH_BASE = 1_000_000_007
_ID_HEX_DIGITS = 15
"""The most that always fit in a signed 64-bit integer."""
_NEARBY_RADIUS = 10
"""In paragraphs. Beyond it, a neighbour would count for under a thirtieth."""
_NEARBY_DECAY = 3
"""A neighbour's weight falls by a factor of e over this many paragraphs."""
_NEARBY_WEIGHT = 0.1
"""What the neighbours' citations add to a paragraph's share, as against its own."""
_PARAGRAPH_PSEUDOCOUNT = 0.05
"""Gives a paragraph that was never cited a share above zero, whose logarithm is finite."""
_DECISION_PSEUDOCOUNT = 2
"""Keeps a decision's first citation from taking the whole share."""
_EPSILON = 1e-9

_DISTANCES = np.abs(np.arange(-_NEARBY_RADIUS, _NEARBY_RADIUS + 1))
_NEIGHBOUR_WEIGHTS = np.where(_DISTANCES == 0, 0, np.exp(-_DISTANCES / _NEARBY_DECAY))


class _Origin(NamedTuple):
    """Where a case comes from, as numbers."""

    citing: int
    fragment: int
    year: int


class _Citations(NamedTuple):
    """The columns of some rows of `History.citations`."""

    paragraph_key: Ints
    citing: Ints
    fragment: Ints
    year: Ints
    answer_count: Ints
    """How many paragraphs the citation names."""
    terms_start: Ints
    terms_end: Ints
    """The fragment's terms lie between the start and the end in `History.terms`."""


class History(CaseSignal):
    """Compares a case with the training cases that cite the same paragraphs.

    A citation counts only if it is from an earlier year, where both years are known, and never if it is from the
    case's own citing decision or fragment. A training case's label therefore does not reach its own signals.
    """

    kind: Literal["history"] = "history"
    citations: StoredArray
    """A row for each cited paragraph of each training case, sorted. `_Citations` names the columns."""
    terms: StoredArray
    """The fragments' distinct terms, end to end."""

    @model_validator(mode="after")
    def _has_its_shape(self) -> Self:
        if self.citations.shape[1:] != (_CITATION_COLUMNS,):
            raise ValueError(f"the citations need {_CITATION_COLUMNS} columns")
        return self

    @classmethod
    def fit(cls, cases: Sequence[Case]) -> "History":
        rows = []
        terms = [np.empty(0, np.int64)]
        start = 0
        for case in sorted(cases, key=lambda case: (case.decision_digest, case.fragment)):
            distinct_terms, _ = fragment_terms(case.fragment).content.vocabulary
            terms.append(distinct_terms)
            end = start + len(distinct_terms)
            cited_keys = _paragraph_keys(case.paragraphs)[case.labels].tolist()
            rows += [(key, *_origin(case), len(cited_keys), start, end) for key in cited_keys]
            start = end
        citations = np.array(sorted(rows), np.int64).reshape(-1, _CITATION_COLUMNS)
        return cls(citations=citations, terms=np.concatenate(terms).astype(np.uint32))

    @property
    def gives(self) -> tuple[str, ...]:
        return HISTORY

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        matches = find_matches(case)
        term_weights = matches.idf / (matches.idf.sum() + _EPSILON)
        citers, times_cited, terms_share, best_statement = np.zeros((4, len(case.paragraphs)))
        for index, citations in self._citations_by_paragraph(case):
            citers[index] = _count_citers(citations)
            times_cited[index] = _weighted_count(citations)
            shared = self._shared_terms(citations, matches.terms)
            terms_share[index] = shared.any(0) @ term_weights
            best_statement[index] = (shared @ term_weights).max()
        nearby = _sum_over_neighbours(times_cited)
        values = (np.log1p(citers), _log_share(times_cited, nearby), np.log1p(nearby), terms_share, best_statement)
        return {name: value.astype(np.float32) for name, value in zip(HISTORY, values, strict=True)}

    def _citations_by_paragraph(self, case: Case) -> Iterator[tuple[int, _Citations]]:
        """The index of each paragraph that has citations which count for this case, with those citations."""
        keys = _paragraph_keys(case.paragraphs)
        cited_keys = self.citations[:, 0]
        starts = np.searchsorted(cited_keys, keys)
        ends = np.searchsorted(cited_keys, keys, "right")
        origin = _origin(case)
        for index in np.flatnonzero(ends > starts).tolist():
            rows = self.citations[starts[index] : ends[index]]
            usable = rows[_is_usable(_Citations(*rows.T), origin)]
            if len(usable):
                yield index, _Citations(*usable.T)

    def _shared_terms(self, citations: _Citations, terms: Ints) -> np.ndarray:
        """Whether each citation's fragment (a row) holds each of `terms` (a column)."""
        spans = zip(citations.terms_start, citations.terms_end, strict=True)
        return np.array([locate(terms, self.terms[start:end]) >= 0 for start, end in spans])


def _is_usable(citations: _Citations, origin: _Origin) -> np.ndarray:
    is_other_decision = (citations.citing != origin.citing) | (citations.citing == _UNKNOWN)
    is_usable = is_other_decision & (citations.fragment != origin.fragment)
    if origin.year != _UNKNOWN:
        is_usable &= citations.year < origin.year
    return is_usable


def _count_citers(citations: _Citations) -> int:
    """The distinct citing decisions. A fragment stands in for a decision that is not known."""
    return len(set(np.where(citations.citing == _UNKNOWN, citations.fragment, citations.citing)))


def _weighted_count(citations: _Citations) -> float:
    """A citation of several paragraphs counts for less in each of them."""
    return (citations.answer_count**-0.5).sum()


def _sum_over_neighbours(values: Floats) -> Floats:
    return np.convolve(values, _NEIGHBOUR_WEIGHTS)[_NEARBY_RADIUS:-_NEARBY_RADIUS]


def _log_share(times_cited: Floats, nearby: Floats) -> Floats:
    """The log of each paragraph's smoothed share of its decision's citations."""
    smoothed = times_cited + _NEARBY_WEIGHT * nearby + _PARAGRAPH_PSEUDOCOUNT
    return np.log(smoothed / (times_cited.sum() + _DECISION_PSEUDOCOUNT))


def _origin(case: Case) -> _Origin:
    citing = int(digest(case.citing)[:_ID_HEX_DIGITS], 16) if case.citing else _UNKNOWN
    fragment = zlib.crc32(fragment_terms(case.fragment).content.term.tobytes())
    return _Origin(citing, fragment, case.year or _UNKNOWN)


@lru_cache(maxsize=128)
def _paragraph_keys(paragraphs: tuple[str, ...]) -> Ints:
    """A hash of each paragraph's opening terms, as sources differ in its number and in the headings at its end."""
    words = decision_terms(paragraphs).content
    place = np.arange(len(words.codes)) - words.starts[words.paragraph]
    is_opening = place < _OPENING_TERMS
    powers = np.cumprod(np.full(_OPENING_TERMS, _HASH_BASE))
    keys = np.zeros(len(paragraphs), np.int64)
    np.add.at(keys, words.paragraph[is_opening], words.term[is_opening] * powers[place[is_opening]])
    return keys
