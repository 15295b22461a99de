"""The words that a sentence quotes."""

import re
from dataclasses import dataclass

_QUOTATION = re.compile(
    r"“(?P<curly>(?:[^“”]|“[^“”]{0,300}”){1,3000})”"
    r"|« ?(?P<french>[^«»]{1,3000}?) ?»"
    r"|(?<![\w.,])\"(?P<straight>[^\"]{1,3000})\""
    # An apostrophe is followed by a letter, or follows a plural that a later mark shows not to be the end.
    r"|(?<![\w.,])[‘'](?P<single>(?:[^‘’']|[’'](?=\w)|(?<=s)[’'](?= [^‘’']{1,300}[’'](?!\w))){1,3000})[’'](?!\w)"
)
_DEFINES_A_TERM = re.compile(r"\((?:the |hereinafter |an? |ci-après )?$")
_NAMES_A_TERM = re.compile(r"\b(?:referred to as|known as|called) (?:the |an? )?$")
_LONGEST_DEFINITION = 20
_MOST_WORDS_IN_A_TERM = 4


@dataclass(frozen=True, slots=True)
class Quotation:
    start: int
    end: int
    words: str
    """Without the marks around them."""


def quotations_in(text: str) -> list[Quotation]:
    """The outermost ones. A term that is defined in brackets, as in (the “Act”), is none."""
    return [
        Quotation(*found.span(), found[found.lastgroup or 0].strip())
        for found in _QUOTATION.finditer(text)
        if not _is_a_definition(text, found)
    ]


def without_marks(block: str) -> str:
    """A block quotation may have quotation marks around it too."""
    if block.startswith(tuple("“\"‘'«")):
        return re.sub(r" ?[”\"’'»]\.?$", "", block[1:].lstrip())
    return block


def _is_a_definition(text: str, found: re.Match[str]) -> bool:
    if _NAMES_A_TERM.search(text, max(0, found.start() - _LONGEST_DEFINITION), found.start()):
        return True
    opens = _DEFINES_A_TERM.search(text, max(0, found.start() - _LONGEST_DEFINITION), found.start())
    return bool(opens) and text.startswith(")", found.end()) and found[0].count(" ") < _MOST_WORDS_IN_A_TERM
