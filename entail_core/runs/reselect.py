"""Apply another selection rule to a stored run's scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import TypeAdapter

from entail_core.errors import OutputError
from entail_core.evaluation.statistics import total_counts
from entail_core.methods.selection import AnyRule, chosen_rule
from entail_core.runs.output_folder import OutputFolder
from entail_core.runs.run_folder import RunFolder
from entail_core.runs.systems import campaign_files, stage_scored_parts
from entail_core.storage.location import PathLike
from entail_core.storage.output_names import METRICS, REJECTED
from entail_core.storage.serialization import to_json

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
            counts = total_counts(systems[""])  # A run of `score` has one system, which has no name.
            if counts.wanted:
                written[METRICS] = to_json(counts.as_metrics())
        selected = sum(len(outcome.selected) for outcomes in systems.values() for outcome in outcomes)
        summary = {name: record[name] for name in _COPIED_FROM_RECORD if name in record}
        summary["counts"] = record["counts"] | {"selected": selected}
        run.publish(staged, written, summary)
    return run


def _with_new_rules(record: dict[str, Any], choices: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of run.json's content, with `choices` applied to its rules.

    Each fold of a campaign has fitted its own rules. `at_least` alone adjusts each of them, and any other choice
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
    return _RULE.validate_python(trial["rules"][pair["method"]])


def _was_scored_in(trial: Mapping[str, Any], pair: Mapping[str, Any]) -> bool:
    return (
        trial["fold"] == pair["fold"]
        and trial["seed"] == pair["seed"]
        and pair["method"] in trial["rules"]
        and pair["encoder"] in (None, trial["encoder"])
    )


def _reselect_part(cases: pa.Table, pairs: pa.Table, record: Mapping[str, Any]) -> tuple[pa.Table, pa.Table]:
    """Both tables, with new `selected` columns."""
    ranks = pairs["rank"].to_numpy()
    scores = pairs["score"].to_numpy()
    paragraph_ids = pairs["paragraph_id"].to_numpy()
    flags, answers = [], []
    for rows in _rows_by_case(pairs):
        first_pair = pairs.slice(rows[0], 1).to_pylist()[0]
        rule = _rule_for(first_pair, record)
        columns = {name: pairs[name].take(rows).to_numpy() for name in rule.needs}
        is_selected = rule.select(scores[rows], columns)
        selected_rows = sorted(rows[is_selected], key=lambda row: ranks[row])
        flags.append(is_selected)
        answers.append(paragraph_ids[selected_rows].tolist())
    return _with_selected(cases, answers), _with_selected(pairs, np.concatenate(flags))


def _rows_by_case(pairs: pa.Table) -> list[np.ndarray]:
    """A case's pairs lie together, so the next case starts wherever the case id or the method changes."""
    keys = [pairs[name].to_numpy() for name in ("case_id", "method") if name in pairs.column_names]
    differs_from_next = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return np.split(np.arange(len(pairs)), np.flatnonzero(differs_from_next) + 1)


def _with_selected(table: pa.Table, values: Any) -> pa.Table:
    field = table.field("selected")
    return table.set_column(table.column_names.index("selected"), field, pa.array(values, field.type))
