"""The decision that a faulty citation may have meant: one that has its name, or the words that it quotes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from entail_core.checks.findings import Evidence, paragraphs_named
from entail_core.checks.party_names import caption_of, parties_in
from entail_core.checks.quotations import locate
from entail_core.checks.words import folded
from entail_core.corpus.index import Index
from entail_core.corpus.records import Listing
from entail_core.corpus.wording import parties, parties_digest, words_of_a_name
from entail_core.law.decision import Decision
from entail_core.law.names import is_a_case_name
from entail_core.law.references import same_decision
from entail_core.law.uses import Use

MOST_DECISIONS_SEARCHED = 2_000
"""A larger corpus is not read through. Its catalog finds a decision only by the very words of its name."""
_MOST_SUGGESTIONS = 3
_FEWEST_QUOTED_WORDS = 8
_PROBE = re.compile(r"(?<![\w\[\]’'])(?:[a-z]+ ){3}[a-z]+(?![\w\[\]’'])")
"""Four plain words in a row, which a source has as they are, whatever its typography."""
_MOST_PROBES = 3


@dataclass
class _Fit:
    listing: Listing
    title: str
    has_the_name: bool
    quoted_at: tuple[str, ...]

    @property
    def rank(self) -> tuple[bool, bool, int]:
        """The lowest is best. Of several that have a quotation, the oldest is most likely its source."""
        return not self.quoted_at, not self.has_the_name, self.listing.standing.year or 0


@dataclass
class Search:
    """For what one citation may have meant."""

    use: Use
    cited: Listing | None
    own_keys: Sequence[str]
    """The draft's. Its published version has all its quotations."""
    _fits: list[_Fit] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = self.use.name if is_a_case_name(self.use.name) else ""
        self._name_words = words_of_a_name(self.name)
        self._probes = {
            quotation: sorted(_PROBE.findall(quotation.lower()), key=len)[-_MOST_PROBES:]
            for quotation in self.use.quotations
            if len(quotation.split()) >= _FEWEST_QUOTED_WORDS
        }

    @property
    def has_clues(self) -> bool:
        return bool(self.name or self._probes)

    @property
    def has_quotations(self) -> bool:
        return bool(self._probes)

    def consider(self, listing: Listing, decision: Decision, name_words: set[str], lower_text: str) -> None:
        if (self.cited and listing.id == self.cited.id) or same_decision(decision.keys, self.own_keys):
            return
        has_the_name = self._has_the_name(decision, name_words)
        quoted_at = self._quoted_at(decision, lower_text)
        if has_the_name or quoted_at:
            self._fits.append(_Fit(listing, caption_of(decision).name, has_the_name, quoted_at))

    def suggestions(self) -> list[Evidence]:
        fits = sorted(self._fits, key=lambda fit: fit.rank)
        if fits and fits[0].has_the_name and fits[0].quoted_at:
            fits = [fit for fit in fits if fit.has_the_name and fit.quoted_at]
        return list(map(_suggestion, fits[:_MOST_SUGGESTIONS]))

    def _has_the_name(self, decision: Decision, name_words: set[str]) -> bool:
        """Each name must have the other's parties, as "R. v. Alder" is not "Alder v. Harbour Board"."""
        if self._name_words.isdisjoint(name_words):
            return False
        if self._name_words == name_words:
            return True
        return _is_among(self.name, name_words) and _is_among(caption_of(decision).name, self._name_words)

    def _quoted_at(self, decision: Decision, lower_text: str) -> tuple[str, ...]:
        for quotation, probes in self._probes.items():
            if any(probe in lower_text for probe in probes):
                found = locate(quotation, decision.candidates, ())
                if found.paragraphs:
                    return found.paragraphs
        return ()


def run_searches(searches: Sequence[Search], index: Index, cited: Iterable[Listing]) -> None:
    """`cited` are the decisions that the drafts cite. Each decision is read once for all the searches."""
    searches = [search for search in searches if search.has_clues]
    needs_text = any(search.has_quotations for search in searches)
    for listing in _candidates(searches, index, cited) if searches else ():
        decision = index.texts.read(listing.standing.digest)
        lower_text = " ".join(text for _, text in decision.paragraphs).lower() if needs_text else ""
        name_words = parties(decision)
        for search in searches:
            search.consider(listing, decision, name_words, lower_text)


def _candidates(searches: Sequence[Search], index: Index, cited: Iterable[Listing]) -> Iterator[Listing]:
    if index.state.decisions <= MOST_DECISIONS_SEARCHED:
        return iter(index.catalog)
    named = (listing for search in searches for listing in index.catalog.with_parties(parties_digest(search.name)))
    return iter({listing.id: listing for listing in (*named, *cited) if listing.has_text}.values())


def _is_among(name: str, words: set[str]) -> bool:
    """Whether the name has parties, and `words` has each of them."""
    sides = parties_in(name)
    return bool(sides) and all(party.is_among(frozenset(map(folded, words))) for party in sides)


def _suggestion(fit: _Fit) -> Evidence:
    decision = f"{fit.title}, {fit.listing.citation}" if fit.title else fit.listing.citation
    reasons = []
    if fit.has_the_name:
        reasons.append("its name fits")
    if fit.quoted_at:
        reasons.append(f"the quoted words are in its {paragraphs_named(fit.quoted_at)}")
    return Evidence(None, f"Perhaps {decision} is meant: {', and '.join(reasons)}.")
