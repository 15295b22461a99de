"""The `train` job: labelled cases in, a model folder out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from entail_core.cases import Case, Rejected
from entail_core.errors import OutputError, SettingError
from entail_core.evaluation.folds import Fold, all_for_training
from entail_core.formats.shards import Source
from entail_core.llm.settings import Llm
from entail_core.methods.base import Method, PaperMethod
from entail_core.methods.llm_stage import fitting_sample, with_llm_stage
from entail_core.methods.model import MODEL_FILE, Model, require_room_for_model
from entail_core.methods.training import require_trainable
from entail_core.pipelines.engine.cluster import require_workers
from entail_core.pipelines.engine.job import Progress
from entail_core.pipelines.engine.llm_session import LlmSession
from entail_core.pipelines.engine.resources import Pool
from entail_core.pipelines.engine.session import ray_session
from entail_core.pipelines.steps.fitting import Fitter, as_rejected, read_labelled, with_fixed_signals, without_crashed
from entail_core.pipelines.steps.llm_fitting import fit_llm_fusion
from entail_core.storage.location import Location, PathLike
from entail_core.storage.locking import locked
from entail_core.storage.output_names import LOG, WORK
from entail_core.storage.serialization import to_json

TRAINING_RECORD = "training.json"


@dataclass(frozen=True)
class Trained:
    case_count: int
    rejected: list[Rejected]
    fine_tuning: list[dict[str, Any]]
    llm: dict[str, Any] | None = None
    """The record of what the LLM was asked."""


@dataclass
class _Fitted:
    model: Model
    fold: Fold
    """Without the cases that crashed."""
    crashed: dict[str, str] = field(default_factory=dict)
    logs: list[dict[str, Any]] = field(default_factory=list)


def train(
    source: Source,
    out: PathLike | Location,
    method: Method | Model,
    *,
    llm: Llm | None = None,
    workers: int = 1,
    overwrite: bool = False,
    progress: Progress = lambda *_: None,
) -> Trained:
    """Fit on Ray. An interrupted job goes on from its last checkpoint.

    With `llm`, that LLM's weight is fitted last. If `method` is already a model, nothing else is.
    """
    folder = Location.of(out)
    require_room_for_model(folder, overwrite)
    if (folder / TRAINING_RECORD).exists() and not (folder / MODEL_FILE).exists():
        raise OutputError(f"{folder / TRAINING_RECORD} is in the way: move it, or choose another --out")
    if llm and isinstance(method, PaperMethod):
        raise SettingError("the papers' methods take no LLM: choose --method default or bm25, or leave out --llm")
    cases, rejected = read_labelled(source)
    if isinstance(method, Model):
        fold = all_for_training(cases, with_development=False)
        method = with_llm_stage(method)
    else:
        fold = all_for_training(cases, method.uses_development)
        require_trainable(cases, fold, [method])
    with locked(folder) as require_lock:
        session = LlmSession(llm, folder, folder / WORK) if llm else None
        llm_record = None
        progress("Starting Ray", 0, None)
        with ray_session(folder / LOG):
            if isinstance(method, Model):
                require_workers(folder, method.encoder_folders, method.uses_encoder)
                fitted = _Fitted(method, fold)
            else:
                fitted = _fit(method, cases, fold, folder, workers, progress)
            if session:
                progress("Asking the LLM", 0, None)
                sample = fitting_sample(cases, fitted.fold)
                fitted.model, llm_record = fit_llm_fusion(fitted.model, sample, session, folder / WORK)
        require_lock()
        fitted.model.save(folder, overwrite=overwrite)
        rejected += as_rejected(fitted.crashed, source)
        case_count = len(cases) - len(fitted.crashed)
        record = {
            "method": {"name": method.method} if isinstance(method, Model) else method.model_dump(),
            "inputs": source.paths,
            "input_fingerprint": source.fingerprint,
            "counts": {"cases": case_count, "development_cases": len(fold.development)},
            "fine_tuning": fitted.logs,
            "llm": llm_record,
            "rejected": [item.as_json() for item in rejected],
        }
        (folder / TRAINING_RECORD).write(to_json(record))
        (folder / WORK).delete_folder()
    return Trained(case_count, rejected, fitted.logs, llm_record)


def _fit(
    method: Method, cases: Sequence[Case], fold: Fold, folder: Location, workers: int, progress: Progress
) -> _Fitted:
    pool, _ = Pool.plan_training(workers, 1)
    encoders = [method.encoder.location] if method.encoder else []
    require_workers(folder, encoders, bool(encoders))
    progress("Comparing texts", 0, None)
    features, crashed = with_fixed_signals(cases, [method], folder / WORK)
    progress("Training", 0, None)
    usable_fold = without_crashed(fold, cases, crashed)
    (model,), logs = Fitter(features, pool).fit([method], usable_fold, folder / WORK)
    return _Fitted(model, usable_fold, crashed, logs)
