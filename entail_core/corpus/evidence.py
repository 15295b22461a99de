"""Whether a text that shares a citation with a known decision is a version of it."""

import re
from enum import Enum, auto
from typing import NamedTuple

from entail_core.corpus.records import Listing, Version, conceal
from entail_core.corpus.texts import Texts
from entail_core.law.decision import Decision
from entail_core.law.references import NEUTRAL, find_references, is_case_number, is_docket
from entail_core.storage.digest import digest
from entail_core.text.cleaning import clean_paragraph
from entail_core.text.vocabulary import STOP_WORDS

_WORD = re.compile(r"\w+")
_LEAST_OVERLAP = 0.5
NEARLY_ALL = 0.9
_LEAST_LENGTH = 0.8
_WORDS_ALWAYS_DISPENSABLE = 100
_STUB_WORDS = 200
FEWEST_TELLING_WORDS = 30
"""Without a caption, a shorter text may be a formula that many decisions share."""
_CAPTION_CHARACTERS = 300
_IN_ANY_CAPTION = {"v", "c", "r", "re", "inc", "ltd", "co", "citation", "neutral", "number"}


class Relation(Enum):
    VERSION = auto()
    CONFLICT = auto()
    DISTINCT = auto()


class Finding(NamedTuple):
    relation: Relation
    objection: str = ""
    """Why a conflict is no version."""


def describe(decision: Decision, name: str, sources: tuple[str, ...], reader: int) -> Version:
    """`name` is the digest that the text is stored by."""
    words = _words(decision)
    caption = [*_WORD.findall(decision.name or ""), decision.date, *_bare_words(decision.head[:_CAPTION_CHARACTERS])]
    citation = decision.citations[0]
    # An opinion shares its case number with the judgment.
    is_opinion = decision.kind == "opinion" and is_docket(decision.keys[0])
    return Version(
        digest=name,
        sources=sources,
        reader=reader,
        citation=f"{citation} (opinion)" if is_opinion else citation,
        keys=decision.keys,
        kind=decision.kind,
        date=decision.date,
        year=decision.year,
        is_english=decision.is_english,
        is_numbered=any(clean_paragraph(text, number) for number, text in decision.candidates),
        words=len(words),
        wording=digest(" ".join(words)),
        caption=digest(*caption) if len(caption) > 1 else "",
        body=digest(*(part for paragraph in decision.candidates for part in paragraph)),
    )


def relate(listing: Listing, new: Version, texts: Texts, *, in_place: bool = False) -> Finding:
    """`in_place` says that `new` has taken the place of a version of `listing` in its file."""
    old = _counterpart(listing, new)
    shared = [key for key in new.keys if conceal([key])[0] in listing.keys]
    claims = bool(listing.own_keys & new.own_keys) or listing.name_digest == digest(new.citation)
    if not any(key.startswith(NEUTRAL) for key in shared):
        if old.kind and new.kind and old.kind != new.kind:
            return Finding(Relation.DISTINCT)
        if all(map(is_case_number, shared)) and old.date and new.date and old.date != new.date:
            return Finding(Relation.DISTINCT)
    if not claims and _numbered_apart(old, new):
        return Finding(Relation.DISTINCT)
    if any(version.wording == new.wording for version in listing.versions):
        return Finding(Relation.VERSION)
    if not old.is_held:
        return _relate_to_tombstone(listing, new, claims)
    objection = objection_to(old, new, texts)
    if objection is None:
        return Finding(Relation.VERSION)
    # Several documents of a case have its number, and a parallel citation may be a slip.
    is_a_document = not is_slight(new, old) or (new.is_numbered and new.kind is not None and old.kind is None)
    if is_a_document and (not claims or all(map(is_docket, shared))) and not in_place:
        return Finding(Relation.DISTINCT)
    return Finding(Relation.CONFLICT, objection)


def objection_to(old: Version, new: Version, texts: Texts) -> str | None:
    """Why `new` cannot be a correction, a copy or a translation of `old`."""
    if old.wording == new.wording:
        return None
    if old.is_numbered and not new.is_numbered:
        return "it has no numbered paragraphs"
    before, after = texts.read(old.digest), texts.read(new.digest)
    if _is_stub(old, new) and _may_share_parties(before, after):
        return None
    if old.is_english != new.is_english:
        return None if _has_like_length(old, new) else "it is in another language, and of another length"
    if new.words < min(_LEAST_LENGTH * old.words, old.words - _WORDS_ALWAYS_DISPENSABLE):
        return f"it has {new.words:,} words against {old.words:,}"
    kept, share = overlap(before, after)
    # Short decisions of one court can be half boilerplate.
    least = _LEAST_OVERLAP if _may_share_parties(before, after) else _LEAST_LENGTH
    if kept >= NEARLY_ALL or (kept >= least and share >= _LEAST_OVERLAP):
        return None
    return f"only {min(kept, share):.0%} of their wording is shared"


def overlap(old: Decision, new: Decision) -> tuple[float, float]:
    """The part of the old text's runs of three words that the new one keeps, and the part of its own that are old."""
    before, after = _runs(old), _runs(new)
    shared = len(before & after)
    return shared / max(len(before), 1), shared / max(len(after), 1)


def is_slight(version: Version, other: Version) -> bool:
    """Whether it is a note or a summary beside `other`."""
    return (other.is_numbered and not version.is_numbered) or 2 * version.words < other.words


def could_be_a_copy(tombstone: Version, version: Version) -> bool:
    """Format 1 kept no length of what it withdrew."""
    return not tombstone.words or _has_like_length(tombstone, version)


def _counterpart(listing: Listing, new: Version) -> Version:
    """The version to compare with: a translation's correction is one of the translation."""
    if listing.standing.is_english and not new.is_english:
        return next((each for each in reversed(listing.held) if not each.is_english), listing.standing)
    return listing.standing


def _relate_to_tombstone(listing: Listing, new: Version, claims: bool) -> Finding:
    """There is no text to compare with. In doubt, a withdrawn decision stays out."""
    old = listing.standing
    if is_slight(new, old) and not listing.is_withdrawn:
        return Finding(Relation.CONFLICT, "it is far slighter than the text that was withdrawn")
    if claims or is_slight(new, old) or could_be_a_copy(old, new):
        return Finding(Relation.VERSION)
    return Finding(Relation.DISTINCT)


def _numbered_apart(old: Version, new: Version) -> bool:
    """Whether they have different numbers in one series. No decision starts on two pages of a report."""
    return old.is_held and old.keys[0] != new.keys[0] and len({re.sub(r"\d+", "", v.keys[0]) for v in (old, new)}) == 1


def _is_stub(old: Version, new: Version) -> bool:
    """A notice that stood in for the decision until its text came."""
    is_a_notice = old.words <= _STUB_WORDS or (bool(old.caption) and old.caption == new.caption)
    return is_a_notice and not old.is_numbered and 2 * old.words <= new.words


def _has_like_length(first: Version, second: Version) -> bool:
    return max(first.words, second.words) <= 2 * min(first.words, second.words)


def _may_share_parties(first: Decision, second: Decision) -> bool:
    names = [_parties(first), _parties(second)]
    return not all(names) or 2 * len(names[0] & names[1]) >= min(map(len, names))


def _parties(decision: Decision) -> set[str]:
    """The words of its name, or else of the line that gives its citation."""
    lines = (line for line in decision.head.splitlines() if any(r.key in decision.keys for r in find_references(line)))
    return set(_bare_words(decision.name or next(lines, ""))) - STOP_WORDS - _IN_ANY_CAPTION


def _bare_words(text: str) -> list[str]:
    for reference in reversed(list(find_references(text))):
        text = text[: reference.start] + text[reference.end :]
    return _WORD.findall(text.casefold())


def _words(decision: Decision) -> list[str]:
    if decision.paragraphs:
        return _WORD.findall(" ".join(text for _, text in decision.paragraphs).casefold())
    return _bare_words(decision.unnumbered)


def _runs(decision: Decision) -> set[tuple[str, str, str]]:
    words = _words(decision)
    return set(zip(words, words[1:], words[2:], strict=False))
