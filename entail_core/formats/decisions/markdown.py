"""A decision in Markdown. It is read as text, so its numbers are those that were typed, less the marks of style."""

import re

from entail_core.law.decision import Published
from entail_core.law.footnotes import note
from entail_core.law.layout import Block, Layout, Role

_MOST_GROWTH = 4

_NOTE = re.compile(r"^\[\^([^\]\s]{1,40})\]:(.*(?:\n(?: {2,}|\t)\S.*)*)", re.M)
_CALL = re.compile(r"\[\^([^\]\s]{1,40})\]")
_HEADING = re.compile(r" {0,3}#{1,6} +")
_QUOTATION = re.compile(r" {0,3}(?:> ?)+")
_RULE = re.compile(r" {0,3}(?:[-*_=] ?){3,}")
_LINK = re.compile(r"!?\[((?:[^\[\]\n]|\[[^\[\]\n]{1,20}\]){0,300})\]\((?:https?:|mailto:|[#/.])[^\s)]{0,2000}\)")
_EMPHASIS = re.compile(r"(?<![\\\w*])(\*{1,3}|_{1,3})(?=[^\s*_])([^*_]{1,500})(?<![\s\\])\1(?![\w*])")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")


def read_markdown(text: str) -> Published:
    text = "\n".join(text.splitlines())
    text = _LINK.sub(r"\1", _with_notes_at_their_calls(text))
    for _ in ("italic", "in bold"):
        text = _EMPHASIS.sub(r"\2", text)
    layout = Layout(tuple(_block(line) for line in text.split("\n") if not _RULE.fullmatch(line)))
    return Published(layout.text, layout=layout)


def _with_notes_at_their_calls(text: str) -> str:
    """A note may be called again, as long as the repeats together are not many times longer than the file."""
    notes = {found[1]: note(found[2]) for found in _NOTE.finditer(text)}
    called: set[str] = set()
    room = _MOST_GROWTH * len(text)

    def placed(call: re.Match[str]) -> str:
        nonlocal room
        words = notes.get(call[1], "")
        if call[1] in called:
            room -= len(words)
            return words if room >= 0 else ""
        called.add(call[1])
        return words

    return _CALL.sub(placed, _NOTE.sub("", text))


def _block(line: str) -> Block:
    role = Role.TEXT
    if mark := _QUOTATION.match(line):
        role, line = Role.INNER, line[mark.end() :]
    elif mark := _HEADING.match(line):
        role, line = Role.HEADING, line[mark.end() :]
    return Block(_ESCAPE.sub(r"\1", line), role)
