"""Where sentences end in a text whose citations are masked."""

import re

from entail_core.law.quotations import quotations_in
from entail_core.law.slots import MARK
from entail_core.text.sentences import split_sentences

_LONGEST_ASIDE = 600
_LONGEST_QUOTATION = 1200
# Takes the place of a space at which no sentence may end.
_BOUND_SPACE = "\ue011"
_SPACE_AFTER_A_STOP = re.compile(r" (?<=[.?!’')\]] )")
# Punkt reads on after an abbreviation, even before a word that only ever opens a sentence.
_OPENER = (
    r"The|This|That|These|Those|There|It|Its|In|If|He|She|They|We|However|But|Thus|Here|When|Where|While|As|For|Such"
    r"|Although|Moreover|Accordingly|Therefore|Indeed|Yet|Nor|On|At|To|By|Under|Because|Since|Given|What|Whether|His"
    r"|Her|My|Our|No(?= [a-z])|An?(?= [a-z])|I(?= [a-z])|Il|Elle|Cette|Dans|Toutefois"
)
_AFTER_AN_ABBREVIATION = re.compile(
    rf" (?<=[A-Za-z]\. )(?<!\b[vc]\. )(?<!\bvs\. )(?<!e\.g\. )(?<!i\.e\. )(?<![Cc]f\. )(?=(?:{_OPENER})[ ,])"
)


def sentences_of(line: str) -> list[str]:
    """Punkt's, but none ends inside brackets or a quotation, and one may end in an abbreviation."""
    line = _with_quotations_bound(line.replace(_BOUND_SPACE, " "))
    pieces = [piece for sentence in split_sentences(line) for piece in _AFTER_AN_ABBREVIATION.split(sentence)]
    sentences: list[str] = []
    for index, piece in enumerate(pieces):
        if sentences and _is_inside_brackets(sentences[-1], pieces[index : index + 3]):
            sentences[-1] += f" {piece}"
        else:
            sentences.append(piece)
    return [sentence.replace(_BOUND_SPACE, " ") for sentence in sentences]


def _with_quotations_bound(line: str) -> str:
    """A quotation that cites cases is left to break, so that each of them backs its own sentence."""
    pieces, position = [], 0
    for quotation in quotations_in(line):
        quoted = line[quotation.start : quotation.end]
        if MARK not in quoted and len(quoted) <= _LONGEST_QUOTATION:
            pieces += [line[position : quotation.start], _SPACE_AFTER_A_STOP.sub(_BOUND_SPACE, quoted)]
            position = quotation.end
    return "".join(pieces) + line[position:]


def _is_inside_brackets(before: str, following: list[str]) -> bool:
    recent = before[-_LONGEST_ASIDE:]
    after = " ".join(piece[:_LONGEST_ASIDE] for piece in following)
    return any(
        recent.count(opening) > recent.count(closing) and after.count(closing) > after.count(opening)
        for opening, closing in ("()", "[]")
    )
