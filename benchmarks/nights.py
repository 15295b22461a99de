"""What a night of `link` costs against a corpus and against ten times that, and how parsing grows with length."""

import tempfile
import time
from pathlib import Path

import click
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.link import of_the_test_years
from benchmarks.pinpoints import data_argument
from benchmarks.timing import timed
from entail_core.decisions import Published
from entail_core.law.footnotes import lift_notes
from entail_core.law.uses import find_uses

NEW_DECISIONS = 20
HOSTILE = {
    "brackets": "[([(",
    "digits": "1 22 333, 4444-",
    "capitals": "AB C. De ",
    "markers": "[1] A [2] B 3. C ",
    "citations": "A v. B, 2019 SCC 65, [2019] 4 S.C.R. 653, at paras. 1, 2; B at para 3 (ibid); ",
    "near misses": "(see, at para. [2019] A B (1999), 12 C‑1/ R. v. ",
}


def nights(data: Path, scratch: Path) -> None:
    everything = pq.read_table(data / "corpus/scc.parquet")
    tonight = of_the_test_years(data / "corpus/scc.parquet").slice(0, NEW_DECISIONS)
    names = set(tonight["citation_en"].to_pylist())
    corpus = everything.filter([name not in names for name in everything["citation_en"].to_pylist()])
    click.echo(
        f"| Corpus | Indexing | A night of {NEW_DECISIONS} decisions | A night with nothing new |\n|---|---|---|---|"
    )
    for copies in (1, 10):
        folder = scratch / str(copies)
        for name in ("corpus", "new"):
            (folder / name).mkdir(parents=True)
        pq.write_table(corpus, folder / "corpus/0.parquet")
        for copy in range(1, copies):
            citations = [f"{2000 + copy} FC {number + 1}" for number in range(len(corpus))]
            renamed = pa.table({"citation": citations, "text": corpus["unofficial_text_en"]})
            pq.write_table(renamed, folder / f"corpus/{copy}.parquet")
        command = ("entail_core", "link", folder / "new", "--corpus", folder / "corpus", "--out", folder / "out")
        pq.write_table(corpus.slice(0, 1), folder / "new/first.parquet")
        indexing, _ = timed(*command)
        pq.write_table(tonight, folder / "new/tonight.parquet")
        figures = " | ".join(f"{seconds:.1f} s" for seconds in (indexing, timed(*command)[0], timed(*command)[0]))
        click.echo(f"| {len(corpus) * copies:,} | {figures} |")


def parsing() -> None:
    def seconds(unit: str, size: int) -> float:
        text = "[1] First.\n[2] " + unit * (size // len(unit))
        start = time.process_time()
        find_uses(Published(lift_notes(text), ("2030 SCC 1",)).parse())
        return time.process_time() - start

    click.echo("\n| Text | 100,000 characters | 1,000,000 characters |\n|---|---|---|")
    for name, unit in HOSTILE.items():
        click.echo(f"| {name} | {seconds(unit, 100_000):.2f} s | {seconds(unit, 1_000_000):.2f} s |")


@click.command(help=__doc__)
@data_argument
def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        nights(data, Path(scratch))
    parsing()


if __name__ == "__main__":
    main()
