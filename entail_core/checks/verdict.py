"""What a model's scores say about a citation."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from entail_core.methods.results import Scored

DOUBT = 300
"""A pinpoint is doubtful where another paragraph is this many times likelier than any that it names."""
LEAST_CONFIDENCE = 0.15
"""Under this, the best paragraph was the judge's in one case in three of the training years."""
LEAST_SUPPORT = 0.1
"""One true citation in fifty of the training years fell under this."""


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
    """Only a calibrated model's scores are evidence against a pinpoint or against all the paragraphs."""
    best = int(np.argmax(scored.scores))
    confidence = float(scored.scores[best])
    answers = scored.answers
    if pinpoint and not set(pinpoint) & set(scored.case.paragraph_ids):
        return Verdict(Status.DOUBTFUL, answers, confidence)
    shares_no_term = "bm25" in scored.signals and scored.signals["bm25"][best] == 0
    if not answers or shares_no_term:
        return Verdict(Status.NO_SUPPORT, (), confidence)
    if set(pinpoint) & set(answers):
        return Verdict(Status.CONFIRMED, answers, confidence)
    if is_calibrated and (confidence < LEAST_CONFIDENCE or scored.signals.get("support", [1])[0] < LEAST_SUPPORT):
        return Verdict(Status.NO_SUPPORT, (), confidence)
    named = scored.scores[np.isin(scored.case.paragraph_ids, pinpoint)]
    if is_calibrated and pinpoint and DOUBT * named.max() < confidence:
        return Verdict(Status.DOUBTFUL, answers, confidence)
    return Verdict(Status.SUPPORTED, answers, confidence)
