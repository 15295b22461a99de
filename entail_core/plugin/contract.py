"""What every method must do, as a check for your own tests. The built-in methods pass the same one."""

import pickle
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from entail_core.cases import Case, make_case
from entail_core.encoder.spec import Tuning
from entail_core.methods.ready import load_model
from entail_core.methods.training import train

_DATA_SUFFIXES = {".json", ".txt", ".safetensors", ".model", ".jinja"}
_ROUNDING = 0.02
"""How far a score may move with the size of its batch, as a transformer's does in bf16."""


def check_method(
    spec: str,
    training_cases: Sequence[Case],
    other_cases: Sequence[Case],
    *,
    encoder: str | None = None,
    tuning: Tuning | None = None,
) -> None:
    """Train the method that `spec` names, as in `--method`, and raise `AssertionError` at the first broken promise."""
    with tempfile.TemporaryDirectory() as scratch:
        trained = train(training_cases, Path(scratch, "trained"), spec, encoder=encoder, tuning=tuning)
        expected = trained.score(other_cases)
        folder = Path(scratch, "trained").rename(Path(scratch, "moved"))
        _require({file.suffix for file in folder.rglob("*.*")} <= _DATA_SUFFIXES, "its folder must hold only data")
        _require(scratch not in (folder / "model.json").read_text(), "its folder must not name its own path")

        model = pickle.loads(pickle.dumps(load_model(folder)))  # As Ray sends it to a worker.
        _require(model.score(other_cases).equals(expected), "a loaded model must repeat its scores")

        for together in model.pipe(other_cases):
            (alone,) = model.pipe([replace(together.case, entailing=None)])
            is_the_same = np.allclose(alone.scores, together.scores, rtol=0, atol=_ROUNDING)
            _require(is_the_same, "a case's scores must depend neither on its labels nor on other cases")

        (awkward,) = model.pipe([make_case("1", "it is", ["", "?", "the " * 700])])
        _require(len(awkward.scores) == 3, "empty and very long paragraphs must get scores too")


def _require(holds: bool, promise: str) -> None:
    if not holds:
        raise AssertionError(promise)
