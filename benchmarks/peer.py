"""The usual pipeline: bm25s's top 20 into sentence-transformers' CrossEncoder in bf16. Prints its answers as JSON."""

import json
import time
from pathlib import Path

import bm25s
import click
import Stemmer
import torch
from sentence_transformers import CrossEncoder

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
DEPTH = 20
BATCH_SIZES = (4, 8, 16, 32, 64)


def shortlists(folder: Path, limit: int | None = None) -> list[tuple[str, str, str, str]]:
    """(case, paragraph id, fragment, paragraph) for each case's best candidates."""
    stemmer = Stemmer.Stemmer("english")
    rows = []
    for case in sorted(folder.iterdir())[:limit]:
        fragment = (case / "entailed_fragment.txt").read_text(encoding="utf-8")
        files = sorted((case / "paragraphs").iterdir())
        texts = [file.read_text(encoding="utf-8").partition("\n")[2] for file in files]
        index = bm25s.BM25()
        index.index(bm25s.tokenize(texts, stemmer=stemmer, show_progress=False), show_progress=False)
        query = bm25s.tokenize(fragment, stemmer=stemmer, show_progress=False)
        best, _ = index.retrieve(query, k=min(DEPTH, len(texts)), show_progress=False)
        rows += [(case.name, files[i].stem, fragment, texts[i]) for i in best[0]]
    return rows


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.option("--batch-size", type=int, help="Without it, print the fastest batch size on a sample instead.")
def main(folder: Path, batch_size: int | None) -> None:
    model = CrossEncoder(MODEL, model_kwargs={"dtype": torch.bfloat16})
    rows = shortlists(folder, None if batch_size else 20)
    pairs = [(fragment, text) for _, _, fragment, text in rows]
    if batch_size:
        scores = model.predict(pairs, batch_size=batch_size).tolist()
        worst_first = sorted(zip(scores, rows, strict=True), key=lambda scored: scored[0])
        click.echo(json.dumps({case: [paragraph] for _, (case, paragraph, _, _) in worst_first}))
        return

    def seconds(size: int) -> float:
        start = time.perf_counter()
        model.predict(pairs, batch_size=size)
        return time.perf_counter() - start

    seconds(BATCH_SIZES[0])  # Warm up.
    click.echo(min(BATCH_SIZES, key=seconds))


if __name__ == "__main__":
    main()
