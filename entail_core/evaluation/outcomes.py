"""What each system answered for each case, read back from its stored tables."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import pyarrow as pa

from entail_core.cases import match_ids
from entail_core.evaluation.metrics import Counts

CAMPAIGN_COLUMNS = pa.schema({"method": pa.string(), "encoder": pa.string(), "seed": pa.int64(), "fold": pa.int32()})
_PAIR_COLUMNS = ("case_id", "paragraph_id", "rank", "sentence_pairs", "selected_sentence_pairs")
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
    """All the candidates, best first; empty for a submission file."""
    sentence_pairs: tuple[tuple[int, int], ...] = ()
    """For each paragraph of the ranking: how many sentence pairs it has, and how many of them were selected."""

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
        columns = [name for name in (*_PAIR_COLUMNS, "method") if name in pairs.column_names]
        pairs_by_case = groupby(pairs.select(columns).to_pylist(), lambda pair: (pair.get("method"), pair["case_id"]))
        for case, (_, case_pairs) in zip(cases.to_pylist(), pairs_by_case, strict=True):
            key = (case.get("method", default_name), case.get("encoder"), case.get("seed"))
            systems[key].append(_outcome(case, case_pairs))
    return {system_name(*key, systems): outcomes for key, outcomes in systems.items()}


def _outcome(case: dict[str, Any], pairs: Iterable[dict[str, Any]]) -> Outcome:
    ranked = sorted(pairs, key=lambda pair: pair["rank"])
    sentence_pairs = []
    if ranked[0].get("sentence_pairs") is not None:
        sentence_pairs = [(int(pair["sentence_pairs"]), int(pair["selected_sentence_pairs"])) for pair in ranked]
    return Outcome(
        case_id=case["case_id"],
        selected=tuple(case["selected"]),
        entailing=None if case["entailing"] is None else tuple(case["entailing"]),
        citing=case["citing"],
        fold=case.get("fold"),
        ranking=tuple(pair["paragraph_id"] for pair in ranked),
        sentence_pairs=tuple(sentence_pairs),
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
