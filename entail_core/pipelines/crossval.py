"""The `crossval` job: fit methods fold by fold, in parallel, and score each fold's held-out cases."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import pyarrow as pa

from entail_core.cases import Case, format_rejected
from entail_core.errors import SettingError
from entail_core.evaluation.folds import Fold
from entail_core.evaluation.outcomes import CAMPAIGN_COLUMNS
from entail_core.formats.shards import Source
from entail_core.llm.settings import Llm
from entail_core.llm.usage import UNANSWERED
from entail_core.methods.base import Method, PaperMethod
from entail_core.methods.llm_stage import can_take_llm
from entail_core.methods.model import Model
from entail_core.methods.results import cases_table, pairs_table
from entail_core.methods.training import require_trainable
from entail_core.pipelines.engine.cluster import require_workers
from entail_core.pipelines.engine.executor import ShardExecutor
from entail_core.pipelines.engine.job import Progress
from entail_core.pipelines.engine.llm_session import LlmSession, asking_through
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
    out: PathLike | Location,
    methods: Sequence[Method],
    split: Callable[[Sequence[Case]], list[Fold]],
    *,
    llm: Llm | None = None,
    workers: int = 1,
    overwrite: bool = False,
    progress: Progress = lambda *_: None,
) -> RunFolder:
    """Run a campaign on Ray. An interrupted one goes on from its finished folds.

    With `llm`, each method that can take one gives a second system, whose name ends in `+llm`.
    """
    if llm and all(isinstance(method, PaperMethod) for method in methods):
        raise SettingError("the papers' methods take no LLM: add --method default or bm25, or leave out --llm")
    started = time.perf_counter()
    run = RunFolder(out)
    cases, rejected = read_labelled(source)
    folds = split(cases)
    for fold in folds:
        require_trainable(cases, fold, methods)
    with run.claim(_identity(methods, workers, cases, folds, llm), overwrite) as work:
        if work is None:
            return run
        trials = _trials(methods, folds, work)
        session = LlmSession(llm, run.location, work) if llm else None
        if waiting := [trial for trial in trials if not trial.is_finished]:
            progress("Starting Ray", 0, None)
            with ray_session(run.location / LOG), asking_through(session) as with_asker:
                pool, trials_at_once = Pool.plan_training(workers, len(waiting))
                encoders = [method.encoder.location for method in methods if method.encoder]
                require_workers(run.location, encoders, bool(encoders))
                progress("Comparing texts", 0, None)
                features, crashed = with_fixed_signals(cases, methods, work)
                _run_trials(
                    [trial.without_crashed(cases, crashed) for trial in waiting],
                    partial(_Trial.run, fitter=Fitter(features, pool), with_asker=with_asker if llm else None),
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
        if session:
            summary["llm"] = session.record(record["replies"] for record in records)
        run.publish(staged, written, summary)
    return run


def _identity(
    methods: Sequence[Method], workers: int, cases: Sequence[Case], folds: Sequence[Fold], llm: Llm | None
) -> dict[str, Any]:
    """What must be the same for a campaign to resume."""
    step_keys = [step.key for method in methods for step in chain(method.fixed_signals())]
    # A decision's digest stands in for its text, which many cases share.
    case_keys = [(replace(case, paragraphs=()), case.decision_digest) for case in cases]
    settings = {"methods": [method.model_dump() for method in methods], "workers": workers}
    return {
        "job": "crossval",
        "settings": {**settings, "llm": llm.model} if llm else settings,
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

    @property
    def is_finished(self) -> bool:
        """A trial in which the LLM left cases unanswered is run again."""
        return self.marker.exists() and UNANSWERED not in json.loads(self.marker.read()).get("replies", ())

    def without_crashed(self, cases: Sequence[Case], crashed: dict[str, str]) -> "_Trial":
        return replace(self, fold=without_crashed(self.fold, cases, crashed), crashed=crashed)

    def run(self, fitter: Fitter, with_asker: Callable[[Model], Model] | None) -> None:
        started = time.perf_counter()
        models, logs = fitter.fit(self.methods, self.fold, self.folder / "encoders")
        fitted = time.perf_counter()
        systems = list(zip(self.methods, models, strict=True))
        if with_asker:
            systems += [_with_llm(method, with_asker(model)) for method, model in systems if _takes_llm(method, model)]
        models = [model for _, model in systems]

        held_out = [fitter.features[index] for index in self.fold.held_out]
        shards = list(in_shards(held_out))
        named_shards = ((str(number), shard) for number, shard in enumerate(shards))
        job = _ScoreHeldOut(self.folder / digest(*(model.fingerprint for model in models)), self.fold, systems)
        if with_asker:
            job.folder.delete_folder()  # What an earlier attempt left unanswered is asked again.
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
            "replies": _count_replies([job.folder / f"{number}-cases.parquet" for number in range(len(shards))]),
            "pool": asdict(fitter.pool),
            "workers": executor.timings.workers,
            "fine_tuning": logs,
            "seconds": {"fit": round(fitted - started, 2), "score": round(time.perf_counter() - fitted, 2)},
        }
        self.marker.write(to_json(record))
        (self.folder / "encoders").delete_folder()


def _takes_llm(method: Method, model: Model) -> bool:
    return can_take_llm(model) and not isinstance(method, PaperMethod)


def _with_llm(method: Method, model: Model) -> tuple[Method, Model]:
    name = f"{method.name}+llm"
    return method.model_copy(update={"name": name}), Model.of(name, model.signals, model.score_column, model.rule)


def _count_replies(cases_files: Sequence[Location]) -> Counter[str]:
    states = (state for file in cases_files for state in read_parquet(file, ["llm"])["llm"].to_pylist())
    return Counter(filter(None, states))


@dataclass(frozen=True)
class _ScoreHeldOut(InMemoryJob):
    """Scores a fold's held-out cases with each of a trial's models."""

    fold: Fold
    systems: list[tuple[Method, Model]]

    @cached_property
    def steps(self) -> Sequence[Step]:
        return merged(model.steps for _, model in self.systems)

    def write(self, name: str, shard: list[CaseFeatures]) -> None:
        pairs = []
        cases = []
        for method, model in self.systems:
            scored = model.decide(shard)
            pairs.append(self._with_campaign_columns(pairs_table(scored, model.columns), method))
            cases.append(self._with_campaign_columns(cases_table(scored), method))
        write_parquet(pa.concat_tables(pairs, promote_options="default"), self.folder / f"{name}-pairs.parquet")
        write_parquet(pa.concat_tables(cases, promote_options="default"), self.folder / f"{name}-cases.parquet")

    def _with_campaign_columns(self, table: pa.Table, method: Method) -> pa.Table:
        encoder = method.encoder.name if method.encoder else None
        values = (method.name, encoder, method.tuning.seed, self.fold.number)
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


def _run_trials(
    trials: Sequence[_Trial], run: Callable[[_Trial], None], at_once: int, on_progress: Callable[[int], None]
) -> None:
    """`on_progress` is told how many trials are left."""
    threads = ThreadPoolExecutor(at_once)
    try:
        on_progress(len(trials))
        futures = [threads.submit(run, trial) for trial in trials]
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
    return {key: value for key, value in record.items() if key not in ("columns", "parts", "crashed", "replies")}


def _describe(fold: Fold, cases: Sequence[Case]) -> dict[str, Any]:
    return {
        "fold": fold.number,
        "training_cases": len(fold.core),
        "development": [cases[index].case_id for index in fold.development],
        "held_out_cases": len(fold.held_out),
        "left_out_as_leaks": len(cases) - len(fold.core) - len(fold.development) - len(fold.held_out),
    }
