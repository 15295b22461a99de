"""Find the footnotes of a plain text, which no markup sets apart, and move them to their calls.

A numbered line counts as a note only if its call has been seen, so that a list or a paragraph is not taken for one.
"""

import re

from entail_core.law.footnotes import called_numbers, note, place_notes, split_notes
from entail_core.law.headings import ends_a_sentence, ends_in_an_abbreviation

# Text from a PDF draws the rule above the notes as a long run of spaces, and ends the page with a shorter one.
_RULE = " " * 30
_UNDER_A_RULE = re.compile(
    r"(?<! ) {30,200}(\d{1,3} (?:(?! {3}(?! {0,9}\d{1,3} {1,2}[A-Z])|\f|\n\[\d{1,4}\] [A-Z]).){1,4000})", re.S
)
_LONGEST_PAGE = 6_000

_CALL = re.compile(
    r"[\[\d](?:(?<=[a-z]{4}[.,;:].)|(?<=[a-z.,][”\"’)].)|(?<=[”\"’)\]][.,;:].)|(?<=[a-z]{3}\[)|(?<=[a-z][.,;:]\[))"
    r"(?:(?<=\[)\d{1,3}\]|(?<=\d)\d{0,2}(?!\S))"
)
_NOTE_LINE = re.compile(r"^(?:(?P<bracketed>\[\d{1,3}\])|(?P<dotted>\d{1,3}\.)|(?P<bare>\d{1,3}))\s(?=\D)", re.M)
_NOTES_TITLE = re.compile(r"(?im)^(?:(?:foot|end)?notes:?|[-_—]{3,})\n\Z")
_MOST_LINES_A_NOTE = 8
_CONTEXT = 80


def lift_ruled_notes(text: str) -> str:
    """`text` still has its runs of spaces."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    if _RULE not in text:
        return text
    parts, start = [], 0
    for ruled in _UNDER_A_RULE.finditer(text):
        page_start = max(start, ruled.start() - _LONGEST_PAGE)
        page, notes = text[page_start : ruled.start()], split_notes(ruled[1])
        if notes and min(notes) in called_numbers(page):
            parts += [text[start:page_start], place_notes(page, notes)]
            start = ruled.end()
    return "".join(parts) + text[start:]


def lift_listed_notes(text: str) -> str:
    """Notes on lines of their own, at the foot of a page or at the end. `text` has no blank lines."""
    calls = _calls(text)
    if not calls:
        return text
    markers = _NOTE_LINE.finditer(text, 0, calls[0].start())
    first_marker = next((marker for marker in markers if _number_of(marker) == 1), None)
    edits: list[tuple[int, int, str]] = []
    number, style, previous_end = 1, None, 0
    lines = list(_NOTE_LINE.finditer(text, calls[0].end()))
    for line, limit in zip(lines, [*(line.start() for line in lines[1:]), len(text) + 1], strict=False):
        if number > len(calls) or _number_of(line) != number or calls[number - 1].end() > line.start():
            continue
        follows_a_note = line.start() == previous_end and line.lastgroup == style
        if not (follows_a_note or _starts_notes(text, line, number, calls[0], first_marker)):
            continue
        end = _end_of_note(text, line.end(), limit - 1)
        edits += [(*calls[number - 1].span(), note(text[line.end() : end])), (line.start() - 1, end, "")]
        number, style, previous_end = number + 1, line.lastgroup, end + 1
    parts, start = [], 0
    for edit_start, edit_end, replacement in sorted(edits):
        parts += [text[start:edit_start], replacement]
        start = max(start, edit_end)
    return "".join(parts) + text[start:]


def _number_of(found: re.Match[str]) -> int:
    return int(found[0].strip("[]. \n"))


def _calls(text: str) -> list[re.Match[str]]:
    """They count up from 1."""
    calls: list[re.Match[str]] = []
    for call in _CALL.finditer(text):
        before = text[max(0, call.start() - _CONTEXT) : call.start()]
        if _number_of(call) == len(calls) + 1 and not ends_in_an_abbreviation(before):
            calls.append(call)
    return calls


def _starts_notes(
    text: str, line: re.Match[str], number: int, first_call: re.Match[str], first_marker: re.Match[str] | None
) -> bool:
    """`first_marker` is that of paragraph 1, if it stands before the first call."""
    before = text[max(0, line.start() - _CONTEXT) : line.start()]
    if _NOTES_TITLE.search(before):
        return True
    if before.endswith(":\n") or line["dotted"]:
        return False
    if line["bracketed"]:
        return number == 1 and first_call[0].startswith("[") and first_marker is not None
    # Paragraphs that have bare numbers cannot be told from notes.
    return first_marker is not None and not first_marker["bare"]


def _end_of_note(text: str, start: int, limit: int) -> int:
    """The end of the first line that ends a sentence, or else of its first line."""
    lines = text[start:limit].split("\n", _MOST_LINES_A_NOTE)[:_MOST_LINES_A_NOTE]
    end = start - 1
    for line in lines:
        end += len(line) + 1
        if ends_a_sentence(line) and not ends_in_an_abbreviation(line):
            return end
    return start + len(lines[0])
