"""The `train` job: labelled cases in, a model folder out."""

from dataclasses import dataclass
from typing import Any

from entail_core.cases import Rejected
from entail_core.errors import OutputError
from entail_core.evaluation.folds import all_for_training
from entail_core.formats.shards import Source
from entail_core.methods.base import Method
from entail_core.methods.model import MODEL_FILE, require_room_for_model
from entail_core.methods.training import require_trainable
from entail_core.pipelines.engine.cluster import require_workers
from entail_core.pipelines.engine.job import Progress
from entail_core.pipelines.engine.resources import Pool
from entail_core.pipelines.engine.session import ray_session
from entail_core.pipelines.steps.fitting import Fitter, as_rejected, read_labelled, with_fixed_signals, without_crashed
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


def train(
    source: Source,
    out: PathLike,
    method: Method,
    *,
    workers: int = 1,
    overwrite: bool = False,
    progress: Progress = lambda *_: None,
) -> Trained:
    """Fit on Ray. An interrupted job goes on from its last checkpoint."""
    folder = Location.of(out)
    require_room_for_model(folder, overwrite)
    if (folder / TRAINING_RECORD).exists() and not (folder / MODEL_FILE).exists():
        raise OutputError(f"{folder / TRAINING_RECORD} is in the way: move it, or choose another --out")
    cases, rejected = read_labelled(source)
    fold = all_for_training(cases, method.uses_development)
    require_trainable(cases, fold, [method])
    with locked(folder) as require_lock:
        progress("Starting Ray", 0, None)
        with ray_session(folder / LOG):
            pool, _ = Pool.plan_training(workers, 1)
            encoders = [method.encoder.location] if method.encoder else []
            require_workers(folder, encoders, bool(encoders))
            progress("Comparing texts", 0, None)
            features, crashed = with_fixed_signals(cases, [method], folder / WORK)
            rejected += as_rejected(crashed, source)
            progress("Training", 0, None)
            usable_fold = without_crashed(fold, cases, crashed)
            (model,), logs = Fitter(features, pool).fit([method], usable_fold, folder / WORK)
        require_lock()
        model.save(folder, overwrite=overwrite)
        case_count = len(cases) - len(crashed)
        record = {
            "method": method.model_dump(),
            "inputs": source.paths,
            "input_fingerprint": source.fingerprint,
            "counts": {"cases": case_count, "development_cases": len(fold.development)},
            "fine_tuning": logs,
            "rejected": [item.as_json() for item in rejected],
        }
        (folder / TRAINING_RECORD).write(to_json(record))
        (folder / WORK).delete_folder()
    return Trained(case_count, rejected, logs)
