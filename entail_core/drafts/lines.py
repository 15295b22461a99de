"""What one line of a draft looks like."""

import re
from typing import NamedTuple

from entail_core.law.footnotes import OPEN
from entail_core.law.full_citations import find_full_citations
from entail_core.law.headings import ends_a_sentence, ends_in_an_abbreviation, has_a_pinpoint
from entail_core.law.references import find_references
from entail_core.law.statements import substance

_MOST_TERMS_BESIDE_A_CITATION = 1
_OPENING_CHARACTERS = 25
_POINTS_BACK = re.compile(r"(?i)\b(?:ibid|idem|id\.|supra)")
_WORDS_OF_A_SHORT_FORM = re.compile(r"\b(?:paras?|supra|note|ibid)\b")
_ENDS_INSIDE_A_CITATION = re.compile(r"(?:[A-Z]\.[A-Z]\.|\[\d{4}\])$")
"""As a line does that breaks after "S.C.R." or "[1999]"."""


class Wrapping(NamedTuple):
    is_wrapped: bool
    """Whether lines break wherever they are full."""
    openings: frozenset[str] = frozenset()
    """Of the lines that are known to start a paragraph."""


def opening_of(line: str) -> str:
    """What a line is known by once the reader has dropped the blank lines, and perhaps changed its end."""
    return line[:_OPENING_CHARACTERS]


def is_finished(line: str) -> bool:
    if ends_in_an_abbreviation(line) or _ENDS_INSIDE_A_CITATION.search(line):
        return False
    return line.endswith(":") or ends_a_sentence(line)


def may_cite(line: str) -> bool:
    return OPEN in line or has_a_pinpoint(line) or bool(_POINTS_BACK.search(line)) or any(find_references(line))


def only_cites(line: str) -> bool:
    """Whether it has a citation and no statement."""
    if OPEN in line or line.endswith(":") or not may_cite(line):
        return False
    return terms_beside_citations(line) <= _MOST_TERMS_BESIDE_A_CITATION


def terms_beside_citations(line: str) -> int:
    for citation in reversed(list(find_full_citations(line))):
        line = line[: citation.start] + line[citation.end :]
    return substance(_WORDS_OF_A_SHORT_FORM.sub("", line))
