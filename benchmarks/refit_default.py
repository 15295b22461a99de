"""Refit the shipped default model to the pinpoints of the three tracks' training years."""

import tempfile
from pathlib import Path

import click
import torch

from benchmarks.pinpoints import data_argument, mine_training_years
from entail_core import Model, read_cases, train
from entail_core.encoder.checkpoint import SHIPPED, Checkpoint
from entail_core.encoder.delta import write_delta
from entail_core.encoder.loading import load
from entail_core.encoder.model_files import DELTA_FILE
from entail_core.evaluation.folds import all_for_training
from entail_core.methods.cascade import Cascade
from entail_core.methods.registry import make_method
from entail_core.methods.training import training_for
from entail_core.signals.base import CaseFeatures
from entail_core.signals.cross_encoder import CrossEncoder

METHOD = "default:history=false,lexicon=false,margin=2"
"""Nothing that is derived from the decisions' words is shipped, and the narrow margin keeps it quick."""


def weights_of(checkpoint: Checkpoint) -> dict[str, torch.Tensor]:
    _, network = load(checkpoint, "classifier", torch.device("cpu"))
    return network.stored_weights()


@click.command(help=__doc__)
@data_argument
@click.option("--trained", type=Path, help="A model trained on the same cases, whose encoder then needs no training.")
def main(data: Path, trained: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        cases = read_cases(*mine_training_years(data, Path(scratch)))
        model = Model.load(trained) if trained else train(cases, Path(scratch, "model"), METHOD)
        (tuned,) = (signal.checkpoint for signal in model.signals if isinstance(signal, CrossEncoder))
        base = Checkpoint.find(Cascade.default_encoder)
        write_delta(weights_of(base), weights_of(tuned), SHIPPED / DELTA_FILE)
    # The rest of the model is fitted again, to the encoder as the rounded delta restores it.
    method = make_method(METHOD).model_copy(update={"name": "default"})
    shipped_encoder = Checkpoint.from_hub(base.name, base.revision, has_shipped_delta=True)
    encoders = dict.fromkeys(method.recipes(), shipped_encoder)
    fold = all_for_training(cases, with_development=True)
    training = training_for([CaseFeatures(case) for case in cases], fold, encoders)
    method.fit(training).save(SHIPPED, overwrite=True, copy_hub_models=False)
    click.echo(f"Fitted {len(cases):,} cases into {SHIPPED}")


if __name__ == "__main__":
    main()
