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
    taught, held_out = (
        recipe.lesson(Training([CaseFeatures(cases[index]) for index in part])) for part in (fold.core, fold.held_out)
    )
    lesson = replace(taught, held_out=Sample(), truncates=True)
    pairs = [(each.fragment, each.text) for each in held_out.taught.examples]
    labels = torch.tensor([float(each.entails) for each in held_out.taught.examples])

    def loss(judge: PlainTraining) -> float:
        odds = judge.score(pairs) + held_out.taught.log_odds_raised
        return float(torch.nn.functional.binary_cross_entropy_with_logits(odds, labels))

    header("System", "Pairs a second", "Held-out loss", "Our lead")
    ours, judge = Trainer(lesson, best_device()), PlainTraining(lesson)
    row("Before training", "", loss(judge), "")
    seconds, _ = clocked(ours.run)
    judge.model.load_state_dict(ours.network.stored_weights())
    row("`entail`", f"{len(lesson.taught.examples) / seconds:.1f}", loss(judge), "")
    for parts in splits:
        peer = PlainTraining(lesson)
        theirs, _ = clocked(partial(peer.run, parts))
        speed = f"{len(lesson.taught.examples) / theirs:.1f}"
        row(
            f"`Trainer`, {parts} x {TUNING.batch_size // parts} pairs a step",
            speed,
            loss(peer),
            f"{theirs / seconds:.2f}",
        )


if __name__ == "__main__":
    main()
