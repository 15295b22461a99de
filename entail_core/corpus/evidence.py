"""Whether a text that shares a citation with a known decision is a version of it."""

import re
from enum import Enum, auto
from typing import NamedTuple

from entail_core.corpus.records import Listing, Version, conceal
from entail_core.corpus.texts import Texts
from entail_core.corpus.wording import may_share_parties, overlap, parties
from entail_core.law.decision import Decision
from entail_core.law.references import NEUTRAL, is_case_number, is_docket
from entail_core.storage.digest import digest

_LEAST_OVERLAP = 0.5
"""A correction changes a few sentences, and anonymising a few words in many. Unrelated decisions share far less."""
_LEAST_OVERLAP_FOR_OTHER_PARTIES = 0.8
"""Short decisions of one court can be half boilerplate."""
NEARLY_ALL = 0.9
_LEAST_LENGTH = 0.8
_WORDS_ALWAYS_DISPENSABLE = 100
"""About a paragraph, which is much of a short decision."""
_MOST_WORDS_OF_A_NOTICE = 200
_FEWEST_PARAGRAPHS_TO_MATCH = 10
"""Two longer texts with one citation and as many paragraphs are no coincidence."""


class Relation(Enum):
    VERSION = auto()
    CONFLICT = auto()
    DISTINCT = auto()


class Finding(NamedTuple):
    relation: Relation
    objection: str = ""
    """Why a conflict is no version."""


def relate(listing: Listing, new: Version, texts: Texts, *, in_place: bool = False) -> Finding:
    """`in_place` says that `new` has taken the place of a version of `listing` in its file."""
    old = _counterpart(listing, new)
    shared_keys = [key for key in new.keys if conceal([key])[0] in listing.keys]
    claims_it = bool(listing.own_keys & new.own_keys) or listing.name_digest == digest(new.citation)
    has_known_words = any(version.wording == new.wording for version in listing.versions)
    if _is_another_document(old, new, shared_keys) and not (in_place and has_known_words):
        return Finding(Relation.DISTINCT)
    if not claims_it and _are_numbered_apart(old, new):
        return Finding(Relation.DISTINCT)
    if has_known_words:
        return Finding(Relation.VERSION)
    if not old.is_held:
        return _relate_to_tombstone(listing, new, claims_it)
    objection = objection_to(old, new, texts)
    if objection is None:
        return Finding(Relation.VERSION)
    # Several documents of a case have its number, and a parallel citation may be a slip.
    is_a_weak_claim = not claims_it or all(map(is_docket, shared_keys))
    is_a_document = not is_slight(new, old) or (new.is_numbered and new.kind is not None and old.kind is None)
    if is_a_weak_claim and is_a_document and not in_place:
        return Finding(Relation.DISTINCT)
    return Finding(Relation.CONFLICT, objection)


def objection_to(old: Version, new: Version, texts: Texts) -> str | None:
    """Why `new` cannot be a correction, a copy or a translation of `old`."""
    if old.wording == new.wording:
        return None
    if old.is_numbered and not new.is_numbered:
        return "it has no numbered paragraphs"
    before, after = texts.read(old.digest), texts.read(new.digest)
    if _is_a_notice_of(old, new) and may_share_parties(before, after):
        return None
    if old.is_english != new.is_english:
        if _have_like_lengths(old, new) and _may_be_a_translation(before, after):
            return None
        return "it is in another language, and seems to be no translation"
    if new.words < min(_LEAST_LENGTH * old.words, old.words - _WORDS_ALWAYS_DISPENSABLE):
        return f"it has {new.words:,} words against {old.words:,}"
    kept, inherited = overlap(before, after)
    least_kept = _LEAST_OVERLAP if may_share_parties(before, after) else _LEAST_OVERLAP_FOR_OTHER_PARTIES
    if kept >= NEARLY_ALL or (kept >= least_kept and inherited >= _LEAST_OVERLAP):
        return None
    return f"only {min(kept, inherited):.0%} of their wording is shared"


def is_slight(version: Version, other: Version) -> bool:
    """Whether it is a note or a summary beside `other`."""
    return (other.is_numbered and not version.is_numbered) or 2 * version.words < other.words


def could_be_a_copy(tombstone: Version, version: Version) -> bool:
    """Format 1 kept no length of what it withdrew."""
    return not tombstone.words or _have_like_lengths(tombstone, version)


def _counterpart(listing: Listing, new: Version) -> Version:
    """The version to compare with: a translation's correction is one of the translation."""
    if listing.standing.is_english and not new.is_english:
        translations = [version for version in listing.held if not version.is_english]
        if translations:
            return translations[-1]
    return listing.standing


def _is_another_document(old: Version, new: Version, shared_keys: list[str]) -> bool:
    """Whether they are two documents of one case, such as an opinion and the judgment."""
    if any(key.startswith(NEUTRAL) for key in shared_keys):
        return False
    if old.kind and new.kind and old.kind != new.kind:
        return True
    is_a_note = old.is_numbered and not new.is_numbered and new.kind is None  # A memo has a date of its own too.
    dates_differ = bool(old.date and new.date and old.date != new.date)
    return dates_differ and all(map(is_case_number, shared_keys)) and not is_a_note


def _relate_to_tombstone(listing: Listing, new: Version, claims_it: bool) -> Finding:
    """There is no text to compare with. In doubt, a withdrawn decision stays out."""
    old = listing.standing
    if is_slight(new, old) and not listing.is_withdrawn:
        return Finding(Relation.CONFLICT, "it is far slighter than the text that was withdrawn")
    if claims_it or is_slight(new, old) or could_be_a_copy(old, new):
        return Finding(Relation.VERSION)
    return Finding(Relation.DISTINCT)


def _are_numbered_apart(old: Version, new: Version) -> bool:
    """Whether they have different numbers in one series. No decision starts on two pages of a report."""
    if not old.is_held or old.keys[0] == new.keys[0]:
        return False
    return re.sub(r"\d+", "", old.keys[0]) == re.sub(r"\d+", "", new.keys[0])


def _is_a_notice_of(old: Version, new: Version) -> bool:
    """Whether `old` only stood in for the decision until its text came."""
    if old.is_numbered or new.words < 2 * old.words:
        return False
    if old.caption and old.caption == new.caption:
        return True
    return new.is_numbered and old.words <= _MOST_WORDS_OF_A_NOTICE


def _may_be_a_translation(first: Decision, second: Decision) -> bool:
    """A name such as "Reference re Senate Reform" has no word in common with its translation."""
    first_parties, second_parties = parties(first), parties(second)
    if not (first_parties and second_parties) or first_parties & second_parties:
        return True
    return len(first.paragraphs) == len(second.paragraphs) >= _FEWEST_PARAGRAPHS_TO_MATCH


def _have_like_lengths(first: Version, second: Version) -> bool:
    return max(first.words, second.words) <= 2 * min(first.words, second.words)
