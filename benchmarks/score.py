"""`entail score` beside the usual pipeline, on scc's 2,020 cases, and what lower precision costs."""

import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import click
import torch

from benchmarks.peers import MINILM, SETTINGS, Peer, write_real_pairs
from benchmarks.pinpoints import data_argument, read_split, unshared, write_coliee
from benchmarks.timing import header, row, timed
from entail_core import load_model, measure
from entail_core.encoder import inference


@click.command(help=__doc__)
@data_argument
@click.option("--setting", "settings", multiple=True, default=SETTINGS, help="The peer gets the fastest of these.")
def main(data: Path, settings: tuple[str, ...]) -> None:
    test = read_split(data, "scc", "test")
    everything = read_split(data, "scc", "train") + test
    pairs_file = write_real_pairs(data, 500)
    trials = {}
    for setting in settings:
        candidate = Peer(setting, MINILM, pairs_file)
        _, trials[candidate] = candidate.run("encoder", pairs_file)
    peer = min(trials, key=lambda tried: trials[tried]["seconds"])
    f1 = measure(test, load_model().predict(test)).f1
    header("System", "F1 on test", "Seconds", "Our lead")
    with tempfile.TemporaryDirectory() as scratch:
        # The peer is timed on the test split. Its work is the same for every case, so that scales.
        folder = write_coliee(test, Path(scratch, "test")) / "task2_files"
        seconds, result = peer.run("pipeline", folder, trials[peer]["batch_size"])
        peer_seconds = seconds + result["seconds"] * (len(everything) / len(test) - 1)
        row(f"Peer, {peer.setting}", measure(test, result["answers"]).f1, f"{peer_seconds:.0f}", "")
        for name, cases in {"as they are": everything, "no paragraph shared": unshared(everything)}.items():
            folder = write_coliee(cases, Path(scratch, name))
            seconds, _ = timed("entail_core", "score", folder, "--out", Path(scratch, f"{name} scored"))
            f1_cell = f1 if cases is everything else ""
            row(f"`entail score`, {name}", f1_cell, f"{seconds:.1f}", f"{peer_seconds / seconds:.1f}")
    with patch.object(inference, "classifier", partial(inference.PairClassifier, dtype=torch.float32)):
        fp32_f1 = measure(test, load_model().predict(test)).f1
    click.echo(f"\nF1 is {f1:.4f}, and {fp32_f1:.4f} with the encoder in fp32.")


if __name__ == "__main__":
    main()
