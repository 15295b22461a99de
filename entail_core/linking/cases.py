"""A use of a citation as a case."""

from dataclasses import replace

from entail_core.cases import Case, as_context, make_case
from entail_core.corpus.records import Listing
from entail_core.decisions import Decision
from entail_core.law.statements import substance
from entail_core.law.uses import Use

MOST_ANSWERS = 5
"""A longer pinpoint names a whole discussion, and not the paragraphs that support one statement."""
FEWEST_TERMS = 4
"""A thinner statement may be a true citation, but it teaches a model nothing."""


def as_case(case_id: str, use: Use, citing: Listing, decision: Decision, cited: Listing, target: Decision) -> Case:
    """Without the pinpoint, which scoring must not see."""
    return replace(
        make_case(case_id, use.fragment, target.candidates, context=context_of(use, decision)),
        citing=citing.citation,
        cited=cited.citation,
        year=decision.year,
        citing_paragraph=int(use.citing_paragraph) if use.citing_paragraph else None,
        citing_paragraphs=int(decision.paragraphs[-1][0]) if decision.paragraphs else None,
    )


def context_of(use: Use, decision: Decision) -> str | None:
    return as_context(next((text for number, text in decision.candidates if number == use.citing_paragraph), None))


def makes_a_label(use: Use, target: Decision) -> bool:
    texts = dict(target.candidates)
    return (
        0 < len(use.pinpoint) <= MOST_ANSWERS
        and all(texts.get(number) for number in use.pinpoint)
        and substance(use.fragment) >= FEWEST_TERMS
    )
