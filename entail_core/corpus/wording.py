"""A decision's words and its parties' names: what two texts are compared by."""

import re

from entail_core.corpus.records import Version
from entail_core.law.decision import Decision
from entail_core.law.references import find_references, is_docket, taught_by
from entail_core.storage.digest import digest
from entail_core.text.cleaning import clean_paragraph
from entail_core.text.vocabulary import STOP_WORDS

FEWEST_TELLING_WORDS = 100
"""Without its parties' names, a shorter text may be a formula that many decisions share."""
_WORD = re.compile(r"\w+")
_CAPTION_CHARACTERS = 300
_IN_ANY_CAPTION = {"v", "c", "r", "re", "inc", "ltd", "co", "citation", "neutral", "number"}
_PSEUDONYMS = {"doe", "roe", "john", "jane", "anonymous", "applicant", "appellant", "claimant", "person", "redacted"}
_MOST_LETTERS_OF_INITIALS = 3


def describe(decision: Decision, name: str, sources: tuple[str, ...], reader: int) -> Version:
    """`name` is the digest that the text is stored by."""
    words = _words(decision)
    citation = decision.citations[0]
    if decision.kind == "opinion" and is_docket(decision.keys[0]):
        citation += " (opinion)"  # It shares its case number with the judgment.
    return Version(
        digest=name,
        sources=sources,
        reader=reader,
        citation=citation,
        keys=decision.keys,
        kind=decision.kind,
        date=decision.date,
        year=decision.year,
        is_english=decision.is_english,
        is_numbered=any(clean_paragraph(text, number) for number, text in decision.candidates),
        words=len(words),
        wording=digest(" ".join(words)),
        caption=_caption(decision),
        parties=_digest_of_words(parties(decision)),
        series=str(taught_by(decision.citations)),
        warning=decision.numbering_warning,
        body=digest(*(part for paragraph in decision.candidates for part in paragraph)),
    )


def overlap(old: Decision, new: Decision) -> tuple[float, float]:
    """The share of the old text's runs of three words that the new one keeps, and of its own that it inherits."""
    before, after = _runs(old), _runs(new)
    shared = len(before & after)
    return shared / max(len(before), 1), shared / max(len(after), 1)


def parties(decision: Decision) -> set[str]:
    """The words of its name, or else of the line that gives its citation."""
    return words_of_a_name(decision.name or _line_with_its_citation(decision))


def words_of_a_name(name: str) -> set[str]:
    return set(_words_without_citations(name)) - STOP_WORDS - _IN_ANY_CAPTION


def parties_digest(name: str) -> str:
    """What `Version.parties` is for a decision of this name."""
    return _digest_of_words(words_of_a_name(name))


def may_share_parties(first: Decision, second: Decision) -> bool:
    """True also where either names none."""
    first_parties, second_parties = parties(first), parties(second)
    return 2 * len(first_parties & second_parties) >= min(len(first_parties), len(second_parties))


def name_other_parties(first: Decision, second: Decision) -> bool:
    """Whether each names somebody whom the other does not. Initials and pseudonyms are nobody."""
    first_parties, second_parties = parties(first), parties(second)
    return _has_a_real_name(first_parties - second_parties) and _has_a_real_name(second_parties - first_parties)


def _digest_of_words(words: set[str]) -> str:
    return digest(*sorted(words)) if words else ""


def _has_a_real_name(words: set[str]) -> bool:
    return any(len(word) > _MOST_LETTERS_OF_INITIALS for word in words - _PSEUDONYMS)


def _line_with_its_citation(decision: Decision) -> str:
    for line in decision.head.splitlines():
        if any(reference.key in decision.keys for reference in find_references(line)):
            return line
    return ""


def _caption(decision: Decision) -> str:
    words = _WORD.findall(decision.name or "") + _words_without_citations(decision.head[:_CAPTION_CHARACTERS])
    return digest(decision.date, *words) if words else ""


def _words(decision: Decision) -> list[str]:
    if decision.paragraphs:
        return _WORD.findall(" ".join(text for _, text in decision.paragraphs).casefold())
    return _words_without_citations(decision.unnumbered)


def _words_without_citations(text: str) -> list[str]:
    pieces, start = [], 0
    for reference in find_references(text):
        pieces.append(text[start : reference.start])
        start = reference.end
    return _WORD.findall(" ".join([*pieces, text[start:]]).casefold())


def _runs(decision: Decision) -> set[tuple[str, str, str]]:
    words = _words(decision)
    return set(zip(words, words[1:], words[2:], strict=False))
