"""How an LLM's reading changes a link's verdict. It overrules the small models, and never what the texts show."""

from dataclasses import replace
from typing import NamedTuple

from entail_core.checks.examination import LOOSE_SIGNALS
from entail_core.checks.findings import Evidence, Finding, paragraphs_named
from entail_core.checks.verdict import Status, Verdict
from entail_core.linking.rows import UNTRACED_QUOTATION, Row, verdict_of
from entail_core.llm.support import Stance


class Read(NamedTuple):
    stance: Stance
    shown: list[str]
    """The numbers of the paragraphs that the LLM saw."""
    paragraph: str | None
    quote: str | None
    may_have_missed_it: bool


def rests_on_a_model(evidence: Evidence) -> bool:
    """A `wrong_pinpoint` that rests on a quotation gives the quoted words."""
    if evidence.finding == Finding.WRONG_PINPOINT:
        return evidence.written is None
    return evidence.finding == Finding.CONTRADICTED


def with_reading(row: Row, read: Read) -> Verdict:
    local = verdict_of(row)
    kept = [evidence for evidence in local.evidence if not rests_on_a_model(evidence)]
    if read.paragraph is None:
        return _not_addressed(row, read, local, kept)
    if read.stance == Stance.CONTRADICTS:
        message = f"The LLM finds that paragraph {read.paragraph} says otherwise: “{read.quote}”"
        contradicted = Evidence(Finding.CONTRADICTED, message, read.paragraph, row["fragment"], read.quote)
        return replace(local, evidence=[*kept, contradicted])

    remark = Evidence(None, f"The LLM finds support in paragraph {read.paragraph}: “{read.quote}”", read.paragraph)
    status = Status.CONFIRMED if row["pinpoint"] else Status.SUPPORTED
    may_be_an_unmarked_dissent = not row["pinpoint"] and row["opinion"] == "dissent" and local.unfaulted != status
    if UNTRACED_QUOTATION in kept or may_be_an_unmarked_dissent:
        status = Status.UNCONFIRMED
    supporting = list(dict.fromkeys([read.paragraph, *local.supporting]))
    return replace(local, unfaulted=status, evidence=[*kept, remark], supporting=supporting)


def _not_addressed(row: Row, read: Read, local: Verdict, kept: list[Evidence]) -> Verdict:
    """This faults a citation only if the LLM saw all that it names, and it promised more than a "see also"."""
    seen = paragraphs_named(read.shown)
    if read.may_have_missed_it:
        seen = f"what it was shown of {seen}"
    message = f"The LLM finds nothing on the statement in {seen}."
    others = [number for number in local.supporting if number not in read.shown]
    verdict = replace(local, unfaulted=Status.UNCONFIRMED, evidence=[*kept, Evidence(None, message)], supporting=others)
    if local.unfaulted == Status.NO_SUPPORT:
        return replace(verdict, unfaulted=Status.NO_SUPPORT)
    saw_the_pinpoint = bool(row["pinpoint"]) and set(row["pinpoint"]) <= set(read.shown) and not read.may_have_missed_it
    is_faulted = saw_the_pinpoint and row["signal"] not in LOOSE_SIGNALS
    if others and (is_faulted or Finding.WRONG_PINPOINT in local.findings):
        wrong_pinpoint = Evidence(Finding.WRONG_PINPOINT, f"{message} Paragraph {others[0]} fits best.", others[0])
        return replace(verdict, evidence=[*kept, wrong_pinpoint])
    return replace(verdict, unfaulted=Status.NO_SUPPORT) if is_faulted else verdict
