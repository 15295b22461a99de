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
    case_id: str
    selected: tuple[str, ...]
    entailing: tuple[str, ...] | None
    citing: str | None = None
    fold: int | None = None
    ranking: tuple[str, ...] = ()
    """All the candidates, best first; empty for a submission file."""
    sentence_pairs: tuple[tuple[int, int], ...] = ()
    """For each of the ranking: its sentence pairs, and how many of them were selected."""

    @property
    def counts(self) -> Counts:
        return Counts.of(self.selected, self.entailing or ())

    def labelled(self, names: Iterable[str]) -> "Outcome":
        return replace(self, entailing=match_ids(self.case_id, names, self.ranking))


Systems = dict[str, list[Outcome]]


def read_outcomes(parts: Iterable[tuple[pa.Table, pa.Table]], default_name: str) -> Systems:
    """`parts` are the matching files of `cases/` and `pairs/`, whose rows are in the same order of cases."""
    found: dict[tuple[str, str | None, int | None], list[Outcome]] = defaultdict(list)
    for cases, pairs in parts:
        rows = pairs.select([name for name in (*_PAIR_COLUMNS, "method") if name in pairs.column_names]).to_pylist()
        by_case = groupby(rows, key=lambda row: (row.get("method"), row["case_id"]))
        for case, (_, own) in zip(cases.to_pylist(), by_case, strict=True):
            ranked = sorted(own, key=lambda row: row["rank"])
            counted = ranked if ranked[0].get("sentence_pairs") is not None else []
            found[case.get("method", default_name), case.get("encoder"), case.get("seed")].append(
                Outcome(
                    case["case_id"],
                    tuple(case["selected"]),
                    None if case["entailing"] is None else tuple(case["entailing"]),
                    case["citing"],
                    case.get("fold"),
                    tuple(row["paragraph_id"] for row in ranked),
                    tuple((int(row["sentence_pairs"]), int(row["selected_sentence_pairs"])) for row in counted),
                )
            )
    return {system_name(*key, found): outcomes for key, outcomes in found.items()}


def system_name(method: str, encoder: str | None, seed: int | None, keys: Iterable[tuple[Any, ...]]) -> str:
    """The method, with its encoder and seed where the campaign varies them."""
    _, encoders, seeds = zip(*(key for key in keys if key[0] == method), strict=True)
    return method + f" {encoder}" * (len(set(encoders)) > 1) + f" seed {seed}" * (len(set(seeds)) > 1)
