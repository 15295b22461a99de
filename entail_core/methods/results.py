"""Scored cases, and the Arrow tables that store them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from entail_core.cases import Case
from entail_core.methods.selection import Mask
from entail_core.signals.base import Columns
from entail_core.signals.llm_choice import reply_state
from entail_core.text.terms import Floats, Ints

_TEXTS_KEPT = 5
"""How many of a case's best paragraphs are stored with their text."""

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
        "llm": pa.string(),
    }
)


@dataclass(frozen=True)
class Scored:
    """A case with a model's scores and answers. The arrays follow the case's paragraphs."""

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

    cases = [result.case for result in scored]
    columns = {
        "case_id": pa.array([case.case_id for case in cases for _ in case.paragraphs], pa.string()),
        "paragraph_id": pa.array([name for case in cases for name in case.paragraph_ids], pa.string()),
        "score": _joined([result.scores for result in scored], pa.float64()),
        "rank": _joined([result.ranks for result in scored], pa.int32()),
        "selected": _joined([result.selected for result in scored], pa.bool_()),
        "label": pa.array([label for case in cases for label in _labels_or_nulls(case)], pa.bool_()),
    }
    for name in signal_names:
        columns[name] = _joined([_signal_or_nans(result, name) for result in scored], pa.float64())
    return pa.table(columns)


def cases_table(scored: Sequence[Scored]) -> pa.Table:
    """One row a case, with the text of the paragraphs that a reader will want: the best, selected and right ones."""
    return pa.Table.from_pylist([_case_row(result) for result in scored], CASES_SCHEMA)


def _case_row(scored: Scored) -> dict[str, object]:
    case = scored.case
    is_kept = scored.selected | np.array(case.labels) | (scored.ranks <= _TEXTS_KEPT)
    return {
        "case_id": case.case_id,
        "fragment": case.fragment,
        "selected": scored.answers,
        "entailing": case.entailing,
        "citing": case.citing,
        "cited": case.cited,
        "year": case.year,
        "paragraphs": [(case.paragraph_ids[index], case.paragraphs[index]) for index in np.flatnonzero(is_kept)],
        "llm": reply_state(scored.signals),
    }


def _joined(arrays: list[np.ndarray], arrow_type: pa.DataType) -> pa.Array:
    """The arrays end to end, with null in place of NaN."""
    if not arrays:
        return pa.array([], arrow_type)
    return pa.array(np.concatenate(arrays), arrow_type, from_pandas=True)


def _labels_or_nulls(case: Case) -> Sequence[bool | None]:
    if case.entailing is None:
        return [None] * len(case.paragraphs)
    return case.labels


def _signal_or_nans(scored: Scored, name: str) -> np.ndarray:
    if name in scored.signals:
        return scored.signals[name]
    return np.full(len(scored.scores), np.nan)
