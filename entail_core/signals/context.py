"""What the rest of the citing paragraph says. It names the subject that a short fragment leaves out."""

from typing import Literal

import numpy as np

from entail_core.cases import Case
from entail_core.signals.base import CaseSignal, Columns
from entail_core.signals.matches import Matches, find_matches, weighted_share
from entail_core.text.terms import locate

_DAMPING = 5
"""Keeps a context that adds only a term or two from giving a full match. Saved models were fitted with this value."""


class Context(CaseSignal):
    """BM25 for the terms that the context adds to the fragment, as a share; 0 for a case without one."""

    kind: Literal["context"] = "context"

    @property
    def gives(self) -> tuple[str, ...]:
        return ("context_terms",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        if not case.context:
            return {"context_terms": np.zeros(len(case.paragraphs), np.float32)}
        matches = Matches(case.context, case.paragraphs)
        is_new = locate(matches.terms, find_matches(case).terms) < 0
        weights = np.where(is_new, matches.idf, 0)
        return {"context_terms": weighted_share(matches.saturation, weights, _DAMPING).astype(np.float32)}
