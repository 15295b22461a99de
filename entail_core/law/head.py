"""What a decision says of itself before its first paragraph: its citations, its date and its kind."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Literal

from entail_core.errors import InputError
from entail_core.law.full_citations import Citation, find_full_citations
from entail_core.law.references import is_unnumbered, same_decision
from entail_core.law.spacing import tidied

HEAD_CHARACTERS = 4_000
Kind = Literal["judgment", "opinion", "order"]
"""The documents of an EU case, which all bear its number."""

_LONGEST_LABEL = 30
_TITLE_CHARACTERS = 600

_LOWER_COURT = re.compile(
    r"(?i)(?:appeal (?:from|against)|en appel d[eu]|decision under (?:appeal|review))\b[^\n]{0,80}\n?$"
)
_NEUTRAL_LABEL = re.compile(r"(?i)(?:neutral citation(?: number| no)?|référence neutre)\W{0,4}$")
_LIST_OF_CASES = re.compile(
    r"(?im)^(?:(?:cases?|authorities|decisions) (?:considered|cited|referred to|applied|followed)|jurisprudence$)"
)
_LABEL = re.compile(
    r"(?i)\bcit(?:e|ed) as\b|\bcitation\b\W*(?:number|no)?\W*:|\bindexed as\b|\breported (?:at|as|in)\b"
    r"|\bneutral citation\b|\bréférence(?: neutre)? ?:|\brépertorié\b"
)
_CASE_NUMBER_HEADING = re.compile(
    r"(?i)(?:in )?(?:joined )?cases? (?:[CTF]\W{1,3})?\d|dans (?:l.affaire|les affaires jointes) [CTF]"
)
_PROSE_WORD = re.compile(
    r"\b(?:[Ww]e|[Yy]ou|[Pp]lease|[Ss]ee|[Cc]heck|[Rr]ead|should|must|will|is|are|was|were|has|have|that|held|said|ruled)\b"
)
"""A sentence has one of these. A caption, even a long one such as "In the matter of the estate of", does not."""
_KINDS: dict[Kind, re.Pattern[str]] = {
    "opinion": re.compile(r"(?im)^(?:(?:opinion|view) of (?:\w+ )?advocate.general|conclusions de l.avocat)"),
    "judgment": re.compile(r"(?im)^(?:judgment of the (?:general )?court|arrêt (?:de la cour|du tribunal))"),
    "order": re.compile(r"(?im)^(?:order of the (?:general court|court|(?:vice.)?president)|ordonnance (?:de la|du) )"),
}
_MONTHS = "January February March April May June July August September October November December".split()
_DAY_MONTH_YEAR = re.compile(rf"\b(\d\d?) ({'|'.join(_MONTHS)}) (\d{{4}})\b")
_YEAR_MONTH_DAY = re.compile(r"^(1[6-9]\d\d|20\d\d)[-/.]?(\d\d)[-/.]?(\d\d)(?:\.0|[T ].*)?$")
_EPOCH_MILLISECONDS = re.compile(r"-?\d{11,13}(?:\.0)?")


def own_citations(head: str) -> tuple[str, ...]:
    """The first citation that the head gives as its own, and its parallels from wherever they are given."""
    head = tidied(head)
    found = _citations_in(head)
    claimed = [citation for citation in found if not _is_a_mention(citation, head)]
    if not claimed:
        mention = f": it only mentions {found[0].references[0].text}" if found else ""
        raise InputError(f"this is no decision, or its head lacks its own citation{mention}")
    first = min(claimed, key=lambda citation: _doubt(citation, head))
    references = [
        reference
        for citation in [first, *claimed]
        if same_decision(citation.keys, first.keys) or _is_the_neutral_citation_of(first, citation, head)
        for reference in citation.references
    ]
    references.sort(key=lambda reference: reference.kind != "neutral")
    return tuple(dict.fromkeys(reference.text for reference in references))


def kind_of(head: str) -> Kind | None:
    """By the first title, as an opinion's head may go on to name the judgment."""
    titles = {
        found.start(): kind for kind, title in _KINDS.items() if (found := title.search(head[:_TITLE_CHARACTERS]))
    }
    return titles[min(titles)] if titles else None


def date_in(text: str) -> str | None:
    """In ISO's form. None where the text has no date, or one such as 03/04/2019, which can be read in two ways."""
    with suppress(ValueError, OverflowError):
        if found := _YEAR_MONTH_DAY.match(text):
            return date(*map(int, found.groups())).isoformat()
        if _EPOCH_MILLISECONDS.fullmatch(text):  # As pandas writes a date to JSON.
            return datetime.fromtimestamp(float(text) / 1000, UTC).date().isoformat()
        if found := _DAY_MONTH_YEAR.search(text):
            return date(int(found[3]), _MONTHS.index(found[2]) + 1, int(found[1])).isoformat()
    return None


def _citations_in(head: str) -> list[Citation]:
    found = []
    for citation in find_full_citations(head.replace("\n", " "), trusts_commas=False):
        citation.references = [reference for reference in citation.references if not is_unnumbered(reference)]
        if not citation.references or _LOWER_COURT.search(head[: citation.references[0].start]):
            continue
        if citation.is_a_use or _is_set_apart(citation, head):
            found.append(citation)
    return found


def _is_set_apart(citation: Citation, head: str) -> bool:
    """A series that nobody has listed needs no case's name where it has a label, or a line to itself."""
    reference = citation.references[0]
    before, after = _rest_of_the_line(head, reference.start, citation.end)
    if _LABEL.search(before):
        return bool(reference.series or reference.year)
    return reference.kind == "unknown" and bool(reference.year) and not before + after


def _is_a_mention(citation: Citation, head: str) -> bool:
    """A decision gives its own citation in a heading. A memo or a note gives another's in a sentence."""
    if citation.pinpoint:
        return True
    if _is_labelled(citation, head):
        return False
    before, after = _rest_of_the_line(head, citation.start, citation.end)
    return bool(_PROSE_WORD.search(f"{before} {after}") or _LIST_OF_CASES.search(head, 0, citation.references[0].start))


def _rest_of_the_line(head: str, start: int, end: int) -> tuple[str, str]:
    """Before `start`, and after `end`."""
    return head[:start].rpartition("\n")[2], head[end:].partition("\n")[0]


def _is_labelled(citation: Citation, head: str) -> bool:
    line_start = head.rfind("\n", 0, citation.start) + 1
    return bool(
        _LABEL.search(head, line_start, citation.references[0].start) or _CASE_NUMBER_HEADING.match(head, line_start)
    )


def _doubt(citation: Citation, head: str) -> int:
    """Keywords in brackets may name another case, and an unlisted series may be a file number."""
    before = head[: citation.start]
    opening = before.rfind("(")
    if before.count("(") > before.count(")") and len(before) - opening > _LONGEST_LABEL:
        return 2
    is_unlisted = all(reference.kind in ("unknown", "journal") for reference in citation.references)
    return 1 if is_unlisted and not citation.references[0].year else 0


def _is_the_neutral_citation_of(first: Citation, other: Citation, head: str) -> bool:
    """A head may give the report in its caption, and the neutral citation further down under a label."""
    if any(reference.is_a_courts_number for reference in first.references):
        return False
    start = other.references[0].start
    return bool(_NEUTRAL_LABEL.search(head, max(0, start - _LONGEST_LABEL), start))
