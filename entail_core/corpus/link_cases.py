"""The uses of citations in indexed decisions, and the case that each makes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from entail_core.cases import Case, Rejected, as_context, make_case
from entail_core.corpus.records import Listing
from entail_core.corpus.texts import Texts
from entail_core.law.authorities import Authorities
from entail_core.law.decision import Decision
from entail_core.law.statements import substance
from entail_core.law.uses import Use, find_uses
from entail_core.storage.crash_guard import CrashGuard

MOST_ANSWERS = 5
"""A longer pinpoint names a whole discussion, and not the paragraphs that support one statement."""
FEWEST_TERMS = 4
"""A thinner statement may be a true citation, but it teaches a model nothing."""


@dataclass(frozen=True)
class UseInContext:
    use: Use
    citing: str
    """The citing decision's name in results."""
    decision: Decision
    """The citing decision's text."""

    @cached_property
    def paragraph(self) -> str:
        """The citing paragraph's text, or empty if it has no number."""
        return next((text for number, text in self.decision.candidates if number == self.use.citing_paragraph), "")

    @cached_property
    def context(self) -> str | None:
        return as_context(self.paragraph)

    def as_case(self, case_id: str, cited: Listing, target: Decision) -> Case:
        """Without the pinpoint, which scoring must not see. `target` is the cited decision's text."""
        use, decision = self.use, self.decision
        return replace(
            make_case(case_id, use.fragment, target.candidates),
            context=self.context,
            citing=self.citing,
            cited=cited.citation,
            year=decision.year,
            citing_paragraph=int(use.citing_paragraph) if use.citing_paragraph else None,
            citing_paragraphs=int(decision.paragraphs[-1][0]) if decision.paragraphs else None,
        )


def uses_in(
    listings: Sequence[Listing], texts: Texts, authorities: Authorities, guard: CrashGuard, crashed: list[Rejected]
) -> Iterator[UseInContext]:
    """A decision that has crashed its worker too often is added to `crashed`, under its name, and gives none."""

    def set_aside(listing: Listing, reason: str) -> None:
        crashed.append(Rejected(listing.citation, reason))

    for listing in guard.watch(listings, lambda listing: listing.citation, set_aside):
        decision = texts.read(listing.standing.digest)
        for use in find_uses(decision, authorities):
            yield UseInContext(use, listing.citation, decision)


def makes_a_label(use: Use, target: Decision) -> bool:
    texts = dict(target.candidates)
    return (
        0 < len(use.pinpoint) <= MOST_ANSWERS
        and all(texts.get(number) for number in use.pinpoint)
        and substance(use.fragment) >= FEWEST_TERMS
    )
