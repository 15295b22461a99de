"""A citation's status, from what the texts show and what the models say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from entail_core.checks.contradicted import contradicted, contradiction_of
from entail_core.checks.examination import Examination
from entail_core.checks.findings import AGAINST_THE_PINPOINT, Evidence, Finding
from entail_core.checks.wrong_pinpoint import outscored
from entail_core.methods.results import Scored
from entail_core.signals.contradiction import Contradiction

MIN_CONFIDENCE = 0.15
"""In the training years, a best paragraph with a probability under this was the judge's in only one case in three."""
MIN_SUPPORT = 0.05
"""In the training years, only one true citation in three hundred had a `support` under this."""


class Status(StrEnum):
    CONFIRMED = "confirmed"
    SUPPORTED = "supported"
    UNCONFIRMED = "unconfirmed"
    DOUBTFUL = "doubtful"
    NO_SUPPORT = "no_support"
    NOT_IN_CORPUS = "unchecked_not_in_corpus"
    NO_PARAGRAPHS = "unchecked_no_paragraphs"
    NO_STATEMENT = "unchecked_no_statement"
    LANGUAGE = "unchecked_language"
    FAILED = "unchecked_failed"


FLAGS = frozenset({Status.DOUBTFUL, Status.NO_SUPPORT})
"""The statuses that ask for an editor's time."""


@dataclass(frozen=True)
class Verdict:
    unfaulted: Status
    """The status if there is no finding."""
    evidence: Sequence[Evidence] = ()
    supporting: Sequence[str] = ()
    confidence: float | None = None
    contradiction: float | None = None

    @property
    def findings(self) -> list[Finding]:
        found = {evidence.finding for evidence in self.evidence}
        return [finding for finding in Finding if finding in found]

    @property
    def status(self) -> Status:
        return Status.DOUBTFUL if self.findings else self.unfaulted


@dataclass(frozen=True)
class Standard:
    """What the models are able to show."""

    is_calibrated: bool
    """Only probabilities count as evidence against a pinpoint, or against the whole decision."""
    entailment: Contradiction | None = None
    lacks_entailment: bool = False
    """Whether a model of entailment is wanted and could not be had, so that nothing is confirmed."""


def judge(examined: Examination, scored: Scored, standard: Standard) -> Verdict:
    confidence = float(scored.scores.max())
    supporting = _supporting(examined, scored)
    verdict = Verdict(Status.UNCONFIRMED, examined.evidence, supporting, confidence, contradiction_of(scored))
    if not examined.claims_support:
        return verdict
    is_found = _is_found(examined, scored, supporting, standard)
    if not is_found and _lacks_support(scored, standard):
        promises_less = examined.is_loose or examined.is_shared
        return replace(verdict, unfaulted=Status.UNCONFIRMED if promises_less else Status.NO_SUPPORT, supporting=())

    evidence = list(examined.evidence)
    if standard.is_calibrated and examined.named and not is_found and Finding.WRONG_PINPOINT not in verdict.findings:
        evidence += outscored(scored, examined.named, examined.borrowed, examined.is_loose)
    evidence = [_with_dissent_marked(found, examined) for found in evidence]
    # A paragraph that may not be the one meant can say anything.
    is_meant = is_found or (examined.named and AGAINST_THE_PINPOINT.isdisjoint(found.finding for found in evidence))
    if standard.entailment and is_meant and not examined.is_loose:
        evidence += contradicted(scored, standard.entailment)
    verdict = replace(verdict, evidence=evidence)
    if not is_found or examined.has_untraced_quotation or _is_objected_to(verdict, standard):
        return verdict
    return replace(verdict, unfaulted=Status.CONFIRMED if examined.pinpoint else Status.SUPPORTED)


def _supporting(examined: Examination, scored: Scored) -> list[str]:
    """Best first. A dissent's paragraph is offered only where the row's `opinion` or the citation marks it as one."""
    answers = list(dict.fromkeys([*examined.quoted_at, *scored.answers]))
    of_the_court = [number for number in answers if number not in examined.unmarked_dissents]
    if of_the_court:
        return of_the_court
    if examined.pinpoint:
        return [number for number in answers if number in examined.named]
    return answers[:1]


def _is_found(examined: Examination, scored: Scored, supporting: Sequence[str], standard: Standard) -> bool:
    """Whether the paragraph is known: the one that the judge named, or any where there is no pinpoint."""
    meant = examined.named
    if not examined.pinpoint:
        meant = tuple(number for number in supporting if number not in examined.unmarked_dissents)
    if not set(meant).isdisjoint(examined.quoted_at):
        return True
    if _shares_no_term(scored):
        return False
    if standard.is_calibrated and scored.scores[np.isin(scored.case.paragraph_ids, meant)].sum() >= MIN_CONFIDENCE:
        return True
    is_selected = not set(meant).isdisjoint(scored.answers)
    return is_selected and (bool(examined.pinpoint) or not standard.is_calibrated)


def _lacks_support(scored: Scored, standard: Standard) -> bool:
    """Whether the decision as a whole is unlikely to support the statement. Not knowing where is another matter."""
    if _shares_no_term(scored):
        return True
    return standard.is_calibrated and "support" in scored.signals and scored.signals["support"][0] < MIN_SUPPORT


def _shares_no_term(scored: Scored) -> bool:
    return "bm25" in scored.signals and scored.signals["bm25"].max() == 0


def _with_dissent_marked(evidence: Evidence, examined: Examination) -> Evidence:
    """An editor must not mend a pinpoint by moving it into a dissent unawares."""
    if evidence.finding is not Finding.WRONG_PINPOINT or evidence.paragraph not in examined.unmarked_dissents:
        return evidence
    return replace(evidence, message=f"{evidence.message} Paragraph {evidence.paragraph} is in a dissent.")


def _is_objected_to(verdict: Verdict, standard: Standard) -> bool:
    if standard.entailment and verdict.contradiction is not None:
        return verdict.contradiction >= standard.entailment.objects
    return standard.lacks_entailment
