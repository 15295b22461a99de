"""The `crossval` job: fit methods fold by fold, in parallel, and score each fold's held-out cases."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import pyarrow as pa

from entail_core.cases import Case, format_rejected
from entail_core.evaluation.folds import Fold
from entail_core.evaluation.outcomes import CAMPAIGN_COLUMNS
from entail_core.formats.shards import Source
from entail_core.methods.base import Method
from entail_core.methods.model import Model
from entail_core.methods.results import cases_table, pairs_table
from entail_core.methods.training import require_trainable
from entail_core.pipelines.engine.cluster import require_workers
from entail_core.pipelines.engine.executor import ShardExecutor
from entail_core.pipelines.engine.job import Progress
from entail_core.pipelines.engine.resources import Pool
from entail_core.pipelines.engine.session import ray_session
from entail_core.pipelines.steps.fitting import (
    Fitter,
    InMemoryJob,
    as_rejected,
    in_shards,
    read_labelled,
    with_fixed_signals,
    without_crashed,
)
from entail_core.runs.run_folder import RunFolder
from entail_core.runs.systems import campaign_files, stage_scored_parts
from entail_core.signals.base import CaseFeatures, Step, chain, merged
from entail_core.storage.digest import digest
from entail_core.storage.location import Location, PathLike
from entail_core.storage.output_names import LOG, REJECTED
from entail_core.storage.serialization import read_parquet, to_json, write_parquet


def crossval(
    source: Source,
    out: PathLike,
    methods: Sequence[Method],
    split: Callable[[Sequence[Case]], list[Fold]],
    *,
    workers: int = 1,
    overwrite: bool = False,
    progress: Progress = lambda *_: None,
) -> RunFolder:
    """Run a campaign on Ray. An interrupted one goes on from its finished folds."""
    started = time.perf_counter()
    run = RunFolder(out)
    cases, rejected = read_labelled(source)
    folds = split(cases)
    for fold in folds:
        require_trainable(cases, fold, methods)
    with run.claim(_identity(methods, workers, cases, folds), overwrite) as work:
        if work is None:
            return run
        trials = _trials(methods, folds, work)
        if waiting := [trial for trial in trials if not trial.marker.exists()]:
            progress("Starting Ray", 0, None)
            with ray_session(run.location / LOG):
                pool, trials_at_once = Pool.plan_training(workers, len(waiting))
                encoders = [method.encoder.location for method in methods if method.encoder]
                require_workers(run.location, encoders, bool(encoders))
                progress("Comparing texts", 0, None)
                features, crashed = with_fixed_signals(cases, methods, work)
                _run_trials(
                    [trial.without_crashed(cases, crashed) for trial in waiting],
                    Fitter(features, pool),
                    trials_at_once,
                    on_progress=lambda left: progress("Folds", len(trials) - left, len(trials)),
                )
        progress("Comparing methods", 0, None)
        records = [json.loads(trial.marker.read()) for trial in trials]
        crashed = {}
        for record in records:
            crashed.update(record["crashed"])
        rejected += as_rejected(crashed, source)
        staged, systems = stage_scored_parts(_with_one_schema(trials, records), work)
        written = campaign_files(systems) | {REJECTED: format_rejected(rejected)}
        summary = {
            "inputs": source.paths,
            "label_files": source.label_files,
            "counts": {"cases": len(cases) - len(crashed), "folds": len(folds), "rejected": len(rejected)},
            "folds": [_describe(fold, cases) for fold in folds],
            "trials": [_published(record) for record in records],
            "seconds": {"wall": round(time.perf_counter() - started, 2)},
        }
        run.publish(staged, written, summary)
    return run


def _identity(methods: Sequence[Method], workers: int, cases: Sequence[Case], folds: Sequence[Fold]) -> dict[str, Any]:
    """What must be the same for a campaign to resume."""
    step_keys = [step.key for method in methods for step in chain(method.fixed_signals())]
    # A decision's digest stands in for its text, which many cases share.
    case_keys = [(replace(case, paragraphs=()), case.decision_digest) for case in cases]
    return {
        "job": "crossval",
        "settings": {"methods": [method.model_dump() for method in methods], "workers": workers},
        "model_fingerprint": digest(*step_keys),
        "input_fingerprint": digest(*case_keys, *folds),
    }


@dataclass(frozen=True)
class _Trial:
    """One fold of the methods that have an encoder and a seed in common: the unit of parallel work and of resuming."""

    fold: Fold
    methods: list[Method]
    folder: Location
    crashed: dict[str, str] = field(default_factory=dict)
    """Cases that were set aside before any fitting."""

    @property
    def marker(self) -> Location:
        """The file that holds the trial's record. It is written last, so it shows that the trial is finished."""
        return self.folder / "done.json"

    def without_crashed(self, cases: Sequence[Case], crashed: dict[str, str]) -> "_Trial":
        return replace(self, fold=without_crashed(self.fold, cases, crashed), crashed=crashed)

    def run(self, fitter: Fitter) -> None:
        started = time.perf_counter()
        models, logs = fitter.fit(self.methods, self.fold, self.folder / "encoders")
        fitted = time.perf_counter()

        held_out = [fitter.features[index] for index in self.fold.held_out]
        shards = list(in_shards(held_out))
        named_shards = ((str(number), shard) for number, shard in enumerate(shards))
        job = _ScoreHeldOut(self.folder / digest(*(model.fingerprint for model in models)), self, models)
        pool = fitter.pool if _needs_an_encoder(job.steps, held_out) else None
        executor = ShardExecutor(job, named_shards, lambda _: pool)
        crashed = dict(self.crashed)
        for _, reasons in executor:
            crashed.update(reasons)

        record = {
            "fold": self.fold.number,
            "seed": self.methods[0].tuning.seed,
            "encoder": next((method.encoder.name for method in self.methods if method.encoder), None),
            "rules": {model.method: model.rule.model_dump() for model in models},
            "columns": list(dict.fromkeys(name for model in models for name in model.columns)),
            "parts": [f"{job.folder.name}/{number}" for number in range(len(shards))],
            "crashed": crashed,
            "pool": asdict(fitter.pool),
            "workers": executor.timings.workers,
            "fine_tuning": logs,
            "seconds": {"fit": round(fitted - started, 2), "score": round(time.perf_counter() - fitted, 2)},
        }
        self.marker.write(to_json(record))
        (self.folder / "encoders").delete_folder()


@dataclass(frozen=True)
class _ScoreHeldOut(InMemoryJob):
    """Scores a fold's held-out cases with each of a trial's models."""

    trial: _Trial
    models: list[Model]

    @cached_property
    def steps(self) -> Sequence[Step]:
        return merged(model.steps for model in self.models)

    def write(self, name: str, shard: list[CaseFeatures]) -> None:
        pairs = []
        cases = []
        for method, model in zip(self.trial.methods, self.models, strict=True):
            scored = model.decide(shard)
            pairs.append(self._with_campaign_columns(pairs_table(scored, model.columns), method))
            cases.append(self._with_campaign_columns(cases_table(scored), method))
        write_parquet(pa.concat_tables(pairs, promote_options="default"), self.folder / f"{name}-pairs.parquet")
        write_parquet(pa.concat_tables(cases, promote_options="default"), self.folder / f"{name}-cases.parquet")

    def _with_campaign_columns(self, table: pa.Table, method: Method) -> pa.Table:
        encoder = method.encoder.name if method.encoder else None
        values = (method.name, encoder, method.tuning.seed, self.trial.fold.number)
        for column, value in zip(CAMPAIGN_COLUMNS, values, strict=True):
            table = table.append_column(column, pa.repeat(pa.scalar(value, column.type), len(table)))
        return table


def _needs_an_encoder(steps: Sequence[Step], cases: Sequence[CaseFeatures]) -> bool:
    """Whether an encoder's step has still to run. Every case has the same steps done, so the first one tells."""
    if not cases:
        return False
    return any(step.signal.uses_encoder and step.key not in cases[0].results for step in steps)


def _trials(methods: Sequence[Method], folds: Sequence[Fold], work: Location) -> list[_Trial]:
    groups: dict[tuple[int, str], list[Method]] = defaultdict(list)
    # Methods without an encoder are quick, and go along with the first method that has one.
    first_encoder = next((method.encoder.name for method in methods if method.encoder), "")
    for method in methods:
        encoder = method.encoder.name if method.encoder else first_encoder
        groups[method.tuning.seed, encoder].append(method)
    return [
        _Trial(fold, group, work / f"trial-{number}-fold-{fold.number}")
        for number, group in enumerate(groups.values())
        for fold in folds
    ]


def _run_trials(trials: Sequence[_Trial], fitter: Fitter, at_once: int, on_progress: Callable[[int], None]) -> None:
    """`on_progress` is told how many trials are left."""
    threads = ThreadPoolExecutor(at_once)
    try:
        on_progress(len(trials))
        futures = [threads.submit(trial.run, fitter) for trial in trials]
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            on_progress(len(trials) - done)
    finally:
        # After an error or Ctrl-C the running trials are not awaited: they end when Ray does.
        threads.shutdown(wait=False, cancel_futures=True)


def _with_one_schema(trials: Sequence[_Trial], records: list[dict[str, Any]]) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Each part's cases and pairs.

    Readers take a folder's columns from its first file, so every part gets a column for every trial's signals.
    """
    signals = list(dict.fromkeys(name for record in records for name in record["columns"]))
    for trial, record in zip(trials, records, strict=True):
        for part in record["parts"]:
            cases = read_parquet(trial.folder / f"{part}-cases.parquet")
            pairs = read_parquet(trial.folder / f"{part}-pairs.parquet")
            yield cases, _with_signal_columns(pairs, signals)


def _with_signal_columns(pairs: pa.Table, signals: Sequence[str]) -> pa.Table:
    """The table with `signals` as its last columns. One that it lacks is all null."""
    present = pairs.column_names
    columns = {name: pairs[name] for name in present if name not in signals}
    nulls = pa.nulls(len(pairs), pa.float64())
    for name in signals:
        columns[name] = pairs[name] if name in present else nulls
    return pa.table(columns)


def _published(record: dict[str, Any]) -> dict[str, Any]:
    """A trial's record for run.json, without what served only to put the results together."""
    return {key: value for key, value in record.items() if key not in ("columns", "parts", "crashed")}


def _describe(fold: Fold, cases: Sequence[Case]) -> dict[str, Any]:
    return {
        "fold": fold.number,
        "training_cases": len(fold.core),
        "development": [cases[index].case_id for index in fold.development],
        "held_out_cases": len(fold.held_out),
        "left_out_as_leaks": len(cases) - len(fold.core) - len(fold.development) - len(fold.held_out),
    }
