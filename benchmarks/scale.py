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

import click
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.link import of_the_test_years
from benchmarks.pinpoints import TRACKS, data_argument, read_split, unshared
from benchmarks.timing import header, row
from entail_core import Case
from entail_core.formats.table_case import CASE_SCHEMA, as_row
from entail_core.text.plural import counted

_API = "import sys, entail_core as e; e.load_model().score(e.read_cases(sys.argv[1]))"
_CASES, _TRAINING_CASES, _NEW_DECISIONS = (1, 950, 9_500), (20, 181, 1_810), (1, 10, 100)
_FEW_STEPS = ("--max-pairs", 400)


def measured(*arguments: object) -> tuple[float, float, float]:
    """Seconds, and the peak GiB of the driver and of all its processes. The object store is shared, and left out."""
    start, driver, total = time.perf_counter(), 0, 0
    process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            sizes = [each.memory_info() for each in (process, *process.children(recursive=True))]
            own = [size.rss - size.shared for size in sizes]
            driver, total = max(driver, own[0]), max(total, sum(own))
            process.wait(0.5)
    if process.returncode:
        raise click.ClickException(f"{arguments} ended with status {process.returncode}")
    return time.perf_counter() - start, driver / 2**30, total / 2**30


def write_cases(cases: Sequence[Case], count: int, file: Path) -> int:
    """Returns the number of pairs."""
    chosen = [replace(case, case_id=str(number)) for number, case in enumerate(islice(cycle(cases), count))]
    with pq.ParquetWriter(file, CASE_SCHEMA) as writer:
        for start in range(0, count, 100):
            writer.write(pa.Table.from_pylist(list(map(as_row, unshared(chosen[start : start + 100]))), CASE_SCHEMA))
    return sum(len(case.paragraphs) for case in chosen)


def write_decisions(corpus: pa.Table, count: int, year: int, file: Path) -> Path:
    """Copies, under invented citations."""
    texts = list(islice(cycle(corpus["unofficial_text_en"].to_pylist()), count))
    pq.write_table(pa.table({"citation": [f"{year} FC {n + 1}" for n in range(count)], "text": texts}), file)
    return file


def commands(data: Path, size: int, folder: Path, groups: Sequence[str]) -> Iterator[tuple[str, str, list[object]]]:
    """Each command's name, input and arguments."""
    entail, corpus = ["-m", "entail_core"], data / "corpus/scc.parquet"
    cases = [case for track in TRACKS for split in ("train", "test") for case in read_split(data, track, split)]
    cases.sort(key=lambda case: case.text_digest)
    if "score" in groups:
        pairs = write_cases(cases, _CASES[size], file := folder / "cases.parquet")
        given = f"{counted(_CASES[size], 'case')}, {pairs:,} pairs"
        yield "`score`", given, [*entail, "score", file, "--out", folder / "run"]
        yield "Python API", given, ["-c", _API, file]
        yield "`select`", given, [*entail, "select", folder / "run", "--out", folder / "top", "--top", 2]
        yield "`evaluate`", given, [*entail, "evaluate", folder / "run", folder / "top"]
        yield "`report` of `score`", given, [*entail, "report", folder / "run"]
    if "link" in groups:
        count, table, nothing = (2, 437, 4_370)[size], pq.read_table(corpus), folder / "nothing"
        nothing.mkdir()
        copies = write_decisions(table, max(count - len(table), 2), 2030, folder / "copies.parquet")
        if not size:
            pq.write_table(table.slice(0, 1), corpus := folder / "small.parquet")
        link = [*entail, "link", "--corpus", corpus, "--corpus", copies, "--out", folder / "links"]
        yield "`link`, indexing", f"{count:,} decisions", [*link, nothing]
        new = write_decisions(
            of_the_test_years(data / "corpus/scc.parquet"), _NEW_DECISIONS[size], 2031, folder / "new.parquet"
        )
        yield "`link`, a night", counted(_NEW_DECISIONS[size], "new decision"), [*link, new]
        yield "`link`, nothing new", f"{count:,} decisions", [*link, new]
        yield "`report` of `link`", counted(_NEW_DECISIONS[size], "decision"), [*entail, "report", folder / "links"]
        if size:
            yield "`mine`", f"{count:,} decisions", [*entail, "mine", corpus, copies, "--out", folder / "mined"]
    if "train" in groups:
        write_cases(cases, _TRAINING_CASES[size], file := folder / "training.parquet")
        given = f"{_TRAINING_CASES[size]:,} cases"
        yield "`train`", given, [*entail, "train", file, "--out", folder / "model", *_FEW_STEPS]
        yield "`crossval`", given, [*entail, "crossval", file, "--out", folder / "folds", "--folds", 2, *_FEW_STEPS]
        yield "`report` of `crossval`", given, [*entail, "report", folder / "folds"]


@click.command(help=__doc__)
@data_argument
@click.option("--group", "groups", multiple=True, default=("score", "link", "train"))
def main(data: Path, groups: tuple[str, ...]) -> None:
    header("Command", "Input", "Seconds", "Driver's GiB", "All processes' GiB")
    seconds: dict[tuple[str, int], float] = {}
    for size in range(3):
        with tempfile.TemporaryDirectory() as scratch:
            for name, given, arguments in commands(data, size, Path(scratch), groups):
                seconds[name, size], *memory = measured(*arguments)
                row(name, given, f"{seconds[name, size]:.1f}", *(f"{each:.1f}" for each in memory))
    if "score" in groups:
        on_ray, alone = (seconds[name, 2] - seconds[name, 0] for name in ("`score`", "Python API"))
        click.echo(
            f"\nWithout start-up, `score` takes {on_ray / alone - 1:+.0%} against the Python API on the largest input."
        )


if __name__ == "__main__":
    main()
