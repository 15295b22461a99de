"""Judges' statements with their pinpointed paragraphs: as written, and with the data folder's edits."""

import csv
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.pinpoints import LAST_TRAINING_YEAR, read_split
from entail_core import read_cases
from entail_core.cases import Case
from entail_core.signals.source_passage import Passage, find_passage, words_of
from entail_core.storage.digest import digest
from entail_core.text.cleaning import clean

_EDITS_FILE = Path(__file__).parent / "written_edits.csv"
"""It holds no decision's text: only a statement's digest, a place in it, and the words to put there."""
_DEVELOPMENT_PERCENT = 30
_SAME_STATEMENT_OVERLAP = 0.5


@dataclass(frozen=True)
class Statement:
    version: str
    """`real` for any pinpoint; `original`, `wrong` and `faithful` for a row of `spoiled/`."""
    text: str
    source: tuple[str, ...]
    track: str
    citing: str
    original: str
    """The text before any edit."""
    kind: str = ""
    in_quotation: bool = False

    @property
    def is_development(self) -> bool:
        """The split is by citing decision, so a statement and its edits are always on the same side."""
        return zlib.crc32(self.citing.encode()) % 100 < _DEVELOPMENT_PERCENT

    def passage(self) -> Passage | None:
        return find_passage(self.text, dict(enumerate(self.source)))


def read_statements(data: Path, track: str, split: str) -> list[Statement]:
    real = {int(case.case_id): _real(case, track) for case in read_split(data, track, split)}
    spoiled = pq.read_table(data / "spoiled/statements.parquet", filters=[("track", "=", track), ("split", "=", split)])
    statements = list(real.values())
    for row in spoiled.to_pylist():
        unedited = replace(real[row["id"]], kind=row["kind"], in_quotation=row["in_quotation"])
        for version in ("original", "wrong", "faithful"):
            statements.append(replace(unedited, version=version, text=clean(row[version])))
    return statements


def training_statements(data: Path, mined: Sequence[Path]) -> list[Statement]:
    """The train splits, and the further pinpoints of their years in `mined`, which has a folder for each track."""
    statements = []
    for (track, last_year), folder in zip(LAST_TRAINING_YEAR.items(), mined, strict=True):
        known = read_statements(data, track, "train")
        cases = [case for case in read_cases(folder) if case.year and case.year <= last_year]
        statements += [*known, *_not_among(known, [_real(case, track) for case in cases])]
    return statements


def _real(case: Case, track: str) -> Statement:
    source = tuple(text for text, entails in zip(case.paragraphs, case.labels, strict=True) if entails)
    return Statement("real", case.fragment, source, track, case.citing or "", case.fragment)


def _not_among(known: Sequence[Statement], mined: Sequence[Statement]) -> Iterator[Statement]:
    """The benchmark and `entail mine` cut the same sentence a little differently."""
    known_words: dict[str, list[set[str]]] = {}
    for statement in known:
        known_words.setdefault(statement.citing, []).append(set(words_of(statement.original)))
    for statement in mined:
        words = set(words_of(statement.text))
        overlaps = [len(words & other) / len(words | other) for other in known_words.get(statement.citing, [])]
        if max(overlaps, default=0) < _SAME_STATEMENT_OVERLAP:
            yield statement


def written_edits(statements: Sequence[Statement]) -> list[Statement]:
    """The further, model-labelled edits in `_EDITS_FILE`, of those statements that it names."""
    by_digest = {digest(statement.text): statement for statement in statements if statement.version == "real"}
    edited = []
    with _EDITS_FILE.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            statement = by_digest.get(row["statement"])
            if statement is None:
                continue
            before, after = statement.text[: int(row["start"])], statement.text[int(row["end"]) :]
            versions = [version for version in ("wrong", "faithful") if row[version]]
            edited += [replace(statement, version=version, text=before + row[version] + after) for version in versions]
    return edited
