"""A draft, and every use of a citation in it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from entail_core.corpus.link_cases import UseInContext
from entail_core.drafts.language import is_english
from entail_core.drafts.lines import Wrapping
from entail_core.drafts.own_citation import LookUp, own_citations_of, without_captions
from entail_core.drafts.passages import Passage, passages_of
from entail_core.drafts.stray_citations import stray_passages
from entail_core.drafts.typed_text import as_a_sentence, looks_wrapped, openings_in, with_endnotes_at_calls
from entail_core.errors import InputError
from entail_core.law.authorities import Authorities
from entail_core.law.decision import Decision, Published, as_lines, citation_keys
from entail_core.law.footnotes import without_notes
from entail_core.law.layout import Block
from entail_core.law.trimming import is_wrapped
from entail_core.law.uses import find_uses

_LEAST_SHARE_GOING_ON = 0.2
_NO_CITATION = ("draft-1",)
"""The reader of decisions insists on a citation."""


@dataclass(frozen=True)
class DraftUse(UseInContext):
    """Its paragraph cannot be looked up by its number, which may be missing or given twice."""

    place: int
    """Of its passage in the draft."""
    passage: str

    @cached_property
    def paragraph(self) -> str:
        return without_notes(self.passage)


@dataclass(frozen=True)
class Draft:
    name: str
    """In results."""
    passages: Sequence[Passage]
    decision: Decision
    """With the paragraphs whose numbers are unique. Its `unnumbered` has all the text."""
    own_citations: tuple[str, ...]

    def uses(self, authorities: Authorities) -> list[DraftUse]:
        """The passages are read as one text, so that a short form or `ibid` finds its case in any of them."""
        by_place = tuple((str(place), passage.text) for place, passage in enumerate(self.passages))
        uses = []
        for use in find_uses(replace(self.decision, paragraphs=by_place, unnumbered=""), authorities):
            place = int(use.citing_paragraph or 0)
            number, text = self.passages[place]
            uses.append(DraftUse(replace(use, citing_paragraph=number), self.name, self.decision, place, text))
        return uses


@dataclass(frozen=True)
class DraftText:
    """What a file's reader found."""

    published: Published
    is_typed: bool = False
    """Whether it is plain text or Markdown, whose lines may be wrapped by hand."""
    set_aside: str = ""
    """Text that the reader may have dropped."""

    def parse(self, name: str, authorities: Authorities, look_up: LookUp) -> Draft:
        decision = replace(self.published, citations=_NO_CITATION).parse()
        lines = self._lines()
        text = "\n".join(line.text for line in lines)
        if not text:
            raise InputError("the draft has no text")
        own_citations = own_citations_of(decision.head, decision, look_up)
        # A judgment's pages may bear its citation. Those of a memo, which has no numbers, may bear its subject's.
        if decision.paragraphs and not own_citations:
            own_citations = own_citations_of(as_lines(self.published.layout.margins), decision, look_up)
        if own_citations:
            decision = replace(self.published, citations=own_citations).parse()
        keys = tuple(citation_keys(*own_citations))
        passages = passages_of(lines, self._wrapping(lines, text))
        passages += stray_passages(self.set_aside, passages, authorities)
        passages = without_captions(passages, keys)
        counts = Counter(passage.number for passage in passages)
        decision = replace(
            decision,
            citations=own_citations,
            keys=keys,
            paragraphs=tuple((number, words) for number, words in passages if number and counts[number] == 1),
            unnumbered="\n".join(passage.text for passage in passages),
            is_english=is_english(text, decision),
        )
        return Draft(name, passages, decision, own_citations)

    def _lines(self) -> list[Block]:
        published = with_endnotes_at_calls(self.published) if self.is_typed else self.published
        text, described = published.lines()
        lines, offset = [], 0
        for line in text.splitlines():
            lines.append((described.get(offset) or Block(line))._replace(text=as_a_sentence(line)))
            offset += len(line) + 1
        return lines

    def _wrapping(self, lines: Sequence[Block], text: str) -> Wrapping:
        if self.is_typed:
            return Wrapping(is_wrapped(text) or looks_wrapped(text.split("\n")), openings_in(self.published.text))
        # A table's cells end in the middle of a sentence too, but the next one does not go on with it.
        goes_on = sum(line.text[0].islower() for line in lines) > _LEAST_SHARE_GOING_ON * len(lines)
        return Wrapping(self.published.layout.is_wrapped or (goes_on and is_wrapped(text)))
