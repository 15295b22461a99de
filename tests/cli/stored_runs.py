"""Runs for `evaluate` and `fuse` to read, written in this process so that no test waits for Ray."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from entail_core import load_model
from entail_core.evaluation.outcomes import CAMPAIGN_COLUMNS
from entail_core.evaluation.statistics import total_counts
from entail_core.methods.results import Scored, cases_table, pairs_table
from entail_core.methods.selection import ranks
from entail_core.runs.run_folder import RunFolder
from entail_core.runs.systems import stage_scored_parts
from entail_core.storage.serialization import to_json


def noisy_scores(cases, skill, seed):
    """For each case, noise with `skill` added to its answers."""
    generator = np.random.default_rng(seed)
    return [generator.normal(size=len(case.paragraphs)) + skill * np.array(case.labels) for case in cases]


def unlabelled(cases):
    return [replace(case, entailing=None) for case in cases]


def write_run(folder, cases, scores=None):
    """Without `scores`, they are BM25's."""
    scored = list(load_model("bm25").pipe(cases)) if scores is None else _best_selected(cases, scores)
    return _publish(folder, "score", [(cases_table(scored), pairs_table(scored, []))])


def write_campaign(folder, cases, scores_by_system):
    """The systems are given as (method, seed)."""
    parts = []
    for (method, seed), scores in scores_by_system.items():
        scored = _best_selected(cases, scores)
        tables = [cases_table(scored), pairs_table(scored, [])]
        for field, value in zip(CAMPAIGN_COLUMNS, (method, None, seed, 1), strict=True):
            tables = [table.append_column(field, pa.array([value] * len(table), field.type)) for table in tables]
        parts.append(tables)
    return _publish(folder, "crossval", parts)


def write_table(file, cases, scores, best=None):
    lines = ["case_id,paragraph_id,score"]
    for case, case_scores in zip(cases, scores, strict=True):
        for index in np.argsort(-case_scores)[:best]:
            lines.append(f"{case.case_id},{case.paragraph_ids[index]},{case_scores[index]}")
    file.write_text("\n".join(lines))
    return file


def _best_selected(cases, scores):
    return [
        Scored(case, {}, case_scores, ranks(case_scores), ranks(case_scores) == 1)
        for case, case_scores in zip(cases, scores, strict=True)
    ]


def _publish(folder, job, parts):
    run = RunFolder(folder)
    with run.claim({"job": job}, overwrite=False) as work:
        staged, systems = stage_scored_parts(parts, work)
        metrics = total_counts(next(iter(systems.values()))).as_metrics()
        run.publish(staged, {"metrics.json": to_json(metrics)}, {})
    return folder
