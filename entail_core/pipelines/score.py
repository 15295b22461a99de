"""The `score` job: cases in, a run folder out."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any, ClassVar

import numpy as np

from entail_core.cases import Rejected, format_rejected
from entail_core.evaluation.metrics import Counts
from entail_core.formats.shards import Shard, Source, require_cases
from entail_core.llm.settings import Llm
from entail_core.llm.usage import UNANSWERED
from entail_core.methods.llm_stage import with_llm_stage
from entail_core.methods.model import Model
from entail_core.methods.results import Scored, cases_table, pairs_table
from entail_core.pipelines.engine.cluster import require_workers
from entail_core.pipelines.engine.executor import ShardExecutor
from entail_core.pipelines.engine.job import Batch, Job, Progress
from entail_core.pipelines.engine.llm_session import LlmSession, asking_through
from entail_core.pipelines.engine.resources import Pool
from entail_core.pipelines.engine.session import ray_session
from entail_core.runs.run_folder import RunFolder
from entail_core.signals.base import CaseFeatures, Step
from entail_core.signals.llm_choice import count_replies
from entail_core.storage.crash_guard import CrashGuard
from entail_core.storage.location import Location, PathLike
from entail_core.storage.output_names import LOG, METRICS, REJECTED, TABLES
from entail_core.storage.serialization import to_json, write_parquet


def score(
    source: Source,
    out: PathLike | Location,
    model: Model,
    *,
    llm: Llm | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    progress: Progress = lambda *_: None,
) -> RunFolder:
    """Score on Ray. A finished run is not repeated, and an interrupted one goes on from its finished shards."""
    started = time.perf_counter()
    run = RunFolder(out)
    if llm:
        model = with_llm_stage(model)
    settings = {"method": model.method, "rule": model.rule.model_dump()}
    identity = {
        "job": "score",
        "settings": {**settings, "llm": llm.model} if llm else settings,
        "model_fingerprint": model.fingerprint,
        "input_fingerprint": source.fingerprint,
    }
    with run.claim(identity, overwrite) as work:
        if work is None:
            return run
        session = LlmSession(llm, run.location, work) if llm else None
        progress("Starting Ray", 0, None)
        with ray_session(run.location / LOG, workers), asking_through(session) as with_asker:
            require_workers(run.location, [*source.read_by_workers, *model.encoder_folders], model.uses_encoder)
            progress("Sharding", 0, None)
            shards = ((f"part-{number:05}.parquet", shard) for number, shard in enumerate(source.shards))
            job = _Scoring(work, with_asker(model))
            job.reopen_unanswered_shards()
            executor = ShardExecutor(job, shards, partial(Pool.plan, workers=workers))
            shard_summaries: dict[str, ShardSummary] = {}
            for name, shard_summary in executor:
                shard_summaries[name] = shard_summary
                progress("Scoring", len(shard_summaries), executor.size)
        summary = {
            "inputs": source.paths,
            "label_files": source.label_files,
            "pool": asdict(executor.pool) if executor.pool else None,
            **executor.timings.summary(started),
        }
        if session:
            summary["llm"] = session.record(shard.replies for shard in shard_summaries.values())
        _publish(run, dict(sorted(shard_summaries.items())), summary)
    return run


@dataclass
class ShardSummary:
    """What a worker returns for a scored shard. The scores themselves stay in the shard's Parquet files."""

    counts: dict[str, int]
    outcome: Counts
    """The answers of the labelled cases, counted against their labels."""
    rejected: list[Rejected]
    replies: dict[str, int] = field(default_factory=dict)
    """How many cases the LLM answered, and how many it left unanswered."""


@dataclass(frozen=True)
class _Scoring(Job[Shard, dict[str, str], ShardSummary]):
    """Each batch carries its cases' input paths by case id, to say where a case that crashed came from."""

    model: Model
    result_type: ClassVar[Any] = ShardSummary

    @property
    def steps(self) -> Sequence[Step]:
        return self.model.steps

    def reopen_unanswered_shards(self) -> None:
        """After an interruption, a finished shard is run again if the LLM left one of its cases unanswered."""
        if not self.asks_llm:
            return
        for name in self.finished_shards():
            summary, _ = self.read_receipt(name)
            if UNANSWERED in summary.replies:
                self.discard_receipt(name)

    def read(self, shard: Shard, guard: CrashGuard) -> Batch[dict[str, str]]:
        cases, rejected = shard.read(guard)
        paths = {item.case_id: item.path for item in shard.items if item.case_id}
        return Batch(paths, [CaseFeatures(case) for case in cases], rejected)

    def reduce(self, name: str, batch: Batch[dict[str, str]]) -> ShardSummary:
        scored = self.model.decide(batch.features)
        if scored:
            write_parquet(pairs_table(scored, self.model.columns), self.folder / "pairs" / name)
            write_parquet(cases_table(scored), self.folder / "cases" / name)
        paths = batch.carried
        rejected = list(batch.rejected)
        for case, reason in batch.crashed:
            rejected.append(Rejected(paths[case.case_id], f"case {case.case_id}: {reason}", case.case_id))
        labelled = [
            Counts.of(result.answers, result.case.entailing) for result in scored if result.case.entailing is not None
        ]
        counts = {**_count(scored), "labelled_cases": len(labelled), "rejected": len(rejected)}
        return ShardSummary(
            counts, sum(labelled, Counts()), rejected, count_replies(result.signals for result in scored)
        )


def _count(scored: Sequence[Scored]) -> dict[str, int]:
    return {
        "cases": len(scored),
        "pairs": sum(len(result.scores) for result in scored),
        "encoder_pairs": sum(map(_encoder_pair_count, scored)),
        "selected": sum(int(result.selected.sum()) for result in scored),
    }


def _encoder_pair_count(result: Scored) -> int:
    """The pairs that the encoder did not read have no finite score from it."""
    return int(np.isfinite(result.signals.get("encoder_log_odds", [])).sum())


def _publish(run: RunFolder, shards: Mapping[str, ShardSummary], summary: Mapping[str, object]) -> None:
    """Add up the shards' summaries, and move their files into place."""
    counts: Counter[str] = Counter()
    outcome = Counts()
    rejected: list[Rejected] = []
    staged: list[str] = []
    for name, shard in shards.items():
        counts.update(shard.counts)
        outcome += shard.outcome
        rejected += shard.rejected
        if shard.counts["cases"]:
            staged += [f"{table}/{name}" for table in TABLES]
    if not counts["cases"]:
        run.discard_work()
    require_cases(counts["cases"], rejected)
    written = {REJECTED: format_rejected(rejected)}
    if outcome.wanted:
        written[METRICS] = to_json(outcome.as_metrics())
    run.publish(staged, written, {**summary, "counts": counts})
