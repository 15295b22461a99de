"""How long `check` takes on drafts of 30 pages, against the index of the Canadian decisions.

Each draft is the opening of one of the latest long decisions, as a Word file. Start-up is included.
"""

import json
import resource
import tempfile
from pathlib import Path

import click
import docx
import pyarrow.parquet as pq

from benchmarks.timing import header, row, timed

_WORDS = 15_000
"""Thirty full pages, single-spaced."""


def write_draft(text: str, file: Path) -> None:
    document, words = docx.Document(), 0
    for line in text.splitlines():
        if words < _WORDS:
            document.add_paragraph(line)
            words += len(line.split())
    document.save(str(file))


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--index", type=click.Path(exists=True, path_type=Path), help="A `link` folder to use, if there is one.")
@click.option("--drafts", default=5)
def main(data: Path, index: Path | None, drafts: int) -> None:
    corpus = data / "corpus/scc.parquet"
    decisions = [
        decision
        for decision in pq.read_table(corpus).to_pylist()
        if decision["citation_en"][0].isdigit() and len(decision["unofficial_text_en"].split()) >= _WORDS
    ]
    with tempfile.TemporaryDirectory() as scratch:
        draft, nothing, out = (Path(scratch, name) for name in ("draft.docx", "nothing", "out"))
        if index is None:
            nothing.mkdir()
            index = Path(scratch, "index")
            timed("entail_core", "link", nothing, "--corpus", corpus, "--out", index, "--model", "bm25")
        header("Draft", "Citations", "Read by the models", "Seconds", "CPU seconds")
        for decision in sorted(decisions, key=lambda decision: decision["citation_en"])[-drafts:]:
            write_draft(decision["unofficial_text_en"], draft)
            before = cpu_seconds()
            seconds, _ = timed("entail_core", "check", draft, "--corpus", index, "--out", out)
            used = cpu_seconds() - before
            links = json.loads((out / "run.json").read_bytes())["counts"]["links"]
            unscored = pq.read_table(out / "links")["confidence"].null_count
            row(decision["citation_en"], links, links - unscored, f"{seconds:.1f}", f"{used:.1f}")


if __name__ == "__main__":
    main()
