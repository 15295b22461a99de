"""The cases that a decision cites in full, and which of them is meant by a name that several share."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from entail_core.law.full_citations import Citation
from entail_core.law.ranks import is_european, is_of_a_final_court
from entail_core.law.references import Reference, same_decision

_MOST_REFERENCES = 12
_MOST_YEARS_BEFORE_A_REPORT = 1
_MOST_YEARS_BEFORE_AN_APPEAL = 4
_MOST_VOLUMES_A_YEAR = 9
_RECENT_PARAGRAPHS = 2
_DISTANT_PARAGRAPHS = 8


@dataclass(eq=False)
class CitedCase:
    references: list[Reference] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    """The paragraphs that cite it in full, counted from 0."""
    has_an_alias: bool = False
    """The judge has declared a short form for it."""

    def paragraphs_since_cited(self, place: int) -> int | None:
        earlier = bisect_right(self.places, place)
        return place - self.places[earlier - 1] if earlier else None


class CitedCases:
    def __init__(self) -> None:
        self._by_key: dict[str, CitedCase] = {}

    def record(self, citation: Citation, place: int) -> CitedCase:
        """The case that the citation names, which learns any new parallels from it."""
        keys = list(map(_place_in_a_report, citation.references))
        known = (self._by_key[key] for key in keys if key in self._by_key)
        case = next((case for case in known if same_decision(_keys(case), keys)), CitedCase())
        new = [reference for reference in citation.references if _place_in_a_report(reference) not in _keys(case)]
        case.references = (case.references + new)[:_MOST_REFERENCES]
        case.places.append(place)
        case.has_an_alias |= bool(citation.aliases)
        for key in keys:
            self._by_key.setdefault(key, case)
        return case


def choose(cases: Sequence[CitedCase], place: int, year: int | None = None) -> CitedCase | None:
    """The one that the text shows to be meant in the paragraph at `place`. `year` is as in "Birch (1998)"."""
    if year:
        cases = [case for case in cases if any(reference.year == year for reference in case.references)]
    if len(cases) > 1:
        cases = [case for case in cases if not any(_was_appealed_to(case, other, place) for other in cases)]
    if len(cases) > 1:
        cases = [case for case in cases if case.paragraphs_since_cited(place) is not None]
    if len(cases) > 1:
        cases = [case for case in cases if not case.has_an_alias]
    if len(cases) <= 1:
        return next(iter(cases), None)
    nearest, second = sorted(case.paragraphs_since_cited(place) or 0 for case in cases)[:2]
    if nearest <= _RECENT_PARAGRAPHS and second >= _DISTANT_PARAGRAPHS:
        return next(case for case in cases if case.paragraphs_since_cited(place) == nearest)
    numbered, *reported = sorted(cases, key=_is_only_reported)
    return numbered if all(_reports(case, numbered) for case in reported) else None


def _was_appealed_to(lower: CitedCase, final: CitedCase, place: int) -> bool:
    """A name alone means the final court's decision, unless the text has just cited the one below it."""
    if is_of_a_final_court(lower.references) or is_european(lower.references):
        return False
    if not is_of_a_final_court(final.references) or final.has_an_alias:
        return False
    since = lower.paragraphs_since_cited(place)
    if since is not None and since <= _RECENT_PARAGRAPHS and final.paragraphs_since_cited(place) != since:
        return False
    first, last = lower.references[0].year, final.references[0].year
    return bool(first and last and 0 <= last - first <= _MOST_YEARS_BEFORE_AN_APPEAL)


def _place_in_a_report(reference: Reference) -> str:
    """Without the year where the volume is enough, as writers put it in either kind of bracket."""
    year, _, rest = reference.key.partition(" ")
    volume = rest.partition(" ")[0]
    has_a_running_volume = year.isdigit() and volume.isdigit() and int(volume) > _MOST_VOLUMES_A_YEAR
    return rest if has_a_running_volume else reference.key


def _keys(case: CitedCase) -> list[str]:
    return list(map(_place_in_a_report, case.references))


def _is_only_reported(case: CitedCase) -> bool:
    return not any(reference.is_a_courts_number for reference in case.references)


def _reports(report: CitedCase, numbered: CitedCase) -> bool:
    """Whether one is the report of the other, cited apart. The report of an appeal from it comes later."""
    years = [reference.year for reference in numbered.references if reference.is_a_courts_number]
    if not (years and years[0] and _is_only_reported(report)) or len(numbered.references) > 1:
        return False
    year = report.references[0].year
    return year is None or 0 <= year - years[0] <= _MOST_YEARS_BEFORE_A_REPORT
