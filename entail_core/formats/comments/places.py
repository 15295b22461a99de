"""Where in a Word file's XML a stretch of the text that was read from it lies."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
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
    """A character."""

    run: Any
    text: Any
    """The element that holds it. None where only the whole run can be commented on, as for a text box."""
    offset: int
    story: Any
    """The body, or one note. A comment cannot reach from one into another."""


class Places:
    """The file's words are aligned with the text, which has automatic numbers and lacks some headings."""

    def __init__(self, package: WordPackage, text: str) -> None:
        self._body = package.body
        self._notes = {
            (kind, attribute(note, "id")): note
            for kind in _NOTE_KINDS.values()
            for part in package.parts(f"{kind}s")
            for note in part.iterchildren(f"{{*}}{kind}")
        }
        self._boxes: list[tuple[str, Place]] = []
        pieces = [*self._story(package.body), *self._boxes]
        self._starts, self._places, written = [], [], ""
        for words, place in pieces:
            if place:
                self._starts.append(len(written))
                self._places.append(place)
            written += words
        self._read = list(_TOKEN.finditer(text))
        self._written = list(_TOKEN.finditer(written))
        self._counterparts: dict[int, int] = {}
        for block in Levenshtein.opcodes([token[0] for token in self._read], [token[0] for token in self._written]):
            if block.tag == "equal":
                read, matched = range(block.src_start, block.src_end), range(block.dest_start, block.dest_end)
                self._counterparts.update(zip(read, matched, strict=True))

    def between(self, start: int, end: int) -> tuple[Place, Place]:
        """The first and the last character of `text[start:end]`. Words that are not found get the opening run."""
        numbers = range(*(bisect_left(self._read, edge, key=re.Match.start) for edge in (start, end)))
        tokens = [self._written[self._counterparts[number]] for number in numbers if number in self._counterparts]
        spans = [(self._at(token.start()), self._at(token.end() - 1)) for token in tokens]
        if len(spans) * 2 < len(numbers) or not spans:
            opening = next(place for place in self._places if place.story is self._body)._replace(text=None)
            return opening, opening
        story, _ = Counter(first.story for first, _ in spans).most_common(1)[0]
        spans = [span for span in spans if span[0].story is story]
        return spans[0][0], spans[-1][1]

    def _at(self, position: int) -> Place:
        piece = bisect_right(self._starts, position) - 1
        return self._places[piece]._replace(offset=position - self._starts[piece])

    def _story(self, story: Any) -> Iterator[tuple[str, Place | None]]:
        for paragraph in paragraphs_in(story):
            yield from self._pieces(paragraph, story, None)
            yield " ", None

    def _pieces(self, parent: Any, story: Any, run: Any) -> Iterator[tuple[str, Place | None]]:
        for element in parent:
            name = local_name(element)
            if name == "t" and run is not None:
                yield element.text or "", Place(run, element if parent is run else None, 0, story)
            elif name in _SPACES:
                yield " ", None
            elif name in _NOTE_KINDS:
                note = self._notes.pop((_NOTE_KINDS[name], attribute(element, "id")), None)
                yield " ", None
                yield from () if note is None else self._story(note)
            elif name in _DRAWINGS:
                lines = ("".join(line.itertext("{*}t")) for line in element.iterfind(".//{*}txbxContent//{*}p"))
                self._boxes.append((" ".join(lines) + " ", Place(run, None, 0, story)))
            elif name == "r" and run is None:
                if not is_on(element.find("{*}rPr"), "vanish"):
                    yield from self._pieces(element, story, element)
            elif name not in _UNREAD:
                yield from self._pieces(element, story, run)
