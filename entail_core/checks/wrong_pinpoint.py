"""`wrong_pinpoint`: another paragraph fits far better than any that the citation names."""

import numpy as np

from entail_core.checks.findings import Evidence, Finding, paragraphs_named
from entail_core.checks.subject import Subject
from entail_core.checks.words import words_of
from entail_core.law.quotations import quotations_in
from entail_core.methods.results import Scored
from entail_core.text.vocabulary import STOP_WORDS

_DOUBT_RATIO = 200
"""In the training years, another paragraph was this many times likelier than the judge's in one link of 170."""
_DOUBT_RATIO_FOR_A_LOOSE_SIGNAL = 1000
_FEWEST_QUOTED_WORDS = 5
"""Fewer words in quotation marks are a term, which shows nothing about its source."""


def quoted_from_elsewhere(subject: Subject) -> list[Evidence]:
    """The quoted words are in the decision, and none are in the paragraphs named. This needs no model."""
    if not subject.named or not subject.telling_quotations or _quotes_a_named_paragraph(subject):
        return []
    found = subject.telling_quotations[0]
    places, named = paragraphs_named(found.paragraphs), paragraphs_named(subject.named)
    message = f"The quoted words are in {places}, and not in {named}."
    return [Evidence(Finding.WRONG_PINPOINT, message, found.paragraphs[0], found.quoted.text)]


def borrowed_words(subject: Subject) -> list[str]:
    """The content words of the statement's quotations from other sources."""
    ours = {tuple(words_of(found.quoted.text)) for found in subject.quotations if found.paragraphs}
    quoted = (words_of(quotation.words) for quotation in quotations_in(subject.use.fragment))
    borrowed = (words for words in quoted if len(words) >= _FEWEST_QUOTED_WORDS and tuple(words) not in ours)
    return [word for words in borrowed for word in words if word not in STOP_WORDS]


def outscored(scored: Scored, named: tuple[str, ...], borrowed: list[str], is_loose: bool) -> list[Evidence]:
    """The scores must be probabilities. `is_loose` is for a signal such as "see also"."""
    case, best = scored.case, int(np.argmax(scored.scores))
    ratio = _DOUBT_RATIO_FOR_A_LOOSE_SIGNAL if is_loose else _DOUBT_RATIO
    if ratio * scored.scores[np.isin(case.paragraph_ids, named)].max() >= scored.scores[best]:
        return []
    if _wins_by_borrowed_words(case.fragment, case.paragraphs[best], borrowed):
        return []
    number = case.paragraph_ids[best]
    message = f"Paragraph {number} fits the statement far better than {paragraphs_named(named)}."
    return [Evidence(Finding.WRONG_PINPOINT, message, number)]


def _quotes_a_named_paragraph(subject: Subject) -> bool:
    long = (found for found in subject.quotations if found.quoted.length >= _FEWEST_QUOTED_WORDS)
    return any(number in subject.named for found in long for number in found.paragraphs)


def _wins_by_borrowed_words(statement: str, paragraph: str, borrowed: list[str]) -> bool:
    """Whether most of what the paragraph shares with the statement is another authority's words."""
    shared = (set(words_of(statement)) & set(words_of(paragraph))) - STOP_WORDS
    return 2 * len(shared.intersection(borrowed)) > len(shared)
