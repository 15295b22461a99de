"""A decision as a table's row, in A2AJ's columns, its forerunner's, or plain ones."""

import re
from typing import Any

from entail_core.decisions import Published
from entail_core.errors import InputError

KEY_COLUMNS = ("citation", "citation_en", "citation_fr")
_TEXT_COLUMNS = ("unofficial_text_en", "text", "unofficial_text", "unofficial_text_fr")


def is_a_decision_row(values: dict[str, Any]) -> bool:
    return any(name in values for name in KEY_COLUMNS) and any(name in values for name in _TEXT_COLUMNS)


def read_row(values: dict[str, Any]) -> Published:
    def given(*names: str) -> list[str]:
        found = (values.get(name) for name in names)
        return [str(value).strip() for value in found if value is not None and value == value and str(value).strip()]

    def first(*names: str) -> str | None:
        return next(iter(given(*names)), None)

    parallel = values.get("parallel_citations") or []
    parallel = parallel if isinstance(parallel, list) else re.split(r"[;|]", str(parallel))
    citations = given(*KEY_COLUMNS[:2], "citation2", "citation2_en", "citation_fr", "citation2_fr")
    citations += [citation.strip() for citation in parallel if isinstance(citation, str) and citation.strip()]
    if not citations:
        raise InputError("the row has no citation")
    if not (text := first(*_TEXT_COLUMNS)):
        raise InputError(f"{citations[0]} has no text")
    return Published(
        text,
        tuple(dict.fromkeys(citations)),
        first("name", "name_en", "name_fr"),
        first("date", "document_date", "document_date_en", "document_date_fr"),
        first("url", "url_en", "source_url", "url_fr"),
    )
