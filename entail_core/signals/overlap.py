"""How much of the fragment's wording a paragraph holds. Most columns are weighted shares, from 0 to 1."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from entail_core.cases import Case
from entail_core.signals.base import CaseSignal, Columns
from entail_core.signals.matches import Matches, find_matches
from entail_core.text.terms import Floats, Terms, Trait, count_matrix, idf, locate

_TERM_RUNS = (2, 3)
_WORD_RUNS = (2, 3, 5, 8)
OVERLAPS = (
    *("terms_bm25", "terms_plain", "terms_idf", "terms_rare", "terms_quoted", "terms_lowercase", "terms_late"),
    *("best_sentence", "best_sentence_density", "best_two_sentences", "all_sentences"),
    *(f"term_runs_{size}" for size in _TERM_RUNS),
    *(f"word_runs_{size}" for size in _WORD_RUNS),
)


class Overlap(CaseSignal):
    kind: Literal["overlap"] = "overlap"

    @property
    def gives(self) -> tuple[str, ...]:
        return OVERLAPS

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        matches = find_matches(case)
        values = (
            *_term_shares(matches),
            *_sentence_shares(matches),
            *_run_shares(matches.decision.content, matches.fragment.content, _TERM_RUNS),
            *_run_shares(matches.decision, matches.fragment, _WORD_RUNS),
        )
        return {name: value.astype(np.float32) for name, value in zip(OVERLAPS, values, strict=True)}


def _share(found: np.ndarray, weights: Floats, damping: float = 1e-9) -> Floats:
    """`damping` keeps one or two weighted terms from counting as a full match."""
    return found @ weights / (weights.sum() + damping)


def _term_shares(matches: Matches) -> Iterator[Floats]:
    fragment, words = matches.fragment, matches.fragment.content

    def idf_times(word_weights: np.ndarray) -> Floats:
        weights = np.zeros(matches.term_count)
        np.maximum.at(weights, matches.fragment_columns, word_weights.astype(float))
        return weights * matches.idf

    saturation = matches.saturation
    yield _share(saturation, matches.idf * matches.repeats)
    yield _share(matches.present, np.ones(matches.term_count))
    yield _share(matches.present, matches.idf)
    yield _share(matches.present, matches.idf**2)
    yield _share(matches.present, idf_times(fragment.quoted[fragment.content_positions]), damping=3)
    # Names and opening words often only introduce the statement: "As Lord Alder said in Birch, ...".
    yield _share(saturation, idf_times(~(words.has(Trait.CAPITALISED) | words.has(Trait.NUMERIC))), damping=1)
    yield _share(matches.present, idf_times(np.linspace(0, 1, len(words.codes))), damping=1)


def _sentence_shares(matches: Matches) -> Iterator[Floats]:
    decision = matches.decision
    paragraph = decision.sentence_paragraph
    found = (
        count_matrix(decision.sentence[matches.positions], matches.columns, (len(paragraph), matches.term_count)) > 0
    )
    weights = idf(found.sum(0), len(paragraph))

    def best(values: Floats) -> Floats:
        result = np.zeros(decision.paragraph_count)
        np.maximum.at(result, paragraph, values)
        return result

    single = _share(found, weights)
    with_next = found.copy()
    with_next[:-1] |= found[1:] & (paragraph[1:] == paragraph[:-1])[:, None]
    yield best(single)
    yield best(single * np.sqrt(matches.term_count / (decision.sentence_terms + 3)))
    yield best(_share(with_next, weights))
    yield np.sqrt(np.bincount(paragraph, single**3, decision.paragraph_count))


def _run_shares(decision: Terms, fragment: Terms, sizes: tuple[int, ...]) -> Iterator[Floats]:
    """Shared n-grams. Only the places that match at one size are tried at the next."""
    starts, _ = decision.find(fragment.vocabulary[0])
    hashes, wanted = decision.term[starts], fragment.term
    for size in range(2, max(sizes) + 1):
        inside = starts + size <= len(decision.term)
        starts, ends = starts[inside], starts[inside] + size - 1
        hashes = hashes[inside] * 1_000_003 + decision.term[ends]
        wanted = wanted[:-1] * 1_000_003 + fragment.term[size - 1 :]
        distinct = np.unique(wanted)
        which = locate(hashes, distinct)
        matched = (which >= 0) & (decision.paragraph[starts] == decision.paragraph[ends])
        starts, hashes = starts[matched], hashes[matched]
        if size in sizes:
            shape = (decision.paragraph_count, len(distinct))
            found = count_matrix(decision.paragraph[starts], which[matched], shape) > 0
            yield _share(found, idf(found.sum(0), decision.paragraph_count))
