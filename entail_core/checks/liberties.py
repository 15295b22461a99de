"""The differences from a source that a quoter may make without saying so."""

import re
from collections.abc import Sequence

from entail_core.checks.words import WORD, folded, words_of

Tokens = Sequence[re.Match[str]]

_ASIDE = re.compile(r"\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]")
_SIGN_OF_A_CITATION = re.compile(
    r"\b(?:supra|ibid|précitée?|[Ss]ee|[Vv]oir|[Ee]mphasis|omitted)\b| [vc]\b"
    r"|\b(?:pp?|paras?|par|paragraphs?|pages?)\.? ?\d|[\[(]\d{4}[\])]|\b\d{4} [A-Z]{2,} \d"
)
_IN_A_CITATION = frozenset(
    words_of(
        """see also in and at p pp para paras paragraph paragraphs page pages v c supra ibid above per citing e g of the
        for emphasis added deleted original omitted voir aussi dans et au aux par précité précitée"""
    )
)
_MARK = re.compile(r"\(?[A-Z]\)?|\((?:[a-z]|[ivx]+|\d\d?)\)|\[[^\[\]]*\]")
"""A list's bullet or label, or an editor's insertion."""
_SPELLINGS = re.compile(r"(?<=[iy])z(?=[aei])|(?<=\w\wo)u(?=r)|(?<=dg)e(?=ment)|(?<=en)[cs](?=es?$)|(?<=l)l")
"""What British and American spelling differ in."""
_HOUSE_STYLES = {
    "s": "section",
    "ss": "sections",
    "art": "article",
    "para": "paragraph",
    "paras": "paragraphs",
    "corpn": "corporation",
    "upon": "on",
    "enquiry": "inquiry",
    "monies": "moneys",
}
"""What a series of reports changes in a decision's text."""
_LOOSE_EDGE_WORDS = frozenset(
    """a an the and or that which this to of in is are be was were it its s
    le la les l un une de d du des et que qu""".split()
)
_NEGATIONS = frozenset("no not never nor neither non ne pas aucun aucune nul nulle".split())
_SHORTEST_STEM = 4
_LONGEST_ENDING = 3


def is_a_liberty(written: Tokens, source: Tokens, is_edge: bool) -> bool:
    """The tokens are what each text has in one place. Those of the group "liberty" are ellipses and brackets."""
    ours = [folded(token[0]) for token in written if not token["liberty"]]
    theirs = [folded(token[0]) for token in source]
    if not ours:
        return bool(written) or not source or _may_be_left_out(source)
    if len(ours) > 1 and (is_edge or not source) and _may_be_left_out(written):
        return True  # The quoter's own citation, which ends a block.
    if _as_spelled_anywhere(ours) == _as_spelled_anywhere(theirs):
        return True
    if not is_edge or not _NEGATIONS.isdisjoint(theirs):
        return False
    # A writer fits the first and last words to the sentence.
    return all(word in _LOOSE_EDGE_WORDS or any(_is_inflected(word, other) for other in theirs) for word in ours)


def _may_be_left_out(source: Tokens) -> bool:
    """A citation, a footnote's number, a list's label or an editor's remark."""
    passage = source[0].string
    before, after = passage[: source[0].start()], passage[source[-1].end() :]
    # Take in the brackets around the words.
    stretch = passage[len(before.rstrip("([")) : len(passage) - len(after.lstrip(".)]"))]
    if _MARK.fullmatch(stretch.rstrip(".")):
        return True
    if source[0][0].isdecimal() and len(source) == 1:
        return not before.endswith((" ", "$", "£", "€"))
    outside = _ASIDE.sub(lambda aside: "" if _SIGN_OF_A_CITATION.search(aside[0]) else aside[0], stretch)
    prose = [word for word in WORD.findall(outside) if word.islower() and not word[0].isdecimal()]
    return bool(_SIGN_OF_A_CITATION.search(stretch)) and _IN_A_CITATION.issuperset(map(folded, prose))


def _as_spelled_anywhere(words: Sequence[str]) -> str:
    """Also without spaces, as hyphens and line breaks part words differently."""
    unabridged = (_HOUSE_STYLES.get(word, word) for word in words)
    return "".join(_SPELLINGS.sub(lambda found: "s" if found[0] in "zcs" else "", word) for word in unabridged)


def _is_inflected(word: str, other: str) -> bool:
    if not word.isalpha() or min(len(word), len(other)) < _SHORTEST_STEM:
        return False
    stem = max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING, len(other) - _LONGEST_ENDING)
    return word[:stem] == other[:stem]
