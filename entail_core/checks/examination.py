"""All that the texts alone show about a citation, before any model reads it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from entail_core.checks.dissent import acknowledges, dissent
from entail_core.checks.findings import Evidence
from entail_core.checks.misquoted import misquoted
from entail_core.checks.no_such_paragraph import no_such_paragraph
from entail_core.checks.subject import Subject
from entail_core.checks.wrong_name import wrong_name
from entail_core.checks.wrong_pinpoint import borrowed_words, quoted_from_elsewhere
from entail_core.law.opinions import Opinion

LOOSE_SIGNALS = frozenset({"see also", "see generally", "see by analogy", "cf"})
UNSUPPORTIVE_SIGNALS = frozenset(
    {"but see", "contra", "affirmed", "affirming", "reversed", "reversing", "overruled", "leave refused"}
)
_FEWEST_WORDS_TO_TRACE = 6


@dataclass(frozen=True)
class Examination:
    evidence: tuple[Evidence, ...] = ()
    pinpoint: tuple[str, ...] = ()
    named: tuple[str, ...] = ()
    """The pinpoint's paragraphs that the decision has."""
    signal: str = ""
    unmarked_dissents: Mapping[str, Opinion] = field(default_factory=dict)
    """The paragraphs of the dissents that the citation does not say that it cites."""
    quoted_at: tuple[str, ...] = ()
    """The paragraphs that a long quotation comes from."""
    has_untraced_quotation: bool = False
    """Whether it gives words as this decision's that the decision has nothing like."""
    is_shared: bool = False
    """Whether a list of authorities backs the statement, each perhaps only a part of it."""
    borrowed: list[str] = field(default_factory=list)
    """The content words that it quotes from other sources."""

    @property
    def is_loose(self) -> bool:
        """A "see also" promises less than a bare citation."""
        return self.signal in LOOSE_SIGNALS

    @property
    def claims_support(self) -> bool:
        """Not so for "contra", or for a case's history."""
        return self.signal not in UNSUPPORTIVE_SIGNALS


def examine(subject: Subject) -> Examination:
    checks = (wrong_name, no_such_paragraph, quoted_from_elsewhere, dissent, misquoted)
    untraced = [found.quoted.length for found in subject.quotations if not found.paragraphs]
    return Examination(
        evidence=tuple(evidence for check in checks for evidence in check(subject)),
        pinpoint=subject.use.pinpoint,
        named=subject.named,
        signal=subject.use.signal,
        unmarked_dissents=_unmarked_dissents(subject),
        quoted_at=subject.quoted_at,
        has_untraced_quotation=max(untraced, default=0) >= _FEWEST_WORDS_TO_TRACE,
        is_shared=subject.use.sentence.count(";") > subject.use.fragment.count(";"),
        borrowed=borrowed_words(subject),
    )


def _unmarked_dissents(subject: Subject) -> dict[str, Opinion]:
    decision = subject.decision
    unmarked = {opinion for opinion in decision.opinions if opinion.kind == "dissent"}
    unmarked = {opinion for opinion in unmarked if not acknowledges(subject, opinion)}
    if not unmarked:
        return {}
    opinions = {number: decision.opinion_of(number) for number in subject.numbers}
    return {number: opinion for number, opinion in opinions.items() if opinion in unmarked}
