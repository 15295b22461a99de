"""Scores from outside: a TREC run, a table with a row for each pair, or a JSON object of objects."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import Any

from entail_core.cases import bare_id, id_key, without_point_zero
from entail_core.errors import InputError
from entail_core.formats.archive import READ_ERRORS, Node, as_input_error
from entail_core.formats.decoding import read_text
from entail_core.formats.labels import as_id
from entail_core.formats.rows import Row, is_table, read_rows, with_plain_keys
from entail_core.formats.table_case import is_blank, label_of, whole_number
from entail_core.formats.trec import is_run, read_run, without_case_prefixes
from entail_core.formats.walk import walk
from entail_core.storage.location import Location

_CASE_COLUMNS = ("case_id", "query_id", "q_id")
_PARAGRAPH_COLUMNS = ("paragraph_id", "doc_id", "docno")
"""Ours, and those of ir-measures, ranx and PyTerrier, as `formats.rows` spells them."""
_SYSTEM_COLUMNS = ("system", "method")
_DETAIL_READERS: dict[str, Callable[[Any], Any]] = {
    "fragment": str,
    "citing": as_id,
    "cited": as_id,
    "year": whole_number,
}
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_PLAIN_NUMBERS = "write them as 1234.5"
_IDS_CACHED = 1 << 16


@dataclass(slots=True)
class CaseScores:
    """What one system says about one case."""

    scores: dict[str, float] = field(default_factory=dict)
    ranks: dict[str, float] = field(default_factory=dict)
    """As the file gives them. They only break ties."""
    labels: dict[str, bool] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    """Any of `fragment`, `citing`, `cited` and `year`."""

    def best_first(self) -> list[str]:
        """The order of the rows never breaks a tie, because people often list the right answers first."""
        return sorted(self.scores, key=lambda name: (-self.scores[name], self.ranks.get(name, 0), cached_id_key(name)))


@dataclass
class ScoreFile:
    systems: dict[str, dict[str, CaseScores]]
    """For each system's name, its cases by their ids."""
    unscored: int = 0
    """Rows whose score is blank, NaN or minus infinity. Their paragraphs count as not ranked."""


cached_id_key = lru_cache(maxsize=_IDS_CACHED)(id_key)
"""Paragraph ids repeat from case to case."""


def read_scores(location: Location) -> ScoreFile | None:
    """None if this is no file of scores, nor a folder with the parts of a table."""
    try:
        rows = _rows(location)
        if rows is None:
            return None
        collector = _Collector(default_name=_stem(location))
        for row in rows:
            collector.add(row)
    except READ_ERRORS as error:
        raise as_input_error(error, f"cannot read {location}: ") from error
    return collector.finish(location)


def _rows(location: Location) -> Iterable[Row] | None:
    if location.is_folder():
        parts = [found.node for found in walk(location) if _is_part(found.entry.name)]
        return (row for part in parts for row in read_rows(part, _CASE_COLUMNS)) if parts else None
    name = location.name.lower()
    if not name.endswith(".parquet") and is_run(location):
        return read_run(location)
    if name.endswith((".json", ".json.gz")) and (by_case := _json_by_case(location)):
        return _json_rows(location, by_case)
    return read_rows(location, _CASE_COLUMNS) if is_table(name) else None


def _is_part(name: str) -> bool:
    return is_table(name) and (name.endswith(".parquet") or name.startswith("part-"))


def _stem(location: Location) -> str:
    return re.sub(r"(?i)\.[a-z]+(\.(gz|bz2|xz))?$", "", location.name) or location.name


def _json_by_case(file: Node) -> dict[str, dict[str, Any]] | None:
    """The content, if it has the form `{"001": {"002": 0.9}}` of pytrec_eval and ranx."""
    try:
        content = json.loads(read_text(file))
    except (ValueError, RecursionError):
        return None
    if not isinstance(content, dict) or not all(isinstance(scores, dict) for scores in content.values()):
        return None
    if _first_of(_CASE_COLUMNS, with_plain_keys(content)):
        raise InputError(f"{file} holds a table column by column: save it with orient='records'")
    return content


def _json_rows(file: Node, by_case: Mapping[str, Mapping[str, Any]]) -> Iterator[Row]:
    for case_id, scores in by_case.items():
        place = f"{file}, case {case_id}"
        for name, score in scores.items():
            yield Row(place, {"case_id": case_id, "paragraph_id": name, "score": score})


class _Collector:
    """Gathers a file's rows, which may come in any order, by system and case."""

    def __init__(self, default_name: str) -> None:
        self._default_name = default_name
        self._systems: dict[str, dict[str, CaseScores]] = defaultdict(lambda: defaultdict(CaseScores))
        self._unscored = 0
        self._has_point = self._has_decimal_comma = False
        self._doubtful_comma: str | None = None

    def add(self, row: Row) -> None:
        if row.fault:
            raise InputError(f"{row.place}: {row.fault}")
        label = label_of(row) if "label" in row.values else None
        try:
            self._add(row.values, label)
        except InputError as error:
            raise InputError(f"{row.place}: {error}") from error

    def finish(self, file: Location) -> ScoreFile:
        if self._doubtful_comma and not self._has_decimal_comma:
            raise InputError(f"in {file}, the comma in {self._doubtful_comma} may mark thousands: {_PLAIN_NUMBERS}")
        if self._has_decimal_comma and self._has_point:
            raise InputError(f"{file} has both commas and points in its numbers: {_PLAIN_NUMBERS}")
        systems = {}
        for name, cases in self._systems.items():
            if not any(case.scores for case in cases.values()):
                raise InputError(f"{file} has no score for {name}")
            _require_higher_is_better(cases.values(), file)
            systems[name] = _with_short_ids(_one_spelling_a_case(cases, file))
        if not systems:
            raise InputError(f"{file} has no rows")
        return ScoreFile(systems, self._unscored)

    def _add(self, values: Mapping[str, Any], label: bool | None) -> None:
        case_id = _first_of(_CASE_COLUMNS, values)
        paragraph_id = _first_of(_PARAGRAPH_COLUMNS, values)
        if case_id in (None, "") or paragraph_id in (None, "") or ("score" not in values and "rank" not in values):
            filled = ", ".join(name for name, value in values.items() if not is_blank(value))
            raise InputError(f"a row needs a case_id, a paragraph_id and a score, and this one has {filled}")
        system = _first_of(_SYSTEM_COLUMNS, values) or self._default_name
        case = self._systems[_id(system)][_id(case_id)]
        name = _id(paragraph_id)
        if label is not None:
            case.labels[name] = label
        if not case.details:
            case.details = _details(values)

        rank = self._number(values.get("rank"), "rank")
        score = self._number(values["score"], "score") if "score" in values else -rank
        if math.isnan(score) or score == -math.inf:
            self._unscored += 1
            return
        if case.scores.setdefault(name, score) != score:
            raise InputError(
                f"paragraph {name} of case {case_id} has two scores: keep one, or name each row's system in a column "
                "called system"
            )
        if not math.isnan(rank):
            case.ranks[name] = rank

    def _number(self, value: Any, column: str) -> float:
        """NaN for a blank."""
        if value is None:
            return math.nan
        try:
            number = float(self._with_decimal_point(value) if isinstance(value, str) else value)
        except (TypeError, ValueError, OverflowError):
            if is_blank(value):
                return math.nan
            raise InputError(f"the {column} {value!r:.40} is not a number") from None
        if number == math.inf:
            raise InputError(f"the {column} is infinite: write a large number instead")
        return number

    def _with_decimal_point(self, text: str) -> str:
        if "," not in text:
            self._has_point |= "." in text
            return text
        if _MAYBE_THOUSANDS.fullmatch(text):
            self._doubtful_comma = text
        else:
            self._has_decimal_comma = True
        return text.replace(",", ".")


def _first_of(columns: Sequence[str], values: Mapping[str, Any]) -> Any:
    for column in columns:
        if column in values:
            return values[column]
    return None


def _id(value: Any) -> str:
    return _text_id(value) if isinstance(value, str) else as_id(value)


@lru_cache(maxsize=_IDS_CACHED)
def _text_id(text: str) -> str:
    return without_point_zero(bare_id(as_id(text)))


def _details(values: Mapping[str, Any]) -> dict[str, Any]:
    if values.keys().isdisjoint(_DETAIL_READERS):
        return {}
    return {name: read(values[name]) for name, read in _DETAIL_READERS.items() if not is_blank(values.get(name))}


def _require_higher_is_better(cases: Iterable[CaseScores], file: Location) -> None:
    """Distances and losses would otherwise be read upside down. Only a file that also has ranks can show this."""
    rising = falling = 0
    for case in cases:
        if case.ranks:
            first = case.scores[min(case.ranks, key=case.ranks.__getitem__)]
            last = case.scores[max(case.ranks, key=case.ranks.__getitem__)]
            if first < last:
                rising += 1
            elif first > last:
                falling += 1
    if rising and not falling:
        raise InputError(f"{file} gives its first ranks the lowest scores: negate the scores, since higher is better")


def _one_spelling_a_case(cases: Mapping[str, CaseScores], file: Location) -> dict[str, CaseScores]:
    """Fails if one system spells an id in two ways, since those may or may not be the same thing."""
    _require_one_spelling(cases, f"{file} has the cases")
    for case_id, case in cases.items():
        _require_one_spelling(case.scores, f"case {case_id} in {file} has the paragraphs")
    return dict(cases)


def _require_one_spelling(names: Iterable[str], opening: str) -> None:
    first_by_key: dict[object, str] = {}
    for name in names:
        first = first_by_key.setdefault(cached_id_key(name), name)
        if first != name:
            raise InputError(f"{opening} {first} and {name}: spell each id in one way")


def _with_short_ids(cases: dict[str, CaseScores]) -> dict[str, CaseScores]:
    short_names = without_case_prefixes({case_id: chain(case.scores, case.labels) for case_id, case in cases.items()})
    if not short_names:
        return cases

    def shortened(values: Mapping[str, Any]) -> dict[str, Any]:
        return {short_names[name]: value for name, value in values.items()}

    return {
        case_id: CaseScores(shortened(case.scores), shortened(case.ranks), shortened(case.labels), case.details)
        for case_id, case in cases.items()
    }
