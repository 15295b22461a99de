"""Where in a Word file's XML a stretch of the text that was read from it lies."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from rapidfuzz.distance import Levenshtein

from entail_core.formats.decisions.markup import local_name
from entail_core.formats.decisions.word_package import WordPackage, attribute, is_on
from entail_core.formats.decisions.word_text import paragraphs_in

_TOKEN = re.compile(r"\d+|[^\W\d_]+|[()\[\]]")
_NOTE_KINDS = {"footnotereference": "footnote", "endnotereference": "endnote"}
_SPACES = frozenset(("tab", "ptab", "br", "cr", "nobreakhyphen", "sym"))
_UNREAD = frozenset(("del", "movefrom", "ppr", "rpr", "fallback"))
_DRAWINGS = frozenset(("drawing", "pict", "object"))


class Place(NamedTuple):
    """A character of the body, or the run that stands there for a note or a text box.

    Word allows no comment inside a text box, and LibreOffice 7 cannot open a file that has one inside a note.
    """

    run: Any
    element: Any = None
    """The run's child that holds the character, or the note's call. None for the whole run."""
    offset: int = 0
    aside: str = ""
    """What the run stands for, such as "footnote"."""


_Piece = tuple[str, Place | None]
"""Words, and where they start. Spaces have no place."""


class Places:
    """The file's words are aligned with the text, which has automatic numbers and lacks some headings."""

    def __init__(self, package: WordPackage, text: str) -> None:
        self._notes = {
            (kind, attribute(note, "id")): note
            for kind in _NOTE_KINDS.values()
            for part in package.parts(f"{kind}s")
            for note in part.iterchildren(f"{{*}}{kind}")
        }
        self._boxes: list[_Piece] = []
        pieces = list(self._paragraphs(package.body)) + self._boxes
        starts = accumulate((len(words) for words, _ in pieces), initial=0)
        self._places = [(start, place) for start, (_, place) in zip(starts, pieces, strict=False) if place]
        self._read = list(_TOKEN.finditer(text))
        self._written = list(_TOKEN.finditer("".join(words for words, _ in pieces)))
        self._counterparts: dict[int, int] = {}
        for block in Levenshtein.opcodes([token[0] for token in self._read], [token[0] for token in self._written]):
            if block.tag == "equal":
                read, written = range(block.src_start, block.src_end), range(block.dest_start, block.dest_end)
                self._counterparts.update(zip(read, written, strict=True))

    def between(self, start: int, end: int) -> tuple[Place, Place]:
        """The first and the last place of `text[start:end]`. Words that are not in the body get its opening run."""
        tokens = range(*(bisect_left(self._read, edge, key=re.Match.start) for edge in (start, end)))
        found = [self._counterparts[token] for token in tokens if token in self._counterparts]
        if not found or 2 * len(found) < len(tokens):
            opening = Place(self._places[0][1].run, aside="header or footer")
            return opening, opening
        return self._start_of(found[0]), self._at(self._written[found[-1]].end() - 1)

    def _start_of(self, token: int) -> Place:
        """A note's call is too small to see a comment on, so the word before it is taken in."""
        place = self._at(self._written[token].start())
        if place.aside not in _NOTE_KINDS.values():
            return place
        earlier = (self._at(self._written[number].start()) for number in reversed(range(token)))
        word = next((other for other in earlier if not other.aside), None)
        return word if word and word.run.getparent() is place.run.getparent() else place

    def _at(self, position: int) -> Place:
        start, place = self._places[bisect_right(self._places, position, key=lambda pair: pair[0]) - 1]
        return place._replace(offset=position - start)

    def _paragraphs(self, parent: Any) -> Iterator[_Piece]:
        for paragraph in paragraphs_in(parent):
            yield from self._pieces(paragraph, None)
            yield " ", None

    def _pieces(self, parent: Any, run: Any) -> Iterator[_Piece]:
        for element in parent:
            name = local_name(element)
            if name == "t" and run is not None:
                yield element.text or "", Place(run, element if parent is run else None)
            elif name in _SPACES:
                yield " ", None
            elif name in _NOTE_KINDS and parent is run:
                note = self._notes.pop((_NOTE_KINDS[name], attribute(element, "id")), ())
                yield f" {self._words_in(note)}", Place(run, element, aside=_NOTE_KINDS[name])
            elif name in _DRAWINGS and run is not None:
                words = "".join(map(self._words_in, element.iter("{*}txbxContent")))
                self._boxes.append((words, Place(run, aside="text box")))
            elif name == "r" and run is None:
                if not is_on(element.find("{*}rPr"), "vanish"):
                    yield from self._pieces(element, element)
            elif name not in _UNREAD:
                yield from self._pieces(element, run)

    def _words_in(self, parent: Any) -> str:
        return "".join(words for words, _ in self._paragraphs(parent))
