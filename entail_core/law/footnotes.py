"""Footnotes belong to no paragraph's text, but their citations back its statements.

So a reader puts each note where it is called, between two private characters.
"""

import re
from collections.abc import Mapping

OPEN, CLOSE = "\ue000", "\ue001"
NOTE = re.compile(f"{OPEN}[^{OPEN}{CLOSE}]*{CLOSE}")

_CALL = re.compile(r"(?:(?<=[a-z)\]”\"’'][.,;:])|(?<=[.,][”\"’')])|(?<=[a-z]{3}))(\d{1,3})(?=\s|$)")
# Text from a PDF draws the rule above the notes as a long run of spaces, and ends the page with a shorter one.
_NOTES_IN_TEXT = re.compile(r"^ {30,200}(\d{1,3} .{1,4000}?)(?: {3}(?! {0,9}\d{1,3} {1,2}[A-Z])|\f|\Z)", re.M | re.S)


def note(text: str) -> str:
    return OPEN + " ".join(text.replace(OPEN, "").replace(CLOSE, "").split()) + CLOSE


def without_notes(text: str) -> str:
    return NOTE.sub("", text)


def notes_in_brackets(text: str) -> str:
    """For finding citations: each note as an aside, inside the sentence that calls it."""
    if OPEN not in text:
        return text
    return re.sub(rf"([.:]?)({NOTE.pattern})", lambda call: f" ({call[2][1:-1].rstrip('.')}){call[1]}", text)


def split_notes(block: str) -> dict[int, str]:
    """The notes at the foot of one page, which count up from the first."""
    starts: list[re.Match[str]] = []
    for number in re.finditer(r"(?:^|(?<=[.\])] )|(?<=\n)|(?<=  ))(\d{1,3})\.?\s+(?=\S)", block):
        if not starts or int(number[1]) == int(starts[-1][1]) + 1:
            starts.append(number)
    ends = [start.start() for start in starts[1:]] + [len(block)]
    return {int(start[1]): block[start.end() : end] for start, end in zip(starts, ends, strict=False)}


def called_numbers(page: str) -> set[int]:
    return {int(call[1]) for call in _CALL.finditer(page)}


def place_notes(page: str, notes: Mapping[int, str]) -> str:
    """A note whose call is not found on the page is dropped."""
    waiting = dict(notes)
    return _CALL.sub(lambda call: note(waiting.pop(int(call[1]))) if int(call[1]) in waiting else call[0], page)


def lift_notes(text: str) -> str:
    """Move the footnotes of text that was copied from a PDF to their calls.

    Indexes of format 1 know a text file by what this returns, so rules for other footnotes go in `text_notes`.
    """
    pages = _NOTES_IN_TEXT.split(text)
    placed = [place_notes(page, split_notes(block)) for page, block in zip(pages[::2], pages[1::2], strict=False)]
    return "".join(placed) + pages[-1]
