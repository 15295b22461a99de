"""The citing side of a link's card: the sentence as it is written, and the paragraph around it."""

from entail_core.law.decision import Decision
from entail_core.law.footnotes import notes_in_brackets
from entail_core.report.link_rows import Row
from entail_core.report.passages import Passage, find_exactly, find_roughly

_MOST_UNNUMBERED_CHARACTERS = 1_500
"""Shown around a sentence in a text without paragraph numbers."""


def sentence_of(row: Row) -> Passage | None:
    """With the words that were checked picked out, and the cited case's name, as a sentence may cite several."""
    sentence = row["sentence"]
    if not sentence:
        return None
    # The statement gets the full stop that stands after the citation.
    checked = find_exactly(row["fragment"].removesuffix("."), sentence, "checked")
    return Passage.of(sentence, [checked, find_exactly(row["name"], sentence, "case-name")])


def paragraph_around(row: Row, citing: Decision | None) -> Passage | None:
    """None if the text is not at hand, or has nothing more than the sentence."""
    if citing is None:
        return None
    words = row["sentence"] or row["fragment"]
    if numbered := dict(citing.paragraphs).get(row["citing_paragraph"]):
        text = notes_in_brackets(numbered)
        passage = Passage.of(text, [find_roughly(words, text)]).excerpt()
    else:
        passage = _unnumbered_paragraph(words, notes_in_brackets(citing.unnumbered))
    return passage if passage.text not in ("", row["sentence"]) else None


def _unnumbered_paragraph(words: str, text: str) -> Passage:
    """The lines that hold the words."""
    span = find_roughly(words, text)
    if span is None:
        return Passage("")
    start = text.rfind("\n", 0, span.start) + 1
    rest_of_line = text[span.end :].partition("\n")[0]
    lines = text[start : span.end] + rest_of_line
    return Passage.of(lines, [find_roughly(words, lines)]).excerpt(_MOST_UNNUMBERED_CHARACTERS)
