"""Fine-tuning MiniLM on 640 real pairs, beside transformers' Trainer."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import torch

from benchmarks.peers import MINILM
from benchmarks.pinpoints import data_argument, read_split
from benchmarks.plain_training import PlainTraining
from benchmarks.timing import clocked, header, row
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.finetune import Trainer
from entail_core.encoder.hardware import best_device
from entail_core.encoder.spec import Sample, Tuning
from entail_core.evaluation.folds import k_folds
from entail_core.methods.base import Training
from entail_core.methods.sampled_pairs import SampledPairs
from entail_core.signals.base import CaseFeatures

TUNING = Tuning(epochs=1, max_pairs=640, batch_size=16, learning_rate=5e-5)


@click.command(help=__doc__)
@data_argument
@click.option("--split", "splits", multiple=True, default=(4, 8), help="Parts into which the peer splits a batch.")
def main(data: Path, splits: tuple[int, ...]) -> None:
    cases = read_split(data, "scc", "train")
    fold = k_folds(cases, 5)[0]
    recipe = SampledPairs(Checkpoint.find(MINILM), TUNING, "paragraph")
    spec = recipe.fine_tune_spec(Training([CaseFeatures(cases[index]) for index in fold.core]))
    spec = replace(spec, development=Sample(), truncates=True)
    # The held-out cases are sampled as the training ones are.
    held_out = recipe.fine_tune_spec(Training([CaseFeatures(cases[index]) for index in fold.held_out])).training
    pairs = [(example.fragment, example.text) for example in held_out.examples]
    labels = torch.tensor([float(example.entails) for example in held_out.examples])

    def loss(judge: PlainTraining) -> float:
        odds = judge.score(pairs) + held_out.log_odds_raised
        return float(torch.nn.functional.binary_cross_entropy_with_logits(odds, labels))

    header("System", "Pairs a second", "Held-out loss", "Our lead")
    ours = Trainer(spec, best_device())
    judge = PlainTraining(spec)  # Both systems' weights are scored by transformers.
    row("Before training", "", loss(judge), "")
    seconds, _ = clocked(ours.run)
    judge.model.load_state_dict(ours.network.stored_weights())
    row("`entail`", f"{len(spec.training.examples) / seconds:.1f}", loss(judge), "")
    for parts in splits:
        peer = PlainTraining(spec)
        peer_seconds, _ = clocked(partial(peer.run, parts))
        name = f"`Trainer`, {parts} x {TUNING.batch_size // parts} pairs a step"
        speed = f"{len(spec.training.examples) / peer_seconds:.1f}"
        row(name, speed, loss(peer), f"{peer_seconds / seconds:.2f}")


if __name__ == "__main__":
    main()
