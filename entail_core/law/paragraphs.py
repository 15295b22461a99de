"""Split a decision at its paragraph numbers.

Quotations, lists and years have numbers too, so the markers are chosen together, as the best rising sequence.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from entail_core.law.bylines import REACH, Byline, find_byline
from entail_core.law.footnotes import NOTE
from entail_core.law.headings import ends_a_sentence
from entail_core.law.layout import Block, Role
from entail_core.law.markers import BRACKETED, Marker, find_markers
from entail_core.law.trimming import is_wrapped, trimmed

_MOST_SKIPPED = 3
_SKIP_COST = 0.8
_LATE_START_COST = 3.0
_STYLE_CHANGE_COST = 0.7
# A copy may lack whole pages. Such a leap must be borne out by a longer run than a quotation usually has.
_LONGEST_LEAP = 60
_LEAP_COST = 5.0
_LEAST_SCORE = 0.5

_HEADNOTE = re.compile(r"(?im)^(?:head ?notes?|held|catchwords|the court orders that)\b")
_CONTENTS = re.compile(r"\n(?i:(?:table of )?contents|table des matières)\n")
_LONGEST_HEADNOTE = 12_000
_SHORT_TEXT = 3_000
_LEAST_SHARE_NUMBERED = 0.2
_LONGEST_MEAN_PARAGRAPH = 5_000


class Split(NamedTuple):
    head: str
    """All that stands before the first paragraph."""
    paragraphs: list[tuple[str, str]]
    """Numbers and texts. A line break in a text sets off a block, such as a quotation."""
    bylines: dict[int, Byline]
    """By the place of the paragraph that each opens."""
    restarts: bool = False
    """Whether a judge starts again at 1. Only one of the runs is then numbered."""


class _Sequence(NamedTuple):
    score: float
    last: Marker
    earlier: "_Sequence | None"


def split_paragraphs(text: str, blocks: Mapping[int, Block], known_wrapped: bool = False) -> Split:
    """`text` has single spaces, and no blank lines. `blocks` are the lines that its format describes, by offset."""
    has_given_numbers = any(block.role is Role.NUMBERED for block in blocks.values())
    wrapped = known_wrapped or (not has_given_numbers and is_wrapped(text))
    blanked = NOTE.sub(lambda found: "_" * len(found[0]), text)
    candidates = _after_the_headnote(list(find_markers(blanked, blocks, wrapped)), text)
    markers = _best_sequence(candidates)
    if not markers:
        return Split(text, [], {})
    bylines = dict(_bylines(text, markers))
    restarts = dict(_restarts(text, candidates, markers))
    ends = [marker.start for marker in markers[1:]]
    ends.append(min((start for start in restarts.values() if start > markers[-1].end), default=len(text)))
    paragraphs = []
    for place, (marker, end) in enumerate(zip(markers, ends, strict=True)):
        if byline := bylines.get(place + 1):
            end -= byline.length
        lines = list(_lines(text, marker.end, end, blocks))
        runs_on = text[end - 1 : end] != "\n" and end < len(text)
        paragraph = trimmed(lines, wrapped, is_last=marker is markers[-1], runs_on=runs_on)
        paragraphs.append((str(marker.number), paragraph))
    if not _are_paragraphs(markers, text, len(paragraphs[-1][1])):
        return Split(text, [], {})
    return Split(text[: markers[0].start], paragraphs, bylines, bool(restarts))


def _after_the_headnote(markers: list[Marker], text: str) -> list[Marker]:
    """A headnote may have more numbered points than short reasons have paragraphs."""
    ones = [marker for marker in markers if marker.number == 1 and marker.start < _LONGEST_HEADNOTE]
    opening = next((marker for marker in ones if marker.opens_reasons), None)
    if opening is None or not _HEADNOTE.search(text, 0, ones[0].start):
        return markers
    return markers[markers.index(opening) :]


def _best_sequence(markers: Iterable[Marker]) -> list[Marker]:
    best: dict[tuple[str, int], _Sequence] = {}
    best_in_any_style: dict[int, _Sequence] = {}
    leaders: dict[str, _Sequence] = {}
    last_seen: dict[tuple[str, int], int] = {}
    for marker in markers:
        number, style = marker.number, marker.style
        options: list[tuple[float, _Sequence | None]] = [(0.0 if number == 1 else -_LATE_START_COST, None)]
        for skipped in range(_MOST_SKIPPED + 1):
            if earlier := best.get((style, number - 1 - skipped)):
                options.append((earlier.score - _SKIP_COST * skipped, earlier))
        if (leader := leaders.get(style)) and 0 < number - leader.last.number <= _LONGEST_LEAP:
            options.append((leader.score - _LEAP_COST, leader))
        if leader and marker.is_given and number > leader.last.number:
            options.append((leader.score - _SKIP_COST, leader))
        if (marker.is_plain or marker.is_given) and (earlier := best_in_any_style.get(number - 1)):
            # Otherwise it goes on with a list of its own.
            follows_directly = last_seen.get((style, number - 1), -1) < earlier.last.start
            if follows_directly and not earlier.last.is_title:
                options.append((earlier.score - _STYLE_CHANGE_COST, earlier))
        score, earlier = max(options, key=lambda option: option[0])
        sequence = _Sequence(score + marker.weight, marker, earlier)
        if marker.role is not Role.INNER:
            last_seen[style, number] = marker.start
        if _beats(sequence, best.get((style, number))):
            best[style, number] = sequence
        if _beats(sequence, best_in_any_style.get(number)):
            best_in_any_style[number] = sequence
        if _beats(sequence, leader):
            leaders[style] = sequence
    winner = max(leaders.values(), key=lambda sequence: sequence.score, default=None)
    if winner is None or winner.score <= _LEAST_SCORE:
        return []
    chosen = []
    while winner:
        chosen.append(winner.last)
        winner = winner.earlier
    return chosen[::-1]


def _beats(sequence: _Sequence, rival: _Sequence | None) -> bool:
    return rival is None or sequence.score > rival.score


def _bylines(text: str, markers: list[Marker]) -> Iterator[tuple[int, Byline]]:
    previous_end = 0
    for place, marker in enumerate(markers):
        after = text[marker.end : marker.end + REACH]
        # A long table of contents may stand between a judge's name and the first paragraph.
        contents = _CONTENTS.search(text, previous_end, marker.start)
        for end in (marker.start, contents.start() + 1) if contents else (marker.start,):
            if byline := find_byline(text[max(previous_end, end - REACH) : end], after, is_first=place == 0):
                yield place, byline._replace(length=byline.length + marker.start - end)
                break
        previous_end = marker.end


def _restarts(text: str, candidates: list[Marker], chosen: list[Marker]) -> Iterator[tuple[Marker, int]]:
    """Each further 1 under a judge's name, with the offset of that name."""
    for marker in candidates:
        if marker.opens_reasons and marker is not chosen[0] and marker.style == chosen[0].style:
            before = text[max(0, marker.start - REACH) : marker.start]
            if byline := find_byline(before, "", is_first=False):
                yield marker, marker.start - byline.length


def _lines(text: str, start: int, end: int, blocks: Mapping[int, Block]) -> Iterator[Block]:
    for line in text[start:end].split("\n"):
        if stripped := line.strip():
            yield Block(stripped, blocks[start].role if start in blocks else Role.TEXT)
        start += len(line) + 1


def _are_paragraphs(markers: list[Marker], text: str, last_length: int) -> bool:
    """An unnumbered decision may still hold a short list, or a few numbered headings."""
    first = markers[0]
    if 2 * sum(marker.is_given and not marker.is_title for marker in markers) > len(markers):
        return True
    if 2 * sum(marker.is_title for marker in markers) > len(markers):
        return False
    if len(text) < _SHORT_TEXT:
        return True
    covered = markers[-1].start - first.start
    if covered > _LEAST_SHARE_NUMBERED * len(text):
        return covered / len(markers) < _LONGEST_MEAN_PARAGRAPH
    return _starts_short_reasons(first, text) and last_length < _SHORT_TEXT


def _starts_short_reasons(first: Marker, text: str) -> bool:
    """Short reasons may follow a long head, or have a long appendix."""
    if first.opens_reasons:
        return True
    if first.number != 1 or not first.is_plain:
        return False
    if first.style == BRACKETED:
        return "[1]" not in text[: first.start]  # That would be a footnote's call.
    line_before = text[: first.start - 1].rpartition("\n")[2]
    return not ends_a_sentence(line_before) and "notes" not in line_before.lower()
