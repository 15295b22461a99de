"""Which links a page holds. `links/` is read a file at a time, so memory grows only with what is kept."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from entail_core.report.reader import MOST_STATEMENTS
from entail_core.runs.links import SCHEMA, is_flag

Row = dict[str, Any]
"""Of `links/`."""
ReadParts = Callable[[Sequence[str]], Iterable[pa.Table]]
"""Gives these columns of `links/`, in parts. A citing decision's rows are all in one part."""

_PRIORITY = [
    ("is_tonight", "descending"),
    ("is_flag", "descending"),
    ("scored_at", "descending"),
    ("citing", "ascending"),
]


class Group(NamedTuple):
    scored_at: datetime | None
    status: str
    mark: str | None


@dataclass(frozen=True)
class PageRows:
    rows: list[Row]
    """Those that matter most come first. Each has its `position`, which orders the links of one decision."""
    totals: Counter[Group]
    """Of all the links, whether the page holds them or not."""
    by_citing: Counter[str]


def select_rows(read_parts: ReadParts, tonight: datetime | None) -> PageRows:
    """All of tonight's flags. Then, while there is room: tonight's other links, earlier flags, and the rest."""
    totals: Counter[Group] = Counter()
    by_citing: Counter[str] = Counter()
    is_tonights_flag = pc.field("is_tonight") & pc.field("is_flag")
    others = _with_priority(SCHEMA.empty_table(), tonight)
    flags = []
    for part in read_parts(SCHEMA.names):
        for group in part.group_by([*Group._fields, "citing"]).aggregate([([], "count_all")]).to_pylist():
            totals[Group(group["scored_at"], group["status"], group["mark"])] += group["count_all"]
            by_citing[group["citing"]] += group["count_all"]
        part = _with_priority(part, tonight)
        flags.append(part.filter(is_tonights_flag))
        others = pa.concat_tables([others, part.filter(~is_tonights_flag)])
        others = others.take(pc.sort_indices(others, _PRIORITY)[:MOST_STATEMENTS])
    return PageRows(pa.concat_tables([*flags, others]).to_pylist(), totals, by_citing)


def _with_priority(part: pa.Table, tonight: datetime | None) -> pa.Table:
    """A draft's links have no night, and all count as tonight's."""
    night = pa.scalar(tonight, SCHEMA.field("scored_at").type)
    part = part.append_column("is_tonight", pc.fill_null(pc.equal(part["scored_at"], night), True))
    part = part.append_column("is_flag", is_flag(part))
    return part.append_column("position", pa.array(range(len(part)), pa.int64()))
