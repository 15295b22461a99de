"""Every command on a tiny input, on a usual one and on ten times that. No two cases share a paragraph."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import click
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.pinpoints import TRACKS, data_argument, read_split, scc_decisions, unshared
from benchmarks.timing import header, row
from entail_core import Case
from entail_core.formats.table_case import CASE_SCHEMA, as_row
from entail_core.text.plural import counted

_API = "import sys, entail_core as e; e.load_model().score(e.read_cases(sys.argv[1]))"
_FEW_STEPS = ("--max-pairs", 400)
_ENTAIL = ("-m", "entail_core")


class Size(NamedTuple):
    cases: int
    training_cases: int
    corpus_decisions: int
    new_decisions: int


TINY = Size(cases=1, training_cases=20, corpus_decisions=2, new_decisions=1)
USUAL = Size(cases=950, training_cases=181, corpus_decisions=437, new_decisions=10)
LARGE = Size(cases=9_500, training_cases=1_810, corpus_decisions=4_370, new_decisions=100)


class Command(NamedTuple):
    name: str
    input_description: str
    arguments: list[object]


def measured(*arguments: object) -> tuple[float, float, float]:
    """Seconds, and the peak GiB of the driver and of all its processes. The object store is shared, and left out."""
    start = time.perf_counter()
    driver_peak = 0
    total_peak = 0
    process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            usages = [member.memory_info() for member in (process, *process.children(recursive=True))]
            private_bytes = [usage.rss - usage.shared for usage in usages]
            driver_peak = max(driver_peak, private_bytes[0])
            total_peak = max(total_peak, sum(private_bytes))
            process.wait(0.5)
    if process.returncode:
        raise click.ClickException(f"{arguments} ended with status {process.returncode}")
    return time.perf_counter() - start, driver_peak / 2**30, total_peak / 2**30


def write_cases(cases: Sequence[Case], count: int, file: Path) -> int:
    """Returns the number of pairs."""
    chosen = [replace(case, case_id=str(number)) for number, case in enumerate(islice(cycle(cases), count))]
    with pq.ParquetWriter(file, CASE_SCHEMA) as writer:
        for start in range(0, count, 100):
            rows = [as_row(case) for case in unshared(chosen[start : start + 100])]
            writer.write(pa.Table.from_pylist(rows, CASE_SCHEMA))
    return sum(len(case.paragraphs) for case in chosen)


def write_decisions(corpus: pa.Table, count: int, year: int, file: Path) -> Path:
    """Copies, under invented citations."""
    texts = list(islice(cycle(corpus["unofficial_text_en"].to_pylist()), count))
    citations = [f"{year} FC {number}" for number in range(1, count + 1)]
    pq.write_table(pa.table({"citation": citations, "text": texts}), file)
    return file


def score_commands(cases: Sequence[Case], size: Size, folder: Path) -> Iterator[Command]:
    file = folder / "cases.parquet"
    pair_count = write_cases(cases, size.cases, file)
    given = f"{counted(size.cases, 'case')}, {pair_count:,} pairs"
    yield Command("`score`", given, [*_ENTAIL, "score", file, "--out", folder / "run"])
    yield Command("Python API", given, ["-c", _API, file])
    yield Command("`select`", given, [*_ENTAIL, "select", folder / "run", "--out", folder / "top", "--top", 2])
    yield Command("`evaluate`", given, [*_ENTAIL, "evaluate", folder / "run", folder / "top"])
    yield Command("`report` of `score`", given, [*_ENTAIL, "report", folder / "run"])


def link_commands(real_corpus: Path, size: Size, folder: Path) -> Iterator[Command]:
    table = pq.read_table(real_corpus)
    corpus = real_corpus
    if size == TINY:
        corpus = folder / "small.parquet"
        pq.write_table(table.slice(0, 1), corpus)
    copies = write_decisions(table, max(size.corpus_decisions - len(table), 2), 2030, folder / "copies.parquet")
    new = write_decisions(scc_decisions(real_corpus), size.new_decisions, 2031, folder / "new.parquet")
    nothing = folder / "nothing"
    nothing.mkdir()

    link = [*_ENTAIL, "link", "--corpus", corpus, "--corpus", copies, "--out", folder / "links"]
    given = f"{size.corpus_decisions:,} decisions"
    yield Command("`link`, indexing", given, [*link, nothing])
    yield Command("`link`, a night", counted(size.new_decisions, "new decision"), [*link, new])
    yield Command("`link`, nothing new", given, [*link, new])
    yield Command("`report` of `link`", counted(size.new_decisions, "decision"), [*_ENTAIL, "report", folder / "links"])
    if size != TINY:
        yield Command("`mine`", given, [*_ENTAIL, "mine", corpus, copies, "--out", folder / "mined"])


def train_commands(cases: Sequence[Case], size: Size, folder: Path) -> Iterator[Command]:
    file = folder / "training.parquet"
    write_cases(cases, size.training_cases, file)
    given = f"{size.training_cases:,} cases"
    folds = folder / "folds"
    yield Command("`train`", given, [*_ENTAIL, "train", file, "--out", folder / "model", *_FEW_STEPS])
    yield Command("`crossval`", given, [*_ENTAIL, "crossval", file, "--out", folds, "--folds", 2, *_FEW_STEPS])
    yield Command("`report` of `crossval`", given, [*_ENTAIL, "report", folds])


def commands(data: Path, size: Size, folder: Path, groups: Sequence[str]) -> Iterator[Command]:
    cases = [case for track in TRACKS for split in ("train", "test") for case in read_split(data, track, split)]
    cases.sort(key=lambda case: case.text_digest)
    if "score" in groups:
        yield from score_commands(cases, size, folder)
    if "link" in groups:
        yield from link_commands(data / "corpus/scc.parquet", size, folder)
    if "train" in groups:
        yield from train_commands(cases, size, folder)


@click.command(help=__doc__)
@data_argument
@click.option("--group", "groups", multiple=True, default=("score", "link", "train"))
def main(data: Path, groups: tuple[str, ...]) -> None:
    header("Command", "Input", "Seconds", "Driver's GiB", "All processes' GiB")
    times: dict[tuple[str, Size], float] = {}
    for size in (TINY, USUAL, LARGE):
        with tempfile.TemporaryDirectory() as scratch:
            for command in commands(data, size, Path(scratch), groups):
                seconds, driver_gib, total_gib = measured(*command.arguments)
                times[command.name, size] = seconds
                row(command.name, command.input_description, f"{seconds:.1f}", f"{driver_gib:.1f}", f"{total_gib:.1f}")
    if "score" in groups:
        # The tiny input's time is nearly all start-up.
        on_ray = times["`score`", LARGE] - times["`score`", TINY]
        alone = times["Python API", LARGE] - times["Python API", TINY]
        click.echo(
            f"\nWithout start-up, `score` takes {on_ray / alone - 1:+.0%} against the Python API on the largest input."
        )


if __name__ == "__main__":
    main()
