"""The numbered part of a citation, such as `2019 SCC 65` or `[1999] 2 S.C.R. 817`, in one spelling."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

DASH = "[-‐‑‒–—−]"
NEUTRAL = "!"
"""Starts the key of a neutral citation or an ECLI, which names one decision and no other."""

_NAME = r"[A-Z][A-Za-z.'’]{0,9}(?: (?:&|[A-Z][A-Za-z.'’]{0,9})){0,4}?(?: \((?:HL|UKSC|PC|Comm|S)\))?"
_SERIES = r"(?: ?\((?P<series>\d)(?:d|e|th|nd|rd)\))?"
_DIVISIONS = "Comm|Admin|Ch|QB|KB|Fam|TCC|Pat|IPEC|Admlty|LC|TC|IAC|AAC|GRC"
_REFERENCE = re.compile(
    r"(?=[\[(\dCETF])(?<![\w/])(?:"
    r"(?:ECLI:)?(?P<ecli>EU:[CTF]: ?\d{4}: ?\d{1,4})"
    rf"|(?:Cases? )?(?P<docket>[CTF] ?{DASH} ?\d{{1,4}}/\d\d)(?: (?:PPU|P ?\(R\)|P|R)\b)?"
    r"|Cases? (?P<old_docket>\d{1,3}/[5-8]\d)"
    r"|(?:\[(?P<square>(?:1[6-9]|20)\d\d)\]|\((?P<round>(?:1[6-9]|20)\d\d)\),?|(?P<bare>\d{1,4})) ?"
    rf"(?:(?P<volume>\d{{1,4}}) )?(?<=[ \])\d])(?P<name>{_NAME}){_SERIES} (?:No\.? )?"
    rf"(?P<page>(?:II?{DASH})?\d{{1,6}})(?: \((?P<division>{_DIVISIONS})\))?"
    r")(?![\d/]|\w)"
)


@dataclass(frozen=True, slots=True)
class Reference:
    start: int
    end: int
    kind: Literal["neutral", "report", "docket", "unknown"]
    """`unknown` looks like a report, but is not in authorities.txt. It may be a journal."""
    text: str
    key: str
    """Equal for all spellings of the reference."""
    series: str = ""
    year: int | None = None


def find_references(text: str) -> Iterator[Reference]:
    position = 0
    while match := _REFERENCE.search(text, position):
        reference = _read(match)
        position = match.end() if reference else match.start() + 1
        if reference:
            yield reference


def keys_of(citation: str) -> list[str]:
    """A citation that is in no known form is its own key."""
    return [reference.key for reference in find_references(citation)] or [_squeezed(citation).upper()]


def same_decision(first: Collection[str], second: Collection[str]) -> bool:
    """Neutral citations decide where both have one: an opinion and a judgment share their case number."""
    neutral = [set(filter(names_one_decision, keys)) for keys in (first, second)]
    return bool(neutral[0] & neutral[1] if all(neutral) else set(first) & set(second))


def names_one_decision(key: str) -> bool:
    """CanLII numbers decisions that have a court's own neutral citation too."""
    return key.startswith(NEUTRAL) and "CanLII" not in key


def is_unnumbered(reference: Reference) -> bool:
    """A draft has zeros where its number will go."""
    return bool(re.search(r"[ :]0+$", reference.key))


def is_docket(key: str) -> bool:
    return bool(re.fullmatch(r"(?:[CTF]-)?\d+/\d\d", key))


def is_case_number(key: str) -> bool:
    """A docket, or a citation in no known form, which may be a court's file number. Only a report's key has spaces."""
    return " " not in key and not key.startswith(NEUTRAL)


def _read(match: re.Match[str]) -> Reference | None:
    start, end = match.span()
    if match["ecli"]:
        ecli = match["ecli"].replace(" ", "")
        return Reference(start, end, "neutral", ecli, NEUTRAL + ecli, year=int(ecli[5:9]))
    if docket := match["docket"] or match["old_docket"]:
        docket = re.sub(DASH, "-", docket.replace(" ", ""))
        return Reference(start, end, "docket", docket, docket)
    name, volume = _squeezed(match["name"]), match["volume"]
    page = re.sub(r"\d+", lambda digits: str(int(digits[0])), re.sub(DASH, "-", match["page"]))
    bare = match["bare"]
    if bare and not re.fullmatch(r"(19|20)\d\d", bare):
        if volume:
            return None
        bare, volume = None, bare
    stated = match["square"] or match["round"] or bare
    year = int(stated) if stated else None
    bare_courts, bracket_courts, reports = _authorities()
    if bare and not volume and name in bare_courts:
        text = f"{year} {bare_courts[name]} {page}"
        return Reference(start, end, "neutral", text, NEUTRAL + text, year=year)
    # Scottish courts are also written with a bare year.
    if year and not volume and name in bracket_courts:
        text = f"[{year}] {bracket_courts[name]} {page}"
        division = f" ({match['division']})" if match["division"] else ""
        return Reference(start, end, "neutral", text + division, NEUTRAL + text.replace(" Admin", ""), year=year)
    if name not in reports and not (match["square"] or match["round"] or match["series"]):
        return None
    series = reports.get(name, match["name"])
    if match["series"]:
        series += f" ({match['series']}{'d' if match['series'] in '23' else 'th'})"
    rest = " ".join(filter(None, (volume, series, page)))
    # Where volumes run on from year to year, the year is no part of the reference.
    dated = bool(match["square"] or not volume)
    text = f"[{year}] {rest}" if match["square"] else f"{year} {rest}" if bare else f"({year}) {rest}" if year else rest
    kind: Literal["report", "unknown"] = "report" if name in reports else "unknown"
    return Reference(start, end, kind, text, f"{year} {rest}" if dated else rest, series, year)


def _squeezed(name: str) -> str:
    return re.sub(r"[.\s'’]", "", name)


@cache
def _authorities() -> list[dict[str, str]]:
    """For each section of authorities.txt, the name that each spelling stands for."""
    sections: list[dict[str, str]] = []
    for line in files(__package__).joinpath("authorities.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            sections.append({})
        elif line.strip() and not line.startswith("#"):
            spellings = [spelling.strip() for spelling in line.split(",")]
            sections[-1].update(dict.fromkeys(map(_squeezed, spellings), spellings[0]))
    return sections
