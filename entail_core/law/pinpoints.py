"""The paragraph numbers that a citation points to."""

import re

from entail_core.law.references import DASH

MAX_RANGE = 300

PARAGRAPH_WORD = r"(?:\b(?:[Pp]aragraphe?s?|[Pp]aragr|[Pp]aras?|[Pp]ars?)(?![^\W\d])\.? ?(?:nos?\.? )?|¶¶? ?|§§? ?)"
_SUBPARAGRAPH = r"\((?:\d{1,2}|[a-z]{1,4})\)"
_SUBPARAGRAPHS = rf"(?: ?{_SUBPARAGRAPH}(?:(?:{DASH}| to | and ){_SUBPARAGRAPH})?){{0,3}}"
_ONWARD = r"(?: ?(?:ff|et seq|et suiv|et s(?=\.))\b)?"
_NUMBER = rf"\d{{1,4}}(?![\d/]|[.:]\d|[A-Z]\b|{DASH}0\d\d){_SUBPARAGRAPHS}{_ONWARD}"
_THROUGH = rf"(?: ?{DASH} ?| (?:to|à|through) )"
_AND = r"(?:,? (?:and|et|&)|,)"
# In brackets, a number from 1600 on is a year.
_INNER = rf"(?:1[0-5]\d\d|[1-9]\d{{0,2}})(?:\.\d{{1,2}})?{_SUBPARAGRAPHS}"
_BRACKETED = rf"\[ ?{_INNER}(?:(?:{_THROUGH}|{_AND} ?){_INNER}){{0,12}} ?\]{_SUBPARAGRAPHS}{_ONWARD}"
# After a comma a number may start a report, a date or a count: "883 A.P.R. 901", "19 May", "3 judges".
_STARTS_SOMETHING_ELSE = (
    r"\d{1,4} (?:(?:[A-Z][A-Za-z.’'&]{0,14} ){1,4}\(?\d|(?:[A-Z]\.){2}"
    r"|(?!(?:and|et|to|à|through|per|of|in|at|that|where|above|below|ff|with|for|by|as|which|the)\b)[a-z]{2})"
)
_NEXT = (
    rf"(?:{_THROUGH}(?:{PARAGRAPH_WORD})?|,? (?:and|et|&) (?!\d{{1,4}} (?:[A-Z][A-Za-z.]{{0,9}} ){{1,3}}\d)"
    rf"|, ?(?!{_STARTS_SOMETHING_ELSE}|(?:19|20)\d\d))(?:(?:at|aux?) )?{PARAGRAPH_WORD}?"
)
NUMBERS = rf"(?:{_NUMBER}|{_BRACKETED})(?:{_NEXT}(?:{_NUMBER}|{_BRACKETED})){{0,30}}"
PINPOINT = rf"(?:{PARAGRAPH_WORD}{NUMBERS}|(?<![\w\])]){_BRACKETED}(?:{_NEXT}{_BRACKETED}){{0,30}})"

_SUBDIVISION = re.compile(rf"(?:{DASH}| to )?\([^)]*\)|(?<=\d)\.\d+")
_PART = re.compile(rf"(?P<through>{_THROUGH}{PARAGRAPH_WORD}?)?\[? ?(?P<number>\d+)")


def expand(pinpoint: str) -> tuple[str, ...]:
    """`paras. 112-14 and 120(2)` gives 112, 113, 114 and 120."""
    numbers: list[int] = []
    for part in _PART.finditer(_SUBDIVISION.sub("", pinpoint)):
        if part["through"] and numbers:
            numbers += _rest_of_range(numbers[-1], part["number"])
        else:
            numbers.append(int(part["number"]))
    return tuple(dict.fromkeys(str(number) for number in numbers if number))


def _rest_of_range(first: int, digits: str) -> list[int]:
    last = int(digits)
    if last <= first:
        last = int(str(first)[: -len(digits)] + digits)
    if last < first and len(digits) < len(str(first)):
        last += 10 ** len(digits)  # 98-02, 19-1
    return list(range(first + 1, last + 1)) if 0 < last - first <= MAX_RANGE else [int(digits)]
