"""How much of the fragment's wording a paragraph holds. Most columns are weighted shares, from 0 to 1."""

from typing import Literal

import numpy as np

from entail_core.cases import Case
from entail_core.signals.base import CaseSignal, Columns
from entail_core.signals.matches import Matches, find_matches, weighted_share
from entail_core.text.terms import Floats, Terms, Trait, count_matrix, idf, locate

_TERM_RUNS = (2, 3)
"""The lengths of the n-grams that are compared without stop words."""
_WORD_RUNS = (2, 3, 5, 8)
"""The lengths of the n-grams that are compared with them."""
OVERLAPS = (
    *("terms_bm25", "terms_plain", "terms_idf", "terms_rare", "terms_quoted", "terms_lowercase", "terms_late"),
    *("best_sentence", "best_sentence_density", "best_two_sentences", "all_sentences"),
    *(f"term_runs_{size}" for size in _TERM_RUNS),
    *(f"word_runs_{size}" for size in _WORD_RUNS),
)


# Saved models were fitted with the next three values, so changing one needs a new `kind`.
_QUOTED_DAMPING = 3
_SUBSET_DAMPING = 1
"""Some columns weigh only a part of the fragment, which may be a single word. See `weighted_share`."""
_SENTENCE_LENGTH_DAMPING = 3
"""Added to a sentence's length, so that a very short sentence does not look dense with matches."""
_HASH_BASE = 1_000_003


class Overlap(CaseSignal):
    kind: Literal["overlap"] = "overlap"

    @property
    def gives(self) -> tuple[str, ...]:
        return OVERLAPS

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        matches = find_matches(case)
        values = {
            **_term_shares(matches),
            **_sentence_shares(matches),
            **_run_shares("term_runs", matches.decision.content, matches.fragment.content, _TERM_RUNS),
            **_run_shares("word_runs", matches.decision, matches.fragment, _WORD_RUNS),
        }
        return {name: values[name].astype(np.float32) for name in OVERLAPS}


def _term_shares(matches: Matches) -> Columns:
    """The share of the fragment's terms that each paragraph holds, under several weightings of the terms."""
    words = matches.fragment.content

    def idf_times(word_weights: np.ndarray) -> Floats:
        """A term that the fragment repeats takes the highest of its words' weights."""
        weights = np.zeros(matches.term_count)
        np.maximum.at(weights, matches.fragment_columns, word_weights.astype(float))
        return weights * matches.idf

    is_quoted = matches.fragment.quoted[matches.fragment.content_positions]
    # Names and opening words often only introduce the statement: "As Lord Alder said in Birch, ...".
    is_lowercase = ~(words.has(Trait.CAPITALISED) | words.has(Trait.NUMERIC))
    lateness = np.linspace(0, 1, len(words.codes))
    return {
        "terms_bm25": weighted_share(matches.saturation, matches.idf * matches.repeats),
        "terms_plain": weighted_share(matches.present, np.ones(matches.term_count)),
        "terms_idf": weighted_share(matches.present, matches.idf),
        "terms_rare": weighted_share(matches.present, matches.idf**2),
        "terms_quoted": weighted_share(matches.present, idf_times(is_quoted), _QUOTED_DAMPING),
        "terms_lowercase": weighted_share(matches.saturation, idf_times(is_lowercase), _SUBSET_DAMPING),
        "terms_late": weighted_share(matches.present, idf_times(lateness), _SUBSET_DAMPING),
    }


def _sentence_shares(matches: Matches) -> Columns:
    """The share of the fragment's terms that each sentence holds, summed up for each paragraph in several ways."""
    decision = matches.decision
    paragraph = decision.sentence_paragraph
    shape = (len(paragraph), matches.term_count)
    found = count_matrix(decision.sentence[matches.positions], matches.columns, shape) > 0
    weights = idf(found.sum(0), len(paragraph))

    def best_in_paragraph(values: Floats) -> Floats:
        result = np.zeros(decision.paragraph_count)
        np.maximum.at(result, paragraph, values)
        return result

    share = weighted_share(found, weights)
    brevity = np.sqrt(matches.term_count / (decision.sentence_terms + _SENTENCE_LENGTH_DAMPING))
    next_is_in_paragraph = paragraph[1:] == paragraph[:-1]
    found_with_next = found.copy()
    found_with_next[:-1] |= found[1:] & next_is_in_paragraph[:, None]
    return {
        "best_sentence": best_in_paragraph(share),
        "best_sentence_density": best_in_paragraph(share * brevity),
        "best_two_sentences": best_in_paragraph(weighted_share(found_with_next, weights)),
        # Cubing lets a few strong sentences outweigh many weak ones.
        "all_sentences": np.sqrt(np.bincount(paragraph, share**3, decision.paragraph_count)),
    }


def _run_shares(name: str, decision: Terms, fragment: Terms, sizes: tuple[int, ...]) -> Columns:
    """The share of the fragment's n-grams that each paragraph holds, for each n in `sizes`.

    N-grams are compared by a rolling hash. Only the places that match at one size are tried at the next.
    """
    shares = {}
    starts, _ = decision.find(fragment.vocabulary[0])
    hashes = decision.term[starts]
    fragment_hashes = fragment.term
    for size in range(2, max(sizes) + 1):
        fits = starts + size <= len(decision.term)
        starts = starts[fits]
        ends = starts + size - 1
        hashes = hashes[fits] * _HASH_BASE + decision.term[ends]
        fragment_hashes = fragment_hashes[:-1] * _HASH_BASE + fragment.term[size - 1 :]

        ngrams = np.unique(fragment_hashes)
        ngram_index = locate(hashes, ngrams)
        is_match = (ngram_index >= 0) & (decision.paragraph[starts] == decision.paragraph[ends])
        starts = starts[is_match]
        hashes = hashes[is_match]
        if size in sizes:
            shape = (decision.paragraph_count, len(ngrams))
            found = count_matrix(decision.paragraph[starts], ngram_index[is_match], shape) > 0
            shares[f"{name}_{size}"] = weighted_share(found, idf(found.sum(0), decision.paragraph_count))
    return shares
