"""Which terms are rare in case law, and which occur in similar contexts. It is learned from the cited decisions."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from entail_core.cases import Case
from entail_core.signals.base import CaseColumns, Columns, Signal
from entail_core.signals.matches import find_matches, weighted_share
from entail_core.signals.stored import StoredArray
from entail_core.text.terms import Floats, Ints, Terms, decision_terms, locate

LEXICON_SHARES = ("lexicon_terms", "lexicon_rare", "lexicon_both")
LEXICON_COSINES = ("lexicon_paragraph", "lexicon_sentence", "lexicon_contrast", "lexicon_centrality")

# These three bound the time that fitting takes, and the size of the model folder.
_MAX_DECISIONS = 2_000
_MAX_TERMS = 30_000
_DIMENSIONS = 128
_MIN_PARAGRAPHS = 8
"""A term in fewer paragraphs than this is left out of the lexicon, as there is too little to learn its vector from."""
_UNKNOWN_TERM_PARAGRAPHS = _MIN_PARAGRAPHS / 2
"""The count that is assumed for a term that is left out."""
_CONTEXT_SMOOTHING = 0.75
"""The power to which context counts are raised, which curbs PMI's bias towards rare terms (Levy et al., 2015)."""
_SVD_ITERATIONS = 4
_TERM_BITS = 32
"""A term is a CRC-32."""

# Saved models were fitted with the next two values, so changing one needs a new `kind`.
_CONTRAST_DAMPING = 0.1
"""Keeps a paragraph that hardly differs from its decision's centre from being scaled up to a unit vector."""
_EPSILON = 1e-6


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
        texts = sorted({case.decision_digest: case.paragraphs for case in cases}.items())[:_MAX_DECISIONS]
        decisions = [decision_terms(paragraphs) for _, paragraphs in texts]
        terms, counts = _common_terms(decisions)
        paragraph_count = sum(decision.paragraph_count for decision in decisions)
        idf = np.log1p(paragraph_count / np.append(counts, _UNKNOWN_TERM_PARAGRAPHS))
        with_unknown_term = np.pad(_ppmi_vectors(decisions, terms), ((0, 1), (0, 0)))
        return cls(terms=terms, idf=idf.astype(np.float32), vectors=_unit(with_unknown_term).astype(np.float16))

    @property
    def gives(self) -> tuple[str, ...]:
        return (*LEXICON_SHARES, *LEXICON_COSINES)

    def compute(self, batch: Sequence[CaseColumns]) -> list[Columns]:
        decisions = {case.paragraphs for case, _ in batch}
        embedded = {paragraphs: self._embed(decision_terms(paragraphs)) for paragraphs in decisions}
        return [self._compare(case, *embedded[case.paragraphs]) for case, _ in batch]

    def _embed(self, decision: Terms) -> tuple[Floats, Floats]:
        """A unit vector for each paragraph, and one for each sentence: the IDF-weighted sum of its words' vectors."""
        from scipy.sparse import csr_array

        terms, term_of_word = decision.content.vocabulary
        rows = locate(terms, self.terms)  # An unknown term gets -1, which is the last entry.
        vectors = self.vectors[rows].astype(np.float32)
        word_weights = self.idf[rows][term_of_word]

        def sum_by(group_of_word: Ints, group_count: int) -> Floats:
            weights = csr_array((word_weights, (group_of_word, term_of_word)), (group_count, len(terms)))
            return _unit(weights @ vectors)

        paragraphs = sum_by(decision.content.paragraph, decision.paragraph_count)
        sentences = sum_by(decision.sentence[decision.content_positions], len(decision.sentence_paragraph))
        return paragraphs, sentences

    def _compare(self, case: Case, paragraphs: Floats, sentences: Floats) -> Columns:
        matches = find_matches(case)
        rows = locate(matches.terms, self.terms)
        idf = self.idf[rows]
        fragment = _unit(idf @ self.vectors[rows].astype(np.float32))
        centre = paragraphs.mean(0)
        best_sentence = np.zeros(len(paragraphs))
        np.maximum.at(best_sentence, matches.decision.sentence_paragraph, sentences @ fragment)
        values = {
            "lexicon_terms": weighted_share(matches.saturation, idf),
            "lexicon_rare": weighted_share(matches.saturation, idf**2),
            "lexicon_both": weighted_share(matches.saturation, idf * matches.idf),
            "lexicon_paragraph": paragraphs @ fragment,
            "lexicon_sentence": best_sentence,
            "lexicon_contrast": _unit(paragraphs - centre, _CONTRAST_DAMPING) @ (fragment - centre),
            "lexicon_centrality": paragraphs @ centre,
        }
        return {name: value.astype(np.float32) for name, value in values.items()}


def _common_terms(decisions: Sequence[Terms]) -> tuple[Ints, Ints]:
    """The terms that the lexicon keeps, sorted, and the number of paragraphs that hold each."""
    occurrences = np.concatenate([_terms_once_per_paragraph(decision.content) for decision in decisions])
    terms, counts = np.unique(occurrences, return_counts=True)
    kept_count = min(_MAX_TERMS, (counts >= _MIN_PARAGRAPHS).sum())
    kept = np.sort(np.argsort(-counts, kind="stable")[:kept_count])
    return terms[kept], counts[kept]


def _terms_once_per_paragraph(words: Terms) -> Ints:
    paragraph_and_term = np.unique(words.paragraph << _TERM_BITS | words.term)
    return paragraph_and_term & ((1 << _TERM_BITS) - 1)


def _ppmi_vectors(decisions: Sequence[Terms], terms: Ints) -> Floats:
    """Term vectors, by SVD of the positive pointwise mutual information (Levy, Goldberg and Dagan, 2015)."""
    from sklearn.utils.extmath import randomized_svd

    if len(terms) < 2:
        return np.zeros((len(terms), 1))
    ppmi = _ppmi(_cooccurrences(decisions, terms))
    dimensions = min(_DIMENSIONS, len(terms))
    left, singular_values, _ = randomized_svd(ppmi, dimensions, n_iter=_SVD_ITERATIONS, random_state=0)
    vectors: Floats = left * np.sqrt(singular_values)
    return vectors - vectors.mean(0)


def _cooccurrences(decisions: Sequence[Terms], terms: Ints) -> Any:
    """A sparse matrix of how often two terms share a sentence. A long sentence counts for less."""
    from scipy import sparse

    blocks = []
    for decision in decisions:
        rows = decision.sentence[decision.content_positions]
        columns = locate(decision.content.term, terms)
        is_known = columns >= 0
        cells = (rows[is_known], columns[is_known])
        shape = (len(decision.sentence_terms), len(terms))
        blocks.append(sparse.csr_array((np.ones(is_known.sum(), bool), cells), shape))
    sentences = sparse.vstack(blocks).astype(np.float32)
    return sentences.T @ (sentences / (sentences.sum(1) + 1)[:, None])


def _ppmi(cooccurrences: Any) -> Any:
    matrix = cooccurrences.tocoo()
    totals = matrix.sum(1)
    smoothed = totals**_CONTEXT_SMOOTHING
    context_probability = smoothed / smoothed.sum()
    matrix.data = np.log(matrix.data / totals[matrix.row] / context_probability[matrix.col]).clip(0)
    matrix.eliminate_zeros()
    return matrix.tocsr()


def _unit(vectors: Floats, damping: float = _EPSILON) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + damping)
