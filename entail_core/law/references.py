"""The numbered part of a citation, such as `2019 SCC 65` or `[1999] 2 S.C.R. 817`, in one spelling."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from entail_core.law.authorities import NO_ADDITIONS, SERIES_NAME, Authorities, Section, Series, built_in, squeezed

DASH = "[-‐‑‒–—−]"
NEUTRAL = "!"
"""Starts the key of a neutral citation or an ECLI, which names one decision and no other."""

_YEAR = r"(?:1[6-9]|20)\d\d"
_RECENT_YEAR = re.compile(r"(?:19|20)\d\d")
_DIVISIONS = "Comm|Admin|Ch|QB|KB|Fam|TCC|Pat|IPEC|Admlty|LC|TC|IAC|AAC|GRC"
_EDITION = r"(?: ?\((?P<edition>\d)(?:d|e|th|nd|rd|st)\)|(?:(?<=\.)| )(?P<american_edition>[2-5])(?:d|th))?"
_IN_A_SERIES = (
    rf"(?:\[(?P<square>{_YEAR})\]|\((?P<round>{_YEAR})\),?|(?P<bare>\d{{1,4}})) ?"
    rf"(?:(?P<volume>\d{{1,4}}) |\((?P<part>\d{{1,2}})\) )?(?<=[ \])\d])(?P<name>{SERIES_NAME}){_EDITION}"
    r"(?: (?:No\.? |No\.|n[o°]\.? )?|(?<=[a-zA-Z]\.)(?=\d\d))"
    rf"(?P<page>(?:II?{DASH}|(?<= )(?:SE|CD|[DPQ]))?\d{{1,7}})(?: \((?P<division>{_DIVISIONS})\))?"
)
_REFERENCE = re.compile(
    r"(?=[\[(\dCETFAnN])(?<![\w/])(?:"
    r"(?:ECLI:)?(?P<ecli>EU:[CTF]: ?\d{4}: ?\d{1,4})"
    r"|(?P<national_ecli>(?:ECLI:(?!EU)[A-Z]{2}:[A-Z\d]{1,7}|CE:ECHR):\d{4}:[A-Z\d.]{0,24}[A-Z\d])"
    rf"|(?:Cases? )?(?P<docket>[CTF] ?{DASH} ?\d{{1,4}}/\d\d)(?: (?:PPU|P ?\(R\)|P|R)\b)?"
    r"|(?P<patent_appeal>T ?\d{4}/\d\d|T \d{1,3}/\d\d)"
    r"|Cases? (?P<old_docket>\d{1,3}/[5-8]\d)"
    r"|(?:App(?:lications?|\.)? [Nn]os?\.?|(?<=, )nos?\.?|(?<=\()[Nn]os?\.?) ?(?P<application>\d{3,5}/\d\d)"
    r"|(?P<joined>(?:19|20)\d\d(?P<joint>[-:])(?:Ohio|[A-Z]{3,6}(?<!CIV))(?P=joint)\d{1,6})(?![-:]\w)"
    rf"|{_IN_A_SERIES}"
    r")(?![\d/]|\w)"
)
# Capitals that run together, as in `BCCRT`, `NZEmpC` or `SGHC(A)`, and perhaps a division such as `Civ`.
_COURT_CODE = re.compile(r"(?=\w{4})(?:[A-Z][a-z\d]{0,5}){3,12}(?: ?\([A-Z]\w{0,4}\)| (?:Civ|Crim|App))?")
_REPORT_ENDING = re.compile(r"(?:R|Rep|Cas|Pr)(?: ?\(\w+\))?$")
_JOURNAL = re.compile(r"L\.? ?[JQ]\b|Rev\b|Rw$|Jl$|\b(?:Journal|Review|Quarterly|Studies|Law|Bull|Chapter|Vol|No)\b")
_ABBREVIATION = re.compile(r"[A-Z][a-z]{0,8}[A-Z]|[A-Z]\. ?[A-Z]|[A-Z][a-z]{1,4}\. [A-Z][a-z]{0,3}\.")
_RUNS_INTO_PROSE = re.compile(r"[A-Z]{2}\. |\b(?:Articles?|Sections?|Rule|Schedule|Part|In|On|The)\b")
_NUMBER_GOES_ON = re.compile(rf"(?:{DASH}|[.,:])\d|%")

ReferenceKind = Literal["neutral", "report", "docket", "unknown", "journal"]


@dataclass(frozen=True, slots=True)
class Reference:
    start: int
    end: int
    kind: ReferenceKind
    """`unknown` only has the shape of a report. `journal` is any series that is not one of decisions."""
    text: str
    key: str
    """Equal for all the spellings in authorities.txt. Indexes store it, so a reference must keep its key."""
    series: str = ""
    year: int | None = None
    other_keys: tuple[str, ...] = ()
    """The keys that it would have in other spellings, under which a corpus may hold the decision."""

    @property
    def is_european(self) -> bool:
        return self.kind == "docket" or self.text.startswith("EU:")

    @property
    def is_a_courts_number(self) -> bool:
        """A decision has at most one of these."""
        return self.kind == "neutral" and "CanLII" not in self.text


@dataclass(frozen=True, slots=True)
class _Parts:
    """A reference to a series, taken apart."""

    span: tuple[int, int]
    year: int | None
    brackets: Literal["square", "round", "none"]
    volume: str | None
    name: str
    edition: str | None
    page: str
    division: str | None
    volumes_restart: bool
    """Each year has a volume 1, as in `[1999] 2 SCR 817` and `2004 (3) SA 1`."""


def find_references(text: str, authorities: Authorities = NO_ADDITIONS) -> Iterator[Reference]:
    position = 0
    while match := _REFERENCE.search(text, position):
        reference = _read_series(match, authorities) if match["name"] else _read_number(match)
        position = match.end() if reference else match.start() + 1
        if reference:
            yield reference


def keys_of(citation: str) -> list[str]:
    """Of a decision's own citation, whose series needs no listing. One that is in no known form is its own key."""
    references = list(find_references(citation)) or list(find_references(citation, taught_by([citation])))
    return [reference.key for reference in references] or [literal_key(citation)]


def literal_key(citation: str) -> str:
    """The key of a citation that is not read. An older index has it for forms that are read now."""
    return squeezed(citation).upper()


def taught_by(citations: Iterable[str]) -> Authorities:
    """The series in decisions' own citations that are not built in."""
    taught: set[Series] = set()
    for citation in citations:
        for match in _REFERENCE.finditer(citation):
            parts = _take_apart(match) if match["name"] else None
            if parts is None or _read_listed(parts) or squeezed(parts.name) in built_in(Section.NOT_DECISIONS):
                continue
            # A date or a phrase in a citation's column must not make citations of all the prose that is like it.
            is_all_of_it = match[0] == citation.strip() and not _RECENT_YEAR.fullmatch(parts.page)
            if is_all_of_it or _could_be_a_citation(parts, match):
                taught.add(Series(_section_by_shape(parts), (parts.name,)))
    return Authorities(tuple(sorted(taught, key=lambda series: (series.name, series.section.value))))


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


def _read_number(match: re.Match[str]) -> Reference:
    start, end = match.span()
    if ecli := match["ecli"] or match["national_ecli"]:
        ecli = ecli.replace(" ", "")
        if ecli.startswith("CE:"):
            ecli = f"ECLI:{ecli}"
        return Reference(start, end, "neutral", ecli, NEUTRAL + ecli, year=int(ecli.split(":")[-2]))
    if joined := match["joined"]:
        return Reference(start, end, "unknown", joined, literal_key(joined), year=int(joined[:4]))
    if patent_appeal := match["patent_appeal"]:
        # The European Patent Office's boards pad the number with zeros, or do not.
        number = patent_appeal[1:].strip().lstrip("0")
        keys = (f"T{number}", f"T{number.zfill(len('0000/00'))}")
        return Reference(start, end, "report", f"T {number}", literal_key(patent_appeal), other_keys=keys)
    if application := match["application"]:
        # Only a case's name tells a number of the European Court of Human Rights from a regulation's.
        return Reference(start, end, "unknown", application, application, other_keys=(literal_key(match[0]),))
    docket = re.sub(DASH, "-", (match["docket"] or match["old_docket"]).replace(" ", ""))
    return Reference(start, end, "docket", docket, docket)


def _read_series(match: re.Match[str], authorities: Authorities) -> Reference | None:
    parts = _take_apart(match)
    if parts is None:
        return None
    added = authorities.spelled(parts.name)
    listed = _read_listed(parts)
    if not (listed or added or _could_be_a_citation(parts, match)):
        return None
    as_written = listed or _read_by_shape(parts)
    if not listed and (corrected := _read_miswritten(parts)):
        # An index has a key for the miswritten form only if it could be taken for a report.
        was_a_report = "(" not in parts.name or parts.name.endswith(" (Comm)")
        return _with_keys(corrected, as_written.key if was_a_report else corrected.key, [corrected.key])
    spellings = [spelling for series in added for spelling in series.spellings]
    if not listed:
        spellings.append(parts.name.replace(".", "").replace(" (", "("))
    respelled = [_read_parts(replace(parts, name=spelling)) for spelling in spellings]
    keys = [key for reference in respelled for key in (reference.key, *reference.other_keys)]
    if not added or (listed and len(added[0].spellings) == 1):
        return _with_keys(as_written, as_written.key, keys)
    named = respelled[0] if listed else replace(respelled[0], kind=_kind_in(added[0].section, parts))
    return _with_keys(named, as_written.key, keys)


def _take_apart(match: re.Match[str]) -> _Parts | None:
    bare, volume = match["bare"], match["volume"] or match["part"]
    if bare and not _RECENT_YEAR.fullmatch(bare):
        if volume:
            return None
        bare, volume = None, bare
    year = match["square"] or match["round"] or bare
    return _Parts(
        span=match.span(),
        year=int(year) if year else None,
        brackets="square" if match["square"] else "round" if match["round"] else "none",
        volume=volume,
        name=match["name"],
        edition=match["edition"] or match["american_edition"],
        page=re.sub(r"\d+", lambda digits: str(int(digits[0])), re.sub(DASH, "-", match["page"])),
        division=match["division"],
        volumes_restart=bool(match["square"] or match["part"]),
    )


def _could_be_a_citation(parts: _Parts, match: re.Match[str]) -> bool:
    """A capitalised word between two numbers is common in prose, so without brackets it must be an abbreviation."""
    if _RECENT_YEAR.fullmatch(parts.page):
        following = _REFERENCE.match(match.string, match.start("page"))
        if following and following["name"] and (inner := _take_apart(following)) and _read_listed(inner):
            return False
    if parts.brackets != "none" or parts.edition:
        return True
    is_a_dated_act = not parts.year and _RECENT_YEAR.fullmatch(parts.page)
    if is_a_dated_act or _RUNS_INTO_PROSE.search(parts.name):
        return False
    if _NUMBER_GOES_ON.match(match.string, match.end()) or _NUMBER_GOES_ON.search(_just_before(match)):
        return False
    return bool(_ABBREVIATION.match(parts.name)) and squeezed(parts.name) not in built_in(Section.NOT_DECISIONS)


def _just_before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 1) : match.start() + 1]


def _read_parts(parts: _Parts) -> Reference:
    return _read_listed(parts) or _read_by_shape(parts)


def _read_listed(parts: _Parts) -> Reference | None:
    name = squeezed(parts.name)
    if parts.year and not parts.volume:
        if parts.brackets == "none" and (court := built_in(Section.BARE_COURTS).get(name)):
            return _after_a_bare_year(parts, court)
        # Scottish courts are also written with a bare year.
        if court := built_in(Section.BRACKET_COURTS).get(name):
            text = f"[{parts.year}] {court} {parts.page}"
            division = f" ({parts.division})" if parts.division else ""
            key = NEUTRAL + text.replace(" Admin", "")
            return Reference(*parts.span, "neutral", text + division, key, year=parts.year)
    if report := built_in(Section.REPORTS).get(name):
        return _in_a_report(parts, report, "report")
    return None


def _read_miswritten(parts: _Parts) -> Reference | None:
    """`[2020] EWHC (Ch) 12`, `(1996), 1996 CanLII 12` and `[2019] SCC 12`."""
    if divided := re.fullmatch(rf"(\w+) ?\(({_DIVISIONS}|Civ|Crim)\)", parts.name):
        court, division = divided.groups()
        moved = replace(parts, name=court, division=division)
        found = _read_listed(replace(parts, name=f"{court} {division}")) if division in ("Civ", "Crim") else None
        found = found or _read_listed(moved)
    elif parts.volume and _RECENT_YEAR.fullmatch(parts.volume):
        found = _read_parts(replace(parts, year=int(parts.volume), brackets="none", volume=None))
    else:
        found = _read_listed(replace(parts, brackets="none"))
    return found if found and found.kind == "neutral" else None


def _read_by_shape(parts: _Parts) -> Reference:
    if _JOURNAL.search(parts.name) or squeezed(parts.name) in built_in(Section.NOT_DECISIONS):
        return _in_a_report(parts, parts.name, "journal")
    section = _section_by_shape(parts)
    as_a_report = _in_a_report(parts, parts.name, "unknown" if section is Section.REPORTS else "neutral")
    if section is Section.BARE_COURTS:
        return replace(_after_a_bare_year(parts, parts.name), series=parts.name, other_keys=(as_a_report.key,))
    return as_a_report


def _section_by_shape(parts: _Parts) -> Section:
    is_numbered_by_year = parts.year and not parts.volume and not parts.edition and parts.brackets != "round"
    if not is_numbered_by_year or not _COURT_CODE.fullmatch(parts.name) or _REPORT_ENDING.search(parts.name):
        return Section.REPORTS
    return Section.BARE_COURTS if parts.brackets == "none" else Section.BRACKET_COURTS


def _kind_in(section: Section, parts: _Parts) -> ReferenceKind:
    if section is Section.NOT_DECISIONS:
        return "journal"
    return "report" if section is Section.REPORTS or parts.volume else "neutral"


def _after_a_bare_year(parts: _Parts, court: str) -> Reference:
    text = f"{parts.year} {court} {parts.page}"
    return Reference(*parts.span, "neutral", text, NEUTRAL + text, year=parts.year)


def _in_a_report(parts: _Parts, series: str, kind: ReferenceKind) -> Reference:
    if parts.edition:
        series += f" ({parts.edition}{'d' if parts.edition in '23' else 'th'})"
    place = " ".join(filter(None, (parts.volume, series, parts.page)))
    year = {"square": f"[{parts.year}] ", "round": f"({parts.year}) ", "none": f"{parts.year} "}[parts.brackets]
    text = year + place if parts.year else place
    if parts.volumes_restart and parts.brackets == "none":
        text = f"{parts.year} ({parts.volume}) {series} {parts.page}"
    # Where volumes run on from year to year, the year is no part of the reference.
    is_dated = parts.volumes_restart or not parts.volume
    return Reference(*parts.span, kind, text, f"{parts.year} {place}" if is_dated else place, series, parts.year)


def _with_keys(reference: Reference, key: str, other_keys: Iterable[str]) -> Reference:
    others = tuple(other for other in dict.fromkeys([*reference.other_keys, *other_keys]) if other != key)
    if key == reference.key and others == reference.other_keys:
        return reference
    return replace(reference, key=key, other_keys=others)
