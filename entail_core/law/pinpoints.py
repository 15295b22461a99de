"""The paragraph numbers that a citation points to."""

import re

from entail_core.law.references import DASH

MAX_RANGE = 300

_WORD = r"(?:\b(?:[Pp]aragraphe?s?|[Pp]aras?|par)\b\.? ?|¶¶? ?)"
_NUMBER = r"\d{1,4}(?![\d/]|[.:]\d|[A-Z]\b)(?: ?\((?:\d{1,2}|[a-z]{1,4})\)){0,3}(?: ?(?:ff|et seq)\b)?"
_BRACKETED = r"\[\d{1,3}\](?:\((?:\d{1,2}|[a-z]{1,4})\))?"
_THROUGH = rf"(?: ?{DASH} ?| (?:to|à|through) )"
_JOIN = rf"(?:{_THROUGH}|(?:,? (?:and|et|&)|,) ?(?:at )?{_WORD}?)"
PINPOINT = (
    rf"(?:{_WORD}(?:{_NUMBER}|{_BRACKETED})(?:{_JOIN}(?:{_NUMBER}|{_BRACKETED})){{0,30}}"
    rf"|(?<![\w\])]){_BRACKETED}(?:{_JOIN}{_BRACKETED}){{0,30}})"
)
_PARTS = re.compile(rf"\([^)]*\)|(?P<through>{_THROUGH})?\[?(?P<number>\d+)")


def expand(pinpoint: str) -> tuple[str, ...]:
    """`paras. 112-14 and 120(2)` gives 112, 113, 114 and 120."""
    numbers: list[int] = []
    for part in _PARTS.finditer(pinpoint):
        if digits := part["number"]:
            if not (part["through"] and numbers):
                numbers.append(int(digits))
                continue
            first = numbers[-1]
            last = int(digits) if int(digits) > first else int(str(first)[: -len(digits)] + digits)
            if last < first and len(digits) < len(str(first)):
                last += 10 ** len(digits)  # 98-02, 19-1
            numbers += range(first + 1, last + 1) if 0 < last - first <= MAX_RANGE else [int(digits)]
    return tuple(dict.fromkeys(str(number) for number in numbers if number))
