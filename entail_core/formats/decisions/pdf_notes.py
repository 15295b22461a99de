"""A PDF's footnotes. Small type at the foot of a page may be a quotation, so a note must have a call."""

import re

from entail_core.formats.decisions.pdf_page import SMALL, Line, Word
from entail_core.law.footnotes import called_numbers, note, place_notes
from entail_core.law.headings import ends_a_sentence, ends_in_an_abbreviation

_NUMBER = re.compile(r"(\d{1,3})(?:[.)]? |(?=[A-Z“\"]))")
_LEAST_GAP = 1.8
"""Between the body and the notes, as a multiple of the body's size."""


def with_notes_at_calls(pages: list[list[Line]], body_size: float) -> list[tuple[Line, str]]:
    """The lines of the body, each with its text."""
    parted: list[tuple[list[Line], dict[int, list[str]]]] = []
    open_note: list[str] = []
    last_number = 0
    for lines in pages:
        small_from = _start_of_small_type(lines, body_size)
        start = _start_of_notes(lines, small_from, last_number)
        notes = _notes(lines[start:])
        if open_note and not _is_finished(open_note[-1]) and small_from < start and _is_set_apart(lines, small_from):
            open_note += [line.text for line in lines[small_from:start]]
            start = small_from
        else:
            open_note = []
        if notes:
            last_number = max(notes)
            open_note = notes[last_number]
        parted.append((lines[:start], notes))
    body: list[tuple[Line, str]] = []
    for lines, notes in parted:
        waiting = {number: " ".join(parts) for number, parts in notes.items()}
        texts = [_with_raised_calls(line.words, waiting) for line in lines]
        body += zip(lines, place_notes("\n".join(texts), waiting).split("\n"), strict=False)
    return body


def _start_of_small_type(lines: list[Line], body_size: float) -> int:
    start = len(lines)
    while start and lines[start - 1].size < SMALL * body_size:
        # Notes are smaller than a quotation above them, or set apart from it.
        if start < len(lines) and lines[start].size < SMALL * lines[start - 1].size:
            break
        start -= 1
    return start


def _start_of_notes(lines: list[Line], small_from: int, last_number: int) -> int:
    called: set[int] = set()
    for place, line in enumerate(lines):
        number = _number_of(line)
        is_raised = line.words[0].is_raised
        if number in called and (is_raised or place >= small_from):
            return place
        if is_raised and place >= small_from and number == last_number + 1:
            return place
        called |= {int(word.text) for word in line.words[1:] if word.is_raised}
        called |= called_numbers(line.text)
    return len(lines)


def _number_of(line: Line) -> int | None:
    first = line.words[0]
    found = _NUMBER.match(f"{first.text} " if first.is_raised else line.text)
    return int(found[1]) if found else None


def _notes(lines: list[Line]) -> dict[int, list[str]]:
    """They count up from the first."""
    notes: dict[int, list[str]] = {}
    current = 0
    for line in lines:
        number = _number_of(line)
        if number is not None and (not notes or number == current + 1):
            current = number
            notes[current] = [line.text.removeprefix(line.words[0].text).lstrip(".) ")]
        else:
            notes[current].append(line.text)
    return notes


def _is_finished(text: str) -> bool:
    return ends_a_sentence(text) and not text.endswith("]") and not ends_in_an_abbreviation(text)


def _is_set_apart(lines: list[Line], place: int) -> bool:
    """From the text above it, as a quotation is not."""
    if place == 0 or lines[place - 1].text.endswith(":"):
        return False
    above = lines[place - 1]
    return above.words[0].baseline - lines[place].words[0].baseline > _LEAST_GAP * above.size


def _with_raised_calls(words: list[Word], waiting: dict[int, str]) -> str:
    """Takes the notes that it places out of `waiting`."""
    parts = []
    for word in words:
        if word.is_raised and int(word.text) in waiting:
            parts.append(note(waiting.pop(int(word.text))))
        else:
            parts.append(f" {word.text}" if word.after_a_space else word.text)
    return "".join(parts).strip()
