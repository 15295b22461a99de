"""Where a fragment's terms occur in a decision."""

from functools import cached_property, lru_cache

import numpy as np

from entail_core.cases import Case
from entail_core.text.terms import Floats, count_matrix, decision_terms, fragment_terms, idf


class Matches:
    """Stop words are left out. Matrices have a row for each paragraph and a column for each distinct term."""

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
        k1, b = 1.5, 0.75
        lengths = self.decision.content.lengths
        saturated: Floats = self.frequency / (
            self.frequency + k1 * (1 - b + b * lengths / (lengths.mean() or 1))[:, None]
        )
        return saturated


@lru_cache(maxsize=128)
def find_matches(case: Case) -> Matches:
    """Cached, as several signals read each case's matches."""
    return Matches(case.fragment, case.paragraphs)
