"""What each part of the default method adds, on the training years' own development cases and folds."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from benchmarks.pinpoints import TRACKS
from benchmarks.timing import header, row
from entail_core import Model, read_cases
from entail_core.evaluation.folds import all_for_training, k_folds
from entail_core.methods.base import Training
from entail_core.methods.cascade import CHEAP_SIGNALS, Cascade
from entail_core.methods.ready import find_encoder
from entail_core.signals.base import Pairs, Sheet, Signal
from entail_core.signals.cross_encoder import CrossEncoder
from entail_core.signals.fusion import Fusion, log_shares
from entail_core.signals.history import History
from entail_core.signals.lexicon import Lexicon
from entail_core.signals.ranker import Ranker


def show(name: str, pairs: Sequence[Pairs], encoder_weight: float = 0) -> None:
    shares = [(np.exp(log_shares(columns, encoder_weight)), np.array(case.labels)) for case, columns in pairs]
    right, loss = np.mean([(labels[own.argmax()], -np.log(own[labels].sum() + 1e-3)) for own, labels in shares], axis=0)
    row(name, f"{len(pairs):,}", float(right), float(loss))


@click.command(help=__doc__)
@click.argument("folder", type=Path)
def main(folder: Path) -> None:
    """FOLDER is what benchmarks.accuracy wrote."""
    cases = read_cases(*(folder / f"mined-{track}" for track in TRACKS))
    sheets = [Sheet(case) for case in cases]
    # Neither sees a label of its own: a lexicon reads none, and a history only those of earlier years.
    lexicon, history = Lexicon.fit(cases), History.fit(cases)
    header("Model", "Cases", "Best paragraph right", "Log loss")
    chains: dict[str, Sequence[Signal]] = {
        "Ranker on overlap and profile": CHEAP_SIGNALS[:3],
        "+ history": (*CHEAP_SIGNALS[:3], history),
        "+ lexicon": (*CHEAP_SIGNALS[:3], history, lexicon),
        "+ context": (*CHEAP_SIGNALS, history, lexicon),
    }
    for name, signals in chains.items():
        held_out = []
        for fold in k_folds(cases, 5):
            ranker = Ranker.fit(Training([sheets[index] for index in fold.core + fold.development]).pairs(signals))
            held_out += Training([sheets[index] for index in fold.held_out]).pairs((*signals, ranker))
        show(name, held_out)

    development = Training([Sheet(cases[index]) for index in all_for_training(cases, True).development])
    *ranking, tuned, _ = Model.load(folder / "model").signals
    show("All of those", development.pairs(ranking))
    plain = CrossEncoder(checkpoint=find_encoder(Cascade.default_encoder), shortlisted=True)
    for name, encoder in {"+ the encoder as it comes": plain, "+ the fine-tuned encoder": tuned}.items():
        read = development.pairs((*ranking, encoder))
        show(name, read, Fusion.fit(read, read).encoder_weight)


if __name__ == "__main__":
    main()
