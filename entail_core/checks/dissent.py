"""`dissent`: the citation relies on a dissent, and does not say so."""

import re
from collections.abc import Sequence
from itertools import takewhile

from entail_core.checks.findings import Evidence, Finding, paragraphs_named
from entail_core.checks.subject import Subject
from entail_core.checks.words import words_of
from entail_core.law.opinions import Opinion

_DISSENT = re.compile(
    r"(?i)\bdissent|\bdissiden|\bdiss\.|\b(?:motifs|juges|opinion) minoritaires?"
    r"|\b(?:the|la) minorit[yé]\b(?! (?:group|right|share|language))|\bminority (?:reasons|opinion|judgment|view)"
)
_OWN_REASONS = re.compile(r"\b(?:[Aa]s|reasons|[Cc]omme) (?:I|j[e’'])\b|\bmy (?:\w+ )?(?:reasons|opinion|judgment)\b")
_HOLDING = re.compile(r"\b(?:Court|(?P<majority>majority)) (?:has |had )?(?:held|holds|ruled|concluded|decided)\b")
_COURT = re.compile(r"\b(?:Court|Cour|majorit[yé])\b")
_TITLES = frozenset("the chief justice lord lady mr mrs madam and of j jj ja cj lj la le juge en chef et".split())
_ANOTHER_CASE = re.compile(r" [vc]\.? |^(?:(?:see|also|and|voir|aussi),? )*[A-Z]")
_OPENING = 40
"""Enough characters of a sentence to find it in its paragraph."""
_NEARBY = 150
"""In characters: about one sentence."""


def dissent(subject: Subject) -> list[Evidence]:
    """A pinpoint that also names the majority's paragraphs relies on the dissent only if it quotes from there."""
    quoted = [number for number in subject.quoted_at if number in subject.named or not subject.use.pinpoint]
    meant = quoted or subject.named
    opinions = [subject.decision.opinion_of(number) for number in meant]
    if not opinions or any(opinion.kind != "dissent" for opinion in opinions):
        return []
    if acknowledges(subject, opinions[0]) or _was_introduced(subject, opinions[0]):
        return []
    return [_in_a_dissent(meant, opinions[0])]


def _in_a_dissent(numbers: Sequence[str], opinion: Opinion) -> Evidence:
    reasons = "a partial dissent" if opinion.in_part else "a dissent"
    if opinion.author:
        reasons += f" ({opinion.author})"
    verb = "is" if len(numbers) == 1 else "are"
    message = f"{paragraphs_named(numbers).capitalize()} {verb} in {reasons}, and the citation does not say so."
    return Evidence(Finding.DISSENT, message, numbers[0])


def acknowledges(subject: Subject, opinion: Opinion) -> bool:
    """Whether a reader is told that these are a dissenting judge's reasons, and not the court's."""
    sentence = _without_other_citations(subject)
    if holding := _HOLDING.search(sentence):
        if holding["majority"] and not _DISSENT.search(subject.use.fragment):
            return False
        sentence = sentence.rpartition(holding[0])[2]  # What stands before it is about someone else.
    if _DISSENT.search(sentence) or _OWN_REASONS.search(sentence):
        return True
    author = _surnames(opinion)
    if opinion.in_part and not author.isdisjoint(words_of(sentence)):
        return True  # The paragraph may be in the part that does not dissent.
    if _COURT.search(subject.use.fragment) is None and not author.isdisjoint(words_of(subject.use.fragment)):
        return True  # The statement gives the view as that judge's own.
    return not holding and _is_said_nearby(subject, author)


def _was_introduced(subject: Subject, opinion: Opinion) -> bool:
    """Whether a short form goes back to where the text named these reasons' author. That is the place to mend."""
    use, author = subject.use, _surnames(opinion)
    if subject.references:
        return False
    if not use.name:
        before, found, _ = subject.citing_paragraph.partition(use.sentence[:_OPENING])
        return bool(found) and not author.isdisjoint(words_of(before))
    text = subject.citing.unnumbered or " ".join(text for _, text in subject.citing.paragraphs)
    before, found, _ = text.partition(use.sentence[:_OPENING])
    mentions = (before[place.start() : place.end() + _NEARBY] for place in re.finditer(re.escape(use.name), before))
    return bool(found) and any(not author.isdisjoint(words_of(mention)) for mention in mentions)


def _surnames(opinion: Opinion) -> set[str]:
    return {word for word in words_of(opinion.author or "") if len(word) > 1} - _TITLES


def _is_said_nearby(subject: Subject, author: set[str]) -> bool:
    """A discussion says once whose reasons it is about, and then refers back to them."""
    before, found, rest = subject.citing_paragraph.partition(subject.use.sentence[:_OPENING])
    if not found:
        return False
    after = rest[len(subject.use.sentence) - len(found) :][:_NEARBY]
    if _DISSENT.search(after) and not author.isdisjoint(words_of(after)):
        return True
    refers_back = not subject.references or not author.isdisjoint(words_of(before))
    if refers_back:
        return bool(_DISSENT.search(before))
    # A dissent that stands in brackets or beside a number is another citation's.
    last_words = before[-_NEARBY:]
    return bool(_DISSENT.search(last_words)) and not re.search(r"[(\d]", last_words)


def _without_other_citations(subject: Subject) -> str:
    """In a list of citations, "dissenting" belongs to the one that it stands with."""
    use = subject.use
    parts = use.sentence.split("; ")
    ours = [place for place, part in enumerate(parts) if use.name and use.name in part]
    if not ours:
        return use.sentence
    trailing = takewhile(lambda part: not _ANOTHER_CASE.search(part), parts[ours[-1] + 1 :])
    return "; ".join([use.fragment, *(parts[place] for place in ours), *trailing])
