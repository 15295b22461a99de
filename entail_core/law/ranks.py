"""Which judges and courts can have decided a case, by the series that it is cited in."""

import re
from collections.abc import Sequence

from entail_core.law.references import Reference

_FINAL_COURT = re.compile(r"\b(?:SCC|SCR|UKSC|UKHL|UKPC|AC|HCA|CLR)\b")
_EUROPEAN_COURT = re.compile(r"\b(?:EHRR|ECHR|BHRC|ECR|CMLR)\b|^\d+/\d\d$")
_OF_A_COURT_OF_APPEAL = re.compile(r"\b(?:JJ?\.? ?A\b|LJJ?\b)")
_OF_A_NATIONAL_COURT = re.compile(r"\b(?:Lord|Lady|Baroness|House|L?JJ?)\b")
_OF_A_EUROPEAN_COURT = re.compile(r"Grand Chamber|Strasbourg|European Court|ECtHR|ECJ|CJEU")


def is_european(references: Sequence[Reference]) -> bool:
    """Of the European Union's courts, or of the European Court of Human Rights."""
    return any(reference.is_european or _EUROPEAN_COURT.search(reference.text) for reference in references)


def is_of_a_final_court(references: Sequence[Reference]) -> bool:
    return any(_FINAL_COURT.search(reference.text) for reference in references)


def may_have_decided(speaker: str, references: Sequence[Reference]) -> bool:
    """A judge of a court of appeal who speaks after a final court's case is speaking in another."""
    if is_european(references):
        return not _OF_A_NATIONAL_COURT.search(speaker)
    if is_of_a_final_court(references) and _OF_A_COURT_OF_APPEAL.search(speaker):
        return False
    return not _OF_A_EUROPEAN_COURT.search(speaker)
