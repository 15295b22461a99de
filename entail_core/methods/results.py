"""Scored cases, and the Arrow tables that store them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from entail_core.cases import Case
from entail_core.methods.selection import Mask
from entail_core.signals.base import Columns
from entail_core.text.terms import Floats, Ints

_TEXTS_KEPT = 5

CASES_SCHEMA = pa.schema(
    {
        "case_id": pa.string(),
        "fragment": pa.string(),
        "selected": pa.list_(pa.string()),
        "entailing": pa.list_(pa.string()),
        "citing": pa.string(),
        "cited": pa.string(),
        "year": pa.int32(),
        "paragraphs": pa.list_(pa.struct({"id": pa.string(), "text": pa.string()})),
    }
)


@dataclass(frozen=True)
class Scored:
    """A case with a model's verdict. The arrays follow the case's paragraphs."""

    case: Case
    signals: Columns
    scores: Floats
    ranks: Ints
    selected: Mask

    @property
    def answers(self) -> list[str]:
        """The selected paragraphs' ids, best first."""
        return [self.case.paragraph_ids[index] for index in np.argsort(self.ranks) if self.selected[index]]


def pairs_table(scored: Sequence[Scored], signal_names: Sequence[str]) -> pa.Table:
    """One row a candidate. A signal is null where it was not computed."""

    def joined(arrays: list[np.ndarray], kind: pa.DataType) -> pa.Array:
        return pa.array(np.concatenate(arrays) if arrays else [], kind, from_pandas=True)

    cases = [each.case for each in scored]
    labels = [case.labels if case.entailing is not None else [None] * len(case.paragraphs) for case in cases]
    columns = {
        "case_id": pa.array([case.case_id for case in cases for _ in case.paragraphs], pa.string()),
        "paragraph_id": pa.array([name for case in cases for name in case.paragraph_ids], pa.string()),
        "score": joined([each.scores for each in scored], pa.float64()),
        "rank": joined([each.ranks for each in scored], pa.int32()),
        "selected": joined([each.selected for each in scored], pa.bool_()),
        "label": pa.array([label for own in labels for label in own], pa.bool_()),
    }
    for name in signal_names:
        own = [each.signals[name] if name in each.signals else np.full(len(each.scores), np.nan) for each in scored]
        columns[name] = joined(own, pa.float64())
    return pa.table(columns)


def cases_table(scored: Sequence[Scored]) -> pa.Table:
    """One row a case, with the text of the paragraphs that a reader will want: the best, selected and right ones."""
    rows = []
    for each in scored:
        case = each.case
        wanted = each.selected | np.array(case.labels) | (each.ranks <= _TEXTS_KEPT)
        rows.append(
            {
                **{
                    name: getattr(case, name)
                    for name in ("case_id", "fragment", "entailing", "citing", "cited", "year")
                },
                "selected": each.answers,
                "paragraphs": [(case.paragraph_ids[i], case.paragraphs[i]) for i in np.flatnonzero(wanted)],
            }
        )
    return pa.Table.from_pylist(rows, CASES_SCHEMA)
