"""The `fuse` job: several systems' rankings in, one run folder out. It needs no Ray."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
from pydantic import ValidationError

from entail_core.errors import InputError, OutputError, SettingError
from entail_core.evaluation.outcomes import CAMPAIGN_COLUMNS
from entail_core.evaluation.statistics import total_counts
from entail_core.formats.labels import Labels
from entail_core.methods import combining
from entail_core.methods.combining import Pooled
from entail_core.methods.results import CASES_SCHEMA, Scored, cases_table, pairs_table
from entail_core.methods.selection import AnyRule, chosen_rule, ranks
from entail_core.methods.stacking import Stacker, Weights
from entail_core.runs.loading import BEST_ONLY, load
from entail_core.runs.output_folder import OutputFolder
from entail_core.runs.pooling import chosen_systems, coverage_notes, pool_cases
from entail_core.runs.reselect import FUSED
from entail_core.runs.run_folder import RunFolder
from entail_core.runs.systems import stage_scored_parts
from entail_core.settings import first_problem
from entail_core.storage.digest import digest
from entail_core.storage.location import Location, PathLike
from entail_core.storage.output_names import METRICS, REJECTED, WEIGHTS
from entail_core.storage.serialization import to_json
from entail_core.text.terms import Floats

_CASES_IN_A_PART = 1_000


@dataclass(frozen=True)
class Recipe:
    """What the user asked for."""

    by: str | None = None
    """`weights`, `rank`, `vote` or `mean`. The default is weights if any case has a label, and otherwise rank."""
    systems: Sequence[str] = ()
    """Patterns for the names of the systems to use."""
    folds: int = 10
    weights_from: PathLike | None = None
    """An earlier result, whose weights are used as they are."""
    rule_choices: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class _Fusion:
    scores: Sequence[Floats]
    folds: Sequence[int | None]
    """The fold that held each case out; None where nothing was fitted to its label."""
    rules: dict[int | None, AnyRule]
    """By fold."""
    weights: Weights | None = None


def fuse(
    paths: Sequence[PathLike], out: PathLike, recipe: Recipe, labels: Labels | None = None, overwrite: bool = False
) -> RunFolder:
    run = RunFolder(out)
    inputs = list(map(Location.of, paths))
    if run.location in inputs or (recipe.weights_from and run.location == Location.of(recipe.weights_from)):
        raise OutputError("the fused run needs a folder of its own: choose another --out")
    given_weights = _read_weights(recipe.weights_from) if recipe.weights_from else None
    loaded = load(paths, labels)
    systems = chosen_systems(loaded.systems, recipe.systems)
    names = list(systems)
    pool = pool_cases(systems, loaded)
    notes = [*loaded.notes, *coverage_notes(systems, pool, loaded)]
    has_labels = any(pooled.case.entailing for pooled in pool)
    if labels and not has_labels:
        raise InputError(f"{labels.path} labels none of the runs' cases, whose ids are such as {pool[0].case.case_id}")
    by = recipe.by or ("weights" if has_labels or given_weights else "rank")
    if recipe.weights_from and given_weights:
        given_weights = given_weights.for_systems(names, pool)
        notes += _given_weights_notes(given_weights, names, pool, recipe.weights_from)
    elif by == "weights" and not has_labels:
        raise SettingError("fitting weights needs labels: give --labels, or --weights from a fusion of labelled runs")

    choices = dict(recipe.rule_choices or {})
    fusion = _fusion(pool, names, by, given_weights, recipe.folds)
    if choices:
        fusion = replace(fusion, rules={fold: chosen_rule(rule, choices) for fold, rule in fusion.rules.items()})

    identity = {
        "job": "fuse",
        "settings": {"method": f"fusion ({by})", "by": by, "systems": names, "folds": recipe.folds, **choices},
        "model_fingerprint": digest(by, given_weights),
        "input_fingerprint": digest(*map(_fingerprint, pool)),
    }
    summary = {"inputs": list(map(str, inputs)), "label_files": [labels.path] if labels else [], "notes": notes}
    with run.claim(identity, overwrite) as work:
        if work is not None:
            _publish(run, work, pool, fusion, summary)
    return run


def _fusion(pool: Sequence[Pooled], names: Sequence[str], by: str, weights: Weights | None, folds: int) -> _Fusion:
    no_folds = [None] * len(pool)
    if weights:
        return _Fusion(list(map(weights.probabilities, pool)), no_folds, {None: weights.rule})
    if by == "weights":
        return _out_of_fold(pool, names, folds)
    if by == "vote":
        return _Fusion(list(map(combining.vote, pool)), no_folds, {None: combining.MAJORITY})
    if by == "mean":
        scores = list(map(combining.mean_score, pool))
        return _Fusion(scores, no_folds, {None: combining.rule_for_as_many(pool, scores)})
    return _Fusion(list(map(combining.reciprocal_rank, pool)), no_folds, {None: BEST_ONLY})


def _out_of_fold(pool: Sequence[Pooled], names: Sequence[str], most_folds: int) -> _Fusion:
    """A labelled case is scored by weights that never saw it, and any other case by those from all the labels."""
    stacker = Stacker(pool, names)
    folds: list[int | None] = [None] * len(pool)
    weights: dict[int | None, Weights] = {}
    for number, held_out in enumerate(stacker.folds(most_folds), 1):
        weights[number] = stacker.fit(held_out)
        for index in held_out:
            folds[index] = number
    weights[None] = stacker.fit()
    scores = [weights[fold].probabilities(pooled) for fold, pooled in zip(folds, pool, strict=True)]
    return _Fusion(scores, folds, {fold: fitted.rule for fold, fitted in weights.items()}, weights[None])


def _read_weights(folder: PathLike) -> Weights:
    run = OutputFolder(folder).require_complete()
    try:
        if content := run.read_json(WEIGHTS):
            return Weights.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{run.location / WEIGHTS} is damaged: {first_problem(error)}") from error
    except ValueError as error:
        raise InputError(f"{run.location / WEIGHTS} is not valid JSON") from error
    raise InputError(
        f"{run.location} has no fitted weights: give the folder that `entail fuse` made from labelled runs"
    )


def _given_weights_notes(weights: Weights, names: Sequence[str], pool: Sequence[Pooled], source: PathLike) -> list[str]:
    notes = [
        f"{name} takes the weights of {system.name}."
        for name, system in zip(names, weights.systems, strict=True)
        if name != system.name
    ]
    parts = OutputFolder(source).read_parts("cases", ["fragment", "entailing"])
    fitted_on = {row["fragment"] for part in parts for row in part.to_pylist() if row["fragment"] and row["entailing"]}
    if seen := [pooled for pooled in pool if pooled.case.entailing and pooled.case.fragment in fitted_on]:
        notes.append(f"The weights were fitted on {len(seen):,} of these cases, so the figures are not held out.")
    return notes


def _fingerprint(pooled: Pooled) -> str:
    arrays = (pooled.scores, pooled.ranks, pooled.selected)
    return digest(pooled.case, *(array.tobytes().hex() for array in arrays))


def _publish(run: RunFolder, work: Location, pool: Sequence[Pooled], fusion: _Fusion, summary: dict[str, Any]) -> None:
    staged, systems = stage_scored_parts(_parts(pool, fusion), work)
    (outcomes,) = systems.values()
    written = {REJECTED: b""}
    if (total := total_counts(outcomes)).wanted:
        written[METRICS] = to_json(total.as_metrics())
    if fusion.weights:
        written[WEIGHTS] = to_json(fusion.weights.model_dump())
    counts = {
        "cases": len(pool),
        "pairs": sum(map(len, fusion.scores)),
        "selected": sum(len(outcome.selected) for outcome in outcomes),
        "labelled_cases": len([outcome for outcome in outcomes if outcome.entailing is not None]),
        "rejected": 0,
    }
    # The rules are stored as a campaign's are, so that `select --at-least` keeps each fold's threshold.
    trials = [{"fold": fold, "rules": {FUSED: rule.model_dump()}} for fold, rule in fusion.rules.items()]
    run.publish(staged, written, summary | {"counts": counts, "trials": trials})


def _parts(pool: Sequence[Pooled], fusion: _Fusion) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Each part's cases and pairs. The systems' own scores are the signals `score_1`, `score_2` and so on."""
    signal_names = [f"score_{number}" for number in range(1, pool[0].scores.shape[1] + 1)]
    fold_field = CAMPAIGN_COLUMNS.field("fold")
    for start in range(0, len(pool), _CASES_IN_A_PART):
        part = slice(start, start + _CASES_IN_A_PART)
        scored, pair_folds = [], []
        for pooled, scores, fold in zip(pool[part], fusion.scores[part], fusion.folds[part], strict=True):
            signals = dict(zip(signal_names, pooled.scores.T, strict=True))
            scored.append(Scored(pooled.case, signals, scores, ranks(scores), fusion.rules[fold].select(scores, {})))
            pair_folds += [fold] * len(scores)
        cases = _with_known_texts(cases_table(scored), pool[part])
        yield (
            cases.append_column(fold_field, pa.array(fusion.folds[part], fold_field.type)),
            pairs_table(scored, signal_names).append_column(fold_field, pa.array(pair_folds, fold_field.type)),
        )


def _with_known_texts(cases: pa.Table, pool: Sequence[Pooled]) -> pa.Table:
    """Keep the texts that the inputs had. The others are unknown, which is not the same as empty."""
    texts = [
        [(name, text) for name, text in zip(pooled.case.paragraph_ids, pooled.case.paragraphs, strict=True) if text]
        for pooled in pool
    ]
    field = CASES_SCHEMA.field("paragraphs")
    return cases.set_column(cases.column_names.index(field.name), field, pa.array(texts, field.type))
