"""`no_such_paragraph`: the pinpoint names a number beyond the decision's last.

A number that is missing before the last is no finding, as the decision may have been misread.
"""

from entail_core.checks.findings import Evidence, Finding, paragraphs_named
from entail_core.checks.subject import Subject


def no_such_paragraph(subject: Subject) -> list[Evidence]:
    decision = subject.decision
    if not decision.paragraphs or decision.numbering_restarts:
        return []
    last = decision.paragraphs[-1][0]
    beyond = [number for number in subject.use.pinpoint if int(number) > int(last)]
    if not beyond:
        return []
    message = f"{subject.cited} ends at paragraph {last}, so it has no {paragraphs_named(beyond)}."
    return [Evidence(Finding.NO_SUCH_PARAGRAPH, message)]
