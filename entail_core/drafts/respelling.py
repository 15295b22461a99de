"""Mend what hides a citation in a draft, and that no published decision has: an email's marks, and hasty typing."""

import re
from dataclasses import replace

from entail_core.law.authorities import Section, built_in
from entail_core.law.decision import Published
from entail_core.law.names import is_a_case_name, name_before

_LONGEST_NAME = 300
_EMAIL_MARKS = re.compile(r"(?m)^[ \t]*(?:>[ \t]?)+")
_LOOSE_CITATION = re.compile(
    r"(?<![\w/])(?P<year>(?:19|20)\d\d)(\s*)(?P<court>[A-Za-z]{2,10})(\s*)(?P<number>\d{1,7})\b"
)


def respelled(text: str) -> str:
    return _LOOSE_CITATION.sub(_in_its_usual_form, _EMAIL_MARKS.sub("", text))


def respelled_throughout(published: Published) -> Published:
    layout = published.layout
    blocks = tuple(block._replace(text=respelled(block.text)) for block in layout.blocks)
    layout = replace(layout, blocks=blocks, margins=respelled(layout.margins))
    return replace(published, text=respelled(published.text), layout=layout)


def _in_its_usual_form(found: re.Match[str]) -> str:
    """Only after a case's name, as "2030scc9" may also be the name of a file."""
    courts = (court for court in built_in(Section.BARE_COURTS) if court.lower() == found["court"].lower())
    court = next(courts, None)
    before = " ".join(found.string[max(0, found.start() - _LONGEST_NAME) : found.start()].split()) + " "
    if court is None or not is_a_case_name(name_before(before, len(before), 0, european=False)[1]):
        return found[0]
    year, first_gap, _, second_gap, number = found.groups()
    return f"{year}{first_gap or ' '}{court}{second_gap or ' '}{number}"
