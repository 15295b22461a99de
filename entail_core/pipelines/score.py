"""The `score` job: cases in, a run folder out."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from entail_core.cases import Rejected
from entail_core.evaluation.metrics import Counts
from entail_core.formats.inputs import require_cases
from entail_core.formats.shards import Shard, Source
from entail_core.formats.submission import check_tag, format_submission
from entail_core.model import Model
from entail_core.pipelines import scoring
from entail_core.pipelines.resources import Pool
from entail_core.pipelines.session import ray_session
from entail_core.results import Scored, cases_table, pairs_table
from entail_core.run_folder import LOG, METRICS, REJECTED, TABLES, RunFolder, format_rejected, to_json, write_parquet
from entail_core.signals.base import Sheet, Step
from entail_core.storage import Location, PathLike


def score(
    source: Source,
    out: PathLike,
    model: Model,
    *,
    submission: str | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    progress: scoring.Progress = lambda *_: None,
) -> RunFolder:
    """Score on Ray. A finished run is not repeated, and an interrupted one goes on from its finished shards."""
    started = time.perf_counter()
    tag = submission and check_tag(submission)
    run = RunFolder(out)
    identity = {
        "job": "score",
        "settings": {"method": model.method, "rule": model.rule.model_dump()},
        "model_fingerprint": model.fingerprint,
        "input_fingerprint": source.fingerprint,
    }
    with run.claim(identity, overwrite) as work:
        if work:
            progress("Starting Ray", 0, None)
            with ray_session(run.location / LOG, workers):
                limit = min(workers or source.shard_count, source.shard_count)
                pool = Pool.plan(limit) if model.uses_encoder else None
                tallies: list[Tally] = []
                done = 0
                for tally in scoring.run([_Part(part, model, work) for part in source.parts], pool):
                    tallies.append(tally)
                    done += tally.counts["cases"] + len(tally.rejected)
                    progress("Scoring", done, tally.input_size)
            summary = {
                "inputs": source.paths,
                "label_files": source.label_files,
                "pool": pool and asdict(pool),
            }
            _publish(run, work, sorted(tallies, key=lambda tally: tally.number), summary, started)
        if tag:
            cases = pa.concat_tables(run.read_parts("cases", ["case_id", "selected"])).to_pydict()
            answers = dict(zip(cases["case_id"], cases["selected"], strict=True))
            run.add(f"submission-{tag}.txt", format_submission(answers, tag))
    return run


class Tally(BaseModel):
    """What the driver learns of a shard. Stored last, it also marks the shard as done."""

    number: int
    input_size: int
    counts: dict[str, int]
    outcome: Counts
    rejected: list[Rejected]
    seconds: dict[str, float]


@dataclass(frozen=True)
class _Part:
    shards: Iterable[Shard]
    model: Model
    work: Location

    def __iter__(self) -> Iterator["_ScoreShard"]:
        for shard in self.shards:
            yield _ScoreShard(shard, self.model, self.work, _finished(self.work, shard.number))


@dataclass(frozen=True)
class _ScoreShard:
    shard: Shard
    model: Model
    work: Location
    finished: Tally | None

    @property
    def steps(self) -> Sequence[Step]:
        return self.model.steps

    def read(self) -> scoring.Batch:
        cases, rejected = ([], []) if self.finished else self.shard.read()
        return scoring.Batch([Sheet(case) for case in cases], rejected)

    def reduce(self, batch: scoring.Batch) -> Tally:
        if self.finished:
            return self.finished
        number = self.shard.number
        with batch.timing("reduce"):
            scored = self.model.decide(batch.sheets)
            if scored:
                write_parquet(pairs_table(scored, self.model.columns), self.work / _part("pairs", number))
                write_parquet(cases_table(scored), self.work / _part("cases", number))
        labelled = [Counts.of(s.answers, s.case.entailing) for s in scored if s.case.entailing is not None]
        tally = Tally(
            number=number,
            input_size=self.shard.input_size,
            counts={**_count(scored), "labelled_cases": len(labelled), "rejected": len(batch.rejected)},
            outcome=sum(labelled, Counts()),
            rejected=batch.rejected,
            seconds=dict(batch.seconds),
        )
        (self.work / f"{number}.json").write(json.dumps(tally.model_dump()).encode())
        return tally


def _count(scored: Sequence[Scored]) -> dict[str, int]:
    return {
        "cases": len(scored),
        "pairs": sum(len(each.scores) for each in scored),
        "encoder_pairs": sum(int(np.isfinite(each.signals.get("encoder_log_odds", [])).sum()) for each in scored),
        "selected": sum(int(each.selected.sum()) for each in scored),
    }


def _part(table: str, number: int) -> str:
    return f"{table}/part-{number:05}.parquet"


def _finished(work: Location, number: int) -> Tally | None:
    marker = work / f"{number}.json"
    if not marker.exists():
        return None
    tally = Tally.model_validate(json.loads(marker.read()))
    # A run that died while publishing has moved some parts away.
    return tally if all((work / _part(table, number)).exists() for table in TABLES) else None


def _publish(
    run: RunFolder, work: Location, tallies: list[Tally], summary: Mapping[str, object], started: float
) -> None:
    counts: Counter[str] = Counter()
    seconds: Counter[str] = Counter()
    for tally in tallies:
        counts.update(tally.counts)
        seconds.update(tally.seconds)
    rejected = [each for tally in tallies for each in tally.rejected]
    require_cases(counts["cases"], rejected)
    outcome = sum((tally.outcome for tally in tallies), Counts())
    written = {REJECTED: format_rejected(rejected)}
    if outcome.wanted:
        written[METRICS] = to_json(outcome.as_metrics())
    names = [_part(table, tally.number) for tally in tallies if tally.counts["cases"] for table in TABLES]
    times = {stage: round(value, 2) for stage, value in {**seconds, "wall": time.perf_counter() - started}.items()}
    run.publish({name: work / name for name in names}, written, {**summary, "counts": counts, "seconds": times})
