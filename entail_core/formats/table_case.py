"""One case from table rows: a single row that lists its paragraphs, or a row for each pair."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pyarrow as pa

from entail_core.cases import Case, bare_id, id_key, make_case, without_point_zero
from entail_core.errors import InputError
from entail_core.formats.labels import Names, as_id, is_whole_number, parse_names
from entail_core.formats.rows import Row, with_plain_keys
from entail_core.storage.digest import digest
from entail_core.text.cleaning import clean

T = TypeVar("T")

_LABEL_WORDS = {"true": "1", "yes": "1", "y": "1", "false": "0", "no": "0", "n": "0"}
CASE_SCHEMA = pa.schema(
    {
        "case_id": pa.string(),
        "fragment": pa.string(),
        "paragraphs": pa.list_(pa.struct({"id": pa.string(), "text": pa.string()})),
        "entailing": pa.list_(pa.string()),
        "citing": pa.string(),
        "cited": pa.string(),
        "year": pa.int32(),
        "citing_paragraph": pa.int32(),
        "citing_paragraphs": pa.int32(),
        "context": pa.string(),
    }
)
_BLANK = {"", "nan", "none", "null", "n/a", "na"}
_BLANK_LENGTH_LIMIT = 20
"""Text of this length is never blank, which spares stripping and lowering whole paragraphs to find out."""


@dataclass(frozen=True, slots=True)
class CaseRows:
    """A case's values as the table gave them, not yet cleaned."""

    path: str
    case_id: str
    fragment: str
    paragraphs: list[tuple[str, str]]
    answers: Names | None
    context: str | None
    details: dict[str, Any]
    """The optional fields of `Case` that need no cleaning, by name."""

    @classmethod
    def from_rows(cls, case_id: str, rows: Sequence[Row]) -> "CaseRows":
        for row in rows:
            if row.fault:
                raise InputError(f"case {case_id}, {row.place}: {row.fault}")
        try:
            paragraphs, answers = _from_pair_rows(rows) if is_pair_row(rows[0]) else _from_case_row(rows)
            details = {
                "citing": _single_value(rows, "citing", as_id),
                "cited": _single_value(rows, "cited", as_id),
                "year": _single_value(rows, "year", whole_number),
                "citing_paragraph": _single_value(rows, "citing_paragraph", whole_number),
                "citing_paragraphs": _single_value(rows, "citing_paragraphs", whole_number),
            }
            fragment = _single_value(rows, "fragment", _text) or ""
            context = _single_value(rows, "context", _text)
            return cls(rows[0].place, case_id, fragment, _with_whole_ids(paragraphs), answers, context, details)
        except InputError as error:
            raise InputError(f"case {case_id}: {error}") from error

    @property
    def decision_key(self) -> str:
        """Equal for cases that cite the same decision."""
        return digest(*(text for _, text in self.paragraphs))

    def read(self) -> Case:
        case = make_case(self.case_id, self.fragment, self.paragraphs, self.answers, self.context)
        return replace(case, **self.details)


def as_row(case: Case) -> dict[str, Any]:
    """In the form of one case a row, which `CASE_SCHEMA` describes."""
    paragraphs = [{"id": name, "text": text} for name, text in zip(case.paragraph_ids, case.paragraphs, strict=True)]
    return {name: getattr(case, name) for name in CASE_SCHEMA.names} | {"paragraphs": paragraphs}


def is_pair_row(row: Row) -> bool:
    return "paragraphs" not in row.values


def missing_columns(row: Row) -> list[str]:
    required = ["case_id", "fragment"]
    if is_pair_row(row):
        required += ["paragraph_id", "paragraph"]
    return [name for name in required if name not in row.values]


def _from_case_row(rows: Sequence[Row]) -> tuple[list[tuple[str, str]], Names | None]:
    values = rows[0].values
    for row in rows:
        if row.values != values:
            raise InputError(f"{row.place} has the same id and other content; give each case an id of its own")
    items = values["paragraphs"] or []
    if isinstance(items, dict):
        items = [{"id": name, "text": text} for name, text in items.items()]
    if not isinstance(items, list):
        raise InputError("paragraphs must be a list; in a CSV file, give one pair a row")
    paragraphs = []
    for number, item in enumerate(items, 1):
        fields = with_plain_keys(item) if isinstance(item, dict) else {"id": number, "text": item}
        if fields.get("id") is None or "text" not in fields:
            raise InputError(f"entry {number} of its paragraphs needs an id and a text")
        paragraphs.append((as_id(fields["id"]), _text(fields["text"])))
    answers = None if is_blank(values.get("entailing")) else parse_names(values["entailing"])
    return paragraphs, answers


def _from_pair_rows(rows: Sequence[Row]) -> tuple[list[tuple[str, str]], Names | None]:
    pairs: dict[str, tuple[str, bool | None]] = {}
    for row in rows:
        if row.values.get("paragraph_id") in (None, "") or "paragraph" not in row.values:
            raise InputError(f"{row.place} lacks its paragraph_id or paragraph")
        name = bare_id(as_id(row.values["paragraph_id"]))
        pair = (_text(row.values["paragraph"]), label_of(row))
        if pairs.setdefault(name, pair) != pair:
            raise InputError(f"{row.place} repeats paragraph {name} with another text or label")
    names_in_order = sorted(pairs, key=lambda name: (id_key(name), name))
    paragraphs = [(name, pairs[name][0]) for name in names_in_order]
    if all(label is None for _, label in pairs.values()):
        return paragraphs, None
    return paragraphs, tuple(name for name, (_, label) in pairs.items() if label)


def _with_whole_ids(paragraphs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Read the id `1.0` as `1`, unless it stands among section numbers such as `1.1`."""
    whole = [(without_point_zero(name), text) for name, text in paragraphs]
    return paragraphs if any("." in name for name, _ in whole) else whole


def label_of(row: Row) -> bool | None:
    value = row.values.get("label")
    if is_blank(value):
        return None
    word = str(value).strip().lower()
    with suppress(ValueError):
        number = float(_LABEL_WORDS.get(word, word).replace(",", "."))
        if number in (0, 1):
            return bool(number)
    raise InputError(f"{row.place} has the label {value!r:.40}; use 1 or 0")


def _single_value(rows: Sequence[Row], column: str, convert: Callable[[Any], T]) -> T | None:
    """The one value that a case's rows give a column. Blank cells, as under a merged cell, do not count."""
    cells = [row.values.get(column) for row in rows]
    # A cell may hold a list, which cannot be hashed.
    distinct = {repr(cell): cell for cell in cells if not is_blank(cell)}
    values = list(map(convert, distinct.values()))
    if len(values) > 1 and len({clean(str(value)) for value in values}) > 1:
        raise InputError(f"its rows disagree on the {column}")
    return values[0] if values else None


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) < _BLANK_LENGTH_LIMIT and value.strip().lower() in _BLANK
    is_nan = value != value
    return value is None or is_nan


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if is_blank(value):
        return ""
    raise InputError(f"expected text, found {value!r:.40}")


def whole_number(value: Any) -> int:
    text = as_id(value).removesuffix(".0")
    if not is_whole_number(text):
        raise InputError(f"expected a whole number, found {value!r:.40}")
    return int(text)
