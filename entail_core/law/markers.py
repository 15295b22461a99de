"""The numbers in a text that may mark paragraphs, each weighed by what stands around it."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from entail_core.law.bylines import REACH, find_byline
from entail_core.law.headings import may_be_a_heading, reads_as_prose
from entail_core.law.layout import Block, Role

BRACKETED, DOTTED, BARE = "[1]", "1.", "1"

_FOLLOWS = r"(?=[A-ZÀ-ÝĀ-Ž“\"‘'«(\[.…\d$£€]|[a-z]{1,20}[ ’']?[A-Z])"
_MARKER = re.compile(
    rf"[\[\d](?<!\S.)(?:(?<=\[) ?\d{{1,4}} ?\]\.?\s{{0,3}}|(?<=\d)\d{{0,3}}(?:\.?\s{{1,3}}|\.(?=[A-Z“\"]))){_FOLLOWS}"
    r"|[\[\d](?<![^\n].)(?:(?<=\[)\d{1,3}\]|(?<=\d)\d{0,2}\.) (?=\S)"
)
_GIVEN_NUMBER = re.compile(r"\W{0,2}(\d{1,4})[^\w\s]{0,2}(?:\s|$)")
_CONTEXT = 14
_PINPOINTS_IT = re.compile(r"\b(?:at|paras?\.?|paragraphs?)\s$")
_WORD_POINTS_TO_IT = re.compile(
    r"(?i:\b(?:and|to|of|in|on|see|paras?|paragraphs?|pp?|ss?|sections?|articles?|art|rule|no|vol)|[,–-])\s$"
)
_ABBREVIATION_POINTS_TO_IT = re.compile(r"(?<![\w.’'])(?:[Pp]aras?|pp?|[Ss]s?|[Aa]rts?|[Nn]os?|[Vv]ol)\.\s$")
_AFTER_A_SENTENCE = re.compile(r"[.?!][”\"’')\]]?_{0,14}\s$")
_AFTER_A_BYLINE = re.compile(r"(?:[—―:]|--|\. –|\bby|\bpar) $")
_MONTH = re.compile(r"(?:January|February|March|April|May|June|July|August|September|October|November|December) \d")
_TITLE_OF_THE_REASONS = re.compile(
    r"(?im)^(?:(?:approved |oral |written )?(?:judgment|decision|determination|endorsement|jugement)"
    r"|(?:\w+ and )?(?:oral |written )?reasons(?: for (?:the )?\w+| and \w+){0,2}|motifs(?: d[eu] [\w ’']{1,30})?):?\n"
    r"(?:[^\n]{0,80}[^\n.:]\n){0,3}\Z"
)
_LONGEST_TITLE = 100
_LONGEST_WRAPPED_TITLE = 45

# Weights. A sequence of markers scores their sum, less its costs.
_GIVEN = 2.0
_BRACKETED_AT_LINE_START = 1.5
_PLAIN = 1.0
_IN_A_WRAPPED_SENTENCE = 0.8
_INLINE_AFTER_A_SENTENCE = 0.35
_INLINE_AFTER_A_WORD = 0.15
_ONLY_TO_FILL_A_GAP = -0.2
_OPENING_BONUS = 1.0
_SHARE_IF_INNER = 0.3
_SHARE_IF_TITLE = 0.6
_QUOTED_DISCOUNT = 0.3


class Marker(NamedTuple):
    number: int
    start: int
    end: int
    style: str
    """One of the three ways to type a number, or the name of a list that the format counts."""
    weight: float
    role: Role
    """What the format says of its line."""
    is_plain: bool
    """It starts a line, and nothing suggests that it is quoted, referred to or a heading's."""
    is_title: bool
    """Its line reads as a heading."""
    opens_reasons: bool
    """It is a 1 under a judge's name or a title such as "Reasons for Judgment"."""

    @property
    def is_given(self) -> bool:
        return self.role is Role.NUMBERED


def find_markers(text: str, blocks: Mapping[int, Block], wrapped: bool) -> Iterator[Marker]:
    """`blocks` are the lines that the format describes, by their offsets. Footnotes are blanked with underscores."""
    opened_at = 0
    quoted_runs: dict[str, tuple[int, int]] = {}
    for number, start, end, style, weight in _candidates(text, blocks, wrapped):
        role = blocks[start].role if start in blocks else Role.TEXT
        before = text[max(0, start - _CONTEXT) : start]
        starts_line = before[-1:] in ("", "\n")
        is_title = starts_line and style != BRACKETED and (role is Role.HEADING or _is_title(text, end, wrapped))
        opens_reasons = False
        if number == 1 and not is_title and role is not Role.INNER and (starts_line or _AFTER_A_BYLINE.search(before)):
            # A name or a title opens one run of numbers, and not also a list in its first paragraph.
            opens_reasons = _opens_reasons(text[max(opened_at, start - REACH) : start], text[end : end + REACH])
            opened_at = end if opens_reasons else opened_at
        is_plain = starts_line and weight >= _IN_A_WRAPPED_SENTENCE and not is_title and role is not Role.INNER
        if style != BRACKETED and not _AFTER_A_SENTENCE.search(before):
            # It may follow a heading, but it may also be a report's volume after a line break.
            is_plain = is_plain and not wrapped and before[-2:-1].isalpha()
        # A colon opens a quotation or a list, whose next numbers follow on from it.
        last_quoted, depth = quoted_runs.pop(style, (-1, 0))
        continues_quotation = last_quoted + 1 == number
        if opens_reasons:
            weight += _OPENING_BONUS
        elif continues_quotation or before.rstrip().endswith((":", ";", ":-")):
            depth = depth + 1 if continues_quotation else 1
            weight *= 1 - _QUOTED_DISCOUNT / depth
            is_plain = False
            # Where the format shows a quotation, it also shows its end.
            if role is not Role.INNER:
                quoted_runs[style] = (number, depth)
        if role is Role.HEADING:
            weight = _ONLY_TO_FILL_A_GAP
        elif role is Role.INNER:
            weight *= _SHARE_IF_INNER
        elif is_title:
            weight *= _SHARE_IF_TITLE
        yield Marker(number, start, end, style, weight, role, is_plain, is_title, opens_reasons)


def _candidates(text: str, blocks: Mapping[int, Block], wrapped: bool) -> list[tuple[int, int, int, str, float]]:
    """Number, start, end, style and weight, in the text's order."""
    found = []
    for start, block in blocks.items():
        if block.role is Role.NUMBERED and (given := _GIVEN_NUMBER.match(text, start)):
            found.append((int(given[1]), start, given.end(), block.series, _GIVEN))
    has_given_numbers = bool(found)
    body_start = max(
        (start + len(block.text) for start, block in blocks.items() if block.role is Role.FRONT), default=0
    )
    for match in _MARKER.finditer(text, body_start):
        start, typed = match.start(), match[0]
        style = BRACKETED if typed[0] == "[" else DOTTED if "." in typed else BARE
        before = text[max(0, start - _CONTEXT) : start]
        if has_given_numbers:
            is_given = start in blocks and blocks[start].role is Role.NUMBERED
            if is_given or before[-1:] not in ("", "\n"):
                continue
        if style == BARE and _MONTH.match(text, match.end()):
            continue
        if weight := _weight(before, style, wrapped):
            found.append((int(typed.strip("[]. \n")), start, match.end(), style, weight))
    return sorted((candidate for candidate in found if candidate[0]), key=lambda candidate: candidate[1])


def _weight(before: str, style: str, wrapped: bool) -> float:
    """How much a number looks like a marker, from the characters before it."""
    starts_line = before[-1:] in ("", "\n")
    if _PINPOINTS_IT.search(before):
        return 0.0
    if wrapped or not starts_line:
        if _WORD_POINTS_TO_IT.search(before):
            return _ONLY_TO_FILL_A_GAP if starts_line else 0.0
        # A sentence may end in "no." or "art." too.
        if style != BRACKETED and _ABBREVIATION_POINTS_TO_IT.search(before):
            return _ONLY_TO_FILL_A_GAP if starts_line else 0.0
    # Headings and lists are numbered with full stops, but never in brackets.
    if style == BRACKETED:
        return _BRACKETED_AT_LINE_START if starts_line else _PLAIN
    if _AFTER_A_SENTENCE.search(before):
        return _PLAIN if starts_line else _INLINE_AFTER_A_SENTENCE
    if starts_line:
        return _IN_A_WRAPPED_SENTENCE if wrapped else _PLAIN
    return _INLINE_AFTER_A_WORD if before[-2:-1].isalpha() or before.endswith(("— ", "― ", "-- ")) else 0.0


def _is_title(text: str, start: int, wrapped: bool) -> bool:
    longest = _LONGEST_WRAPPED_TITLE if wrapped else _LONGEST_TITLE
    end = text.find("\n", start, start + longest)
    if end < 0 or text[end + 1 : end + 2].islower():
        return False
    line = text[start:end].rstrip("_")
    return may_be_a_heading(line) and not line.endswith((":", "-", "—", "–")) and not reads_as_prose(line)


def _opens_reasons(before: str, after: str) -> bool:
    return bool(_TITLE_OF_THE_REASONS.search(before) or find_byline(before, after, is_first=True))
