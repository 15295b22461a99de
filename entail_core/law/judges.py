"""How a judge is named."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_SURNAME = r"[A-ZÀ-Ý][\w’'‐-]{1,20}"
TITLE = (
    r"(?:(?:(?:Chief|Mrs?|Ms|Madam|Lord|Lady)\.? )?Justice|Lord|Lady|Baroness|Sir|Dame"
    r"|(?:H(?:is|er) Honour |(?:Upper )?Tribunal |District )?Judge|(?:[Ll][ea]s? )?juges?(?: en chef)?)"
)
_POST = r"(?:(?:A\.?)?(?:[CLD]\.? ?)?(?:JJ?|MR|PSC|DPSC|JSC|NPJ|LC|V-C)\b\.?(?:A\b\.?)?)"
JUDGE = (
    rf"(?:{TITLE} {_SURNAME}(?: {_SURNAME}(?<!Lord))?(?: of [A-Z][\w‐-]{{1,30}})?(?: {_POST})?"
    rf"|(?:{_SURNAME}(?:,? and |, (?={_SURNAME}(?:,| and ))| )){{1,5}}{_POST})"
)

_TITLED = re.compile(rf"\b{TITLE} (?P<titled>{_SURNAME})|(?P<posted>{_SURNAME}) {_POST}(?! ?\d)")
_CUES = ("colleague", "learned friend", " judge,", " judge (", "I agree with")
_LOCAL_JUDGE = re.compile(
    rf"(?:colleagues?,?|learned friends?,?| judge,| judge(?= \()|I agree with) \(?(?P<judge>{JUDGE})"
)


class Judges(NamedTuple):
    """The surnames of those who sat in the case in hand."""

    local: frozenset[str]
    """The text calls them colleagues, or judges of the courts below."""
    bench: frozenset[str]
    """They wrote its opinions, and may have sat in a cited case too."""


def judges_in(text: str) -> Iterator[re.Match[str]]:
    return _TITLED.finditer(text)


def surnames(text: str) -> set[str]:
    """Of the judges that the text names."""
    return {re.sub(r"[’']s?$", "", judge["titled"] or judge["posted"]) for judge in judges_in(text)}


def judges_of(paragraphs: Iterable[str], authors: Iterable[str]) -> Judges:
    """`authors` are as their bylines write them, which may be in capitals."""
    local: set[str] = set()
    for text in paragraphs:
        if any(cue in text for cue in _CUES):
            local.update(name for named in _LOCAL_JUDGE.finditer(text) for name in surnames(named["judge"]))
    bench = {name for author in authors for name in surnames(author) | surnames(author.title())}
    return Judges(frozenset(local), frozenset(bench))
