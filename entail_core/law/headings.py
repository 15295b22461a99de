"""Tell a heading from prose by its words."""

import re

from entail_core.text.sentences import ABBREVIATIONS

LONGEST_HEADING = 220
LABEL = (
    r"(?:[IVX]{1,5}\.|[A-Z]\.|[a-i]\.|[ivx]{2,4}\.|\(?[a-z]\)|\(?[ivx]{1,5}\)|\(\d{1,2}\)|\d{1,2}\.(?:\d{1,2}\.?){0,3})"
)
LABELLED = re.compile(rf"{LABEL} [A-Z“\"]")

_FINAL_STOP = re.compile(r"(?:[.?!…][”\"’'»)\]]{0,3}|[”\"’»\]])$")
_LAST_WORD = re.compile(r"(?<![\w.’'])([^\W\d]{1,6})\.$")
_SHORTENED = ABBREVIATIONS | {"v", "c", "s", "p", "r", "mme", "hon"}
_PINPOINT = re.compile(r"(?:(?:\bat|\baux?|,) (?:para(?:gr|graph)?s?|pp?)\.?|§|¶) ?\[?\d|\bat \[\d")
_CITATION = re.compile(r"\b(?:1[89]|20)\d\d[\])]? (?:\d{1,3} )?[A-Z][A-Za-z. ]{1,14} \d")
_CLAUSE = re.compile(
    r"\b(?:I|[Ww]e|[Hh]e|[Ss]he|[Tt]hey|It|is|are|was|were|has|have|had|will|would|shall|must|should|may|cannot)\b "
)
_QUESTION = re.compile(r"(?:Whether|Issue|Ground|Question|Why|How|What|When|Did|Does|Is|Was|Were|Should)\b")


def ends_a_sentence(text: str) -> bool:
    return bool(_FINAL_STOP.search(text[-5:]))


def ends_in_an_abbreviation(text: str) -> bool:
    word = _LAST_WORD.search(text, max(0, len(text) - 8))
    return word is not None and word[1].lower() in _SHORTENED


def may_be_a_heading(text: str) -> bool:
    """By its length and its punctuation alone."""
    if not text or len(text) > LONGEST_HEADING or text.endswith((";", ",")):
        return False
    return not ends_a_sentence(text) or text.endswith("?")


def has_a_pinpoint(text: str) -> bool:
    return bool(_PINPOINT.search(text))


def reads_as_prose(text: str) -> bool:
    """Whether words without a final stop are a sentence or a citation all the same."""
    if LABELLED.match(text) or _QUESTION.match(text):
        return False
    return text[:1].islower() or has_a_pinpoint(text) or bool(_CLAUSE.search(text) or _CITATION.search(text))
