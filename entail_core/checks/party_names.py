"""The parties in a case's name, and whether a decision names them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz.distance import OSA

from entail_core.checks.words import WORD, folded, words_of
from entail_core.law.decision import Decision
from entail_core.law.full_citations import find_full_citations
from entail_core.law.judges import JUDGE
from entail_core.law.names import is_a_case_name
from entail_core.law.references import same_decision

_VERSUS = re.compile(r"\s(?:v|vs|c|V)\.?\s")
_INITIALS = re.compile(r"(?<![\w.])(?:[A-Z]\.[ ‐‑-]?)*[A-Z]\b\.?(?: ?\((?:[A-Z]\.?[ ‐‑-]?){1,4}\))?(?![\w’'])")
_APPLICANT = re.compile(r"^(?:R|Regina)\.? ?\((?:on the application of )?([^()]*(?:\([^()]*\))?[^()]*)\)")
_DESCRIPTION = re.compile(r"\([^()]*[a-z]{2}[^()]*\)|\([A-Z]{2,}[^()]*\)")
_CROWN = re.compile(r"(?:^|[a-z] |\[)R\.?$")
_OFFICE = re.compile(
    r"(?i)(?:the |l[ea] )?(?:(?:her|his) majesty|attorney|procureure?|minist|secretary|director"
    r"|commissioner|comr|chief)"
)
_COMMON_WORDS = frozenset(
    words_of(
        """rex regina reg queen king the of and for in on to a an re ex parte et al de du des la le les l d sa majesté
        reine roi others another ors anor no nos application matter reference ref renvoi relatif commission council
        conseil parliament european government crown canada ontario quebec alberta british columbia united kingdom
        states hm ltd limited ltée inc incorporated corp corporation corpn co company cie plc llp llc gmbh board
        authority city ville town borough county london lbc comr comrs commissioner commissioners case cases
        canadian national royal general international american australian
        france germany greece italy netherlands slovakia czechia"""
    )
)
"""So many cases have them in their names that they point to none. A caption may give a state another name."""
_SORTED_COMMON_WORDS = frozenset("".join(sorted(word)) for word in _COMMON_WORDS)
_CASES_CITED = re.compile(r"(?im)^(?:(?:cases?|authorities) (?:considered|cited|referred to)|jurisprudence$)")
_CAPITALS = re.compile(r"\b[A-Z]{1,2}\b(?!\.)")
_EU_PARTIES = re.compile(r"\b(?:in the (?:\w+ )?proceedings|part(?:y|ies) to the proceedings|dans la procédure)\b")
_JUDGE = re.compile(JUDGE)
_IN_A_CASE_NAME = re.compile(r"([A-Z][\w’'-]{1,30})\.? [vc]\b|\b[vc]\.? ([A-Z][\w’'-]{1,30})")
_SHORTEST_WITH_A_SLIP = 7
"""A longer name may be spelled with one letter's difference, as names from other alphabets are."""
_LONGEST_ACRONYM = 6
_MOST_INITIALS = 3
_CAPTION_CHARACTERS = 1500
_FEWEST_MENTIONS = 2
_CAPTIONS_CACHED = 256


@dataclass(frozen=True)
class Party:
    written: str
    initials: frozenset[str]
    """Sorted, so that `B. (K.G.)` equals `K.G.B.`"""
    words: tuple[str, ...]
    """Those that set it apart."""

    @property
    def is_anonymous(self) -> bool:
        return all(len(word) <= _MOST_INITIALS and word.upper() in self.written for word in self.words)

    def is_among(self, words: frozenset[str]) -> bool:
        """By its first word, or by most of them."""
        found = [any(_is_same_word(word, other) for other in words) for word in self.words]
        return bool(found) and (found[0] or 2 * sum(found) > len(found))


@dataclass(frozen=True)
class Caption:
    """What a decision says of its parties before its first paragraph."""

    name: str
    """The case's name, or empty if it gives none in one piece."""
    has_parties: bool
    words: frozenset[str]
    initials: frozenset[str]

    def has(self, party: Party) -> bool:
        if party.words:
            return party.is_among(self.words) or _sorted(party.words[0]) in self.initials
        short_words = {_sorted(word) for word in self.words if 1 < len(word) <= _MOST_INITIALS} - _SORTED_COMMON_WORDS
        return not party.initials.isdisjoint(self.initials | short_words)


def parties_in(name: str) -> list[Party]:
    """Without the Crown and the offices of state, so "R. v. Alder" has one."""
    parties = []
    for side in _VERSUS.split(_APPLICANT.sub(r"\1", name)):
        written = _DESCRIPTION.sub("", side).strip()
        if _CROWN.search(written):
            continue
        initials = frozenset(map(_sorted, _INITIALS.findall(written)))
        words = words_of(_INITIALS.sub("", written))
        telling = tuple(word for word in words if len(word) > 1 and word not in _COMMON_WORDS and not word.isdigit())
        # A caption's names are known by their capitals.
        if (initials or telling) and not _OFFICE.match(written) and not written.islower():
            parties.append(Party(written, initials, telling))
    return parties


def names_several_cases(name: str) -> bool:
    return len(_VERSUS.findall(name)) > 1


def caption_of(decision: Decision) -> Caption:
    """From its name and its head, without the judges and the other cases that the head mentions."""
    return _caption(decision.name or "", decision.head, decision.keys)


@lru_cache(maxsize=_CAPTIONS_CACHED)
def _caption(name: str, whole_head: str, keys: tuple[str, ...]) -> Caption:
    head = _CASES_CITED.split(whole_head)[0]
    flat = head.replace("\n", " ")
    title = name if _is_a_title(name) else ""
    for citation in reversed(list(find_full_citations(flat))):
        if same_decision(citation.keys, keys):
            line = head[citation.start : citation.references[0].start].strip(" ,(\n").rpartition("\n")[2]
            if not title and _is_a_title(line):
                title = line
        elif citation.start > _CAPTION_CHARACTERS:
            flat = flat[: citation.start] + flat[citation.end :]
    words = {folded(word) for word in WORD.findall(_JUDGE.sub("", flat)) if not word.islower()}
    words.update(words_of(f"{name} {title}"))
    words.update(acronym for side in _VERSUS.split(title) for acronym in _acronyms(side))
    initials = frozenset(map(_sorted, _INITIALS.findall(f"{name} ; {flat}")))
    # Reports shorten an anonymous party's initials, as with "L" for "KL".
    initials |= {letter for letters in _CAPITALS.findall(_APPLICANT.sub(r"\1", title)) for letter in letters.lower()}
    has_parties = bool(title or _VERSUS.search(flat[:_CAPTION_CHARACTERS]) or _EU_PARTIES.search(flat))
    return Caption(title, has_parties, frozenset(words), initials)


def people_in(decision: Decision) -> frozenset[str]:
    """The names that its reasons use for neither a judge nor another case. Joined appeals go by any party's name."""
    text = _JUDGE.sub("", " ".join(text for _, text in decision.paragraphs))
    cases = {word for names in _IN_A_CASE_NAME.findall(text) for word in words_of(" ".join(names))}
    spellings = Counter(WORD.findall(text))
    return frozenset(
        folded(word)
        for word, count in spellings.items()
        if count >= _FEWEST_MENTIONS
        and word[0].isupper()
        and word.lower() not in spellings
        and folded(word) not in cases
    )


def _is_a_title(name: str) -> bool:
    return bool(_VERSUS.search(name)) or is_a_case_name(name)


def _sorted(initials: str) -> str:
    return "".join(sorted(filter(str.isalpha, initials.casefold())))


def _acronyms(party: str) -> Iterator[str]:
    letters = "".join(folded(word[0]) for word in WORD.findall(party) if word[0].isupper())
    return (letters[:length] for length in range(2, min(len(letters), _LONGEST_ACRONYM) + 1))


def _is_same_word(word: str, other: str) -> bool:
    if word == other:
        return True
    return min(len(word), len(other)) >= _SHORTEST_WITH_A_SLIP and OSA.distance(word, other, score_cutoff=1) <= 1
