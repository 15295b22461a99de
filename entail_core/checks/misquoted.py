"""`misquoted`: the quoted words are nearly the source's, and not quite.

Words that the decision has nothing like are no finding, as they are mostly a statute's or another court's.
"""

from entail_core.checks.alignment import Difference
from entail_core.checks.findings import Evidence, Finding, paragraphs_named
from entail_core.checks.subject import Subject

_DIFFERENCES_TOLD = 3
_LONGEST_TOLD = 80


def misquoted(subject: Subject) -> list[Evidence]:
    evidence = []
    for located in subject.quotations:
        if located.altered is None:
            continue
        differences = located.altered.differences
        told = "; ".join(map(_told, differences[:_DIFFERENCES_TOLD]))
        if len(differences) > _DIFFERENCES_TOLD:
            told += f"; and {len(differences) - _DIFFERENCES_TOLD} more"
        message = f"The quotation differs from {paragraphs_named(located.paragraphs)}: it {told}."
        evidence.append(
            Evidence(Finding.MISQUOTED, message, located.paragraphs[0], located.quoted.text, located.altered.source)
        )
    return evidence


def _told(difference: Difference) -> str:
    written, source = _shortened(difference.written), _shortened(difference.source)
    if not source:
        return f"adds “{written}”"
    if not written:
        return f"leaves out “{source}”"
    return f"has “{written}” for “{source}”"


def _shortened(words: str) -> str:
    if len(words) <= _LONGEST_TOLD:
        return words
    return words[:_LONGEST_TOLD].rpartition(" ")[0] + " …"
