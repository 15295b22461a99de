"""Take off the end of a paragraph what belongs to none: headings, the order, signatures and solicitors."""

import re

from entail_core.law.footnotes import NOTE, without_notes

_ORDER = (
    r"(?:Cross.a|A)ppeals? (?:and cross.appeals? )?(?:allowed|dismissed|quashed)|Judgment accordingly"
    r"|Application (?:allowed|dismissed|granted)\.|On those grounds, the"
    r"|(?:JUDGMENT|ORDER)\b(?: in [A-Z]|\n| THIS|$)|THIS COURT(?:[’']S JUDGMENT| ORDERS)"
)
_LAWYERS = r"Solicitors?(?: for | of record|:)|SOLICITORS OF RECORD|Counsel:"
_BACK_MATTER = r"APPENDIX|ANNEX\b|Appendix(?:\n| [A-Z1]\n)|\[Signatures\]|©|Footnotes\n|I certify that the preceding"
_SIGNED = r"(?:(?<=[.\n]) ?[A-Z][a-z]{1,20} J\s)?Solicitors:"
_AFTER_THE_REASONS = re.compile(rf"(?:(?<=\n)|(?<=[.”\"] ))(?:{_ORDER}|{_LAWYERS}|{_BACK_MATTER})|{_SIGNED}")
_LABEL = r"(?:[IVX]{1,5}\.|[A-Z]\.|\(?[a-z]\)|\(?[ivx]{1,5}\)|\(\d{1,2}\)|\d{1,2}\.(?:\d{1,2}\.?){0,3})"
_LABELLED = re.compile(rf"{_LABEL} [A-Z“\"]")
_ENDS_A_SENTENCE = re.compile(r"[.?!…][”\"’')\]]{0,3}$|[”\"’\]]$")
_NEXT_JUDGE = re.compile(
    r"(?:[A-ZÀ-Ý][\w’'‐-]{1,20},? (?:and )?){1,6}(?:C\.)?JJ?\.(?:A\.)?(?: \([\w ]{1,30}\))?(?: ?[-–—]{1,2})?|My Lords,"
)
_NOT_A_LABEL = r"(?<!\b[IVXA-Z])(?<!\b[IVX]{2})(?<!\b[IVX]{3})"
_LAST_SENTENCE_END = re.compile(
    rf".*{_NOT_A_LABEL}[.?!][”\"’')\]]{{0,3}}(?:{NOTE.pattern})?(?= (?:{_LABEL} )?[A-Z])", re.S
)
_LONGEST_HEADING = 220
_BREAK_IN_A_SENTENCE = re.compile(r"\n(?<=[^\n]{18}[a-z,]\n)[A-Za-z]")


def is_wrapped(text: str) -> bool:
    """Whether lines break wherever they are full, and so mean nothing."""
    return len(_BREAK_IN_A_SENTENCE.findall(text)) > 0.2 * text.count("\n")


def trimmed(text: str, wrapped: bool, is_last: bool) -> str:
    text = text.strip()
    if wrapped:
        # Only a break after a colon is likely to be the author's.
        text = re.sub(r"(?<!:)\n", " ", text)
    if is_last and (tail := _AFTER_THE_REASONS.search(text)):
        text = text[: tail.start()].strip()
    lines = text.split("\n")
    for _ in range(8):
        if len(lines) == 1 or not _is_heading(without_notes(lines[-1]), lines[-2]):
            break
        lines.pop()
    # Where line breaks are lost, a heading is what trails the last sentence.
    last = lines[-1]
    ending = _LAST_SENTENCE_END.match(last, max(0, len(last) - _LONGEST_HEADING))
    if ending and re.fullmatch(r"[^\ue000\ue001]*[\w)]", last[ending.end() :]):
        lines[-1] = last[: ending.end()]
    return "\n".join(lines)


def _is_heading(line: str, before: str) -> bool:
    if len(line) > _LONGEST_HEADING or before.endswith((":", ";", ",", "; and", "; or")):
        return False
    if _NEXT_JUDGE.fullmatch(line) or (_LABELLED.match(line) and not line.endswith((".", ";", ",", "”", '"'))):
        return True
    return not _ENDS_A_SENTENCE.search(line) and not line.startswith(("(", "["))
