"""`wrong_name`: the case's name is not that of the decision that the citation leads to."""

import re

from entail_core.checks.findings import Evidence, Finding
from entail_core.checks.party_names import Party, caption_of, names_several_cases, parties_in, people_in
from entail_core.checks.subject import Subject
from entail_core.law.decision import Decision
from entail_core.law.names import is_a_case_name

_OTHER_NAME = re.compile(r"(?i)\bsub\.? nom\b")
_AND_OTHERS = re.compile(r"(?i)(?:&|and) (?:anor|ors|another|others)\b")
_NAMES_A_BODY = re.compile(
    r" (?:of|for|and|de|du|des|et|sur|à) | [dl][’']|^(?:Re|Reference|Renvoi)\b"
    r"|\b(?:Société|Banque|Syndicat|Office|Agence|Bank|Union|Board|Agency|Association|Commission|Canad)"
)
_MOST_WORDS_WITHOUT_PARTIES = 2
"""Beyond this, words without a "v." may be no name at all, unless a court of the EU is cited."""


def wrong_name(subject: Subject) -> list[Evidence]:
    """Only a full citation is checked, as a short form is whatever the writer chose."""
    written = subject.use.name
    if not subject.references or _OTHER_NAME.search(subject.use.sentence):
        return []
    is_european = any(reference.is_european for reference in subject.references)
    if not (is_a_case_name(written) or is_european or len(written.split()) <= _MOST_WORDS_WITHOUT_PARTIES):
        return []
    parties = parties_in(written)
    if subject.citing.is_english != subject.in_citing_language.is_english:
        # A body's name is translated, and a person's is not.
        parties = [party for party in parties if not _NAMES_A_BODY.search(party.written)]
    strangers = _strangers(parties, subject.decision)
    if strangers and subject.decision.french:
        strangers = _strangers(strangers, subject.decision.french)
    if not strangers or _is_excused(strangers, parties, written):
        return []
    name = caption_of(subject.decision).name
    if _AND_OTHERS.search(name) and all(party.is_anonymous for party in strangers):
        return []
    message = f"{subject.cited} is {name}, and not {written}."
    if not name:
        message = f"{subject.cited} does not name {strangers[0].written} as a party."
    return [Evidence(Finding.WRONG_NAME, message, written=written, source=name or None)]


def _strangers(parties: list[Party], decision: Decision) -> list[Party]:
    """The parties that the decision does not name. None if it names no parties at all."""
    caption = caption_of(decision)
    absent = [party for party in parties if caption.has_parties and not caption.has(party)]
    if not absent:
        return []
    people = people_in(decision)
    return [party for party in absent if not party.is_among(people)]


def _is_excused(strangers: list[Party], parties: list[Party], written: str) -> bool:
    """Whether the party that does fit is enough."""
    if strangers == parties:
        return False
    if names_several_cases(written) or all(party.is_anonymous for party in strangers):
        return True
    # Reports differ on whom a person sued, but a body sues many people.
    return parties[0] not in strangers and len(parties[0].words) <= 1
