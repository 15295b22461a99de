"""Fit methods on Ray: what `train` does once, and `crossval` once a fold."""

import pickle
from abc import abstractmethod
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import ray
from safetensors.numpy import load, save

from entail_core.cases import Case, Rejected
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.spec import FineTuneSpec
from entail_core.errors import EntailError, SettingError
from entail_core.evaluation.folds import Fold
from entail_core.formats.inputs import read_source
from entail_core.formats.shards import Source, pack
from entail_core.methods.base import Method, Recipe
from entail_core.methods.model import Model
from entail_core.methods.training import training_for
from entail_core.pipelines.engine.executor import ShardExecutor
from entail_core.pipelines.engine.job import Batch, Job
from entail_core.pipelines.engine.resources import Pool
from entail_core.pipelines.engine.tasks import result_of
from entail_core.pipelines.steps.finetuning import fine_tune
from entail_core.pipelines.steps.gpu_training import TrainingWithGpu
from entail_core.signals.base import CaseFeatures, Step, chain, compute, merged
from entail_core.storage.crash_guard import CrashGuard
from entail_core.storage.digest import digest
from entail_core.storage.location import Location

SHARD_PAIRS = 1_000
"""Smaller than a scoring job's, as parsers and whole-paragraph encoders are slow."""


def read_labelled(source: Source) -> tuple[list[Case], list[Rejected]]:
    """The cases that have labels, and everything that was set aside, which includes the other cases."""
    cases = read_source(source)
    labelled = [case for case in cases if case.entailing is not None]
    if not labelled:
        raise SettingError("no case has labels: give --labels")
    unlabelled = [
        Rejected(source.paths[0], f"case {case.case_id} has no label", case.case_id)
        for case in cases
        if case.entailing is None
    ]
    return labelled, cases.rejected + unlabelled


def in_shards(cases: Sequence[CaseFeatures]) -> Iterator[list[CaseFeatures]]:
    """Group the cases into shards, in which those that cite one decision are neighbours."""
    by_decision = sorted(cases, key=lambda features: features.case.decision_digest)
    sized = [(features.case.decision_digest, len(features.case.paragraphs), features) for features in by_decision]
    return pack(sized, SHARD_PAIRS)


def with_fixed_signals(
    cases: Sequence[Case], methods: Sequence[Method], work: Location
) -> tuple[list[CaseFeatures], dict[str, str]]:
    """Compute, once for all folds, the signals that need no fitting.

    Returns every case's features, and the reason for each case that crashed a worker, by its id.
    """
    all_features = [CaseFeatures(case) for case in cases]
    steps = merged(chain(method.fixed_signals()) for method in methods)
    if not steps:
        return all_features, {}
    job = _FixedSignals(work / digest("signals", *(step.key for step in steps)), steps)
    shards = {_shard_name(shard): shard for shard in in_shards(all_features)}
    crashed: dict[str, str] = {}
    for name, reasons in ShardExecutor(job, shards.items()):
        crashed.update(reasons)
        survivors = [features for features in shards[name] if features.case.case_id not in reasons]
        job.read_results(name, survivors)
    return all_features, crashed


def _shard_name(shard: Sequence[CaseFeatures]) -> str:
    """A digest of the shard's content, so that a resumed job reuses only results that still apply."""
    cases = [features.case for features in shard]
    return digest(*((case.case_id, case.text_digest, case.context) for case in cases))


def without_crashed(fold: Fold, cases: Sequence[Case], crashed: Container[str]) -> Fold:
    def survivors(indices: Sequence[int]) -> list[int]:
        return [index for index in indices if cases[index].case_id not in crashed]

    return Fold(fold.number, survivors(fold.core), survivors(fold.development), survivors(fold.held_out))


def as_rejected(crashed: Mapping[str, str], source: Source) -> list[Rejected]:
    return [
        Rejected(source.paths[0], f"case {case_id}: {reason}", case_id) for case_id, reason in sorted(crashed.items())
    ]


@dataclass(frozen=True)
class InMemoryJob(Job[list[CaseFeatures], None, dict[str, str]]):
    """A job on cases that the driver holds. A shard's result has the reason for each case that crashed, by its id."""

    result_type: ClassVar[Any] = dict[str, str]

    def read(self, shard: list[CaseFeatures], guard: CrashGuard) -> Batch[None]:
        return Batch(None, shard)

    def reduce(self, name: str, batch: Batch[None]) -> dict[str, str]:
        self.write(name, batch.features)
        return {case.case_id: reason for case, reason in batch.crashed}

    @abstractmethod
    def write(self, name: str, shard: list[CaseFeatures]) -> None:
        """Store the output for those of a shard's cases that did not crash."""


@dataclass(frozen=True)
class _FixedSignals(InMemoryJob):
    wanted: Sequence[Step]

    @property
    def steps(self) -> Sequence[Step]:
        return self.wanted

    def write(self, name: str, shard: list[CaseFeatures]) -> None:
        compute(self.steps, shard)
        arrays = {}
        for index, features in enumerate(shard):
            for step_key, columns in features.results.items():
                for column, values in columns.items():
                    arrays[f"{index}/{step_key}/{column}"] = values.copy()  # safetensors needs them contiguous.
        (self.folder / name).write(save(arrays))

    def read_results(self, name: str, shard: list[CaseFeatures]) -> None:
        """Add what `write` stored to the driver's copies of the same cases."""
        for array_name, values in load((self.folder / name).read()).items():
            index, step_key, column = array_name.split("/")
            shard[int(index)].results.setdefault(step_key, {})[column] = values


class Fitter:
    """Holds the cases for any number of fits, which may run in threads."""

    def __init__(self, features: list[CaseFeatures], pool: Pool) -> None:
        self.features = features
        self.pool = pool
        """The workers of one fine-tuning."""
        # Plain pickle is several times quicker than Ray's own for many small arrays.
        self._pickled_features = ray.put(pickle.dumps(features))

    def fit(self, methods: Sequence[Method], fold: Fold, storage: Location) -> tuple[list[Model], list[dict[str, Any]]]:
        """The models, whose encoders lie under `storage`, and the log of each fine-tuning."""
        encoders, logs = self._fine_tune_encoders(methods, fold, storage)
        task = _fit.options(num_cpus=self.pool.cpus_each)
        return result_of(task.remote(methods, self._pickled_features, fold, encoders, self.pool)), logs

    def _fine_tune_encoders(
        self, methods: Sequence[Method], fold: Fold, storage: Location
    ) -> tuple[dict[Recipe, Checkpoint], list[dict[str, Any]]]:
        encoders = {}
        logs = []
        distinct_recipes = dict.fromkeys(recipe for method in methods for recipe in method.recipes())
        for recipe in distinct_recipes:
            task = _make_spec.options(num_cpus=self.pool.cpus_each)
            spec = result_of(task.remote(recipe, self._pickled_features, fold))
            if spec.training.lists:
                encoders[recipe], log = fine_tune(spec, storage, self.pool)
                logs.append({**recipe.description, "pairs": len(spec.training.examples), **log})
            else:
                encoders[recipe] = recipe.checkpoint
        return encoders, logs


@ray.remote
def _make_spec(recipe: Recipe, pickled_features: bytes, fold: Fold) -> FineTuneSpec:
    return recipe.fine_tune_spec(training_for(pickle.loads(pickled_features), fold, {}))


@ray.remote
def _fit(
    methods: Sequence[Method],
    pickled_features: bytes,
    fold: Fold,
    encoders: dict[Recipe, Checkpoint],
    pool: Pool,
) -> list[Model] | EntailError:
    """Holds no GPU, because most of a fit is work for a CPU."""
    training = training_for(pickle.loads(pickled_features), fold, encoders)
    if pool.gpus_each:
        training = TrainingWithGpu(training.core, training.development, encoders, pool=pool)
    elif any(method.encoder for method in methods):
        import torch

        torch.set_num_threads(pool.threads_each)
    try:
        return [method.fit(training) for method in methods]
    except EntailError as error:
        return error
