"""BM25 over stemmed words, with the cited decision's paragraphs as the collection."""

from typing import Literal

from entail_core.cases import Case
from entail_core.signals.base import CaseSignal, Columns
from entail_core.signals.matches import find_matches


class Bm25(CaseSignal):
    kind: Literal["bm25"] = "bm25"

    @property
    def gives(self) -> tuple[str, ...]:
        return ("bm25",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        matches = find_matches(case)
        return {"bm25": matches.saturation @ (matches.idf * matches.repeats)}
