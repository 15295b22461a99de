"""The courts and law reports that are known by name: the built-in ones, and those that a corpus or a user adds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property
from importlib.resources import files

from entail_core.errors import InputError

_WORD = r"[A-Z][A-Za-z.'’]{0,14}(?:\d[A-Z]{1,2})?"
SERIES_NAME = rf"{_WORD}(?: (?:&|{_WORD})){{0,4}}?(?: ?\([A-Z][A-Za-z.]{{0,7}}\))?"
"""How the name of a court or a report is written, as in `SCC`, `Cr. App. R.`, `SLR(R)` and `FedCFamC1A`."""


class Section(Enum):
    """By its heading in a file."""

    BARE_COURTS = "courts after a bare year"
    BRACKET_COURTS = "courts after a year in brackets"
    REPORTS = "reports"
    NOT_DECISIONS = "not decisions"


@dataclass(frozen=True)
class Series:
    """One court's neutral citations, or one set of reports."""

    section: Section
    spellings: tuple[str, ...]
    """The first is its name in results."""

    @property
    def name(self) -> str:
        return self.spellings[0]


@dataclass(frozen=True)
class Authorities:
    """What is known beyond authorities.txt. It never changes a reference's `key`, so an index outlives any change."""

    series: tuple[Series, ...] = ()

    def __or__(self, other: "Authorities") -> "Authorities":
        """Where both have a spelling, the left one decides what it stands for."""
        return Authorities(tuple(dict.fromkeys(self.series + other.series)))

    def __str__(self) -> str:
        """In the form that `parse_authorities` reads."""
        return "".join(f"[{series.section.value}]\n{', '.join(series.spellings)}\n" for series in self.series)

    def spelled(self, name: str) -> list[Series]:
        return self._by_spelling.get(squeezed(name), [])

    @cached_property
    def _by_spelling(self) -> dict[str, list[Series]]:
        table: dict[str, list[Series]] = {}
        for series in self.series:
            for spelling in dict.fromkeys(map(squeezed, series.spellings)):
                table.setdefault(spelling, []).append(series)
        return table


NO_ADDITIONS = Authorities()


def parse_authorities(text: str, source: str) -> Authorities:
    """`source` names the file in errors."""
    found: list[Series] = []
    section: Section | None = None
    for number, written in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        line = " ".join(written.partition("#")[0].split())
        place = f"{source}, line {number}"
        if line.startswith("["):
            section = _section(line, place)
        elif line and section is None:
            raise InputError(f"{place}: a heading must come before the first name. {_headings()}")
        elif line and section:
            found.append(Series(section, _spellings(line.split(","), place)))
    return Authorities(tuple(found))


@cache
def built_in(section: Section) -> dict[str, str]:
    """The name that each squeezed spelling of authorities.txt stands for."""
    text = files(__package__).joinpath("authorities.txt").read_text("utf-8")
    listed = [series for series in parse_authorities(text, "authorities.txt").series if series.section is section]
    return {squeezed(spelling): series.name for series in listed for spelling in series.spellings}


def squeezed(name: str) -> str:
    return re.sub(r"[.\s'’]", "", name)


def _section(line: str, place: str) -> Section:
    try:
        return Section(line.strip("[] ").lower())
    except ValueError:
        raise InputError(f"{place}: {line!r:.60} is no heading. {_headings()}") from None


def _spellings(cells: Iterable[str], place: str) -> tuple[str, ...]:
    spellings = tuple(cell.strip() for cell in cells)
    for spelling in spellings:
        if not re.fullmatch(SERIES_NAME, spelling):
            raise InputError(
                f"{place}: {spelling!r:.60} is no name of a court or a report. Write up to five capitalised words, "
                "without the year or the number, and put a comma between spellings, as in 'SCC, CSC'."
            )
    return spellings


def _headings() -> str:
    return "The headings are " + ", ".join(f"[{section.value}]" for section in Section) + "."
