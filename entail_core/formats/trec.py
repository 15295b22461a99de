"""Rankings and labels as trec_eval reads them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from entail_core.cases import bare_id, id_key
from entail_core.errors import InputError
from entail_core.evaluation.outcomes import Outcome
from entail_core.formats.archive import Node
from entail_core.formats.decoding import read_lines
from entail_core.formats.labels import Labels
from entail_core.formats.rows import Row
from entail_core.formats.submission import format_fields

_RUN_LINE = re.compile(r"[^\s,;{\[]+\s+(?:[Qq]?0|Q\d+)\s+\S+\s+\d+(?:\.0)?\s+\S+(?:\s+\S.*)?")
_QRELS_LINE = re.compile(r"([^\s{<\[]+)\s+\S+\s+(\S+)\s+(-?\d+)")
_FIELDS_BEFORE_TAG = 5
_AFTER_CASE_ID = re.compile(r"(.+?)(?:/paragraphs/|[-_/:#])([^-_/:#]+)")


def is_run(file: Node) -> bool:
    return bool(_RUN_LINE.fullmatch(_first_line(file)))


def is_qrels(file: Node) -> bool:
    return bool(_QRELS_LINE.fullmatch(_first_line(file)))


def read_run(file: Node) -> Iterator[Row]:
    """Each line as a row of a table of scores. Its tag names the system, and may be left out."""
    path = str(file)
    for number, line in _lines(file):
        place = f"{path}, line {number}"
        fields = line.split(maxsplit=_FIELDS_BEFORE_TAG)
        if len(fields) < _FIELDS_BEFORE_TAG:
            raise InputError(f"{place}: expected a TREC run's line, such as 826 Q0 004 1 0.93 run1")
        case_id, _, paragraph_id, rank, score, *tag = fields
        system = tag[0] if tag else None
        yield Row(
            place, {"case_id": case_id, "paragraph_id": paragraph_id, "rank": rank, "score": score, "system": system}
        )


def read_qrels(file: Node) -> Labels:
    """A paragraph entails if its relevance is 1 or more."""
    answers: dict[str, list[str]] = {}
    for number, line in _lines(file):
        fields = _QRELS_LINE.fullmatch(line)
        if not fields:
            raise InputError(f"{file}, line {number}: expected a line of TREC qrels, such as 826 0 004 1")
        case_id, paragraph_id, relevance = fields.groups()
        names = answers.setdefault(bare_id(case_id), [])
        if float(relevance) > 0:
            names.append(bare_id(paragraph_id))
    short_names = without_case_prefixes(answers)
    return Labels(
        str(file), {case_id: tuple(short_names.get(name, name) for name in names) for case_id, names in answers.items()}
    )


def without_case_prefixes(names_by_case: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """Each paragraph id without its case's id in front. Empty unless all of them have one.

    A search index needs unique ids, so people write `001_002` for paragraph 002 of case 001.
    """
    short_names = {}
    for case_id, names in names_by_case.items():
        for name in names:
            parts = _AFTER_CASE_ID.fullmatch(name)
            if not parts or (parts[1] != case_id and id_key(parts[1]) != id_key(case_id)):
                return {}
            short_names[name] = parts[2]
    return short_names


def _lines(file: Node) -> Iterator[tuple[int, str]]:
    """The lines with their numbers, without blank ones and comments."""
    for number, line in enumerate(map(str.strip, read_lines(file)), 1):
        if line and not line.startswith("#"):
            yield number, line


def _first_line(file: Node) -> str:
    return next((line for _, line in _lines(file)), "")


def run_tag(name: str) -> str:
    """A system's name in a form that can be both a field of a TREC run and a file name."""
    return re.sub(r"[^A-Za-z0-9.=-]+", "_", name).strip("_.") or "run"


def format_run(outcomes: Sequence[Outcome], tag: str) -> bytes:
    """trec_eval ignores ranks and breaks ties its own way, so the score that it gets is the negated rank."""
    lines = [
        (outcome.case_id, "Q0", name, str(rank), str(-rank), tag)
        for outcome in outcomes
        for rank, name in enumerate(outcome.ranking, 1)
    ]
    return format_fields(lines, "a TREC run")


def format_qrels(outcomes: Sequence[Outcome]) -> bytes:
    lines = {(outcome.case_id, "0", name, "1") for outcome in outcomes for name in outcome.entailing or ()}
    return format_fields(sorted(lines), "a TREC qrels file")
