"""What people type into plain text and Markdown, where no markup says what it is: line breaks, endnotes and tables."""

import re
from collections.abc import Sequence

from entail_core.drafts.lines import is_finished, only_cites, opening_of
from entail_core.law.decision import Published, as_lines
from entail_core.law.footnotes import OPEN, without_notes
from entail_core.law.stray_marks import without_stray_marks
from entail_core.law.text_notes import lift_listed_notes

_WIDEST_LINE = 160
_NARROWEST_LINE = 35
_SHARE_OF_A_FULL_LINE = 0.7
_LEAST_SHARE_OF_BREAKS = 0.2
_NOTE_NUMBER = re.compile(r"\[?(\d{1,3})[\].]?\s")
_BLANK_LINE = re.compile(r"\n\s*\n")
_TABLE_ROW = re.compile(r"\|.*\|")


def looks_wrapped(lines: Sequence[str]) -> bool:
    """A few lines are too little for `is_wrapped` to tell."""
    lines = [without_notes(line) for line in lines]
    width = max(map(len, lines), default=0)
    if not _NARROWEST_LINE <= width <= _WIDEST_LINE:
        return False
    full = [line for line in lines[:-1] if len(line) >= _SHARE_OF_A_FULL_LINE * width]
    unfinished = [line for line in full if not is_finished(line) and not only_cites(line)]
    return len(unfinished) > _LEAST_SHARE_OF_BREAKS * (len(lines) - 1)


def openings_in(text: str) -> frozenset[str]:
    """Those of the lines after a blank line. A double-spaced text has none, as its blank lines say nothing."""
    paragraphs = [lines for part in _BLANK_LINE.split(text) if (lines := as_lines(part))]
    if not any("\n" in paragraph for paragraph in paragraphs):
        return frozenset()
    return frozenset(opening_of(paragraph.partition("\n")[0]) for paragraph in paragraphs)


def with_endnotes_at_calls(published: Published) -> Published:
    """The reader of decisions knows endnotes by a title or by the paragraph numbers, and a draft may lack both."""
    text = as_lines(without_stray_marks(published.text))
    lines = text.split("\n")
    numbers = {place: found for place, line in enumerate(lines) if (found := _NOTE_NUMBER.match(line))}
    first = max((place for place, found in numbers.items() if found[1] == "1"), default=0)
    notes = [lines[place][found.end() :] for place, found in numbers.items() if place >= first]
    if not first or 2 * sum(map(only_cites, notes)) < len(notes):
        return published
    lifted = lift_listed_notes("\n".join([*lines[:first], "Notes", *lines[first:]]))
    if lifted.count(OPEN) <= published.lines()[0].count(OPEN):
        return published
    return Published(lifted)


def as_a_sentence(line: str) -> str:
    """Join the cells of a Markdown table's row, so that its citation backs the statement beside it."""
    if not _TABLE_ROW.fullmatch(line):
        return line
    cells = (cell.strip(" .") for cell in line.split("|"))
    return ": ".join(filter(None, cells)) + "."
