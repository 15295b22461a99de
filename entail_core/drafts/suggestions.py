"""The decision that a faulty citation may have meant: one that has its name, or the words that it quotes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from entail_core.checks.findings import Evidence, paragraphs_named
from entail_core.checks.party_names import caption_of, parties_in
from entail_core.checks.quotations import locate
from entail_core.checks.words import folded
from entail_core.corpus.index import Index
from entail_core.corpus.records import Listing
from entail_core.corpus.wording import parties, parties_digest, words_of_a_name
from entail_core.law.decision import Decision
from entail_core.law.names import is_a_case_name
from entail_core.law.references import find_references, same_decision
from entail_core.law.uses import Use

MOST_DECISIONS_SEARCHED = 2_000
"""A larger corpus is not read through. Its catalog finds a decision only by the very words of its name."""
_MOST_SUGGESTIONS = 3
_FEWEST_QUOTED_WORDS = 8
_PROBE = re.compile(r"(?<![\w\[\]’'])(?:[a-z]+ ){3}[a-z]+(?![\w\[\]’'])")
"""Four lower-case words in a row, which a source has as they are, whatever its typography."""
_MOST_PROBES = 3


@dataclass(frozen=True)
class _Candidate:
    """Each property is computed once for all the searches, and only if one needs it."""

    listing: Listing
    decision: Decision

    @cached_property
    def title(self) -> str:
        return caption_of(self.decision).name

    @cached_property
    def name_words(self) -> set[str]:
        return parties(self.decision)

    @cached_property
    def text(self) -> str:
        return " ".join(text for _, text in self.decision.paragraphs)

    @cached_property
    def cited_keys(self) -> set[str]:
        return {reference.key for reference in find_references(self.text)}


class _Fit(NamedTuple):
    candidate: _Candidate
    has_the_name: bool
    quoted_at: tuple[str, ...]

    @property
    def rank(self) -> tuple[bool, bool, int]:
        """The lowest is best. Of several that have a quotation, the oldest is most likely its source."""
        return not self.quoted_at, not self.has_the_name, self.candidate.decision.year or 0


class Search:
    """For what one citation may have meant."""

    def __init__(self, use: Use, cited: Listing | None, own_keys: Sequence[str]) -> None:
        """`own_keys` are the draft's, whose published version has all its quotations."""
        self.name = use.name if is_a_case_name(use.name) else ""
        self._use, self._cited, self._own_keys = use, cited, own_keys
        self._name_words = words_of_a_name(self.name)
        self._probes = {
            quotation: sorted(_PROBE.findall(quotation), key=len)[-_MOST_PROBES:]
            for quotation in use.quotations
            if len(quotation.split()) >= _FEWEST_QUOTED_WORDS
        }
        self._fits: list[_Fit] = []

    @property
    def has_clues(self) -> bool:
        return bool(self.name or self._probes)

    def consider(self, candidate: _Candidate) -> None:
        fit = _Fit(candidate, self._has_the_name(candidate), self._quoted_at(candidate))
        if (fit.has_the_name or fit.quoted_at) and self._may_be_meant(candidate):
            self._fits.append(fit)

    def suggestions(self) -> list[Evidence]:
        fits = sorted(self._fits, key=lambda fit: fit.rank)
        with_both = [fit for fit in fits if fit.has_the_name and fit.quoted_at]
        return list(map(_suggestion, (with_both or fits)[:_MOST_SUGGESTIONS]))

    def _may_be_meant(self, candidate: _Candidate) -> bool:
        if same_decision(candidate.decision.keys, self._own_keys):
            return False
        if self._cited:
            return candidate.listing.id != self._cited.id
        # A decision that cites the missing one has its words as a quotation, or its name as the appeal from it.
        return candidate.cited_keys.isdisjoint(self._use.keys)

    def _has_the_name(self, candidate: _Candidate) -> bool:
        """Each name must have the other's parties, as "R. v. Alder" is not "Alder v. Harbour Board"."""
        if self._name_words.isdisjoint(candidate.name_words):
            return False
        if self._name_words == candidate.name_words:
            return _initials(self.name) == _initials(candidate.title) or not candidate.title
        return _is_among(self.name, candidate.name_words) and _is_among(candidate.title, self._name_words)

    def _quoted_at(self, candidate: _Candidate) -> tuple[str, ...]:
        for quotation, probes in self._probes.items():
            if present := [probe for probe in probes if probe in candidate.text]:
                paragraphs = candidate.decision.candidates
                likely = [(number, text) for number, text in paragraphs if any(probe in text for probe in present)]
                if numbers := locate(quotation, likely, ()).paragraphs:
                    return numbers
        return ()


def run_searches(searches: Sequence[Search], index: Index, cited: Iterable[Listing]) -> None:
    """`cited` are the decisions that the drafts cite. Each decision is read once for all the searches."""
    searches = [search for search in searches if search.has_clues]
    for listing in _candidates(searches, index, cited) if searches else ():
        candidate = _Candidate(listing, index.texts.read(listing.standing.digest))
        for search in searches:
            search.consider(candidate)


def _candidates(searches: Sequence[Search], index: Index, cited: Iterable[Listing]) -> Iterator[Listing]:
    if index.state.decisions <= MOST_DECISIONS_SEARCHED:
        return iter(index.catalog)
    named = (listing for search in searches for listing in index.catalog.with_parties(parties_digest(search.name)))
    return iter({listing.id: listing for listing in (*named, *cited) if listing.has_text}.values())


def _initials(name: str) -> set[str]:
    return {initials for party in parties_in(name) if not party.words for initials in party.initials}


def _is_among(name: str, words: set[str]) -> bool:
    """Whether the name has parties, and `words` has each of them."""
    sides = parties_in(name)
    return bool(sides) and all(party.is_among(frozenset(map(folded, words))) for party in sides)


def _suggestion(fit: _Fit) -> Evidence:
    decision = ", ".join(filter(None, (fit.candidate.title, fit.candidate.listing.citation)))
    reasons = []
    if fit.has_the_name:
        reasons.append("its name fits")
    if fit.quoted_at:
        reasons.append(f"the quoted words are in its {paragraphs_named(fit.quoted_at)}")
    return Evidence(None, f"Perhaps {decision} is meant: {', and '.join(reasons)}.")
