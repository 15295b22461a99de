"""`ibid` and bare pinpoints, which belong to a case only where the text shows that they do."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from entail_core.law.antecedents import Antecedent, Prominence, antecedent_of, sentence_start
from entail_core.law.full_citations import Citation
from entail_core.law.introductory_signals import NESTING
from entail_core.law.judges import local_judges
from entail_core.law.pointers import Closing, Pointer, find_pointers
from entail_core.law.voices import cites_a_statute, speakers_in, unquoted

_FARTHEST_BACK = 1500
_NEARBY = 90
_LONGEST_BRACKET = 300
_LONGEST_ENDING = 10
_FIRST_NUMBERED_YEAR = 1950
"""Older decisions are cited by page, so a paragraph number near one belongs to something else."""

_INTRODUCES_A_BLOCK = re.compile(r"(?:[:,—–]-?|\b(?:that|said|stated))$")
_BLOCK_GOES_ON = re.compile(r"[“\"‘'«(\[.…\da-z]")
_MORE_IS_QUOTED = re.compile(r"\.?\]\n(?:\. ?\. ?\.|…)")
_LIST_ITEM = re.compile(r"\(?(?:[a-z]|[ivx]{1,4}|\d{1,2})\) |[-•] ")
_BEFORE_A_SPEAKER = re.compile(r"(?:(?!that )[^.:;)\]\n]){0,20}")


def find_back_references(paragraphs: Sequence[str], named: Sequence[Sequence[Citation]]) -> Iterator[list[Citation]]:
    """For each paragraph. `named` has each one's citations in full and short forms, in order."""
    judges = local_judges(paragraphs)
    previous: _Paragraph | None = None
    for text, citations in zip(paragraphs, named, strict=True):
        paragraph = _Paragraph(text, citations, judges)
        # Most paragraphs have no pointer, and are read only if the next one needs them.
        if pointers := paragraph.pointers:
            if previous and not (citations and citations[0].start < pointers[0].start):
                paragraph.antecedent = previous.carried_over(by_ibid=pointers[0].is_ibid)
            paragraph.read()
        yield paragraph.found
        previous = paragraph


@dataclass
class _Block:
    """A block quotation."""

    source: Antecedent | None
    is_open: bool = True
    cites_others: bool = False


class _Paragraph:
    """Reads from left to right, and keeps a record of the case that was last referred to."""

    def __init__(self, text: str, named: Sequence[Citation], judges: frozenset[str]) -> None:
        self.pointers = list(find_pointers(text, named))
        self.antecedent: Antecedent | None = None
        self.found: list[Citation] = []
        self._text = text
        self._flat = text.replace("\n", " ")
        self._named = named
        self._local_judges = judges
        self._topic: Citation | None = None
        self._block: _Block | None = None
        self._last: Citation | None = None
        self._position = 0
        """How far the antecedent has read."""

    def read(self) -> None:
        line_breaks = [line_break.start() for line_break in re.finditer("\n", self._text)]
        events: list[Citation | Pointer | int] = [*self._named, *self.pointers, *line_breaks]
        limits = iter([citation.start for citation in self._named] + [len(self._text)])
        limit = next(limits)
        for event in sorted(events, key=_start_of):
            if isinstance(event, Citation):
                self._cite(event)
                limit = next(limits)
            elif _start_of(event) < self._position:
                continue  # It is inside a citation.
            elif isinstance(event, int):
                self._break_line(event)
            else:
                self._resolve(event, limit)

    def carried_over(self, by_ibid: bool) -> Antecedent | None:
        """What the next paragraph may go on with. Only `ibid` or the case's own voice takes it up."""
        if self._named and not self.pointers:
            self.read()
        if self._last is None:
            return None
        if self._block and self._block.is_open:
            self._close(self._block, len(self._text))
        antecedent = self._antecedent_at(len(self._text))
        if antecedent is None or not (by_ibid or antecedent.prominence is Prominence.TOPIC):
            return None
        return replace(antecedent, is_in_its_sentence=False, needs_a_speaker=not by_ibid)

    def _antecedent_at(self, position: int, ahead: str = "") -> Antecedent | None:
        """Read on to `position`, and through the words `ahead` of it."""
        between = self._text[self._position : position] + ahead
        self._position = max(self._position, position)
        if len(between) > _FARTHEST_BACK:
            self.antecedent = None
        if self.antecedent and self.antecedent.survives(between, self._local_judges):
            return self.antecedent
        return None

    def _cite(self, citation: Citation) -> None:
        start = sentence_start(self._text, citation.start)
        neighbour = self._last if self._last and self._last.end > start else None
        if self._block and self._block.is_open:
            self._block.cites_others = True
        if self._is_nested(citation, start):
            self._antecedent_at(citation.start)
            if neighbour is None:
                self.antecedent = None
        elif citation.references and citation.signal not in ("cited in", "quoted in"):
            earlier = self.antecedent
            speakers = earlier.speakers if earlier and _is_same_case(earlier.citation, citation) else set()
            self.antecedent = antecedent_of(citation, self._text, speakers)
            if self.antecedent:
                self._weigh(self.antecedent, neighbour)
        else:
            self.antecedent = None
        self._last = citation
        self._position = citation.end

    def _is_nested(self, citation: Citation, start: int) -> bool:
        """Whether another source cites it: after "citing", inside a quotation, or in a citation's own brackets."""
        before = self._text[start : citation.start]
        if citation.signal in NESTING or before.rfind("“") > before.rfind("”"):
            return True
        if self._last is None or citation.start - self._last.end > _LONGEST_BRACKET:
            return False
        between = self._text[self._last.end : citation.start]
        return between.startswith(" (") and ")" not in between and not _is_same_case(self._last, citation)

    def _weigh(self, new: Antecedent, neighbour: Citation | None) -> None:
        """Against what was cited before it. `neighbour` is the citation before it in the same sentence."""
        citation = new.citation
        if new.prominence is Prominence.TOPIC:
            self._topic = citation
        elif neighbour and not _is_same_case(neighbour, citation):
            self.antecedent = None  # After a list, a pinpoint could mean any of them.
        elif self._topic and _is_same_case(self._topic, citation):
            new.prominence = Prominence.TOPIC
        elif self._topic:
            new.has_a_rival = True
            new.needs_a_speaker = not citation.pinpoint or bool(citation.signal)
        else:
            new.needs_a_speaker = not citation.pinpoint and new.prominence is Prominence.ASIDE

    def _break_line(self, position: int) -> None:
        introduces = _INTRODUCES_A_BLOCK.search(self._text, max(0, position - _LONGEST_ENDING), position)
        block = self._block
        if block and block.is_open:
            if introduces and block.cites_others:
                block.source = None  # This may be a quotation in the quotation, or the next one.
            elif not (introduces or _BLOCK_GOES_ON.match(self._text, position + 1)):
                self._close(block, position)
        elif introduces:
            self._excuse_if_adjacent(position)
            self._block = _Block(self._antecedent_at(position))
            # A bare pinpoint inside a quotation is the quoted court's, and the case that it means is not shown.
            if not _LIST_ITEM.match(self._text, position + 1):
                self.antecedent = None

    def _close(self, block: _Block, position: int) -> None:
        block.is_open = False
        self.antecedent = None if block.cites_others else block.source
        if self.antecedent:
            self.antecedent.is_in_its_sentence = False
        self._position = position

    def _excuse_if_adjacent(self, position: int) -> None:
        """However slight a citation is, what comes right after it in its sentence is about it."""
        antecedent = self.antecedent
        if not antecedent or self._last is not antecedent.citation or position - self._last.end > _NEARBY:
            return
        if sentence_start(self._text, position) < self._last.end:
            antecedent.needs_a_speaker = False

    def _resolve(self, pointer: Pointer, limit: int) -> None:
        block = self._block
        if block and pointer.closing and (block.is_open or pointer.closing is Closing.IN_SQUARE_BRACKETS):
            self._close(block, pointer.start)
            self._block = _Block(block.source) if _MORE_IS_QUOTED.match(self._text, pointer.end) else None
            self.antecedent = block.source
            if block.source:
                self._add(pointer, block.source, limit, closes=True)
        elif pointer.is_free and (antecedent := self._antecedent_for(pointer)):
            self._add(pointer, antecedent, limit, closes=False)
        else:
            self._turn_away(pointer)

    def _turn_away(self, pointer: Pointer) -> None:
        """Some other source now has the last pinpoint. Only the paragraph's topic can be taken up again."""
        self._antecedent_at(pointer.start)
        self._last = None
        if self.antecedent and self.antecedent.prominence is Prominence.TOPIC:
            self.antecedent.needs_a_speaker = True
        else:
            self.antecedent = None

    def _antecedent_for(self, pointer: Pointer) -> Antecedent | None:
        if self.antecedent is None:
            return None
        if pointer.is_ibid:
            if cites_a_statute(unquoted(self._text[self._position : pointer.start])):
                return None
            if self._last is self.antecedent.citation:
                self.antecedent.needs_a_speaker = False
            return self._antecedent_at(pointer.start)
        self._excuse_if_adjacent(pointer.start)
        # In "At para. 9, the judge found ...", the speaker follows.
        following = self._text[pointer.end : pointer.end + _NEARBY]
        speakers = [voice for voice in speakers_in(following) if _BEFORE_A_SPEAKER.fullmatch(following, 0, voice.start)]
        ahead = self._text[pointer.start : pointer.end + speakers[0].end] if speakers else ""
        return self._antecedent_at(pointer.start, ahead)

    def _add(self, pointer: Pointer, antecedent: Antecedent, limit: int, closes: bool) -> None:
        source = antecedent.citation
        if source.form == "full" and not source.is_a_use:
            return
        if pointer.paragraphs and (source.references[0].year or _FIRST_NUMBERED_YEAR) < _FIRST_NUMBERED_YEAR:
            return
        citation = Citation(
            pointer.start,
            pointer.end,
            source.references,
            form="back",
            pinpoint=pointer.paragraphs,
            closes_a_quotation=closes,
        )
        citation.take_tail(self._flat, limit)
        if pointer.is_ibid and citation.end == pointer.end:
            citation.pinpoint = source.pinpoint
        self.found.append(citation)
        antecedent.citation = self._last = citation
        self._position = citation.end


def _start_of(event: Citation | Pointer | int) -> int:
    return event if isinstance(event, int) else event.start


def _is_same_case(first: Citation, second: Citation) -> bool:
    return not set(first.keys).isdisjoint(second.keys)
