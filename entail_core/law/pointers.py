"""`ibid` and pinpoints that stand apart from any citation, and what the words around them show."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from entail_core.law.full_citations import OF_THE_REASONS, PAGE, POINTS_ELSEWHERE, Citation
from entail_core.law.judges import JUDGE
from entail_core.law.pinpoints import PARAGRAPH_WORD, PINPOINT, expand
from entail_core.law.short_forms import gaps
from entail_core.law.voices import DOCUMENT, HIGH_COURT, REPORTING_VERB

_NEARBY = 90

_POINTER = re.compile(
    rf"(?=[IiPp¶§\[])(?:(?P<ibid>\b(?:[Ii]bid(?:em)?\b\.?|Id\b\.?|id\.))|(?P<pinpoint>{PINPOINT})|{PARAGRAPH_WORD}\d)"
)
_MAY_POINT = re.compile(r"[Pp]ar(?:a|s?\.? ?[\d\[])|bid|[Ii]d\.|Id\b|[¶§]|\[ ?\d")
_SIGNAL = r"(?:(?:[Ss]ee|[Vv]oir|also|aussi|e\.g\.|cf\.?|especially|in particular|generally),? ){0,3}"
_A_PAGE_FIRST = rf"(?:(?:pp?\.?|page) ?{PAGE},? )?"
_OPENS_AN_ASIDE = re.compile(
    rf"(?:[(\[]|[:;–] | - |(?<=\. )(?=See|Voir)){_SIGNAL}(?P<at>(?:[Aa]t|in|aux?) )?{_A_PAGE_FIRST}$"
)
_ENDS_AN_ASIDE = re.compile(r" ?(?:[)\].,;:(]|$)|\n| (?:and|per|where)\b")
_PREPOSITION = re.compile(rf"\b(?:[Aa]t|[Ii]n|[Aa]ux?) {_A_PAGE_FIRST}$")
_AFTER_A_SPEAKER = re.compile(
    rf"\b(?:{REPORTING_VERB}(?: (?:it|this|that|on|to say|so|as follows|clear|the \w+|thus|\w+ly)){{0,3}}"
    rf"|{JUDGE}|{HIGH_COURT}|majority|th(?:at|e same) case|judgment|speech|reasons|opinion|way|terms|conclusion)"
    r",? $"
)
_AFTER_A_JUDGE = re.compile(rf"{JUDGE}, $")
_AFTER_A_CLAUSE = re.compile(r"(?:\b[a-z]+|[”\"’]), $|[”\"] $")
_OPENS_A_CLAUSE = re.compile(
    r"(?:^|[.\n”\"] ?|(?:^|\n)\(?\w{1,4}\) "
    r"|\b(?:[Aa]nd|[Bb]ut|Then|Later|where|when|Thus|However|Further|Again|[A-Z]\w+ly),? )$"
)
_BEFORE_WHAT_WAS_SAID = re.compile(rf",? that\b|, (?:{REPORTING_VERB}|[a-z]{{3,}}ed) (?!in |by |above|below)")
_AFTER_ANOTHER_SOURCE = re.compile(
    rf"(?:\b{DOCUMENT}|\b(?:[Ii]n|[Ss]ee|[Dd]ans) (?!Lord|Lady|Baroness|Canada|England)"
    r"(?:[A-Z][\w.’'‐-]{0,20} ){0,2}[A-Z][\w.’'‐-]{0,20}(?<!J\.)(?<!J)(?<![a-z]\.)"
    r"|\b[Ii]n the (?:[A-Z][\w.’'‐-]{0,20} ){1,3}case|\d{4}\)|supra)[,:]? ?$"
)
_OWN_PARAGRAPH = re.compile(r",? \(?(?:above|below|ci-dessus|ci-dessous)")
_AFTER_A_QUOTATION = re.compile(
    r"(?:[.?!…”\"’'\]]\s[(\[]|[”\"]\.? ?[(\[:]|\s\[)(?:[A-Za-z][A-Za-z ]{5,60}[;,.] ){0,2} ?(?P<at>[Aa]t |aux? )?$"
)
_ENDS_A_LINE = re.compile(r"[^\n]{0,30}?[)\].]{1,3}(?:\n|$)")


class Closing(Enum):
    """How a pointer would close a block quotation, if one stands before it."""

    IN_SQUARE_BRACKETS = auto()
    AT_THE_LINES_END = auto()


@dataclass(frozen=True, slots=True)
class Pointer:
    start: int
    end: int
    is_ibid: bool
    paragraphs: tuple[str, ...]
    is_free: bool
    """False where it hangs on other words, as in "Statement of Claim at para. 3" or "paragraph 5 of the lease"."""
    closing: Closing | None


def find_pointers(text: str, named: Sequence[Citation]) -> Iterator[Pointer]:
    """Without those into the citing decision's own paragraphs."""
    flat = text.replace("\n", " ")
    for floor, limit in gaps(text, named):
        if not _MAY_POINT.search(flat, floor, limit):
            continue
        for match in _POINTER.finditer(flat, floor, limit):
            if not _OWN_PARAGRAPH.match(flat, match.end()) and (pointer := _read(match, text, floor, limit)):
                yield pointer


def _read(match: re.Match[str], text: str, floor: int, limit: int) -> Pointer | None:
    if match["ibid"]:
        return Pointer(*match.span(), True, (), True, _closing(match, text))
    if not match["pinpoint"] or POINTS_ELSEWHERE.match(match.string, match.end()):
        return Pointer(*match.span(), False, (), False, None)
    start = _start_if_free(match, text)
    closing = _closing(match, text)
    if start is None and closing is None and match[0].startswith("["):
        return None  # A footnote's mark, or a quoted paragraph's number.
    end = (OF_THE_REASONS.match(match.string, match.end(), limit) or match).end()
    if start is None:
        return Pointer(match.start(), end, False, expand(match[0]), False, closing)
    return Pointer(max(floor, start), end, False, expand(match[0]), True, closing)


def _start_if_free(match: re.Match[str], text: str) -> int | None:
    """It is free as an aside, or where it places what someone said."""
    flat, (start, end) = match.string, match.span()
    floor = max(0, start - _NEARBY)
    names_the_reasons = OF_THE_REASONS.match(flat, end)
    if aside := _OPENS_AN_ASIDE.search(flat, floor, start):
        if match[0].startswith("[") and not aside["at"] and not flat.startswith((".", ")"), end):
            return None
        if _AFTER_ANOTHER_SOURCE.search(flat, floor, aside.start()):
            return None
        if not (_ENDS_AN_ASIDE.match(text, end) or names_the_reasons):
            return None
        return aside.start("at") if aside["at"] else start
    if flat.endswith(", ", 0, start) and _AFTER_A_JUDGE.search(flat, floor, start):
        return start
    preposition = _PREPOSITION.search(flat, floor, start)
    if preposition is None or _AFTER_ANOTHER_SOURCE.search(flat, floor, preposition.start()):
        return None
    lead = text[floor : preposition.start()]
    is_reported = names_the_reasons or _OPENS_A_CLAUSE.search(lead) or _AFTER_A_SPEAKER.search(lead)
    is_set_off = preposition[0] != "in " and (_AFTER_A_CLAUSE.search(lead) or flat.startswith(":", end))
    return preposition.start() if is_reported or is_set_off or _BEFORE_WHAT_WAS_SAID.match(flat, end) else None


def _closing(match: re.Match[str], text: str) -> Closing | None:
    opening = _AFTER_A_QUOTATION.search(text, max(0, match.start() - _NEARBY), match.start())
    if opening is None or (match[0].startswith("[") and not opening["at"]):
        return None
    if "[" in opening[0]:
        return Closing.IN_SQUARE_BRACKETS
    return Closing.AT_THE_LINES_END if _ENDS_A_LINE.match(text, match.end()) else None
