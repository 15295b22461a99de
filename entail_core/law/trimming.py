"""Take off the end of a paragraph what belongs to none: headings, the order, signatures and solicitors."""

import re
from itertools import takewhile

from entail_core.law.footnotes import CLOSE, NOTE, OPEN, without_notes
from entail_core.law.headings import (
    LABEL,
    LABELLED,
    LONGEST_HEADING,
    ends_a_sentence,
    ends_in_an_abbreviation,
    has_a_pinpoint,
    reads_as_prose,
)
from entail_core.law.layout import Block, Role

_ORDER = (
    r"(?:Cross.a|A)ppeals? (?:and cross.appeals? )?(?:allowed|dismissed|quashed)|Judgment accordingly"
    r"|Application (?:allowed|dismissed|granted)\.|On those grounds, the (?:General )?Court"
    r"|(?:JUDGMENT|ORDER)\b(?: in [A-Z]|\n| THIS|$)|THIS COURT(?:[’']S JUDGMENT| ORDERS)"
    r"|Pourvois? (?:accueilli|rejeté)|Par ces motifs, l[ae] (?:Cour|Tribunal)"
)
_LAWYERS = (
    r"(?:Solicitors?|Procureurs?)(?: (?:for|de|des|du) [^:\n]{1,300}:| of record|:)|SOLICITORS OF RECORD|Counsel:"
)
_BACK_MATTER = r"APPENDIX|ANNEX\b|Appendix(?:\n| [A-Z1]\n)|\[Signatures\]|©|Footnotes\n|I certify that the preceding"
_SIGNATURE = r"[“\"](?:The Honourable [\w. ]{5,50}|[A-Z][\w.’' -]{1,40} (?:C\.?)?J\.?(?:A\.?)?)[”\"](?=\s[A-Z“\"]|$)"
_SIGNED = r"(?:(?<=[.\n]) ?[A-Z][a-z]{1,20} J\s)?Solicitors:"
_AFTER_THE_REASONS = re.compile(
    rf"(?:(?<=\n)|(?<=[.”\"] ))(?:{_ORDER}|{_LAWYERS}|{_BACK_MATTER}|{_SIGNATURE})|{_SIGNED}"
)
_NEXT_JUDGE = re.compile(
    r"(?:[A-ZÀ-Ý][\w’'‐-]{1,20},? (?:and )?){1,6}(?:C\.)?JJ?\.(?:A\.)?(?: \([\w ]{1,30}\))?(?: ?[-–—]{1,2})?|My Lords,"
)
_SECTION = re.compile(r"(?:[IVX]{1,5}|[A-H])\. [A-Z]")
_SENTENCE_END = re.compile(
    rf"[.?!](?<!\b[A-Z].)(?<!\b[IVX]{{2}}.)(?<!\b[IVX]{{3}}.)(?<! \d.)[”\"’')\]]{{0,3}}(?:{NOTE.pattern})?"
    rf"(?= (?:{LABEL} )?[A-Z])"
)
_ENDS_AN_ITEM = re.compile(r"(?:[.;,…][’'\]]{0,3}|[”\"]|\?[’'])$")
_ENDS_IN_A_WORD = re.compile(r"[\w)]")
_BREAK_IN_A_SENTENCE = re.compile(r"\n(?<=[^\n]{18}[a-z,]\n)[A-Za-z]")
_SHARE_OF_BREAKS_IF_WRAPPED = 0.2
_MOST_HEADINGS = 8
_MOST_LINES_A_HEADING = 3
_LONGEST_SIGNATURE = 60


def is_wrapped(text: str) -> bool:
    """Whether lines break wherever they are full, and so mean nothing."""
    return len(_BREAK_IN_A_SENTENCE.findall(text)) > _SHARE_OF_BREAKS_IF_WRAPPED * text.count("\n")


def trimmed(lines: list[Block], wrapped: bool, is_last: bool, runs_on: bool) -> str:
    """`runs_on` says that the next paragraph starts on this one's last line."""
    if is_last:
        lines = lines[:1] + list(takewhile(lambda line: line.role is not Role.HEADING, lines[1:]))
    else:
        lines = lines[:1] + [line for line in lines[1:] if line.role is not Role.HEADING]
    last_lines = tuple(line.text for line in lines[-_MOST_HEADINGS:])
    if wrapped:
        lines = _unwrapped(_without_a_section_heading(lines))
    if is_last:
        lines = _without_a_signature(_without_back_matter(lines))
    for _ in range(_MOST_HEADINGS):
        if len(lines) <= 1 or not _is_heading(lines[-1], lines[-2]):
            break
        lines.pop()
    texts = [line.text for line in lines]
    if texts and (wrapped or runs_on):
        kept, heading = _split_off_a_heading(texts[-1])
        # Where line breaks survive, a heading starts a line.
        if runs_on or heading.startswith(last_lines) or LABELLED.match(heading) or heading.isalpha():
            texts[-1] = kept
    return "\n".join(texts)


def _without_a_section_heading(lines: list[Block]) -> list[Block]:
    """A heading such as "B. Was notice given?", which ends as a sentence does."""
    if not lines or not lines[-1].text.endswith("?"):
        return lines
    for start in range(max(1, len(lines) - _MOST_LINES_A_HEADING), len(lines)):
        if _SECTION.match(lines[start].text) and without_notes(lines[start - 1].text).endswith("."):
            return lines[:start]
    return lines


def _unwrapped(lines: list[Block]) -> list[Block]:
    """Only a break after a colon, or at the edge of a block quotation, is likely to be the author's."""
    runs: list[list[Block]] = []
    for line in lines:
        if runs and line.role is runs[-1][-1].role and not runs[-1][-1].text.endswith(":"):
            runs[-1].append(line)
        else:
            runs.append([line])
    return [Block(" ".join(line.text for line in run), run[0].role) for run in runs]


def _without_back_matter(lines: list[Block]) -> list[Block]:
    text = "\n".join(line.text for line in lines)
    tail = _AFTER_THE_REASONS.search(text)
    if tail is None:
        return lines
    kept = text[: tail.start()].strip().split("\n")
    return [Block(part, line.role) for part, line in zip(kept, lines, strict=False)]


def _without_a_signature(lines: list[Block]) -> list[Block]:
    """A name, an office and a date, on short lines after the last sentence."""
    for end in range(len(lines), 0, -1):
        text = without_notes(lines[end - 1].text)
        if ends_a_sentence(text):
            return lines[:end]
        if len(text) > _LONGEST_SIGNATURE or text.endswith((":", ";")) or reads_as_prose(text):
            break
    return lines


def _is_heading(line: Block, previous: Block) -> bool:
    text, before = without_notes(line.text), previous.text
    if len(text) > LONGEST_HEADING or before.endswith((":", ";", ",", "; and", "; or")):
        return False
    if _NEXT_JUDGE.fullmatch(text):
        return True
    if LABELLED.match(text) and not _ENDS_AN_ITEM.search(text[-4:]):
        may_end_a_list = line.role is Role.INNER or text.endswith("?")
        return not (may_end_a_list and _label_shape(text) == _label_shape(before))
    goes_on_quoting = line.role is Role.INNER and previous.role is Role.INNER
    goes_on_with_a_sentence = text[:1].islower() and not ends_a_sentence(without_notes(before))
    if goes_on_quoting or goes_on_with_a_sentence or has_a_pinpoint(text):
        return False
    return not ends_a_sentence(text) and not text.startswith(("(", "[", "•"))


def _label_shape(line: str) -> str:
    """The items of one list have the same. "II." and "A." have none in common, as they head a part and a section."""
    label = line.partition(" ")[0]
    return re.sub(r"\d+", "1", re.sub(r"[A-Z]+", "A", re.sub(r"[a-z]+", "a", label))).replace("A.", label)


def _split_off_a_heading(text: str) -> tuple[str, str]:
    """Where line breaks are lost, a heading is what trails the last sentence."""
    if not _ENDS_IN_A_WORD.fullmatch(text[-1:]):
        return text, ""
    endings = _SENTENCE_END.finditer(text, max(0, len(text) - LONGEST_HEADING))
    for ending in reversed(list(endings)):
        if ends_in_an_abbreviation(text[: ending.start() + 1]):
            continue
        rest = text[ending.end() + 1 :]
        if OPEN in rest or CLOSE in rest or ends_a_sentence(rest) or reads_as_prose(rest):
            break
        return text[: ending.end()], rest
    return text, ""
