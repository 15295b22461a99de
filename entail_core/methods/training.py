"""Prepare cases for fitting, and fit a method in this process, without Ray."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from entail_core.cases import Case
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.spec import FineTuneSpec, Tuning
from entail_core.errors import SettingError
from entail_core.evaluation.folds import Fold, all_for_training
from entail_core.methods.base import Method, Recipe, Training
from entail_core.methods.model import Model, require_room_for_model
from entail_core.methods.registry import make_method
from entail_core.signals.base import CaseFeatures
from entail_core.storage.location import Location, PathLike


def train(
    cases: Iterable[Case],
    out: PathLike,
    method: str = "default",
    *,
    encoder: PathLike | None = None,
    tuning: Tuning | None = None,
    overwrite: bool = False,
) -> Model:
    """Fit `method` to the labelled cases and save the model in `out`, as `entail train` does."""
    require_room_for_model(Location.of(out), overwrite)
    chosen = make_method(method, encoder, tuning)
    labelled = [case for case in cases if case.entailing is not None]
    fold = all_for_training(labelled, chosen.uses_development)
    require_trainable(labelled, fold, [chosen])
    features = [CaseFeatures(case) for case in labelled]
    with tempfile.TemporaryDirectory() as scratch:
        encoders = {}
        for number, recipe in enumerate(chosen.recipes()):
            spec = recipe.fine_tune_spec(training_for(features, fold, {}))
            encoders[recipe] = _fine_tune(spec, Path(scratch, str(number)))
        model = chosen.fit(training_for(features, fold, encoders))
        model.save(out, overwrite=overwrite)
    return Model.load(out)


def require_trainable(cases: Sequence[Case], fold: Fold, methods: Sequence[Method]) -> None:
    """Fail before any work if the fold's training cases lack what the methods need."""
    where = f" of fold {fold.number}" if fold.held_out else ""
    labels = {label for index in fold.core for label in cases[index].labels}
    if True not in labels:
        raise SettingError(f"the training cases{where} have no entailing paragraph: give labels, perhaps with --labels")
    if False not in labels:
        raise SettingError(f"every paragraph of the training cases{where} entails: there is nothing to tell apart")
    for method in methods:
        if method.needs_development and not any(cases[index].entailing for index in fold.development):
            raise SettingError(
                f"{method.name} needs development cases with answers, and the training cases{where} spare none: "
                "give cases from more citing decisions"
            )


def training_for(cases: Sequence[CaseFeatures], fold: Fold, encoders: dict[Recipe, Checkpoint]) -> Training:
    core = [cases[index] for index in fold.core]
    development = [cases[index] for index in fold.development]
    return Training(core, development, encoders)


def _fine_tune(spec: FineTuneSpec, folder: Path) -> Checkpoint:
    if not spec.training.lists:
        return spec.checkpoint
    from entail_core.encoder.finetune import Trainer
    from entail_core.encoder.hardware import best_device

    trainer = Trainer(spec, best_device())
    trainer.run()
    trainer.save(folder)
    return Checkpoint.find(folder)
