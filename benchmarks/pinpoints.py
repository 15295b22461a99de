"""Read the pinpoint benchmark, and write slices of it in the layout that users bring."""

import json
from dataclasses import replace
from pathlib import Path

import click
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.timing import timed
from entail_core.cases import Case, make_case

LAST_TRAINING_YEAR = {"scc": 2019, "uk": 2015, "cjeu": 2017}
SCC_TEST_YEARS = range(2020, 2023)
TRACKS = tuple(LAST_TRAINING_YEAR)
_CASE_DETAILS = ("citing", "cited", "year", "citing_paragraph", "citing_paragraphs")
data_argument = click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))


def read_split(data: Path, track: str, split: str) -> list[Case]:
    folder = data / "pinpoints" / track
    decisions = _read_decisions(folder / "paragraphs.parquet")
    queries = pq.read_table(folder / "queries.parquet", filters=[("split", "=", split)])
    cases = []
    for query in queries.sort_by("cited").to_pylist():
        case = make_case(f"{query['id']:03}", query["fragment"], decisions[query["cited"]], query["entailing"])
        cases.append(replace(case, **{name: query[name] for name in _CASE_DETAILS}))
    return cases


def _read_decisions(file: Path) -> dict[str, dict[str, str]]:
    """Each decision's paragraphs, by their ids."""
    decisions: dict[str, dict[str, str]] = {}
    for row in pq.read_table(file).sort_by("decision").to_pylist():
        paragraphs = decisions.setdefault(row["decision"], {})
        paragraphs[f"{row['number']:03}"] = row["text"]
    return decisions


def scc_decisions(corpus: Path, years: range = SCC_TEST_YEARS) -> pa.Table:
    table = pq.read_table(corpus)
    return table.filter([int(name.lstrip("[")[:4]) in years for name in table["citation_en"].to_pylist()])


def mine_training_years(data: Path, parent: Path) -> list[Path]:
    folders = []
    for track, year in LAST_TRAINING_YEAR.items():
        folder = parent / f"mined-{track}"
        timed("entail_core", "mine", data / f"corpus/{track}.parquet", "--until", year, "--out", folder)
        folders.append(folder)
    return folders


def unshared(cases: list[Case]) -> list[Case]:
    """Each case's id is added to each of its texts, so that nothing computed for one case serves another."""
    return [
        replace(
            case,
            fragment=f"{case.fragment} {case.case_id}",
            paragraphs=tuple(f"{text} {case.case_id}" for text in case.paragraphs),
        )
        for case in cases
    ]


def write_coliee(cases: list[Case], parent: Path) -> Path:
    """The layout of 2020 onward: a file a paragraph, and the labels beside the folder."""
    for case in cases:
        folder = parent / "task2_files" / case.case_id
        (folder / "paragraphs").mkdir(parents=True)
        (folder / "entailed_fragment.txt").write_text(case.fragment, encoding="utf-8")
        for name, text in zip(case.paragraph_ids, case.paragraphs, strict=True):
            (folder / "paragraphs" / f"{name}.txt").write_text(f"[{int(name)}]\n{text}\n", encoding="utf-8")
    labels = {case.case_id: [f"{name}.txt" for name in case.entailing or ()] for case in cases}
    (parent / "task2_labels.json").write_text(json.dumps(labels), encoding="utf-8")
    return parent
