"""What a decision cites, and for which statements."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from entail_core.law.authorities import NO_ADDITIONS, Authorities
from entail_core.law.citations import Found, find_citations
from entail_core.law.decision import Decision
from entail_core.law.footnotes import notes_in_brackets
from entail_core.law.full_citations import Citation
from entail_core.law.references import Reference, same_decision
from entail_core.law.statements import statements
from entail_core.law.trimming import is_wrapped

_OPINION = re.compile(r"(?i)\b(?:opinion|advocate general|order of|conclusions de|ordonnance du)\b[^;]{0,150}$")
_LONGEST_TITLE = 60


@dataclass(frozen=True)
class Use:
    """One use of a citation."""

    citing_paragraph: str | None
    fragment: str
    """Empty where the citation backs no statement."""
    cited: str
    """The bare citation: the neutral one if there is one."""
    keys: tuple[str, ...]
    pinpoint: tuple[str, ...]
    sentence: str = ""
    """The citing sentence as it is written, with a footnote in brackets at its call."""
    name: str = ""
    """The case's name as this citation writes it. Empty for `ibid` and a bare pinpoint."""
    signal: str = ""
    """Such as "see also" or "citing", in one spelling and in English."""
    quotations: tuple[str, ...] = ()
    """The quoted words that the sentence gives as this decision's, without their quotation marks."""


def find_uses(decision: Decision, authorities: Authorities = NO_ADDITIONS) -> list[Use]:
    numbered: list[tuple[str | None, str]] = list(decision.paragraphs)
    if text := decision.unnumbered:
        numbered = [(None, line) for line in ([text.replace("\n", " ")] if is_wrapped(text) else text.split("\n"))]
    bench = [opinion.author for opinion in decision.opinions if opinion.author]
    paragraphs = find_citations([notes_in_brackets(text) for _, text in numbered], authorities, bench)
    uses = (use for (number, _), found in zip(numbered, paragraphs, strict=True) for use in _uses_in(number, found))
    return _merged(use for use in uses if not same_decision(use.keys, decision.keys))


def _uses_in(number: str | None, found: Found) -> Iterator[Use]:
    for citation, statement in statements(found):
        yield Use(
            citing_paragraph=number,
            fragment=statement.fragment,
            cited=min(citation.references, key=_rank).text,
            keys=_keys(citation, found.text),
            pinpoint=citation.pinpoint,
            sentence=statement.sentence,
            name=citation.name,
            signal=citation.signal,
            quotations=statement.quotations,
        )


def _rank(reference: Reference) -> tuple[bool, bool, bool]:
    """The lowest is the best name for the decision."""
    return (
        not reference.is_a_courts_number,
        reference.kind != "neutral",
        not reference.series and reference.kind == "unknown",
    )


def _keys(citation: Citation, text: str) -> tuple[str, ...]:
    """A case number alone names the judgment, not the opinion or an order in the same case."""
    dockets = {reference.key for reference in citation.references if reference.kind == "docket"}
    title_end = min(citation.references, key=_rank).start if citation.form == "full" else citation.start
    if dockets and _OPINION.search(text, max(0, citation.start - _LONGEST_TITLE), title_end):
        return tuple(key for key in dict.fromkeys(citation.keys) if key not in dockets)
    return tuple(dict.fromkeys(citation.keys))


def _merged(uses: Iterable[Use]) -> list[Use]:
    """ "In Birch, 2016 FC 1207, the Court held ... (para. 9)" is one use."""
    merged: dict[tuple[str | None, str, str], Use] = {}
    last_place: dict[str, tuple[str | None, str, str]] = {}
    for use in uses:
        place = (use.citing_paragraph, use.fragment, use.cited)
        if place in merged:
            use = _joined(merged[place], use)
        elif (earlier := last_place.get(use.cited)) and _awaits_a_pinpoint(merged[earlier], use):
            use = replace(_joined(merged.pop(earlier), use), fragment=use.fragment)
        merged[place] = use
        last_place[use.cited] = place
    return list(merged.values())


def _awaits_a_pinpoint(earlier: Use, later: Use) -> bool:
    is_same_sentence = (earlier.citing_paragraph, earlier.sentence) == (later.citing_paragraph, later.sentence)
    return is_same_sentence and not earlier.pinpoint and not later.name and bool(later.fragment)


def _joined(first: Use, second: Use) -> Use:
    return replace(
        first,
        pinpoint=tuple(dict.fromkeys(first.pinpoint + second.pinpoint)),
        quotations=tuple(dict.fromkeys(first.quotations + second.quotations)),
    )
