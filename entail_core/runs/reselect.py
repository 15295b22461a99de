"""Apply another selection rule to a stored run's scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import TypeAdapter

from entail_core.errors import OutputError
from entail_core.evaluation.outcomes import case_bounds
from entail_core.evaluation.statistics import total_counts
from entail_core.methods.selection import AnyRule, chosen_rule
from entail_core.runs.output_folder import OutputFolder
from entail_core.runs.run_folder import RunFolder
from entail_core.runs.systems import campaign_files, stage_scored_parts
from entail_core.storage.location import PathLike
from entail_core.storage.output_names import METRICS, REJECTED
from entail_core.storage.serialization import to_json

FUSED = "fused"
"""What a fused run's record calls its one system, where a campaign's has the name of a method."""
_RULE: TypeAdapter[AnyRule] = TypeAdapter(AnyRule)
_COPIED_FROM_RECORD = ("inputs", "label_files", "folds", "trials")


def reselect(source: PathLike, out: PathLike, choices: Mapping[str, Any], overwrite: bool = False) -> RunFolder:
    """Write a run with the scores of `source`, and the answers of the rule that `choices` sets."""
    stored = OutputFolder(source).require_scored_cases()
    run = RunFolder(out)
    if run.location == stored.location:
        raise OutputError("the new answers need a folder of their own: choose another --out")
    record = _with_new_rules(stored.record, choices)
    identity = {name: record[name] for name in ("job", "model_fingerprint", "input_fingerprint", "settings")}
    identity["selected_from"] = record["key"]
    with run.claim(identity, overwrite) as work:
        if work is None:
            return run
        parts = zip(stored.read_parts("cases"), stored.read_parts("pairs"), strict=True)
        staged, systems = stage_scored_parts((_reselect_part(cases, pairs, record) for cases, pairs in parts), work)

        written = {REJECTED: (stored.location / REJECTED).read()}
        if record["job"] == "crossval":
            written |= campaign_files(systems)
        else:
            counts = total_counts(systems[""])  # Any other run has one system, which has no name.
            if counts.wanted:
                written[METRICS] = to_json(counts.as_metrics())
        selected = sum(len(outcome.selected) for outcomes in systems.values() for outcome in outcomes)
        summary = {name: record[name] for name in _COPIED_FROM_RECORD if name in record}
        summary["counts"] = record["counts"] | {"selected": selected}
        run.publish(staged, written, summary)
    return run


def _with_new_rules(record: dict[str, Any], choices: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of run.json's content, with `choices` applied to its rules.

    Each fold of a campaign or a fusion has its own rules. `at_least` alone adjusts each of them, and any other choice
    replaces them all with one rule.
    """

    def with_choices(rule: dict[str, Any] | None) -> dict[str, Any]:
        return chosen_rule(_RULE.validate_python(rule) if rule else None, choices).model_dump()

    settings = record["settings"]
    keeps_fitted_rules = "rule" not in settings and set(choices) == {"at_least"}
    if not keeps_fitted_rules:
        return record | {"settings": settings | {"rule": with_choices(settings.get("rule"))}}
    trials = []
    for trial in record["trials"]:
        rules = {method: with_choices(rule) for method, rule in trial["rules"].items()}
        trials.append(trial | {"rules": rules})
    return record | {"settings": settings | dict(choices), "trials": trials}


def _rule_for(pair: Mapping[str, Any], record: Mapping[str, Any]) -> AnyRule:
    """The run's one rule if it has one. Otherwise the rule that was fitted for this pair's system and fold."""
    if rule := record["settings"].get("rule"):
        return _RULE.validate_python(rule)
    trial = next(trial for trial in record["trials"] if _was_scored_in(trial, pair))
    return _RULE.validate_python(trial["rules"][pair.get("method", FUSED)])


def _was_scored_in(trial: Mapping[str, Any], pair: Mapping[str, Any]) -> bool:
    return (
        trial["fold"] == pair["fold"]
        and trial.get("seed") == pair.get("seed")
        and pair.get("method", FUSED) in trial["rules"]
        and pair.get("encoder") in (None, trial.get("encoder"))
    )


def _reselect_part(cases: pa.Table, pairs: pa.Table, record: Mapping[str, Any]) -> tuple[pa.Table, pa.Table]:
    """Both tables, with new `selected` columns."""
    ranks = pairs["rank"].to_numpy()
    scores = pairs["score"].to_numpy()
    paragraph_ids = pairs["paragraph_id"].to_numpy()
    flags, answers = [], []
    for start, end in case_bounds(pairs):
        rows = np.arange(start, end)
        first_pair = pairs.slice(start, 1).to_pylist()[0]
        rule = _rule_for(first_pair, record)
        columns = {name: pairs[name].take(rows).to_numpy() for name in rule.needs}
        is_selected = rule.select(scores[rows], columns)
        selected_rows = sorted(rows[is_selected], key=lambda row: ranks[row])
        flags.append(is_selected)
        answers.append(paragraph_ids[selected_rows].tolist())
    return _with_selected(cases, answers), _with_selected(pairs, np.concatenate(flags))


def _with_selected(table: pa.Table, values: Any) -> pa.Table:
    field = table.field("selected")
    return table.set_column(table.column_names.index("selected"), field, pa.array(values, field.type))
