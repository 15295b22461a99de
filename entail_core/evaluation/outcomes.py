"""What each system answered for each case, read back from its stored tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entail_core.cases import match_ids
from entail_core.evaluation.metrics import Counts

CAMPAIGN_COLUMNS = pa.schema({"method": pa.string(), "encoder": pa.string(), "seed": pa.int64(), "fold": pa.int32()})
_PAIR_COLUMNS = ("case_id", "paragraph_id", "rank", "score", "sentence_pairs", "selected_sentence_pairs")
COLUMNS_READ = (*_PAIR_COLUMNS, *CAMPAIGN_COLUMNS.names, "selected", "entailing", "citing")


@dataclass(frozen=True, slots=True)
class Outcome:
    """One system's answer to one case."""

    case_id: str
    selected: tuple[str, ...]
    entailing: tuple[str, ...] | None
    citing: str | None = None
    fold: int | None = None
    ranking: tuple[str, ...] = ()
    """The candidates, best first. Outside scores may have only the best few, and a submission file has none."""
    sentence_pairs: tuple[tuple[int, int], ...] = ()
    """For each paragraph of the ranking: how many sentence pairs it has, and how many of them were selected."""
    scores: np.ndarray | None = field(default=None, compare=False)
    """For each paragraph of the ranking."""

    @property
    def counts(self) -> Counts:
        return Counts.of(self.selected, self.entailing or ())

    def labelled(self, names: Iterable[str]) -> "Outcome":
        return replace(self, entailing=match_ids(self.case_id, names, self.ranking))


Systems = dict[str, list[Outcome]]
"""Each system's outcomes, by its name."""
SystemKey = tuple[str, str | None, int | None]
"""A system's method, encoder and seed."""


def read_outcomes(parts: Iterable[tuple[pa.Table, pa.Table]], default_name: str) -> Systems:
    """`parts` are the matching files of `cases/` and `pairs/`, whose rows are in the same order of cases.

    Only a campaign's tables have a `method` column. Any other run is one system, which gets `default_name`.
    """
    systems: dict[SystemKey, list[Outcome]] = defaultdict(list)
    for cases, pairs in parts:
        for case, ranked in zip(cases.to_pylist(), _ranked_by_case(pairs), strict=True):
            key = (case.get("method", default_name), case.get("encoder"), case.get("seed"))
            systems[key].append(_outcome(case, ranked))
    return {system_name(*key, systems): outcomes for key, outcomes in systems.items()}


def case_bounds(pairs: pa.Table) -> list[tuple[int, int]]:
    """Each case's first row, and the row after its last. The next case starts where the id or the method changes."""
    if not len(pairs):
        return []
    keys = [pairs[name] for name in ("case_id", "method") if name in pairs.column_names]
    differs_from_next = np.any([pc.not_equal(key[1:], key[:-1]).to_numpy() for key in keys], axis=0)
    return list(pairwise([0, *(np.flatnonzero(differs_from_next) + 1).tolist(), len(pairs)]))


def _ranked_by_case(pairs: pa.Table) -> Iterator[dict[str, np.ndarray]]:
    """Each case's columns, with the best paragraph first."""
    columns = {
        name: pairs[name].to_numpy() for name in _PAIR_COLUMNS if name in pairs.column_names and name != "case_id"
    }
    for start, end in case_bounds(pairs):
        rows = start + np.argsort(columns["rank"][start:end])
        yield {name: values[rows] for name, values in columns.items()}


def _outcome(case: dict[str, Any], ranked: dict[str, np.ndarray]) -> Outcome:
    sentence_pairs: Iterable[tuple[int, int]] = ()
    if "sentence_pairs" in ranked and not np.isnan(ranked["sentence_pairs"][0]):
        sentence_pairs = zip(
            map(int, ranked["sentence_pairs"]), map(int, ranked["selected_sentence_pairs"]), strict=True
        )
    return Outcome(
        case_id=case["case_id"],
        selected=tuple(case["selected"]),
        entailing=None if case["entailing"] is None else tuple(case["entailing"]),
        citing=case["citing"],
        fold=case.get("fold"),
        ranking=tuple(ranked["paragraph_id"].tolist()),
        sentence_pairs=tuple(sentence_pairs),
        scores=ranked["score"],
    )


def system_name(method: str, encoder: str | None, seed: int | None, all_systems: Iterable[SystemKey]) -> str:
    """The method, with its encoder and seed where the campaign varies them."""
    _, encoders, seeds = zip(*(key for key in all_systems if key[0] == method), strict=True)
    name = method
    if len(set(encoders)) > 1:
        name += f" {encoder}"
    if len(set(seeds)) > 1:
        name += f" seed {seed}"
    return name
