"""Split a decision at its paragraph numbers.

Quotations, lists and years have numbers too, so the markers are chosen together, as the best rising sequence.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from entail_core.law.footnotes import NOTE
from entail_core.law.trimming import is_wrapped, trimmed

_FOLLOWS = r"(?=[A-ZÀ-Ý“\"‘'(\[.…\d]|[a-z]{1,20} [A-Z])"
_STYLES = (
    re.compile(rf"(?<!\S)\[ ?(\d{{1,4}}) ?\]\.?\s{{0,3}}{_FOLLOWS}"),
    re.compile(rf"(?<!\S)(\d{{1,4}})\.(?:\s{{1,3}}{_FOLLOWS}|(?=[A-Z“\"]))"),
    re.compile(rf"(?<!\S)(\d{{1,4}})\s{{1,3}}{_FOLLOWS}"),
)
_PINPOINTS_IT = re.compile(r"\b(?:at|paras?\.?|paragraphs?)\s$")
_POINTS_TO_IT = re.compile(
    r"(?:\b(?:and|to|of|in|on|see|paras?|paragraphs?|pp?|ss?|sections?|articles?|art|rule|no|vol)\.?|[,–-])\s$", re.I
)
_MONTH = re.compile(r"(?:January|February|March|April|May|June|July|August|September|October|November|December) \d")
_MOST_SKIPPED = 3
_SKIP_COST = 0.8
_LATE_START_COST = 3.0
# A copy may lack whole pages. Such a leap must be borne out by a longer run than a quotation usually has.
_LONGEST_LEAP = 60
_LEAP_COST = 5.0


class Split(NamedTuple):
    head: str
    """All that stands before the first paragraph."""
    paragraphs: list[tuple[str, str]]
    """Numbers and texts. A line break in a text sets off a block, such as a quotation."""


@dataclass(frozen=True, slots=True)
class _Marker:
    number: int
    start: int
    end: int
    score: float
    """Of the best sequence that ends here."""
    previous: int | None


def split_paragraphs(text: str) -> Split:
    """`text` has single spaces, and no blank lines."""
    wrapped = is_wrapped(text)
    blanked = NOTE.sub(lambda found: "_" * len(found[0]), text)
    _, markers = max((_best_sequence(blanked, style, wrapped) for style in _STYLES), key=lambda found: found[0])
    if not markers or not _spans_the_decision(markers, len(text)):
        return Split(text, [])
    ends = [marker.start for marker in markers[1:]] + [len(text)]
    paragraphs = [
        (str(marker.number), trimmed(text[marker.end : end], wrapped, is_last=marker is markers[-1]))
        for marker, end in zip(markers, ends, strict=True)
    ]
    return Split(text[: markers[0].start], paragraphs)


def _best_sequence(text: str, style: re.Pattern[str], wrapped: bool) -> tuple[float, list[_Marker]]:
    markers: list[_Marker] = []
    best_for: dict[int, int] = {}
    leader: int | None = None
    quoted_run: tuple[int, int] | None = None
    for match in style.finditer(text):
        number, start = int(match[1]), match.start()
        before = text[max(0, start - 14) : start]
        weight = _weight(before, style is _STYLES[0], wrapped)
        if not weight or not number or _MONTH.match(text, match.end()):
            continue
        # A colon opens a quotation or a list, whose next numbers follow on from it.
        if before.rstrip().endswith((":", ";", ":-")) or (quoted_run and quoted_run[0] + 1 == number):
            depth = quoted_run[1] + 1 if quoted_run and quoted_run[0] + 1 == number else 1
            weight, quoted_run = weight * (1 - 0.3 / depth), (number, depth)
        else:
            quoted_run = None
        options: list[tuple[float, int | None]] = [(0.0 if number == 1 else -_LATE_START_COST, None)]
        for skipped in range(_MOST_SKIPPED + 1):
            if (index := best_for.get(number - 1 - skipped)) is not None:
                options.append((markers[index].score - _SKIP_COST * skipped, index))
        if leader is not None and 0 < number - markers[leader].number <= _LONGEST_LEAP:
            options.append((markers[leader].score - _LEAP_COST, leader))
        score, previous = max(options, key=lambda option: option[0])
        if number not in best_for or score + weight > markers[best_for[number]].score:
            best_for[number] = len(markers)
            markers.append(_Marker(number, start, match.end(), score + weight, previous))
            if leader is None or markers[-1].score > markers[leader].score:
                leader = best_for[number]
    if leader is None:
        return 0.0, []
    sequence = [markers[leader]]
    while sequence[-1].previous is not None:
        sequence.append(markers[sequence[-1].previous])
    return sequence[0].score, sequence[::-1] if sequence[0].score > 0.5 else []


def _weight(before: str, bracketed: bool, wrapped: bool) -> float:
    """How much a number looks like a marker, from the characters before it."""
    starts_line = before[-1:] in ("", "\n")
    if _PINPOINTS_IT.search(before) or ((wrapped or not starts_line) and _POINTS_TO_IT.search(before)):
        return 0.0
    # Headings and lists are numbered with full stops, but never in brackets.
    if bracketed:
        return 1.5 if starts_line else 1.0
    after_sentence = bool(re.search(r"[.?!][”\"’')\]]?_{0,14}\s$", before))
    if starts_line:
        return 1.0 if after_sentence or not wrapped else 0.8
    return 0.35 if after_sentence else 0.15 if before[-2:-1].isalpha() else 0.0


def _spans_the_decision(markers: list[_Marker], length: int) -> bool:
    """An unnumbered decision may still hold a short list, or a few numbered headings."""
    if length < 3_000:
        return True
    covered = markers[-1].start - markers[0].start
    return covered > 0.2 * length and covered / len(markers) < 5_000
