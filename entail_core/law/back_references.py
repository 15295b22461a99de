"""`ibid` and bare pinpoints, which belong to a case only where the text shows that they do."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from entail_core.law.antecedents import Antecedent, Prominence, antecedent_of, sentence_start
from entail_core.law.discussion import MOST_IDLE_PARAGRAPHS, Discussion
from entail_core.law.full_citations import Citation
from entail_core.law.introductory_signals import NESTING
from entail_core.law.judges import Judges, judges_of
from entail_core.law.pointers import Closing, Pointer, find_pointers
from entail_core.law.voices import cites_anything, speakers_in, unquoted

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
_OPENS_AN_ASIDE = re.compile(r"\([^()]*$|[:;] $")
_BEFORE_A_SPEAKER = re.compile(r"(?:(?!that )[^.:;)\]\n]){0,20}")


def find_back_references(
    paragraphs: Sequence[str], named: Sequence[Sequence[Citation]], bench: Sequence[str]
) -> Iterator[list[Citation]]:
    """For each paragraph. `named` has each one's citations in full and short forms, in order."""
    judges = judges_of(paragraphs, bench)
    pointers = [list(find_pointers(text, citations)) for text, citations in zip(paragraphs, named, strict=True)]
    may_resolve = [any(pointer.is_free or pointer.closing for pointer in found) for found in pointers]
    discussion = Discussion(judges)
    last_cited: Antecedent | None = None
    for place, text in enumerate(paragraphs):
        # Most paragraphs are too far before any pointer to matter, and are not read.
        if not any(may_resolve[place : place + MOST_IDLE_PARAGRAPHS + 1]):
            discussion.topic = last_cited = None
            yield []
            continue
        discussion.start_a_paragraph()
        paragraph = _Paragraph(text, named[place], pointers[place], discussion, judges)
        paragraph.read(last_cited)
        last_cited = paragraph.last_cited()
        yield paragraph.found


@dataclass
class _Block:
    """A block quotation."""

    source: Antecedent | None
    is_open: bool = True
    cites_others: bool = False


class _Paragraph:
    """Reads from left to right, and keeps a record of the case that was last referred to."""

    def __init__(
        self,
        text: str,
        named: Sequence[Citation],
        pointers: Sequence[Pointer],
        discussion: Discussion,
        judges: Judges,
    ) -> None:
        self.antecedent: Antecedent | None = None
        self.found: list[Citation] = []
        self._text = text
        self._flat = text.replace("\n", " ")
        self._named = named
        self._pointers = pointers
        self._discussion = discussion
        self._judges = judges
        self._block: _Block | None = None
        self._last: Citation | None = None
        self._position = 0
        """How far the antecedent and the discussion have read."""

    def read(self, last_cited: Antecedent | None) -> None:
        """`last_cited` is the case that the paragraph before ended with. Only an opening `ibid` takes it up."""
        line_breaks = [line_break.start() for line_break in re.finditer("\n", self._text)]
        events: list[Citation | Pointer | int] = [*self._named, *self._pointers, *line_breaks]
        events.sort(key=_start_of)
        first = next((event for event in events if not isinstance(event, int)), None)
        if last_cited and isinstance(first, Pointer) and first.is_ibid:
            self.antecedent = replace(last_cited)
            self.antecedent.leave_its_sentence()
        limits = iter([citation.start for citation in self._named] + [len(self._text)])
        limit = next(limits)
        for event in events:
            if isinstance(event, Citation):
                self._cite(event)
                limit = next(limits)
            elif _start_of(event) < self._position:
                continue  # It is inside a citation.
            elif isinstance(event, int):
                self._break_line(event)
            else:
                self._resolve(event, limit)

    def last_cited(self) -> Antecedent | None:
        """Read to the end. The case that the paragraph ends with, if any."""
        if self._block and self._block.is_open:
            self._close(self._block, len(self._text))
        self._read_to(len(self._text))
        return self.antecedent if self._last and self.antecedent and not self.antecedent.needs_a_speaker else None

    def _read_to(self, position: int, ahead: str = "") -> None:
        """And through the words `ahead` of it."""
        between = self._text[self._position : position] + ahead
        self._position = max(self._position, position)
        if len(between) > _FARTHEST_BACK:
            self.antecedent = None
        if self.antecedent and self.antecedent is not self._discussion.topic:
            self.antecedent.survives(between, self._judges)
        if not (self._block and self._block.is_open) or self.antecedent is self._discussion.topic:
            self._discussion.read(between)

    def _antecedent_at(self, position: int, ahead: str = "") -> Antecedent | None:
        """The case that was last cited, unless the text has gone back from it to the one under discussion."""
        self._read_to(position, ahead)
        if self.antecedent and not self.antecedent.needs_a_speaker:
            return self.antecedent
        if self._block and self._block.is_open:
            return None
        return self._discussion.current()

    def _cite(self, citation: Citation) -> None:
        if not citation.references and not citation.pinpoint and self._is_reporting_the_topic(citation.start):
            return  # As "Elm" does in "In Birch, the Court kept the Elm test and added ... (para. 9)".
        start = sentence_start(self._text, citation.start)
        neighbour = self._last if self._last and self._last.end > start else None
        if self._block and self._block.is_open:
            self._block.cites_others = True
        if self._is_nested(citation, start):
            self._read_to(citation.start)
            if neighbour is None:
                self.antecedent = None
                self._discussion.interrupt()
        else:
            earlier = self.antecedent
            self.antecedent = None
            self._read_to(citation.start)
            if citation.references and citation.signal not in ("cited in", "quoted in"):
                self.antecedent = self._antecedent_of(citation, earlier, neighbour)
            if not (self._block and self._block.is_open):
                is_an_aside = _OPENS_AN_ASIDE.search(self._text, max(start, citation.start - _NEARBY), citation.start)
                self._discussion.cite(citation, self.antecedent, bool(citation.signal or is_an_aside))
        self._last = citation
        self._position = citation.end

    def _is_reporting_the_topic(self, position: int) -> bool:
        """Whether the case under discussion has spoken in this sentence, and nobody since."""
        if self._text.endswith((" in ", "In "), 0, position):
            return False
        antecedent = self._antecedent_at(position)
        return antecedent is not None and antecedent is self._discussion.topic and antecedent.speaks_in_this_sentence

    def _antecedent_of(
        self, citation: Citation, earlier: Antecedent | None, neighbour: Citation | None
    ) -> Antecedent | None:
        """`neighbour` is the citation before it in the same sentence."""
        topic = self._discussion.topic
        same = [known for known in (earlier, topic) if known and known.citation.is_of_the_same_case(citation)]
        new = antecedent_of(citation, self._text, {name for known in same for name in known.speakers})
        if new is None or new.prominence is Prominence.CLAUSE:
            return new
        if neighbour and not neighbour.is_of_the_same_case(citation):
            # After a list, a pinpoint could mean any of them. So it could after "In Birch, the Court doubted Elm".
            is_within_the_topic = topic and topic.is_in_its_sentence and not citation.pinpoint
            if new.prominence is not Prominence.TOPIC or is_within_the_topic:
                return None
        if new.prominence is Prominence.TOPIC:
            return new
        if topic and topic.citation.is_of_the_same_case(citation):
            new.prominence = Prominence.TOPIC
        elif self._discussion.is_in_this_paragraph:
            new.has_a_rival = True
            new.needs_a_speaker = not citation.pinpoint or bool(citation.signal)
        else:
            new.needs_a_speaker = not citation.pinpoint and new.prominence is Prominence.ASIDE
        new.spoke_last = not new.needs_a_speaker
        return new

    def _is_nested(self, citation: Citation, start: int) -> bool:
        """Whether another source cites it: after "citing", inside a quotation, or in a citation's own brackets."""
        before = self._text[start : citation.start]
        if citation.signal in NESTING or before.rfind("“") > before.rfind("”"):
            return True
        if self._last is None or citation.start - self._last.end > _LONGEST_BRACKET:
            return False
        between = self._text[self._last.end : citation.start]
        return between.startswith(" (") and ")" not in between and not self._last.is_of_the_same_case(citation)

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
            self.antecedent.end_a_sentence()
            self.antecedent.leave_its_sentence()
        if self.antecedent is not self._discussion.topic:
            self._discussion.interrupt()
        self._position = position

    def _excuse_if_adjacent(self, position: int) -> None:
        """However slight a citation is, what comes right after it in its sentence is about it."""
        antecedent = self.antecedent
        if not antecedent or self._last is not antecedent.citation or position - self._last.end > _NEARBY:
            return
        is_a_passing_word = antecedent.has_a_rival and not self._last.is_a_use
        if sentence_start(self._text, position) < self._last.end and not is_a_passing_word:
            antecedent.needs_a_speaker = False
            antecedent.spoke_last = True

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
        """Some other source now has the last pinpoint. Only the case under discussion can be taken up again."""
        self._read_to(pointer.start)
        self._last = self.antecedent = None
        self._discussion.interrupt()

    def _antecedent_for(self, pointer: Pointer) -> Antecedent | None:
        if pointer.is_ibid:
            if self.antecedent is None or cites_anything(unquoted(self._text[self._position : pointer.start])):
                return None
            if self._last is self.antecedent.citation:
                self.antecedent.needs_a_speaker = False
            self._read_to(pointer.start)
            return None if self.antecedent is None or self.antecedent.needs_a_speaker else self.antecedent
        if self._is_far_from_a_clause(pointer):
            return None
        self._excuse_if_adjacent(pointer.start)
        # In "At para. 9, the judge found ...", the speaker follows.
        following = self._text[pointer.end : pointer.end + _NEARBY]
        speakers = [voice for voice in speakers_in(following) if _BEFORE_A_SPEAKER.fullmatch(following, 0, voice.start)]
        end = pointer.end + speakers[0].end if speakers else pointer.end
        return self._antecedent_at(pointer.start, self._text[pointer.start : end])

    def _is_far_from_a_clause(self, pointer: Pointer) -> bool:
        """After "Oak J. doubted Birch, where it was held that ...", a pinpoint could be into either."""
        antecedent = self.antecedent
        if antecedent is None or antecedent.prominence is not Prominence.CLAUSE or not antecedent.is_in_its_sentence:
            return False
        return pointer.start - antecedent.citation.end > _NEARBY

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
        self.antecedent = antecedent
        self._discussion.point_into(antecedent)
        self._position = citation.end


def _start_of(event: Citation | Pointer | int) -> int:
    return event if isinstance(event, int) else event.start
