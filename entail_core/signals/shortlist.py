"""Which candidates an encoder should read, and which passage of each."""

from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from entail_core.cases import Case
from entail_core.signals.base import CaseSignal, Columns
from entail_core.signals.matches import find_matches
from entail_core.text.terms import count_matrix, word_spans

PASSAGE = ("passage_start", "passage_end")


class Shortlist(CaseSignal):
    """Gives character offsets into the cleaned paragraph, and NaN for a paragraph that is not to be read."""

    kind: Literal["shortlist"] = "shortlist"
    depth: PositiveInt
    margin: NonNegativeFloat | None = None
    """Only candidates this close to the ranker's best are in doubt. Where the best stands alone, none is."""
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
        chosen = [i for i in np.argsort(-ranker, kind="stable")[: self.depth] if case.paragraphs[i]]
        if self.margin is not None:
            chosen = [index for index in chosen if ranker[index] >= ranker.max() - self.margin]
            chosen = chosen if len(chosen) > 1 else []
        spans = np.full((2, len(ranker)), np.nan, dtype=np.float32)
        for index in chosen:
            spans[:, index] = passage(case, index, self.words)
        return dict(zip(PASSAGE, spans, strict=True))


def passage(case: Case, index: int, size: int | None) -> tuple[int, int]:
    """The `size` words, from the start of a sentence where that fits, that hold most of the fragment's terms."""
    matches, text = find_matches(case), case.paragraphs[index]
    decision = matches.decision
    first, length = decision.starts[index], decision.lengths[index]
    if size is None or length <= size:
        return 0, len(text)
    here = decision.paragraph[matches.positions] == index
    seen = count_matrix(matches.positions[here] - first + 1, matches.columns[here], (length + 1, matches.term_count))
    seen = seen.cumsum(0)
    sentence_starts = np.flatnonzero(np.diff(decision.sentence[first : first + length], prepend=-1))
    # Evenly spaced starts reach inside long sentences. They come last, so a sentence start wins a tie.
    spaced = np.arange(0, length, max(1, size // 2))
    starts = np.minimum(np.concatenate([sentence_starts, spaced]), length - size)
    start = starts[np.argmax((seen[starts + size] > seen[starts]) @ matches.idf)]
    spans = word_spans(text)
    return spans[start][0], spans[start + size - 1][1]
