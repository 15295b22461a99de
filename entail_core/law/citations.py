"""Every use of a citation in a decision: in full, by a short form, or as `ibid`. A doubtful one is left out."""

from collections.abc import Sequence
from dataclasses import dataclass

from entail_core.law.authorities import NO_ADDITIONS, Authorities
from entail_core.law.back_references import find_back_references
from entail_core.law.full_citations import Citation, find_full_citations
from entail_core.law.introductory_signals import signal_before
from entail_core.law.short_forms import ShortForms
from entail_core.law.spacing import tidied


@dataclass(frozen=True)
class Found:
    """A paragraph's citations in order, with mere mentions among them."""

    text: str
    citations: list[Citation]


def find_citations(
    paragraphs: Sequence[str], authorities: Authorities = NO_ADDITIONS, bench: Sequence[str] = ()
) -> list[Found]:
    """`bench` names the judges who wrote the paragraphs."""
    texts = [tidied(text) for text in paragraphs]
    flat = [text.replace("\n", " ") for text in texts]  # A citation may be broken over lines.
    full = [list(find_full_citations(text, authorities)) for text in flat]
    forms = ShortForms(full)
    named = [
        _in_order(line, cited + forms.mentions(line, cited, place))
        for place, (line, cited) in enumerate(zip(flat, full, strict=True))
    ]
    pointing_back = find_back_references(texts, named, bench)
    return [
        Found(text, _in_order(line, citations + pointers) if pointers else citations)
        for text, line, citations, pointers in zip(texts, flat, named, pointing_back, strict=True)
    ]


def _in_order(text: str, citations: list[Citation]) -> list[Citation]:
    """Sorted, and with their signals, which depend on the citation before."""
    citations = sorted(citations, key=lambda citation: citation.start)
    floor, signal = 0, ""
    for citation in citations:
        signal = citation.signal = signal_before(text, floor, citation.start, signal)
        floor = citation.end
    return citations
