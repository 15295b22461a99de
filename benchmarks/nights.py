"""What a night costs on a large index. The decisions are invented and short, so this times the catalog, not parsing."""

import random
import tempfile
from pathlib import Path

import click
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.scale import measured
from benchmarks.timing import header, row

_WORDS = "the of a to and that in is board holder licence notice appeal costs delay harm term clause duty".split()
_NEW_DECISIONS, _CITATIONS_EACH = 100, 10


def citation(number: int) -> str:
    return f"{1990 + number // 9000} FC {number % 9000 + 1}"


def write_decisions(numbers: range, cited: int, file: Path) -> None:
    """Each cites some of the first `cited` decisions."""
    generator = random.Random(numbers.start)
    texts = []
    for _ in numbers:
        statements = [
            f"The {' '.join(generator.choices(_WORDS, k=20))}" for _ in range(_CITATIONS_EACH if cited else 3)
        ]
        if cited:
            statements = [f"{each}: A v. B, {citation(generator.randrange(cited))} at para 2" for each in statements]
        texts.append("\n".join(f"[{number}] {each}." for number, each in enumerate(statements, 1)))
    file.parent.mkdir()
    pq.write_table(pa.table({"citation": list(map(citation, numbers)), "text": texts}), file)


@click.command(help=__doc__)
@click.option("--decisions", default=200_000)
def main(decisions: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        corpus, new, nothing, out = (Path(scratch, name) for name in ("corpus", "new", "nothing", "out"))
        write_decisions(range(decisions), 0, corpus / "all.parquet")
        write_decisions(range(decisions, decisions + _NEW_DECISIONS), decisions, new / "tonight.parquet")
        nothing.mkdir()
        nights: dict[str, list[object]] = {
            f"The first, with {decisions:,} decisions": [nothing],
            "Nothing new": [nothing],
            f"{_NEW_DECISIONS} new decisions": [new],
            "A withdrawal": [new, "--withdraw", citation(0)],
        }
        header("Night", "Seconds", "Driver, GiB", "Catalog written, MB")
        for number, (name, arguments) in enumerate(nights.items()):
            before = set(out.glob("index/catalog/*"))
            command = ["link", *arguments, "--corpus", corpus, "--out", out, "--model", "bm25", "--night", number]
            seconds, driver, _ = measured("-m", "entail_core", *command)
            written = sum(file.stat().st_size for file in set(out.glob("index/catalog/*")) - before)
            row(name, f"{seconds:.1f}", f"{driver:.1f}", f"{written / 1e6:.2f}")


if __name__ == "__main__":
    main()
