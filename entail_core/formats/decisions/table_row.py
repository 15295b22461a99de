"""A decision as a table's row, in A2AJ's columns, the Refugee Law Lab's, or plain ones."""

import re
from dataclasses import replace
from typing import Any

from entail_core.errors import InputError
from entail_core.formats.decoding import decode
from entail_core.law.decision import Published, real_citations
from entail_core.storage.digest import digest

KEY_COLUMNS = ("citation", "citation_en", "citation_fr")
_FRENCH_COLUMN = "unofficial_text_fr"
_TEXT_COLUMNS = ("unofficial_text_en", "text", "unofficial_text", _FRENCH_COLUMN)
_NUMBERED = re.compile(r"\[ ?\d+ ?\]|\d+\.?\s")


def is_a_decision_row(values: dict[str, Any]) -> bool:
    return any(name in values for name in KEY_COLUMNS) and any(name in values for name in _TEXT_COLUMNS)


def read_row(values: dict[str, Any]) -> Published:
    def given(*names: str) -> list[str]:
        return list(filter(None, (_as_text(values.get(name), name) for name in names)))

    def first(*names: str) -> str | None:
        return next(iter(given(*names)), None)

    parallel = values.get("parallel_citations") or []
    if not isinstance(parallel, list):
        parallel = re.split(r"[;|]", _as_text(parallel, "parallel_citations"))
    citations = given(*KEY_COLUMNS[:2], "citation2", "citation2_en", "citation_fr", "citation2_fr")
    citations += filter(None, (_as_text(citation, "parallel_citations") for citation in parallel))
    if not real_citations(citations):
        raise InputError("the row has no citation" + (f", but only {citations[0]!r:.40}" if citations else ""))
    if not (text := first(*_TEXT_COLUMNS)):
        raise InputError(f"{citations[0]} has no text")
    published = Published(
        text,
        tuple(dict.fromkeys(citations)),
        first("name", "name_en", "name_fr"),
        first("date", "document_date", "document_date_en", "document_date_fr"),
        first("url", "url_en", "source_url", "url_fr"),
        first("year"),
    )
    source = digest(published.digest, published.year)
    french_text = first(_FRENCH_COLUMN)
    if french_text and french_text != text:
        return replace(published, french_text=french_text, source=digest(source, french_text))
    return replace(published, source=source)


def _as_text(value: Any, column: str) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, bytes):
        return decode(value, f"its {column}").strip()
    if isinstance(value, list) and all(isinstance(item, str | bytes | None) for item in value):
        lines = [line for item in value if (line := _as_text(item, column))]
        if column in _TEXT_COLUMNS and lines and not any(map(_NUMBERED.match, lines)):
            raise InputError(f"its {column} is a list without paragraph numbers: give one text, with the court's own")
        return "\n".join(lines)
    if isinstance(value, list | dict):
        raise InputError(f"its {column} must be text, and is {value!r:.40}")
    return str(value).strip()
