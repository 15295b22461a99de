"""A court decision, as it is given and as it is kept."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from entail_core import limits
from entail_core.digest import digest
from entail_core.errors import InputError
from entail_core.law.footnotes import without_notes
from entail_core.law.full_citations import find_full_citations
from entail_core.law.paragraphs import split_paragraphs
from entail_core.law.references import NEUTRAL, find_references, keys_of, same_decision
from entail_core.limits import require_within
from entail_core.signals.vocabulary import STOP_WORDS
from entail_core.text import without_invisibles

_HEAD_CHARACTERS = 4_000
_LOWER_COURT = re.compile(r"(?i)appeal (?:from|against)\b[^\n]{0,80}\n?$")


@dataclass(frozen=True)
class Decision:
    citations: tuple[str, ...]
    """The first is its name in results."""
    keys: tuple[str, ...]
    paragraphs: tuple[tuple[str, str], ...]
    """Numbers and texts, with footnotes at their calls."""
    unnumbered: str
    """The whole text, for a decision without numbered paragraphs."""
    is_english: bool
    name: str | None
    year: int | None
    url: str | None

    @cached_property
    def candidates(self) -> list[tuple[str, str]]:
        return [(number, without_notes(text)) for number, text in self.paragraphs]


@dataclass(frozen=True)
class Published:
    """A decision as a reader found it."""

    text: str
    citations: tuple[str, ...] = ()
    """Empty for a file, whose head gives them."""
    name: str | None = None
    date: str | None = None
    url: str | None = None

    @property
    def digest(self) -> str:
        return digest(self.citations, self.name, self.date, self.url, self.text)

    def parse(self) -> Decision:
        require_within(limits.DECISION_CHARACTERS, len(self.text), "characters", "the text")
        text = as_lines(self.text)
        head, paragraphs = split_paragraphs(text)
        require_within(limits.DECISION_PARAGRAPHS, len(paragraphs), "paragraphs", "the text")
        citations = self.citations or _own_citations(head)
        # Some tables give an EU case's number as its name.
        dockets = [r.key for r in find_references(as_lines(self.name or "")) if r.kind == "docket"]
        spelled = [as_lines(citation).replace("\n", " ") for citation in citations]
        years = [r.year for citation in spelled for r in find_references(citation) if r.year]
        dated = re.search(r"\b(?:1[6-9]|20)\d\d\b", self.date or ("" if years else head[:200]))
        return Decision(
            citations=citations,
            keys=_one_number_a_court([key for citation in spelled for key in keys_of(citation)] + dockets),
            paragraphs=tuple(paragraphs),
            unnumbered="" if paragraphs else text,
            is_english=_is_english([text for _, text in paragraphs] or [text]),
            name=self.name,
            year=int(dated[0]) if dated else min(years, default=None),
            url=self.url,
        )


def as_lines(text: str) -> str:
    """Normalised, with single spaces and without blank lines."""
    lines = (" ".join(line.split()) for line in unicodedata.normalize("NFKC", text).splitlines())
    return "\n".join(filter(None, (without_invisibles(line).strip() for line in lines)))


def _own_citations(head: str) -> tuple[str, ...]:
    """The first citation in the head, but for the lower court's, and its parallels from wherever they are given."""
    head = head[:_HEAD_CHARACTERS]
    found = [
        citation
        for citation in find_full_citations(head.replace("\n", " "))
        if citation.is_a_use and not _LOWER_COURT.search(head[: citation.references[0].start])
    ]
    if not found:
        raise InputError("this is no decision, or its head lacks its own citation")
    references = [r for citation in found if same_decision(citation.keys, found[0].keys) for r in citation.references]
    return tuple(dict.fromkeys(r.text for r in sorted(references, key=lambda r: r.kind != "neutral")))


def _one_number_a_court(keys: Sequence[str]) -> tuple[str, ...]:
    """A second neutral citation from one court is another decision's, listed in error. It would merge the two."""
    kept: dict[str, str] = {}
    for key in keys:
        kept.setdefault(re.sub(r"\d", "", key) if key.startswith(NEUTRAL) else key, key)
    return tuple(kept.values())


def _is_english(texts: Sequence[str]) -> bool:
    """Two words in five of an English judgment are stop words, and under one in twenty of a French one."""
    words = [word for text in texts[:: len(texts) // 20 + 1] for word in text[:5000].lower().split()]
    return sum(word in STOP_WORDS for word in words) >= 0.12 * len(words)
