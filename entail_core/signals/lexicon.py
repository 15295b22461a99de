"""Which terms are rare in case law, and which keep the same company. Learned from the cited decisions' text alone."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from entail_core.cases import Case
from entail_core.signals.base import CaseColumns, Columns, Signal
from entail_core.signals.matches import find_matches
from entail_core.signals.stored import StoredArray
from entail_core.text.terms import Floats, Ints, Terms, decision_terms, locate

LEXICON_SHARES = ("lexicon_terms", "lexicon_rare", "lexicon_both")
LEXICON_COSINES = ("lexicon_paragraph", "lexicon_sentence", "lexicon_contrast", "lexicon_centrality")
_MOST_DECISIONS, _MOST_TERMS, _FEWEST_PARAGRAPHS, _DIMENSIONS = 2_000, 30_000, 8, 128


class Lexicon(Signal):
    kind: Literal["lexicon"] = "lexicon"
    terms: StoredArray
    idf: StoredArray
    vectors: StoredArray
    """`idf` and `vectors` follow the sorted `terms`, and end with an entry for any other term."""

    @model_validator(mode="after")
    def _has_its_shape(self) -> Self:
        if not len(self.terms) + 1 == len(self.idf) == len(self.vectors):
            raise ValueError("the terms, weights and vectors differ in number")
        return self

    @classmethod
    def fit(cls, cases: Sequence[Case]) -> "Lexicon":
        texts = sorted({case.decision_digest: case.paragraphs for case in cases}.items())[:_MOST_DECISIONS]
        decisions = [decision_terms(paragraphs) for _, paragraphs in texts]
        once_a_paragraph = [np.unique(d.content.paragraph << 32 | d.content.term) & 0xFFFFFFFF for d in decisions]
        terms, counts = np.unique(np.concatenate(once_a_paragraph), return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[: min(_MOST_TERMS, (counts >= _FEWEST_PARAGRAPHS).sum())])
        total = sum(decision.paragraph_count for decision in decisions)
        idf = np.log1p(total / np.append(counts[kept], _FEWEST_PARAGRAPHS / 2))
        vectors = _unit(np.pad(_company(decisions, terms[kept]), ((0, 1), (0, 0))))
        return cls(terms=terms[kept], idf=idf.astype(np.float32), vectors=vectors.astype(np.float16))

    @property
    def gives(self) -> tuple[str, ...]:
        return (*LEXICON_SHARES, *LEXICON_COSINES)

    def compute(self, batch: Sequence[CaseColumns]) -> list[Columns]:
        embedded = {texts: self._embed(decision_terms(texts)) for texts in {case.paragraphs for case, _ in batch}}
        return [self._compare(case, *embedded[case.paragraphs]) for case, _ in batch]

    def _embed(self, decision: Terms) -> tuple[Floats, Floats]:
        """A vector for each paragraph, and for each sentence."""
        from scipy.sparse import csr_array

        terms, place = decision.content.vocabulary
        rows = locate(terms, self.terms)
        vectors, weights = self.vectors[rows].astype(np.float32), self.idf[rows][place]

        def sums(unit: Ints, count: int) -> Floats:
            return _unit(csr_array((weights, (unit, place)), (count, len(terms))) @ vectors)

        sentence = decision.sentence[decision.content_positions]
        return sums(decision.content.paragraph, decision.paragraph_count), sums(
            sentence, len(decision.sentence_paragraph)
        )

    def _compare(self, case: Case, paragraphs: Floats, sentences: Floats) -> Columns:
        matches = find_matches(case)
        rows = locate(matches.terms, self.terms)
        idf = self.idf[rows]
        fragment, centre = _unit(idf @ self.vectors[rows].astype(np.float32)), paragraphs.mean(0)
        best_sentence = np.zeros(len(paragraphs))
        np.maximum.at(best_sentence, matches.decision.sentence_paragraph, sentences @ fragment)
        values = (
            *(matches.saturation @ weights / (weights.sum() + 1e-9) for weights in (idf, idf**2, idf * matches.idf)),
            paragraphs @ fragment,
            best_sentence,
            _unit(paragraphs - centre, damping=0.1) @ (fragment - centre),
            paragraphs @ centre,
        )
        return {name: value.astype(np.float32) for name, value in zip(self.gives, values, strict=True)}


def _company(decisions: Sequence[Terms], terms: Ints) -> Floats:
    """SVD of positive pointwise mutual information within sentences (Levy, Goldberg and Dagan, 2015)."""
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    if len(terms) < 2:
        return np.zeros((len(terms), 1))
    blocks = []
    for decision in decisions:
        column = locate(decision.content.term, terms)
        cells = decision.sentence[decision.content_positions][column >= 0], column[column >= 0]
        blocks.append(
            sparse.csr_array((np.ones(len(cells[0]), bool), cells), (len(decision.sentence_terms), len(terms)))
        )
    sentences = sparse.vstack(blocks).astype(np.float32)
    together = (sentences.T @ (sentences / (sentences.sum(1) + 1)[:, None])).tocoo()
    totals = together.sum(1)
    smoothed = totals**0.75 / (totals**0.75).sum()
    together.data = np.log(together.data / totals[together.row] / smoothed[together.col]).clip(0)
    together.eliminate_zeros()
    left, sizes, _ = randomized_svd(together.tocsr(), min(_DIMENSIONS, len(terms)), n_iter=4, random_state=0)
    vectors: Floats = left * np.sqrt(sizes)
    return vectors - vectors.mean(0)


def _unit(vectors: Floats, damping: float = 1e-6) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + damping)
