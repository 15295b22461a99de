"""Another rule for a stored run's scores."""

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


def reselect(source: PathLike, out: PathLike, choices: Mapping[str, Any], overwrite: bool = False) -> RunFolder:
    """Write a run with the scores of `source`, and the answers of the rule that `choices` sets."""
    stored, run = OutputFolder(source).require_scored_cases(), RunFolder(out)
    record = stored.record
    if run.location == stored.location:
        raise OutputError("the new answers need a folder of their own: choose another --out")
    record = _with_new_rules(record, choices)
    identity = {name: record[name] for name in ("job", "model_fingerprint", "input_fingerprint", "settings")}
    identity["selected_from"] = record["key"]
    with run.claim(identity, overwrite) as work:
        if work is None:
            return run
        parts = zip(stored.read_parts("cases"), stored.read_parts("pairs"), strict=True)
        staged, systems = stage_scored_parts((_selected(cases, pairs, record) for cases, pairs in parts), work)
        selected = sum(len(outcome.selected) for outcomes in systems.values() for outcome in outcomes)
        written = {REJECTED: (stored.location / REJECTED).read()}
        if record["job"] == "crossval":
            written |= campaign_files(systems)
        elif (outcome := total_counts(systems[""])).wanted:
            written[METRICS] = to_json(outcome.as_metrics())
        summary = {name: record[name] for name in ("inputs", "label_files", "folds", "trials") if name in record}
        run.publish(staged, written, summary | {"counts": record["counts"] | {"selected": selected}})
    return run


def _with_new_rules(record: dict[str, Any], choices: Mapping[str, Any]) -> dict[str, Any]:
    """Each fold of a campaign has fitted its own rules, which `at_least` alone must keep."""

    def changed(rule: dict[str, Any] | None) -> dict[str, Any]:
        return chosen_rule(_RULE.validate_python(rule) if rule else None, choices).model_dump()

    settings = record["settings"]
    if "rule" in settings or set(choices) != {"at_least"}:
        return record | {"settings": settings | {"rule": changed(settings.get("rule"))}}
    trials = [
        trial | {"rules": {method: changed(rule) for method, rule in trial["rules"].items()}}
        for trial in record["trials"]
    ]
    return record | {"settings": settings | dict(choices), "trials": trials}


def _rule_for(pair: Mapping[str, Any], record: Mapping[str, Any]) -> AnyRule:
    if rule := record["settings"].get("rule"):
        return _RULE.validate_python(rule)
    fitted = (
        trial["rules"][pair["method"]]
        for trial in record["trials"]
        if (trial["fold"], trial["seed"]) == (pair["fold"], pair["seed"])
        and pair["method"] in trial["rules"]
        and pair["encoder"] in (None, trial["encoder"])
    )
    return _RULE.validate_python(next(fitted))


def _selected(cases: pa.Table, pairs: pa.Table, record: Mapping[str, Any]) -> tuple[pa.Table, pa.Table]:
    """A case's pairs lie together, in the order of the cases."""
    ranks, scores, names = (pairs[name].to_numpy() for name in ("rank", "score", "paragraph_id"))
    keys = [pairs[name].to_numpy() for name in ("case_id", "method") if name in pairs.column_names]
    starts = np.flatnonzero(np.any([key[1:] != key[:-1] for key in keys], axis=0)) + 1
    flags, answers = [], []
    for own in np.split(np.arange(len(pairs)), starts):
        rule = _rule_for(pairs.slice(own[0], 1).to_pylist()[0], record)
        columns = {name: pairs[name].take(own).to_numpy() for name in rule.needs}
        flags.append(rule.select(scores[own], columns))
        answers.append(sorted(own[flags[-1]], key=lambda index: ranks[index]))

    def replaced(table: pa.Table, values: Any) -> pa.Table:
        field = table.field("selected")
        return table.set_column(table.column_names.index("selected"), field, pa.array(values, field.type))

    return replaced(cases, [names[own].tolist() for own in answers]), replaced(pairs, np.concatenate(flags))
