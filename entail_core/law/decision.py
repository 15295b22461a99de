"""A court decision, as it is given and as it is kept."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from entail_core import limits
from entail_core.law.footnotes import without_notes
from entail_core.law.head import HEAD_CHARACTERS, Kind, date_in, kind_of, own_citations
from entail_core.law.paragraphs import split_paragraphs
from entail_core.law.references import NEUTRAL, find_references, is_unnumbered, keys_of
from entail_core.limits import require_within
from entail_core.storage.digest import digest
from entail_core.text.cleaning import without_invisibles
from entail_core.text.vocabulary import STOP_WORDS

READER_VERSION = 2
"""Raise this with any change to what is read from a decision's file. An index then reads its files again."""

_NOTHING = re.compile(
    r"(?i)0*|x+|n|na|nan|nat|nd|nil|none|null|undefined|missing|unknown|unreported|pending|tb[acd]|array(?:dtype\w*)?"
    r"|no(?:neutral|parallel)?citations?\w*|not(?:yet)?(?:available|applicable|assigned|published|reported)"
)
_BLANK_FOR_A_NUMBER = re.compile(
    r"(?i)(?:[_?#*]+|\.{3}|\s[-–—]+|\bx{2,}|\btb[acd]|\bpending|^-\d+(?:\.0)?)[\s\])]*(?:\(\d{4}\))?$"
)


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
    head: str = ""
    """The start of what stands before paragraph 1."""
    date: str | None = None
    kind: Kind | None = None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Decision":
        tuples: dict[str, Any] = {name: tuple(stored[name]) for name in ("citations", "keys")}
        tuples["paragraphs"] = tuple(map(tuple, stored["paragraphs"]))
        return cls(**stored | tuples)

    def as_json(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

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
    year: str | None = None
    source: str = ""
    """A digest of the bytes or the cells that it was read from."""

    @cached_property
    def digest(self) -> str:
        """An index of format 1 knows texts by this."""
        return digest(self.citations, self.name, self.date, self.url, self.text)

    def parse(self) -> Decision:
        require_within(limits.DECISION_CHARACTERS, len(self.text), "characters", "the text")
        text = as_lines(self.text)
        head, paragraphs = split_paragraphs(text)
        require_within(limits.DECISION_PARAGRAPHS, len(paragraphs), "paragraphs", "the text")
        head = head[:HEAD_CHARACTERS]
        citations = real_citations(self.citations) or own_citations(head)
        # Some tables give an EU case's number as its name.
        dockets = [r.key for r in find_references(as_lines(self.name or "")) if r.kind == "docket"]
        years = [r.year for citation in citations for r in find_references(_spelled(citation)) if r.year]
        date = date_in(self.date or "")
        stated = f"{date} {self.date} {self.year}" if self.date or self.year else ""
        dated = re.search(r"\b(?:1[6-9]|20)\d\d\b", stated or ("" if years else head[:200]))
        return Decision(
            citations=citations,
            keys=_one_number_a_court(citation_keys(*citations) + dockets),
            paragraphs=tuple(paragraphs),
            unnumbered="" if paragraphs else text,
            is_english=_is_english([text for _, text in paragraphs] or [text]),
            name=self.name,
            year=int(dated[0]) if dated else min(years, default=None),
            url=self.url,
            head=head,
            date=date or date_in(head[:200]),
            kind=kind_of(f"{self.name or ''}\n{head}"),
        )


def real_citations(given: Sequence[str]) -> tuple[str, ...]:
    """Without placeholders, such as `[]`, `N/A` or `2019 FC 0`. They would make one decision of all that have them."""
    real = [citation for citation in given if not _is_placeholder(citation)]
    # A table's first citation may be a name or a code of its own. A parallel one has a number.
    return tuple(real[:1] + [citation for citation in real[1:] if re.search(r"\d", citation)])


def citation_keys(*citations: str) -> list[str]:
    return [key for citation in citations for key in keys_of(_spelled(citation))]


def as_lines(text: str) -> str:
    """Normalised, with single spaces and without blank lines."""
    lines = (" ".join(line.split()) for line in unicodedata.normalize("NFKC", text).splitlines())
    return "\n".join(filter(None, (without_invisibles(line).strip() for line in lines)))


def _spelled(citation: str) -> str:
    return as_lines(citation).replace("\n", " ")


def _is_placeholder(citation: str) -> bool:
    spelled = _spelled(citation)
    if references := list(find_references(spelled)):
        return all(map(is_unnumbered, references))
    return bool(_NOTHING.fullmatch(re.sub(r"[\W_]", "", spelled)) or _BLANK_FOR_A_NUMBER.search(spelled))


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
