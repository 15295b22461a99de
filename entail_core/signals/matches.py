"""Where a fragment's terms occur in a decision."""

from functools import cached_property, lru_cache

import numpy as np

from entail_core.cases import Case
from entail_core.text.terms import Floats, count_matrix, decision_terms, fragment_terms, idf

# The usual values of BM25's parameters, which are also the defaults of bm25s.
_K1 = 1.5
"""How slowly the repeats of a term stop adding to the score."""
_B = 0.75
"""How much a long paragraph's counts are discounted."""
_EPSILON = 1e-9


class Matches:
    """Stop words are left out. Matrices have a row for each paragraph and a column for each distinct term.

    `terms` are the fragment's distinct terms, and `fragment_columns` has the column of each of its words. `positions`
    are the decision's words that match a term, and `columns` has the column of each of those.
    """

    def __init__(self, fragment: str, paragraphs: tuple[str, ...]) -> None:
        self.decision = decision_terms(paragraphs)
        self.fragment = fragment_terms(fragment)
        self.terms, self.fragment_columns = self.fragment.content.vocabulary
        self.term_count = len(self.terms)
        among_content, self.columns = self.decision.content.find(self.terms)
        self.positions = self.decision.content_positions[among_content]
        shape = (self.decision.paragraph_count, self.term_count)
        self.frequency = count_matrix(self.decision.paragraph[self.positions], self.columns, shape)
        self.present = self.frequency > 0
        self.idf = idf(self.present.sum(0), self.decision.paragraph_count)

    @cached_property
    def repeats(self) -> Floats:
        """How often the fragment uses each term."""
        return np.bincount(self.fragment_columns, minlength=self.term_count).astype(float)

    @cached_property
    def saturation(self) -> Floats:
        """BM25's term-frequency factor, in Lucene's form (Robertson and Zaragoza, 2009)."""
        lengths = self.decision.content.lengths
        mean_length = lengths.mean() or 1
        length_norm = 1 - _B + _B * lengths / mean_length
        return self.frequency / (self.frequency + _K1 * length_norm[:, None])


def weighted_share(found: np.ndarray, weights: Floats, damping: float = _EPSILON) -> Floats:
    """For each row of `found`, the share of the terms' total weight that it holds.

    `damping` is added to the total, which keeps one or two weighted terms from counting as a full match.
    """
    return found @ weights / (weights.sum() + damping)


@lru_cache(maxsize=128)
def find_matches(case: Case) -> Matches:
    """Cached, as several signals read each case's matches."""
    return Matches(case.fragment, case.paragraphs)
