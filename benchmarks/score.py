"""Accuracy of `entail score` on the three test splits, and its time beside the usual pipeline's on scc."""

import json
import tempfile
from pathlib import Path

import click

from benchmarks.pinpoints import TRACKS, data_argument, read_split, write_coliee
from benchmarks.timing import timed
from entail_core import measure


@click.command(help=__doc__)
@data_argument
def main(data: Path) -> None:
    click.echo("| Track | System | Precision | Recall | F1 | Seconds |\n|---|---|---|---|---|---|")

    def row(track: str, system: str, metrics: dict[str, float], seconds: float) -> None:
        figures = " | ".join(f"{metrics[name]:.3f}" for name in ("precision", "recall", "f1"))
        click.echo(f"| `{track}` | {system} | {figures} | {seconds:.1f} |")

    with tempfile.TemporaryDirectory() as scratch:
        times = {}
        for track in TRACKS:
            folder = write_coliee(read_split(data, track, "test"), Path(scratch, track))
            for model in ("default", "bm25"):
                out = Path(scratch, f"{track}-{model}")
                times[track, model], _ = timed("entail_core", "score", folder, "--model", model, "--out", out)
                row(track, f"`{model}`", json.loads((out / "metrics.json").read_bytes()), times[track, model])
        peer = ("benchmarks.peer", Path(scratch, "scc", "task2_files"))
        batch_size = int(timed(*peer)[1])
        seconds, answers = timed(*peer, "--batch-size", batch_size)
        outcome = measure(read_split(data, "scc", "test"), json.loads(answers))
        row("scc", f"peer, batches of {batch_size}", outcome.as_metrics(), seconds)
        click.echo(f"\nOn scc the default model is {seconds / times['scc', 'default']:.1f} times as fast as the peer.")


if __name__ == "__main__":
    main()
