"""`contradicted`: a model of entailment finds that the paragraph says the opposite of the statement."""

from typing import Literal

import numpy as np

from entail_core.cases import Case
from entail_core.checks.findings import Evidence, Finding
from entail_core.methods.results import Scored
from entail_core.signals.base import CaseSignal, Columns
from entail_core.signals.contradiction import CONTRADICTION, CONTRADICTION_PASSAGE, TO_VERIFY, Contradiction

ELIGIBLE = "_eligible"
"""A mask of the paragraphs that a citation may rest on."""

_MOST_SOURCES = 3
_LEAST_SHARE_OF_THE_BEST = 0.02
"""A paragraph that fits so much worse than another cannot be confirmed, and is too far off to contradict."""


class Eligible(CaseSignal):
    """Holds a place in the chain. The linker fills in its column, so that no ranking signal can see a pinpoint."""

    kind: Literal["eligible"] = "eligible"

    @property
    def gives(self) -> tuple[str, ...]:
        return (ELIGIBLE,)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        return {ELIGIBLE: np.ones(len(case.paragraphs), bool)}


class LikelySources(CaseSignal):
    """Masks the few eligible paragraphs that are worth the time of a model of entailment."""

    kind: Literal["likely_sources"] = "likely_sources"
    by: str
    """The column that ranks the paragraphs."""

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.by, ELIGIBLE)

    @property
    def gives(self) -> tuple[str, ...]:
        return (TO_VERIFY,)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        scores = columns[self.by]
        best = scores.max()
        least = min(best, _LEAST_SHARE_OF_THE_BEST * best)  # A share of a negative score would lie above it.
        is_likely = columns[ELIGIBLE] & (scores >= least)
        best_first = [index for index in np.argsort(-scores, kind="stable") if is_likely[index]]
        return {TO_VERIFY: np.isin(np.arange(len(scores)), best_first[:_MOST_SOURCES])}


def contradiction_of(scored: Scored) -> float | None:
    """None if no paragraph was read for it."""
    values = scored.signals.get(CONTRADICTION, np.empty(0))
    read = values[~np.isnan(values)]
    return float(read[0]) if len(read) else None


def contradicted(scored: Scored, entailment: Contradiction) -> list[Evidence]:
    probability = contradiction_of(scored)
    if probability is None or probability < entailment.contradicts:
        return []
    index, start, end = scored.signals[CONTRADICTION_PASSAGE]
    number, sentence = scored.case.paragraph_ids[index], scored.case.paragraphs[index][start:end]
    message = f"Paragraph {number} seems to say otherwise: “{sentence}”"
    return [Evidence(Finding.CONTRADICTED, message, number, scored.case.fragment, sentence)]
