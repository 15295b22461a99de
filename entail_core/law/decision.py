"""A court decision, as it is given and as it is kept."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any

from entail_core import limits
from entail_core.errors import InputError
from entail_core.law.footnotes import without_notes
from entail_core.law.gaps import describe_gaps
from entail_core.law.head import HEAD_CHARACTERS, Kind, date_in, kind_of, own_citations
from entail_core.law.layout import Block, Layout, Role
from entail_core.law.opinions import Opinion, find_opinions
from entail_core.law.paragraphs import split_paragraphs
from entail_core.law.references import NEUTRAL, find_references, is_unnumbered, keys_of
from entail_core.law.stray_marks import without_stray_marks
from entail_core.law.text_notes import lift_listed_notes, lift_ruled_notes
from entail_core.limits import require_within
from entail_core.storage.digest import digest
from entail_core.text.cleaning import without_invisibles
from entail_core.text.vocabulary import STOP_WORDS

READER_VERSION = 4
"""Raise this with any change to what is read from a decision's file. An index then reads its files again."""

_NOTHING = re.compile(
    r"(?i)0*|x+|n|na|nan|nat|nd|nil|none|null|undefined|missing|unknown|unreported|pending|tb[acd]|array(?:dtype\w*)?"
    r"|no(?:neutral|parallel)?citations?\w*|not(?:yet)?(?:available|applicable|assigned|published|reported)"
    r"|no(?:data|info|information|value)|not(?:found|given|known)|seeabove|blank|empty|error|aucune?|sansobjet"
)
_BLANK_FOR_A_NUMBER = re.compile(
    r"(?i)(?:[_?#*]+|\.{3}|\s[-–—]+|\bx{2,}|\btb[acd]|\bpending|^-\d+(?:\.0)?)[\s\])]*(?:\(\d{4}\))?$"
)
_YEAR = re.compile(r"\b(?:1[6-9]|20)\d\d\b")
_DATE_CHARACTERS = 200
"""A date further into the head may be a hearing's, or another decision's."""
_SAMPLED_TEXTS = 20
_SAMPLED_CHARACTERS = 5_000
_LEAST_SHARE_OF_STOP_WORDS = 0.12
_NO_LAYOUT = Layout()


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
    opinions: tuple[Opinion, ...] = ()
    """In the order of their paragraphs."""
    numbering_restarts: bool = False
    french_text: str = ""
    """The French version as it was given, where there is an English one too."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Decision":
        tuples: dict[str, Any] = {name: tuple(stored[name]) for name in ("citations", "keys")}
        tuples["paragraphs"] = tuple(map(tuple, stored["paragraphs"]))
        tuples["opinions"] = tuple(Opinion(**opinion) for opinion in stored.get("opinions", ()))
        return cls(**stored | tuples)

    def as_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return values | {"opinions": [asdict(opinion) for opinion in self.opinions]}

    @cached_property
    def candidates(self) -> list[tuple[str, str]]:
        return [(number, without_notes(text)) for number, text in self.paragraphs]

    def opinion_of(self, number: str) -> Opinion:
        """The reasons that a paragraph is in. Their kind is "unknown" if the decision has no such paragraph."""
        if not self.opinions or number not in self._numbers:
            return Opinion()
        return self.opinions[bisect_right(self.opinions, int(number), key=lambda opinion: opinion.first) - 1]

    @property
    def numbering_warning(self) -> str | None:
        """What in the numbering suggests a misreading, such as "paragraphs 4 and 9-12 were not found"."""
        warnings = [describe_gaps([int(number) for number, _ in self.paragraphs])]
        if self.numbering_restarts:
            warnings.append("the numbering starts again at 1, and only one run of it was read")
        return "; ".join(filter(None, warnings)) or None

    @cached_property
    def french(self) -> "Decision | None":
        """The French version beside the English one. It is parsed on first use, as scoring does not need it."""
        if not self.french_text:
            return None
        return Published(self.french_text, self.citations, self.name, self.date, self.url).parse()

    @cached_property
    def _numbers(self) -> frozenset[str]:
        return frozenset(number for number, _ in self.paragraphs)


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
    french_text: str = ""
    """The French version, where `text` is the English one."""
    layout: Layout = _NO_LAYOUT
    """Its blocks, if it has any, make up `text`."""

    @cached_property
    def digest(self) -> str:
        """An index of format 1 knows texts by this."""
        return digest(self.citations, self.name, self.date, self.url, self.text)

    def parse(self) -> Decision:
        require_within(limits.DECISION_CHARACTERS, len(self.text), "characters", "the text")
        require_within(limits.DECISION_CHARACTERS, len(self.french_text), "characters", "the French text")
        text, blocks = self.lines()
        split = split_paragraphs(text, blocks, self.layout.is_wrapped)
        require_within(limits.DECISION_PARAGRAPHS, len(split.paragraphs), "paragraphs", "the text")
        head = split.head[:HEAD_CHARACTERS]
        citations = real_citations(self.citations) or self._citations_in(head)
        # Some tables give an EU case's number as its name.
        dockets = [found.key for found in find_references(as_lines(self.name or "")) if found.kind == "docket"]
        date = date_in(self.date or "")
        return Decision(
            citations=citations,
            keys=_one_number_a_court(citation_keys(*citations) + dockets),
            paragraphs=tuple(split.paragraphs),
            unnumbered="" if split.paragraphs else text,
            is_english=_is_english([paragraph for _, paragraph in split.paragraphs] or [text]),
            name=self.name,
            year=self._year(date, citations, head),
            url=self.url,
            head=head,
            date=date or date_in(head[:_DATE_CHARACTERS]),
            kind=kind_of(f"{self.name or ''}\n{head}"),
            opinions=tuple(find_opinions(head, split.paragraphs, split.bylines)),
            numbering_restarts=split.restarts,
            french_text=self.french_text,
        )

    def lines(self) -> tuple[str, dict[int, Block]]:
        """The normalised text, and the lines that the format describes, by their offsets."""
        if all(block.role is Role.TEXT for block in self.layout.blocks):
            return lift_listed_notes(as_lines(without_stray_marks(lift_ruled_notes(self.text)))), {}
        lines, described, offset = [], {}, 0
        for block in self.layout.blocks:
            role = block.role
            for line in as_lines(without_stray_marks(block.text)).splitlines():
                if role is not Role.TEXT:
                    described[offset] = Block(line, role, block.series)
                if role is Role.NUMBERED:
                    role = Role.TEXT  # Only its first line has the number.
                lines.append(line)
                offset += len(line) + 1
        return "\n".join(lines), described

    def _citations_in(self, head: str) -> tuple[str, ...]:
        try:
            return own_citations(head)
        except InputError:
            with suppress(InputError):
                return own_citations(as_lines(self.layout.margins)[:HEAD_CHARACTERS])
            raise

    def _year(self, date: str | None, citations: Sequence[str], head: str) -> int | None:
        years = [found.year for citation in citations for found in find_references(_spelled(citation)) if found.year]
        if self.date or self.year:
            stated = _YEAR.search(f"{date} {self.date} {self.year}")
        else:
            stated = None if years else _YEAR.search(head[:_DATE_CHARACTERS])
        return int(stated[0]) if stated else min(years, default=None)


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
    sample = texts[:: len(texts) // _SAMPLED_TEXTS + 1]
    words = [word for text in sample for word in text[:_SAMPLED_CHARACTERS].lower().split()]
    return sum(word in STOP_WORDS for word in words) >= _LEAST_SHARE_OF_STOP_WORDS * len(words)
