"""Fit methods on Ray: what `train` does once, and `crossval` once a fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import ray
from safetensors.numpy import load, save

from entail_core.cases import Case, Rejected
from entail_core.digest import digest
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.errors import EntailError, SettingError
from entail_core.evaluation.folds import Fold
from entail_core.formats.inputs import read_source
from entail_core.formats.shards import Source, pack
from entail_core.methods.base import Method
from entail_core.methods.recipe import Recipe
from entail_core.methods.training import lesson_for, training_for
from entail_core.model import Model
from entail_core.pipelines import scoring
from entail_core.pipelines.finetuning import fine_tune
from entail_core.pipelines.resources import Pool
from entail_core.signals.base import Sheet, Step, chain, merged
from entail_core.storage import Location

SHARD_PAIRS = 1_000
"""Smaller than a scoring job's, as parsers and whole-paragraph encoders are slow."""


def read_labelled(source: Source) -> tuple[list[Case], list[Rejected]]:
    cases = read_source(source)
    labelled = [case for case in cases if case.entailing is not None]
    if not labelled:
        raise SettingError("no case has labels: give --labels")
    unlabelled = [case.case_id for case in cases if case.entailing is None]
    return labelled, cases.rejected + [Rejected(source.paths[0], f"case {i} has no label", i) for i in unlabelled]


def in_shards(sheets: Sequence[Sheet]) -> Iterator[list[Sheet]]:
    keyed = sorted(((s.case.decision_digest, len(s.case.paragraphs), s) for s in sheets), key=lambda item: item[0])
    return pack(keyed, SHARD_PAIRS)


def with_fixed_signals(cases: Sequence[Case], methods: Sequence[Method], work: Location) -> list[Sheet]:
    """Compute once what no fold changes. The results are kept in `work`, for a job that is interrupted."""
    sheets = [Sheet(case) for case in cases]
    steps = merged(chain(method.fixed_signals()) for method in methods)
    if not steps:
        return sheets
    shards = []
    for own in in_shards(sheets):
        name = digest(*(step.key for step in steps), *(sheet.case.text_digest for sheet in own))
        shards.append(_FixedSignals(own, steps, work / f"signals/{name}.safetensors"))
    if waiting := [[shard] for shard in shards if not shard.file.exists()]:
        list(scoring.run(waiting, Pool.plan(len(waiting)) if any(s.signal.uses_encoder for s in steps) else None))
    for shard in shards:
        for name, values in load(shard.file.read()).items():
            index, key, column = name.split("/")
            shard.sheets[int(index)].results.setdefault(key, {})[column] = values
    return sheets


@dataclass(frozen=True)
class _FixedSignals:
    sheets: list[Sheet]
    steps: Sequence[Step]
    file: Location

    def read(self) -> scoring.Batch:
        return scoring.Batch(self.sheets)

    def reduce(self, batch: scoring.Batch) -> None:
        for step in self.steps:
            step.run(batch.sheets)
        arrays = {
            f"{index}/{key}/{column}": values.copy()  # safetensors needs them contiguous.
            for index, sheet in enumerate(batch.sheets)
            for key, columns in sheet.results.items()
            for column, values in columns.items()
        }
        self.file.write(save(arrays))


class Fitter:
    """Holds the cases for any number of fits, which may run in threads."""

    def __init__(self, sheets: list[Sheet], pool: Pool) -> None:
        self.sheets = sheets
        self.pool = pool
        """The workers of one fine-tuning."""
        self._stored = ray.put(sheets)

    def fit(self, methods: Sequence[Method], fold: Fold, storage: Location) -> tuple[list[Model], list[dict[str, Any]]]:
        """The models, whose encoders lie under `storage`, and the history of each fine-tuning."""
        cases = [sheet.case for sheet in self.sheets]
        encoders, histories = {}, []
        for recipe in dict.fromkeys(recipe for method in methods for recipe in method.recipes()):
            lesson = lesson_for(recipe, cases, fold)
            encoders[recipe], history = fine_tune(lesson, storage, self.pool)
            histories.append(
                {"unit": recipe.unit, "max_tokens": recipe.max_tokens, "pairs": len(lesson.taught.examples), **history}
            )
        encodes = any(method.encoder for method in methods)
        task = _fit.options(num_cpus=self.pool.cpus_each, num_gpus=self.pool.gpus_each * encodes)
        models = ray.get(task.remote(methods, self._stored, fold, encoders, self.pool.threads_each * encodes))
        if isinstance(models, EntailError):
            raise models
        return models, histories


@ray.remote
def _fit(
    methods: Sequence[Method], sheets: list[Sheet], fold: Fold, encoders: dict[Recipe, Checkpoint], torch_threads: int
) -> list[Model] | EntailError:
    if torch_threads:
        import torch

        torch.set_num_threads(torch_threads)
    training = training_for(sheets, fold, encoders)
    try:
        return [method.fit(training) for method in methods]
    except EntailError as error:
        return error
