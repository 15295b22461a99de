"""The decisions that the corpus lacks, with the most cited first, so that an editor knows which to add."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from entail_core.checks.verdict import Status
from entail_core.law.references import same_decision
from entail_core.report.link_rows import ReadParts, Row

MOST_MISSING = 5_000
"""Only this many citations are followed up: those with the most links."""
_IS_MISSING = pc.field("status") == str(Status.NOT_IN_CORPUS)


@dataclass
class _Missing:
    citations: Counter[str] = field(default_factory=Counter)
    """The links, by the citation that each has as `cited`."""
    names: Counter[str] = field(default_factory=Counter)
    keys: set[str] = field(default_factory=set)
    citing: set[str] = field(default_factory=set)

    def add(self, row: Row) -> None:
        self.citations[row["cited"]] += 1
        if row["name"]:
            self.names[row["name"]] += 1
        self.keys.update(row["cited_keys"] or ())
        self.citing.add(row["citing"])

    def join(self, other: "_Missing") -> None:
        self.citations += other.citations
        self.names += other.names
        self.keys |= other.keys
        self.citing |= other.citing

    def as_json(self) -> dict[str, Any]:
        return {
            "name": max(self.names, key=self._rank_of_name, default=None),
            "citations": [citation for citation, _ in self.citations.most_common()],
            "decisions": len(self.citing),
            "links": self.citations.total(),
        }

    def _rank_of_name(self, name: str) -> tuple[bool, int]:
        """A short form is the commonest name, but it is the full one that finds the decision."""
        is_short_form = any(name in other and name != other for other in self.names)
        return not is_short_form, self.names[name]


def missing_decisions(read_parts: ReadParts) -> tuple[list[dict[str, Any]], bool]:
    """The list, and whether it is complete."""
    link_counts: Counter[str] = Counter()
    for part in read_parts(["cited", "status"]):
        link_counts.update(part.filter(_IS_MISSING)["cited"].to_pylist())
    most_cited = pa.array([citation for citation, _ in link_counts.most_common(MOST_MISSING)], pa.string())
    by_citation: dict[str, _Missing] = defaultdict(_Missing)
    for part in read_parts(["citing", "cited", "cited_keys", "name", "status"]):
        for row in part.filter(_IS_MISSING & pc.field("cited").isin(most_cited)).to_pylist():
            by_citation[row["cited"]].add(row)
    listed = [missing.as_json() for missing in _joined_by_parallels(by_citation.values())]
    listed.sort(key=lambda missing: (-missing["decisions"], -missing["links"], missing["citations"]))
    return listed, len(link_counts) <= MOST_MISSING


def _joined_by_parallels(found: Iterable[_Missing]) -> list[_Missing]:
    """One judge gives only the report, and another the neutral citation beside it. Those with most keys go first."""
    joined = []
    by_key: dict[str, _Missing] = {}
    for missing in sorted(found, key=lambda missing: -len(missing.keys)):
        sharing = (by_key[key] for key in sorted(missing.keys) if key in by_key)
        same = next((other for other in sharing if same_decision(other.keys, missing.keys)), None)
        if same:
            same.join(missing)
        else:
            joined.append(missing)
        for key in missing.keys:
            by_key.setdefault(key, same or missing)
    return joined
