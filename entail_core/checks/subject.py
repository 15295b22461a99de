"""What the checks are given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from entail_core.checks.quotations import Located, locate
from entail_core.law.decision import Decision
from entail_core.law.references import Reference
from entail_core.law.uses import Use

_FEWEST_TELLING_WORDS = 8
_MOST_PLACES = 2
"""A shorter phrase, or one that more paragraphs have, is a term or a statute's words."""


@dataclass(frozen=True)
class Subject:
    """A use of a citation, beside the decision that it cites."""

    use: Use
    references: Sequence[Reference]
    """Those that the sentence writes out for it. Empty for a short form or `ibid`."""
    citing_paragraph: str
    """Its text, or empty."""
    citing: Decision
    cited: str
    """The decision's name in results."""
    decision: Decision

    @cached_property
    def in_citing_language(self) -> Decision:
        """The cited decision's French version, if the citing text is French and there is one."""
        if self.citing.is_english:
            return self.decision
        return self.decision.french or self.decision

    @cached_property
    def numbers(self) -> frozenset[str]:
        return frozenset(number for number, _ in self.decision.paragraphs)

    @cached_property
    def named(self) -> tuple[str, ...]:
        """The pinpoint's paragraphs that the decision has."""
        return tuple(number for number in self.use.pinpoint if number in self.numbers)

    @cached_property
    def quotations(self) -> list[Located]:
        """Those that the sentence gives as this decision's words. A French text may quote either version."""
        located = []
        for quotation in self.use.quotations:
            found = locate(quotation, self.in_citing_language.candidates, self.named)
            if not found.paragraphs and self.in_citing_language is not self.decision:
                found = locate(quotation, self.decision.candidates, self.named)
            located.append(found)
        return located

    @cached_property
    def telling_quotations(self) -> list[Located]:
        """Those that show which paragraph is meant."""
        long = (found for found in self.quotations if found.quoted.length >= _FEWEST_TELLING_WORDS)
        return [found for found in long if 0 < len(found.paragraphs) <= _MOST_PLACES]

    @cached_property
    def quoted_at(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(number for found in self.telling_quotations for number in found.paragraphs))
