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
from entail_core.methods.training import require_teachable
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
    without,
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
        require_teachable(cases, fold, methods)
    identity = {
        "job": "crossval",
        "settings": {"methods": [method.model_dump() for method in methods], "workers": workers},
        "model_fingerprint": digest(*(step.key for method in methods for step in chain(method.fixed_signals()))),
        "input_fingerprint": digest(*((replace(case, paragraphs=()), case.decision_digest) for case in cases), *folds),
    }
    with run.claim(identity, overwrite) as work:
        if work is None:
            return run
        trials = _trials(methods, folds, work)
        if waiting := [trial for trial in trials if not trial.marker.exists()]:
            progress("Starting Ray", 0, None)
            with ray_session(run.location / LOG):
                pool, room = Pool.plan_training(workers, len(waiting))
                encoders = [method.encoder.location for method in methods if method.encoder]
                require_workers(run.location, encoders, bool(encoders))
                progress("Comparing texts", 0, None)
                sheets, crashed = with_fixed_signals(cases, methods, work)
                waiting = [replace(t, fold=without(t.fold, cases, crashed), crashed=crashed) for t in waiting]
                fitter = Fitter(sheets, pool)
                _run_trials(waiting, fitter, room, lambda left: progress("Folds", len(trials) - left, len(trials)))
        progress("Comparing methods", 0, None)
        records = [json.loads(trial.marker.read()) for trial in trials]
        crashed = {name: reason for record in records for name, reason in record.pop("crashed").items()}
        rejected += as_rejected(crashed, source)
        staged, systems = stage_scored_parts(_with_one_schema(trials, records), work)
        written = campaign_files(systems) | {REJECTED: format_rejected(rejected)}
        summary = {
            "inputs": source.paths,
            "label_files": source.label_files,
            "counts": {"cases": len(cases) - len(crashed), "folds": len(folds), "rejected": len(rejected)},
            "folds": [_describe(fold, cases) for fold in folds],
            "trials": records,
            "seconds": {"wall": round(time.perf_counter() - started, 2)},
        }
        run.publish(staged, written, summary)
    return run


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
        return self.folder / "done.json"

    def run(self, fitter: Fitter) -> None:
        start = time.perf_counter()
        models, histories = fitter.fit(self.methods, self.fold, self.folder / "encoders")
        fitted = time.perf_counter()
        shards = list(in_shards([fitter.sheets[index] for index in self.fold.held_out]))
        job = _HeldOut(self.folder / digest(*(model.fingerprint for model in models)), self, models)
        pending = (step for step in job.steps for own in shards[:1] if step.key not in own[0].results)
        pool = fitter.pool if any(step.signal.uses_encoder for step in pending) else None
        pipeline = ShardExecutor(job, ((str(number), own) for number, own in enumerate(shards)), lambda _: pool)
        crashed = {name: reason for _, reasons in pipeline for name, reason in reasons.items()}
        record = {
            "fold": self.fold.number,
            "seed": self.methods[0].tuning.seed,
            "encoder": next((method.encoder.name for method in self.methods if method.encoder), None),
            "rules": {model.method: model.rule.model_dump() for model in models},
            "columns": list(dict.fromkeys(name for model in models for name in model.columns)),
            "parts": [f"{job.folder.name}/{number}" for number in range(len(shards))],
            "crashed": self.crashed | crashed,
            "pool": asdict(fitter.pool),
            "workers": pipeline.timings.workers,
            "fine_tuning": histories,
            "seconds": {"fit": round(fitted - start, 2), "score": round(time.perf_counter() - fitted, 2)},
        }
        self.marker.write(to_json(record))
        (self.folder / "encoders").delete_folder()


@dataclass(frozen=True)
class _HeldOut(InMemoryJob):
    trial: _Trial
    models: list[Model]

    @cached_property
    def steps(self) -> Sequence[Step]:
        return merged(model.steps for model in self.models)

    def write(self, name: str, sheets: list[CaseFeatures]) -> None:
        tables = defaultdict(list)
        for method, model in zip(self.trial.methods, self.models, strict=True):
            scored = model.decide(sheets)
            values = (method.name, method.encoder and method.encoder.name, method.tuning.seed, self.trial.fold.number)
            for kind, table in (("pairs", pairs_table(scored, model.columns)), ("cases", cases_table(scored))):
                for column, value in zip(CAMPAIGN_COLUMNS, values, strict=True):
                    table = table.append_column(column, pa.repeat(pa.scalar(value, column.type), len(table)))
                tables[kind].append(table)
        for kind, own in tables.items():
            write_parquet(pa.concat_tables(own, promote_options="default"), self.folder / f"{name}-{kind}.parquet")


def _trials(methods: Sequence[Method], folds: Sequence[Fold], work: Location) -> list[_Trial]:
    alike: dict[tuple[int, str], list[Method]] = defaultdict(list)
    # Methods without an encoder are quick, and go along with the first one that has.
    first = next((method.encoder.name for method in methods if method.encoder), "")
    for method in methods:
        alike[method.tuning.seed, method.encoder.name if method.encoder else first].append(method)
    return [
        _Trial(fold, own, work / f"trial-{number}-fold-{fold.number}")
        for number, own in enumerate(alike.values())
        for fold in folds
    ]


def _run_trials(trials: Sequence[_Trial], fitter: Fitter, room: int, on_progress: Callable[[int], None]) -> None:
    threads = ThreadPoolExecutor(room)
    try:
        on_progress(len(trials))
        for done, future in enumerate(as_completed([threads.submit(trial.run, fitter) for trial in trials]), 1):
            future.result()
            on_progress(len(trials) - done)
    finally:
        # After an error or Ctrl-C the running trials are not awaited: they end when Ray does.
        threads.shutdown(wait=False, cancel_futures=True)


def _with_one_schema(trials: Sequence[_Trial], records: list[dict[str, Any]]) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Each part's cases and pairs. Readers take a folder's columns from its first file, so all get all."""
    signals = list(dict.fromkeys(name for record in records for name in record.pop("columns")))
    parts = [t.folder / part for t, record in zip(trials, records, strict=True) for part in record.pop("parts")]
    for part in parts:
        cases, pairs = (read_parquet(part.parent / f"{part.name}-{kind}.parquet") for kind in ("cases", "pairs"))
        own, absent = set(pairs.column_names), pa.nulls(len(pairs), pa.float64())
        columns = {name: pairs[name] for name in pairs.column_names if name not in signals}
        pairs = pa.table(columns | {name: pairs[name] if name in own else absent for name in signals})
        yield cases, pairs


def _describe(fold: Fold, cases: Sequence[Case]) -> dict[str, Any]:
    return {
        "fold": fold.number,
        "training_cases": len(fold.core),
        "development": [cases[index].case_id for index in fold.development],
        "held_out_cases": len(fold.held_out),
        "left_out_as_leaks": len(cases) - len(fold.core) - len(fold.development) - len(fold.held_out),
    }
