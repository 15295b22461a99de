"""The `score` job: cases in, a run folder out."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from entail_core.cases import Rejected, format_rejected
from entail_core.evaluation.metrics import Counts
from entail_core.formats.shards import Shard, Source, require_cases
from entail_core.methods.model import Model
from entail_core.methods.results import Scored, cases_table, pairs_table
from entail_core.pipelines.engine.cluster import require_workers
from entail_core.pipelines.engine.executor import ShardExecutor
from entail_core.pipelines.engine.job import Batch, Job, Progress
from entail_core.pipelines.engine.resources import Pool
from entail_core.pipelines.engine.session import ray_session
from entail_core.runs.run_folder import RunFolder
from entail_core.signals.base import CaseFeatures, Step
from entail_core.storage.crash_guard import CrashGuard
from entail_core.storage.location import PathLike
from entail_core.storage.output_names import LOG, METRICS, REJECTED, TABLES
from entail_core.storage.serialization import to_json, write_parquet


def score(
    source: Source,
    out: PathLike,
    model: Model,
    *,
    overwrite: bool = False,
    workers: int | None = None,
    progress: Progress = lambda *_: None,
) -> RunFolder:
    """Score on Ray. A finished run is not repeated, and an interrupted one goes on from its finished shards."""
    started = time.perf_counter()
    run = RunFolder(out)
    identity = {
        "job": "score",
        "settings": {"method": model.method, "rule": model.rule.model_dump()},
        "model_fingerprint": model.fingerprint,
        "input_fingerprint": source.fingerprint,
    }
    with run.claim(identity, overwrite) as work:
        if work is None:
            return run
        progress("Starting Ray", 0, None)
        with ray_session(run.location / LOG, workers):
            require_workers(run.location, [*source.read_by_workers, *model.encoder_folders], model.uses_encoder)
            progress("Sharding", 0, None)
            shards = ((f"part-{number:05}.parquet", shard) for number, shard in enumerate(source.shards))
            pipeline = ShardExecutor(_Scoring(work, model), shards, partial(Pool.plan, workers=workers))
            tallies: dict[str, ShardSummary] = {}
            for name, tally in pipeline:
                tallies[name] = tally
                progress("Scoring", len(tallies), pipeline.size)
        summary = {
            "inputs": source.paths,
            "label_files": source.label_files,
            "pool": pipeline.pool and asdict(pipeline.pool),
            **pipeline.timings.summary(started),
        }
        _publish(run, dict(sorted(tallies.items())), summary)
    return run


@dataclass
class ShardSummary:
    """What the driver learns of a shard."""

    counts: dict[str, int]
    outcome: Counts
    rejected: list[Rejected]


@dataclass(frozen=True)
class _Scoring(Job[Shard, dict[str, str], ShardSummary]):
    """A batch carries each case's path, by its id."""

    model: Model
    result_type: ClassVar[Any] = ShardSummary

    @property
    def steps(self) -> Sequence[Step]:
        return self.model.steps

    def read(self, shard: Shard, guard: CrashGuard) -> Batch[dict[str, str]]:
        cases, rejected = shard.read(guard)
        paths = {item.case_id: item.path for item in shard.items if item.case_id}
        return Batch(paths, [CaseFeatures(case) for case in cases], rejected)

    def reduce(self, name: str, batch: Batch[dict[str, str]]) -> ShardSummary:
        scored = self.model.decide(batch.features)
        if scored:
            write_parquet(pairs_table(scored, self.model.columns), self.folder / "pairs" / name)
            write_parquet(cases_table(scored), self.folder / "cases" / name)
        rejected = batch.rejected + [
            Rejected(batch.carried[case.case_id], f"case {case.case_id}: {reason}", case.case_id)
            for case, reason in batch.crashed
        ]
        labelled = [Counts.of(s.answers, s.case.entailing) for s in scored if s.case.entailing is not None]
        counts = {**_count(scored), "labelled_cases": len(labelled), "rejected": len(rejected)}
        return ShardSummary(counts, sum(labelled, Counts()), rejected)


def _count(scored: Sequence[Scored]) -> dict[str, int]:
    return {
        "cases": len(scored),
        "pairs": sum(len(each.scores) for each in scored),
        "encoder_pairs": sum(int(np.isfinite(each.signals.get("encoder_log_odds", [])).sum()) for each in scored),
        "selected": sum(int(each.selected.sum()) for each in scored),
    }


def _publish(run: RunFolder, tallies: Mapping[str, ShardSummary], summary: Mapping[str, object]) -> None:
    counts: Counter[str] = Counter()
    for tally in tallies.values():
        counts.update(tally.counts)
    rejected = [each for tally in tallies.values() for each in tally.rejected]
    if not counts["cases"]:
        run.discard_work()
    require_cases(counts["cases"], rejected)
    outcome = sum((tally.outcome for tally in tallies.values()), Counts())
    written = {REJECTED: format_rejected(rejected)}
    if outcome.wanted:
        written[METRICS] = to_json(outcome.as_metrics())
    staged = [f"{table}/{name}" for name, tally in tallies.items() if tally.counts["cases"] for table in TABLES]
    run.publish(staged, written, {**summary, "counts": counts})
