"""The `crossval` job: fit methods fold by fold, in parallel, and score each fold's held-out cases."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import pyarrow as pa

from entail_core.cases import Case
from entail_core.digest import digest
from entail_core.evaluation.folds import Fold
from entail_core.evaluation.outcomes import CAMPAIGN_COLUMNS, COLUMNS_READ, read_outcomes
from entail_core.evaluation.statistics import compare_all, summarise
from entail_core.formats.shards import Source
from entail_core.methods.base import Method
from entail_core.methods.training import require_teachable
from entail_core.model import Model
from entail_core.pipelines import scoring
from entail_core.pipelines.fitting import Fitter, in_shards, read_labelled, with_fixed_signals
from entail_core.pipelines.resources import Pool
from entail_core.pipelines.session import ray_session
from entail_core.results import cases_table, pairs_table
from entail_core.run_folder import (
    COMPARISONS,
    LOG,
    METRICS,
    REJECTED,
    TABLES,
    RunFolder,
    format_rejected,
    read_parquet,
    to_json,
    write_parquet,
)
from entail_core.signals.base import Sheet, Step, chain, merged
from entail_core.storage import Location, PathLike


def crossval(
    source: Source,
    out: PathLike,
    methods: Sequence[Method],
    split: Callable[[Sequence[Case]], list[Fold]],
    *,
    workers: int = 1,
    overwrite: bool = False,
    progress: scoring.Progress = lambda *_: None,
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
        "input_fingerprint": digest(*cases, *folds),
    }
    with run.claim(identity, overwrite) as work:
        if work is None:
            return run
        trials = _trials(methods, folds, work)
        if waiting := [trial for trial in trials if not trial.marker.exists()]:
            progress("Starting Ray", 0, None)
            with ray_session(run.location / LOG):
                pool, room = Pool.plan_training(workers, len(waiting))
                progress("Comparing texts", 0, None)
                fitter = Fitter(with_fixed_signals(cases, methods, work), pool)
                _run_trials(waiting, fitter, room, lambda left: progress("Folds", len(trials) - left, len(trials)))
        progress("Comparing methods", 0, None)
        records = [json.loads(trial.marker.read()) for trial in trials]
        moved = _with_one_schema(trials, records, work / "result")
        parts = [
            [read_parquet(f, COLUMNS_READ) for n, f in moved.items() if n.startswith(t)] for t in ("cases", "pairs")
        ]
        systems = read_outcomes(zip(*parts, strict=True), "")
        written = {
            METRICS: to_json({name: summarise(outcomes) for name, outcomes in systems.items()}),
            COMPARISONS: to_json(compare_all(systems)),
            REJECTED: format_rejected(rejected),
        }
        summary = {
            "inputs": source.paths,
            "label_files": source.label_files,
            "counts": {"cases": len(cases), "folds": len(folds), "rejected": len(rejected)},
            "folds": [_describe(fold, cases) for fold in folds],
            "trials": records,
            "seconds": {"wall": round(time.perf_counter() - started, 2)},
        }
        run.publish(moved, written, summary)
    return run


@dataclass(frozen=True)
class _Trial:
    """One fold of the methods that have an encoder and a seed in common: the unit of parallel work and of resuming."""

    fold: Fold
    methods: list[Method]
    folder: Location

    @property
    def marker(self) -> Location:
        return self.folder / "done.json"

    def run(self, fitter: Fitter) -> None:
        start = time.perf_counter()
        models, histories = fitter.fit(self.methods, self.fold, self.folder / "encoders")
        fitted = time.perf_counter()
        held_out = in_shards([fitter.sheets[index] for index in self.fold.held_out])
        shards = [_HeldOut(self, number, own, models) for number, own in enumerate(held_out)]
        pending = (step for step in shards[0].steps if step.key not in shards[0].sheets[0].results)
        pool = replace(fitter.pool, size=min(fitter.pool.size, len(shards)))
        list(scoring.run([[shard] for shard in shards], pool if any(s.signal.uses_encoder for s in pending) else None))
        record = {
            "fold": self.fold.number,
            "seed": self.methods[0].tuning.seed,
            "encoder": next((method.encoder.name for method in self.methods if method.encoder), None),
            "rules": {model.method: model.rule.model_dump() for model in models},
            "columns": list(dict.fromkeys(name for model in models for name in model.columns)),
            "shards": len(shards),
            "pool": asdict(fitter.pool),
            "fine_tuning": histories,
            "seconds": {"fit": round(fitted - start, 2), "score": round(time.perf_counter() - fitted, 2)},
        }
        self.marker.write(to_json(record))
        (self.folder / "encoders").delete_folder()


@dataclass(frozen=True)
class _HeldOut:
    trial: _Trial
    number: int
    sheets: list[Sheet]
    models: list[Model]

    @cached_property
    def steps(self) -> Sequence[Step]:
        return merged(model.steps for model in self.models)

    def read(self) -> scoring.Batch:
        return scoring.Batch(self.sheets)

    def reduce(self, batch: scoring.Batch) -> None:
        tables = defaultdict(list)
        for method, model in zip(self.trial.methods, self.models, strict=True):
            scored = model.decide(batch.sheets)
            values = (method.name, method.encoder and method.encoder.name, method.tuning.seed, self.trial.fold.number)
            for name, table in (("pairs", pairs_table(scored, model.columns)), ("cases", cases_table(scored))):
                for field, value in zip(CAMPAIGN_COLUMNS, values, strict=True):
                    table = table.append_column(field, pa.repeat(pa.scalar(value, field.type), len(table)))
                tables[name].append(table)
        for name, own in tables.items():
            table = pa.concat_tables(own, promote_options="default")
            write_parquet(table, self.trial.folder / f"{name}-{self.number}.parquet")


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


def _with_one_schema(trials: Sequence[_Trial], records: list[dict[str, Any]], folder: Location) -> dict[str, Location]:
    """Readers take a folder's columns from its first file, so every file gets every method's signals."""
    signals = list(dict.fromkeys(name for record in records for name in record["columns"]))
    shards = [(trial, n) for trial, record in zip(trials, records, strict=True) for n in range(record["shards"])]
    files = {}
    for number, (trial, shard) in enumerate(shards):
        for kind in TABLES:
            table = read_parquet(trial.folder / f"{kind}-{shard}.parquet")
            if kind == "pairs":
                columns = {name: table[name] for name in table.column_names if name not in signals}
                absent = pa.nulls(len(table), pa.float64())
                table = pa.table(
                    columns | {name: table[name] if name in table.column_names else absent for name in signals}
                )
            name = f"{kind}/part-{number:05}.parquet"
            files[name] = folder / name
            write_parquet(table, files[name])
    return files


def _describe(fold: Fold, cases: Sequence[Case]) -> dict[str, Any]:
    return {
        "fold": fold.number,
        "training_cases": len(fold.core),
        "development": [cases[index].case_id for index in fold.development],
        "held_out_cases": len(fold.held_out),
        "left_out_as_leaks": len(cases) - len(fold.core) - len(fold.development) - len(fold.held_out),
    }
