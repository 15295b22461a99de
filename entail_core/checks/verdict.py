"""What a model's scores say about a citation."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from entail_core.methods.results import Scored

DOUBT_RATIO = 300
"""A pinpoint is doubtful where another paragraph is this many times likelier than any that it names."""
MIN_CONFIDENCE = 0.15
"""In the training years, a best paragraph with a probability under this was the judge's in only one case in three."""
MIN_SUPPORT = 0.1
"""In the training years, only one true citation in fifty had a `support` under this."""


class Status(StrEnum):
    CONFIRMED = "confirmed"
    SUPPORTED = "supported"
    DOUBTFUL = "doubtful"
    NO_SUPPORT = "no_support"
    NOT_IN_CORPUS = "unchecked_not_in_corpus"
    NO_PARAGRAPHS = "unchecked_no_paragraphs"
    NO_STATEMENT = "unchecked_no_statement"
    LANGUAGE = "unchecked_language"
    FAILED = "unchecked_failed"


class Verdict(NamedTuple):
    status: Status
    supporting: Sequence[str] = ()
    confidence: float | None = None


def judge(scored: Scored, pinpoint: Sequence[str], is_calibrated: bool) -> Verdict:
    """Decide a citation's status from its scores and its pinpoint, which is the paragraphs that it names.

    Only a calibrated model's scores count as evidence against a pinpoint, or against the whole decision.
    """
    best = int(np.argmax(scored.scores))
    confidence = float(scored.scores[best])
    answers = scored.answers
    if pinpoint and set(pinpoint).isdisjoint(scored.case.paragraph_ids):
        return Verdict(Status.DOUBTFUL, answers, confidence)
    if not answers or _shares_no_term(scored, best):
        return Verdict(Status.NO_SUPPORT, (), confidence)
    if set(pinpoint) & set(answers):
        return Verdict(Status.CONFIRMED, answers, confidence)
    if is_calibrated and _is_too_weak(scored, confidence):
        return Verdict(Status.NO_SUPPORT, (), confidence)
    if is_calibrated and pinpoint and _is_outscored(scored, pinpoint, confidence):
        return Verdict(Status.DOUBTFUL, answers, confidence)
    return Verdict(Status.SUPPORTED, answers, confidence)


def _shares_no_term(scored: Scored, index: int) -> bool:
    return "bm25" in scored.signals and scored.signals["bm25"][index] == 0


def _is_too_weak(scored: Scored, confidence: float) -> bool:
    """Whether the best paragraph, or the decision as a whole, is unlikely to support the statement."""
    if confidence < MIN_CONFIDENCE:
        return True
    return "support" in scored.signals and scored.signals["support"][0] < MIN_SUPPORT


def _is_outscored(scored: Scored, pinpoint: Sequence[str], confidence: float) -> bool:
    """Whether the best paragraph is far likelier than every paragraph that the pinpoint names."""
    best_named = scored.scores[np.isin(scored.case.paragraph_ids, pinpoint)].max()
    return DOUBT_RATIO * best_named < confidence
