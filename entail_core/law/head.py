"""What a decision says of itself before its first paragraph: its citations, its date and its kind."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Literal

from entail_core.errors import InputError
from entail_core.law.full_citations import Citation, find_full_citations
from entail_core.law.references import is_unnumbered, same_decision

HEAD_CHARACTERS = 4_000
Kind = Literal["judgment", "opinion", "order"]
"""The documents of an EU case, which all bear its number."""

_LOWER_COURT = re.compile(r"(?i)appeal (?:from|against)\b[^\n]{0,80}\n?$")
_LABEL = re.compile(
    r"(?i)\bcit(?:e|ed) as\b|\bcitation\b\W*(?:number|no)?\W*:|\bindexed as\b|\breported (?:at|as|in)\b"
)
_CASE_NUMBER_HEADING = re.compile(r"(?i)(?:in )?(?:joined )?cases? [CTF\d]")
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
    found = [each for each in find_full_citations(head.replace("\n", " ")) if each.is_a_use]
    for citation in found:
        citation.references = [reference for reference in citation.references if not is_unnumbered(reference)]
    found = [each for each in found if each.references and not _LOWER_COURT.search(head[: each.references[0].start])]
    own = [each for each in found if not _is_a_mention(each, head)]
    if not own:
        mention = f": it only mentions {found[0].references[0].text}" if found else ""
        raise InputError(f"this is no decision, or its head lacks its own citation{mention}")
    references = [r for citation in own if same_decision(citation.keys, own[0].keys) for r in citation.references]
    return tuple(dict.fromkeys(r.text for r in sorted(references, key=lambda r: r.kind != "neutral")))


def kind_of(head: str) -> Kind | None:
    """By the first title, as an opinion's head may go on to name the judgment."""
    titles = {found.start(): kind for kind, title in _KINDS.items() if (found := title.search(head[:600]))}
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


def _is_a_mention(citation: Citation, head: str) -> bool:
    """A decision gives its own citation in a heading. A memo or a note gives another's in a sentence."""
    if citation.pinpoint:
        return True
    before = head[: citation.start].rpartition("\n")[2]
    after = head[citation.end :].partition("\n")[0]
    line = before + head[citation.start : citation.end] + after
    if _LABEL.search(before) or _CASE_NUMBER_HEADING.match(line):
        return False
    return bool(_PROSE_WORD.search(f"{before} {after}"))
