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
from entail_core.pipelines.steps.finetuning import fine_tune
from entail_core.signals.base import CaseFeatures, Step, chain, compute, merged
from entail_core.storage.crash_guard import CrashGuard
from entail_core.storage.digest import digest
from entail_core.storage.location import Location

SHARD_PAIRS = 1_000
"""Smaller than a scoring job's, as parsers and whole-paragraph encoders are slow."""


def read_labelled(source: Source) -> tuple[list[Case], list[Rejected]]:
    cases = read_source(source)
    labelled = [case for case in cases if case.entailing is not None]
    if not labelled:
        raise SettingError("no case has labels: give --labels")
    unlabelled = [case.case_id for case in cases if case.entailing is None]
    return labelled, cases.rejected + [Rejected(source.paths[0], f"case {i} has no label", i) for i in unlabelled]


def in_shards(sheets: Sequence[CaseFeatures]) -> Iterator[list[CaseFeatures]]:
    keyed = sorted(((s.case.decision_digest, len(s.case.paragraphs), s) for s in sheets), key=lambda item: item[0])
    return pack(keyed, SHARD_PAIRS)


def with_fixed_signals(
    cases: Sequence[Case], methods: Sequence[Method], work: Location
) -> tuple[list[CaseFeatures], dict[str, str]]:
    """Compute once what no fold changes. Also gives, by id, why any case had to be set aside."""
    sheets, crashed = [CaseFeatures(case) for case in cases], {}
    steps = merged(chain(method.fixed_signals()) for method in methods)
    if not steps:
        return sheets, {}
    job = _FixedSignals(work / digest("signals", *(step.key for step in steps)), steps)
    shards = {
        digest(*((s.case.case_id, s.case.text_digest, s.case.context) for s in own)): own for own in in_shards(sheets)
    }
    for name, reasons in ShardExecutor(job, shards.items()):
        crashed.update(reasons)
        survivors = [sheet for sheet in shards[name] if sheet.case.case_id not in reasons]
        for label, values in load((job.folder / name).read()).items():
            index, key, column = label.split("/")
            survivors[int(index)].results.setdefault(key, {})[column] = values
    return sheets, crashed


def without(fold: Fold, cases: Sequence[Case], crashed: Container[str]) -> Fold:
    parts = (fold.core, fold.development, fold.held_out)
    return Fold(fold.number, *([index for index in part if cases[index].case_id not in crashed] for part in parts))


def as_rejected(crashed: Mapping[str, str], source: Source) -> list[Rejected]:
    return [Rejected(source.paths[0], f"case {name}: {reason}", name) for name, reason in sorted(crashed.items())]


@dataclass(frozen=True)
class InMemoryJob(Job[list[CaseFeatures], None, dict[str, str]]):
    """For cases that the driver holds. A shard's result is why any of them crashed, by id."""

    result_type: ClassVar[Any] = dict[str, str]

    def read(self, shard: list[CaseFeatures], guard: CrashGuard) -> Batch[None]:
        return Batch(None, shard)

    def reduce(self, name: str, batch: Batch[None]) -> dict[str, str]:
        self.write(name, batch.features)
        return {case.case_id: reason for case, reason in batch.crashed}

    @abstractmethod
    def write(self, name: str, sheets: list[CaseFeatures]) -> None: ...


@dataclass(frozen=True)
class _FixedSignals(InMemoryJob):
    wanted: Sequence[Step]

    @property
    def steps(self) -> Sequence[Step]:
        return self.wanted

    def write(self, name: str, sheets: list[CaseFeatures]) -> None:
        compute(self.steps, sheets)
        arrays = {
            f"{index}/{key}/{column}": values.copy()  # safetensors needs them contiguous.
            for index, sheet in enumerate(sheets)
            for key, columns in sheet.results.items()
            for column, values in columns.items()
        }
        (self.folder / name).write(save(arrays))


class Fitter:
    """Holds the cases for any number of fits, which may run in threads."""

    def __init__(self, sheets: list[CaseFeatures], pool: Pool) -> None:
        self.sheets = sheets
        self.pool = pool
        """The workers of one fine-tuning."""
        # Plain pickle is several times quicker than Ray's own for many small arrays.
        self._stored = ray.put(pickle.dumps(sheets))

    def fit(self, methods: Sequence[Method], fold: Fold, storage: Location) -> tuple[list[Model], list[dict[str, Any]]]:
        """The models, whose encoders lie under `storage`, and the history of each fine-tuning."""
        encoders, histories = {}, []
        for recipe in dict.fromkeys(recipe for method in methods for recipe in method.recipes()):
            lesson = ray.get(_lesson.options(num_cpus=self.pool.cpus_each).remote(recipe, self._stored, fold))
            encoders[recipe] = recipe.checkpoint
            if lesson.taught.lists:
                encoders[recipe], history = fine_tune(lesson, storage, self.pool)
                histories.append({**recipe.description, "pairs": len(lesson.taught.examples), **history})
        encodes = any(method.encoder for method in methods)
        task = _fit.options(num_cpus=self.pool.cpus_each, num_gpus=self.pool.gpus_each * encodes)
        models = ray.get(task.remote(methods, self._stored, fold, encoders, self.pool.threads_each * encodes))
        if isinstance(models, EntailError):
            raise models
        return models, histories


@ray.remote
def _lesson(recipe: Recipe, sheets: bytes, fold: Fold) -> FineTuneSpec:
    return recipe.lesson(training_for(pickle.loads(sheets), fold, {}))


@ray.remote
def _fit(
    methods: Sequence[Method], sheets: bytes, fold: Fold, encoders: dict[Recipe, Checkpoint], torch_threads: int
) -> list[Model] | EntailError:
    if torch_threads:
        import torch

        torch.set_num_threads(torch_threads)
    training = training_for(pickle.loads(sheets), fold, encoders)
    try:
        return [method.fit(training) for method in methods]
    except EntailError as error:
        return error
