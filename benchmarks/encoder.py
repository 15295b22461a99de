"""The encoder alone on 500 real pairs, beside `CrossEncoder.predict` at each of its settings."""

import json
from pathlib import Path

import click
import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.peers import MINILM, PEERS, SETTINGS, Peer, write_real_pairs
from benchmarks.pinpoints import data_argument
from benchmarks.timing import clocked, header, row
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.inference import PairClassifier
from entail_core.methods.base import BERT

_CHECKED_PAIRS = 50


def bert_with_a_head() -> str:
    folder = PEERS / "bert-base"
    if not folder.exists():
        torch.manual_seed(0)
        AutoModelForSequenceClassification.from_pretrained(BERT, num_labels=1).save_pretrained(folder)
        AutoTokenizer.from_pretrained(BERT).save_pretrained(folder)
    return str(folder)


def compare(name: str, source: str, pairs_file: Path, settings: tuple[str, ...]) -> None:
    pairs = list(map(tuple, json.loads(pairs_file.read_bytes())))
    checkpoint = Checkpoint.find(source)
    exact = PairClassifier(checkpoint, torch.float32).score(pairs[:_CHECKED_PAIRS], truncate_to=512)
    ours = PairClassifier(checkpoint)
    # The better of two passes, as for the peer: both compile kernels for the shapes that they meet.
    passes = [clocked(lambda: ours.score(pairs, truncate_to=512)) for _ in range(2)]
    our_seconds, our_scores = min(passes, key=lambda timed_pass: timed_pass[0])

    def show(system: str, seconds: float, scores: np.ndarray) -> None:
        error = np.abs(scores[:_CHECKED_PAIRS] - exact).max()
        row(name, system, f"{len(pairs) / seconds:.1f}", f"{error:.2f}", f"{seconds / our_seconds:.2f}")

    show("`entail`", our_seconds, our_scores)
    for setting in settings:
        _, result = Peer(setting, source, pairs_file).run("encoder", pairs_file)
        show(f"{setting}, batches of {result['batch_size']}", result["seconds"], np.array(result["scores"]))


@click.command(help=__doc__)
@data_argument
@click.option("--model", "models", multiple=True, default=("MiniLM", "BERT-base"))
@click.option("--setting", "settings", multiple=True, default=SETTINGS)
def main(data: Path, models: tuple[str, ...], settings: tuple[str, ...]) -> None:
    pairs_file = write_real_pairs(data, 500)
    header("Model", "System", "Pairs a second", "Largest logit error", "Our lead")
    for name in models:
        source = MINILM if name == "MiniLM" else bert_with_a_head()
        compare(name, source, pairs_file, settings)


if __name__ == "__main__":
    main()
