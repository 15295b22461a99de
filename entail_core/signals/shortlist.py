"""Which candidates an encoder should read, and which passage of each."""

from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from entail_core.cases import Case
from entail_core.signals.base import CaseSignal, Columns
from entail_core.signals.matches import Matches, find_matches
from entail_core.text.terms import Floats, Ints, Terms, count_matrix, word_spans

PASSAGE = ("passage_start", "passage_end")


class Shortlist(CaseSignal):
    """Gives character offsets into the cleaned paragraph, and NaN for a paragraph that is not to be read."""

    kind: Literal["shortlist"] = "shortlist"
    depth: PositiveInt
    """The most candidates that are read."""
    margin: NonNegativeFloat | None = None
    """If set, only candidates this close to the ranker's best are read. If the best has no rival, nothing is read."""
    words: PositiveInt | None = None
    """The length of a passage; None for the whole paragraph."""

    @property
    def needs(self) -> tuple[str, ...]:
        return ("ranker",)

    @property
    def gives(self) -> tuple[str, ...]:
        return PASSAGE

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        ranker = columns["ranker"]
        spans = np.full((2, len(ranker)), np.nan, dtype=np.float32)
        for index in self._candidates(case, ranker):
            spans[:, index] = passage(case, index, self.words)
        return dict(zip(PASSAGE, spans, strict=True))

    def _candidates(self, case: Case, ranker: Floats) -> list[int]:
        best = np.argsort(-ranker, kind="stable")[: self.depth].tolist()
        candidates = [index for index in best if case.paragraphs[index]]
        if self.margin is None:
            return candidates
        in_doubt = [index for index in candidates if ranker[index] >= ranker.max() - self.margin]
        return in_doubt if len(in_doubt) > 1 else []


def passage(case: Case, index: int, size: int | None) -> tuple[int, int]:
    """The character offsets of the `size` words in a paragraph that hold most of the fragment's terms, by weight."""
    text = case.paragraphs[index]
    matches = find_matches(case)
    if size is None or matches.decision.lengths[index] <= size:
        return 0, len(text)
    starts = _passage_starts(matches.decision, index, size)
    counts = _running_term_counts(matches, index)
    holds_term = counts[starts + size] > counts[starts]
    start = starts[np.argmax(holds_term @ matches.idf)]
    spans = word_spans(text)
    return spans[start][0], spans[start + size - 1][1]


def _passage_starts(decision: Terms, index: int, size: int) -> Ints:
    """The words of a paragraph at which a passage may begin."""
    first = decision.starts[index]
    length = decision.lengths[index]
    sentence_starts = np.flatnonzero(np.diff(decision.sentence[first : first + length], prepend=-1))
    # Evenly spaced starts reach inside long sentences. They come last, so a sentence start wins a tie.
    spaced = np.arange(0, length, max(1, size // 2))
    return np.minimum(np.concatenate([sentence_starts, spaced]), length - size)


def _running_term_counts(matches: Matches, index: int) -> Ints:
    """Row n says how often each of the fragment's terms occurs in the paragraph's first n words."""
    decision = matches.decision
    is_in_paragraph = decision.paragraph[matches.positions] == index
    rows = matches.positions[is_in_paragraph] - decision.starts[index] + 1
    shape = (decision.lengths[index] + 1, matches.term_count)
    return count_matrix(rows, matches.columns[is_in_paragraph], shape).cumsum(0)
