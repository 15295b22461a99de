"""What earlier decisions said when they cited each paragraph. Courts go back to the same few."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from entail_core.cases import Case
from entail_core.signals.base import CaseSignal, Columns
from entail_core.signals.matches import find_matches
from entail_core.signals.stored import StoredArray
from entail_core.storage.digest import digest
from entail_core.text.terms import Ints, decision_terms, fragment_terms, locate

HISTORY = ("history_citers", "history_share", "history_nearby", "history_terms", "history_best_statement")
_OPENING_TERMS = 12
_NEARNESS = np.exp(-np.abs(np.arange(-10, 11)) / 3) * (np.arange(-10, 11) != 0)
_UNKNOWN = 0


class History(CaseSignal):
    """A citation counts only if it is from an earlier year, where both years are known, and never from the case's own
    citing decision or fragment. So a training case's label does not reach its own signals."""

    kind: Literal["history"] = "history"
    citations: StoredArray
    """A row for each cited paragraph of each training case, sorted: see `fit` for the columns."""
    terms: StoredArray
    """The fragments' distinct terms, end to end."""

    @model_validator(mode="after")
    def _has_its_shape(self) -> Self:
        if self.citations.shape[1:] != (7,):
            raise ValueError("the citations need 7 columns")
        return self

    @classmethod
    def fit(cls, cases: Sequence[Case]) -> "History":
        rows, terms, end = [], [np.empty(0, np.int64)], 0
        for case in sorted(cases, key=lambda case: (case.decision_digest, case.fragment)):
            terms.append(fragment_terms(case.fragment).content.vocabulary[0])
            start, end = end, end + len(terms[-1])
            cited = _paragraph_keys(case.paragraphs)[case.labels]
            rows += [(key, *_origin(case), len(cited), start, end) for key in cited.tolist()]
        citations = np.array(sorted(rows), np.int64).reshape(-1, 7)
        return cls(citations=citations, terms=np.concatenate(terms).astype(np.uint32))

    @property
    def gives(self) -> tuple[str, ...]:
        return HISTORY

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        keys, known = _paragraph_keys(case.paragraphs), self.citations[:, 0]
        firsts, ends = np.searchsorted(known, keys), np.searchsorted(known, keys, "right")
        own_citing, own_fragment, own_year = _origin(case)
        matches = find_matches(case)
        weights = matches.idf / (matches.idf.sum() + 1e-9)
        citers, times, covered, best = np.zeros((4, len(keys)))
        for index in np.flatnonzero(ends > firsts):
            _, citing, fragment, year, answers, start, end = self.citations[firsts[index] : ends[index]].T
            counts = (fragment != own_fragment) & ((citing != own_citing) | (citing == _UNKNOWN))
            if own_year != _UNKNOWN:
                counts &= year < own_year
            if counts.any():
                spans = zip(start[counts], end[counts], strict=True)
                shared = np.array([locate(matches.terms, self.terms[a:b]) >= 0 for a, b in spans])
                citers[index] = len(set(np.where(citing == _UNKNOWN, fragment, citing)[counts]))
                times[index] = (answers[counts] ** -0.5).sum()
                covered[index], best[index] = shared.any(0) @ weights, (shared @ weights).max()
        nearby = np.convolve(times, _NEARNESS)[10:-10]
        share = np.log((times + 0.1 * nearby + 0.05) / (times.sum() + 2))
        values = (np.log1p(citers), share, np.log1p(nearby), covered, best)
        return {name: value.astype(np.float32) for name, value in zip(HISTORY, values, strict=True)}


def _origin(case: Case) -> tuple[int, int, int]:
    """The citing decision, the fragment and the year, as numbers."""
    fragment = zlib.crc32(fragment_terms(case.fragment).content.term.tobytes())
    return int(digest(case.citing)[:15], 16) if case.citing else _UNKNOWN, fragment, case.year or _UNKNOWN


@lru_cache(maxsize=128)
def _paragraph_keys(paragraphs: tuple[str, ...]) -> Ints:
    """A paragraph is known by its opening terms, as sources differ in its number and in the headings at its end."""
    words = decision_terms(paragraphs).content
    place = np.arange(len(words.codes)) - words.starts[words.paragraph]
    opening = place < _OPENING_TERMS
    factors = np.cumprod(np.full(_OPENING_TERMS, 1_000_000_007))
    keys = np.zeros(len(paragraphs), np.int64)
    np.add.at(keys, words.paragraph[opening], words.term[opening] * factors[place[opening]])
    return keys
