"""Tune and calibrate the shipped contradiction detector on the training years."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.contradiction.examples import example_stream
from benchmarks.contradiction.statements import Statement, training_statements
from benchmarks.contradiction.tuning import tune
from benchmarks.pinpoints import data_argument, mine_training_years
from benchmarks.timing import header, row
from entail_core.encoder.nli import NliReader
from entail_core.signals.contradiction import SHIPPED_FILE, Contradiction, hub_model
from entail_core.signals.listwise import sigmoid
from entail_core.signals.stored import ModelFolder
from entail_core.storage.location import Location

HUB_NAME = "cross-encoder/nli-deberta-v3-xsmall"
REVISION = "a150876415327c80daeff35ca6f68f5ed8cf5c24"
STEPS = 1_100
CONTRADICTED_SHARE = 0.007
OBJECTED_SHARE = 0.11
"""The shares of real links above the two thresholds. Objecting to more catches hardly any more wrong statements."""


def calibrated(delta: dict[str, np.ndarray], development: Sequence[Statement]) -> Contradiction:
    """Fit the weights and the thresholds to statements on which the model was not tuned."""
    unfitted = {"weights": (0, 0, 0), "bias": 0, "contradicts": 1, "objects": 1}
    signal = Contradiction.model_validate({"hub_name": HUB_NAME, "revision": REVISION, "delta": delta, **unfitted})
    read = [(statement, passage) for statement in development if (passage := statement.passage())]
    features = signal.features([passage for _, passage in read])
    versions = np.array([statement.version for statement, _ in read])
    fusion = LogisticRegression().fit(features, versions == "wrong")
    probabilities = sigmoid(fusion.decision_function(features))
    real = probabilities[versions == "real"]
    thresholds = {
        "contradicts": np.quantile(real, 1 - CONTRADICTED_SHARE).item(),
        "objects": np.quantile(real, 1 - OBJECTED_SHARE).item(),
    }
    header("Development statements", "Count", *thresholds)
    for version in np.unique(versions):
        group = probabilities[versions == version]
        row(version, len(group), *((group >= threshold).mean() for threshold in thresholds.values()))
    fitted = {"weights": tuple(fusion.coef_[0].tolist()), "bias": fusion.intercept_.item()}
    return signal.model_copy(update=fitted | thresholds)


def ship(signal: Contradiction) -> None:
    folder = Location.of(SHIPPED_FILE.parent)
    folder.delete_folder()
    content = signal.model_dump(mode="json", context=ModelFolder(folder))
    SHIPPED_FILE.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


@click.command(help=__doc__)
@data_argument
@click.option(
    "--mined", multiple=True, type=Path, help="Cases that are already mined: a folder each for scc, uk, cjeu."
)
@click.option("--progress", type=Path, help="A file in which the tuning is kept, so that a stopped run can go on.")
def main(data: Path, mined: tuple[Path, ...], progress: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        statements = training_statements(data, mined or mine_training_years(data, Path(scratch)))
        examples = example_stream([statement for statement in statements if not statement.is_development])
        reader = NliReader(hub_model(HUB_NAME, REVISION), {})
        delta = tune(reader, examples, STEPS, progress or Path(scratch, "progress.pt"))
    development = [statement for statement in statements if statement.is_development]
    # An original is among the real statements already, and `link` catches edited quotations by other means.
    kept = [statement for statement in development if statement.version != "original" and not statement.in_quotation]
    ship(calibrated(delta, kept))
    click.echo(f"Fitted {len(statements):,} statements into {SHIPPED_FILE.parent}")


if __name__ == "__main__":
    main()
