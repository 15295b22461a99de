"""What each part of the default method adds. Nothing that scores a case was fitted to it, or to its citing decision."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from benchmarks.pinpoints import TRACKS
from benchmarks.timing import header, row
from entail_core import Case, Model, read_cases, train
from entail_core.evaluation.folds import Fold, all_for_training, k_folds
from entail_core.methods.base import Training
from entail_core.methods.cascade import CHEAP_SIGNALS, Cascade
from entail_core.methods.ready import find_encoder
from entail_core.signals.base import CaseColumns, CaseFeatures, Signal
from entail_core.signals.context import Context
from entail_core.signals.cross_encoder import CrossEncoder
from entail_core.signals.fusion import Fusion, log_shares
from entail_core.signals.history import History
from entail_core.signals.lexicon import Lexicon
from entail_core.signals.ranker import Ranker

_FOLDS = 5
_PROBABILITY_FLOOR = 1e-3
"""Keeps a few wrong labels from deciding the log loss."""


def show(name: str, scored: Sequence[CaseColumns], encoder_weight: float = 0) -> None:
    right, losses = [], []
    for case, columns in scored:
        shares, labels = np.exp(log_shares(columns, encoder_weight)), np.array(case.labels)
        right.append(labels[shares.argmax()])
        losses.append(-np.log(shares[labels].sum() + _PROBABILITY_FLOOR))
    row(name, f"{len(scored):,}", float(np.mean(right)), float(np.mean(losses)))


def show_ranker(cases: Sequence[Case], folds: Sequence[Fold]) -> None:
    features = [CaseFeatures(case) for case in cases]
    without_context = [signal for signal in CHEAP_SIGNALS if not isinstance(signal, Context)]
    scored: dict[str, list[CaseColumns]] = defaultdict(list)
    for fold in folds:
        training = Training([features[index] for index in fold.core + fold.development])
        held_out = Training([features[index] for index in fold.held_out])
        history, lexicon = History.fit(training.cases), Lexicon.fit(training.cases)
        chains: dict[str, Sequence[Signal]] = {
            "Ranker on overlap, position and role cues": without_context,
            "+ history": (*without_context, history),
            "+ lexicon": (*without_context, history, lexicon),
            "+ context": (*CHEAP_SIGNALS, history, lexicon),
        }
        for name, signals in chains.items():
            scored[name] += held_out.pairs((*signals, Ranker.fit(training.pairs(signals))))
    for name, results in scored.items():
        show(name, results)


def show_encoder(cases: Sequence[Case], fold: Fold, model_folder: Path) -> None:
    """On one fold, as each costs a fine-tuning."""
    training_cases = [cases[index] for index in fold.core + fold.development]
    if not (model_folder / "model.json").exists():
        train(training_cases, model_folder)
    *ranking, fine_tuned, _ = Model.load(model_folder).signals
    as_it_comes = CrossEncoder(checkpoint=find_encoder(Cascade.default_encoder), shortlisted=True)

    development_indices = all_for_training(training_cases, with_development=True).development
    development = Training([CaseFeatures(training_cases[index]) for index in development_indices])
    held_out = Training([CaseFeatures(cases[index]) for index in fold.held_out])
    show("All of those", held_out.pairs(ranking))
    for name, encoder in {"+ the encoder as it comes": as_it_comes, "+ the fine-tuned encoder": fine_tuned}.items():
        read = development.pairs((*ranking, encoder))
        show(name, held_out.pairs((*ranking, encoder)), Fusion.fit(read, read).encoder_weight)


@click.command(help=__doc__)
@click.argument("folder", type=Path)
def main(folder: Path) -> None:
    """FOLDER is what benchmarks.accuracy wrote."""
    cases = read_cases(*(folder / f"mined-{track}" for track in TRACKS))
    folds = k_folds(cases, _FOLDS)
    header("Model", "Cases", "Best paragraph right", "Log loss")
    show_ranker(cases, folds)
    show_encoder(cases, folds[0], folder / "model-without-fold-1")


if __name__ == "__main__":
    main()
