"""Cut a draft into passages, so that none of its text is left out.

The numbered paragraphs are those that `link` would read. What that reader drops, such as the head, headings and a
schedule, becomes passages without a number.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from entail_core.drafts.lines import Wrapping
from entail_core.drafts.unnumbered import unnumbered_passages
from entail_core.law.footnotes import NOTE, without_notes
from entail_core.law.headings import may_be_a_heading
from entail_core.law.layout import Block, Role
from entail_core.law.markers import BRACKETED, Marker, find_markers
from entail_core.law.paragraphs import split_paragraphs

_HEADNOTE = re.compile(r"(?i)(?:head ?notes?|held|catchwords|cases cited)\b")


class Passage(NamedTuple):
    number: str | None
    """Several passages have the same one where the numbering starts again."""
    text: str


def passages_of(lines: Sequence[Block], wrapping: Wrapping) -> list[Passage]:
    ones = _first_paragraphs(lines, wrapping)
    start, end = _end_of_a_headnote(lines, ones), len(lines)
    later: list[Passage] = []
    for restart in reversed(list(_restarts(lines, {place: ones[place] for place in ones if place >= start}))):
        part = list(_Part(lines[restart:end], wrapping).passages())
        numbers = [int(passage.number) for passage in part if passage.number]
        # After a quoted list, the numbers go on from where they were.
        if numbers and numbers == list(range(1, len(numbers) + 1)):
            later, end = part + later, restart
    headnote = [Passage(None, text) for text in unnumbered_passages(lines[:start], wrapping)]
    return [*headnote, *_Part(lines[start:end], wrapping).passages(), *later]


def _end_of_a_headnote(lines: Sequence[Block], ones: dict[int, Marker]) -> int:
    """Its numbered points are no paragraphs. 0 if there is none."""
    opening = next((place for place, marker in ones.items() if marker.opens_reasons), 0)
    has_points = opening > min(ones, default=0)
    return opening if has_points and any(_HEADNOTE.match(line.text) for line in lines[:opening]) else 0


def _joined(lines: Sequence[Block]) -> tuple[str, dict[int, Block]]:
    """The text, and all its lines by their offsets."""
    offsets = accumulate((len(line.text) + 1 for line in lines), initial=0)
    return "\n".join(line.text for line in lines), dict(zip(offsets, lines, strict=False))


def _first_paragraphs(lines: Sequence[Block], wrapping: Wrapping) -> dict[int, Marker]:
    """The numbers that may mark a paragraph 1, by their lines."""
    text, by_offset = _joined(lines)
    places = {offset: place for place, offset in enumerate(by_offset)}
    blanked = NOTE.sub(lambda found: "_" * len(found[0]), text)
    return {
        places[marker.start]: marker
        for marker in find_markers(blanked, by_offset, wrapping.is_wrapped)
        if marker.number == 1 and marker.start in places and not marker.is_title and marker.role is not Role.INNER
    }


def _restarts(lines: Sequence[Block], ones: dict[int, Marker]) -> Iterator[int]:
    """The lines at which the paragraphs may be numbered from 1 again, as in the parts of a factum."""
    for (_, earlier), (place, marker) in pairwise(ones.items()):
        before = without_notes(lines[place - 1].text)
        if before.endswith(":"):
            continue  # It opens a list or a quotation.
        follows_a_heading = lines[place - 1].role is Role.HEADING or may_be_a_heading(before)
        if follows_a_heading or marker.style == earlier.style == BRACKETED:
            yield place


class _Part:
    """Lines that are numbered once, or not at all."""

    def __init__(self, lines: Sequence[Block], wrapping: Wrapping) -> None:
        self._text, self._lines = _joined(lines)
        self._wrapping = wrapping

    def passages(self) -> Iterator[Passage]:
        split = split_paragraphs(self._text, self._lines, self._wrapping.is_wrapped)
        position = 0
        for number, text in split.paragraphs:
            span = self._marker_of(number, text, max(position, len(split.head)))
            traced = self._trace(text, span[1]) if span else None
            # A paragraph that cannot be traced is still read, as a part of the text without a number.
            if span and traced:
                yield from self._unnumbered(self._between(position, span[0]))
                position, headings = traced
                yield Passage(number, text)
                yield from self._unnumbered(headings)
        yield from self._unnumbered(self._between(position, len(self._text)))

    def _marker_of(self, number: str, paragraph: str, position: int) -> tuple[int, int] | None:
        """The span of the number that stands before the paragraph's first words."""
        words = paragraph.replace("\n", " ")
        for found in re.compile(rf"[\[(]? ?(?<!\d)0*{number}(?!\d)(?: ?[\]).]{{1,2}})?\s*").finditer(
            self._text, position
        ):
            line = self._rest_of_line(found.end())
            if words and line and (words.startswith(line) or line.startswith(words)):
                return found.span()
        return None

    def _trace(self, paragraph: str, position: int) -> tuple[int, list[Block]] | None:
        """Where the paragraph ends, and the lines within it that it leaves out."""
        words = paragraph.replace("\n", " ")
        left_out: list[Block] = []
        while position < len(self._text):
            line = self._rest_of_line(position)
            if line.startswith(words):
                return position + len(words), left_out
            if words.startswith(f"{line} "):
                words = words[len(line) + 1 :]
            else:
                left_out += self._between(position, position + len(line))
            position += len(line) + 1
        return None

    def _rest_of_line(self, position: int) -> str:
        end = self._text.find("\n", position)
        return self._text[position:end] if end >= 0 else self._text[position:]

    def _between(self, start: int, end: int) -> list[Block]:
        blocks = []
        for line in self._text[start:end].split("\n"):
            if line.strip():
                blocks.append(Block(line.strip(), self._lines[start].role if start in self._lines else Role.TEXT))
            start += len(line) + 1
        return blocks

    def _unnumbered(self, lines: Sequence[Block]) -> Iterator[Passage]:
        return (Passage(None, text) for text in unnumbered_passages(lines, self._wrapping))
