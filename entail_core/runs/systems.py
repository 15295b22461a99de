"""Stored runs and submission files, as systems to evaluate."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from entail_core.cases import id_key
from entail_core.errors import InputError
from entail_core.evaluation.outcomes import COLUMNS_READ, Outcome, Systems, read_outcomes
from entail_core.evaluation.statistics import compare_all, summarise
from entail_core.formats.labels import Labels
from entail_core.formats.submission import read_submission
from entail_core.runs.output_folder import OutputFolder
from entail_core.storage.location import Location, PathLike
from entail_core.storage.output_names import COMPARISONS, METRICS
from entail_core.storage.serialization import read_parquet, to_json, write_parquet


def load_systems(paths: Sequence[PathLike], labels: Labels | None) -> Systems:
    """A run brings its own labels, which `labels` overrides. A submission takes `labels`, or else the runs'."""
    locations = list(dict.fromkeys(map(Location.of, paths)))
    if missing := [location for location in locations if not location.exists()]:
        raise InputError(f"{missing[0]} does not exist")
    runs = {location: _from_run(location, labels) for location in locations if location.is_folder()}
    known = {id_key(o.case_id): o for systems in runs.values() for own in systems.values() for o in own}
    found = [
        (name, location, outcomes)
        for location in locations
        for name, outcomes in (runs.get(location) or dict(_from_submission(location, labels, known))).items()
    ]
    names = [name for name, _, _ in found]
    return {name if names.count(name) == 1 else f"{name} ({location})": own for name, location, own in found}


def campaign_files(systems: Systems) -> dict[str, bytes]:
    metrics = {name: summarise(outcomes) for name, outcomes in systems.items()}
    return {METRICS: to_json(metrics), COMPARISONS: to_json(compare_all(systems))}


def stage_scored_parts(parts: Iterable[tuple[pa.Table, pa.Table]], work: Location) -> tuple[list[str], Systems]:
    """Write each part's cases and pairs into `work`. Returns the files' names, and the outcomes that they hold."""
    staged = []
    for number, (cases, pairs) in enumerate(parts):
        for folder, table in (("cases", cases), ("pairs", pairs)):
            staged.append(f"{folder}/part-{number:05}.parquet")
            write_parquet(table, work / staged[-1])
    # Read back one part at a time, so that memory does not grow with the run.
    tables = (read_parquet(work / name, COLUMNS_READ) for name in staged)
    return staged, read_outcomes(zip(tables, tables, strict=True), "")


def only_labelled(systems: Systems) -> Systems:
    """Fails if two systems mean different cases by one id, as a train set and a test set would."""
    labelled = {name: [o for o in own if o.entailing is not None] for name, own in systems.items()}
    seen: dict[str, tuple[str, set[object]]] = {}
    for name, own in labelled.items():
        if not any(outcome.entailing for outcome in own):
            raise InputError(f"{name} has no labelled case: give --labels")
        for outcome in own:
            answers: set[object] = set(map(id_key, outcome.entailing or ()))
            other, theirs = seen.setdefault(outcome.case_id, (name, answers))
            if theirs != answers:
                raise InputError(f"{other} and {name} label case {outcome.case_id} differently: evaluate them apart")
    return labelled


def _from_run(location: Location, labels: Labels | None) -> Systems:
    run = OutputFolder(location).require_scored_cases()
    parts = zip(run.read_parts("cases", COLUMNS_READ), run.read_parts("pairs", COLUMNS_READ), strict=True)
    systems = read_outcomes(parts, location.name)
    if labels is None:
        return systems

    def relabelled(outcome: Outcome) -> Outcome:
        names = labels.of(outcome.case_id)
        return replace(outcome, entailing=None) if names is None else outcome.labelled(names)

    return {name: list(map(relabelled, own)) for name, own in systems.items()}


def _from_submission(
    file: Location, labels: Labels | None, known: dict[tuple[str | int, ...], Outcome]
) -> Iterator[tuple[str, list[Outcome]]]:
    """A labelled case that the file does not answer counts as missed."""
    wanted = labels.answers if labels else {o.case_id: o.entailing for o in known.values() if o.entailing is not None}
    if not wanted:
        raise InputError(f"{file} is a submission file, which has no labels: give --labels")
    labelled = set(map(id_key, wanted))
    for tag, answers in read_submission(file).items():
        given: dict[object, list[str]] = defaultdict(list)
        for case_id, names in answers.items():
            given[id_key(case_id)] += names
        if unknown := [case_id for case_id in answers if id_key(case_id) not in labelled]:
            raise InputError(f"{file} answers case {unknown[0]}, which has no label")
        outcomes = []
        for case_id, entailing in wanted.items():
            twin = known.get(id_key(case_id), Outcome(case_id, (), None))
            spelling = {id_key(name): name for name in entailing}
            selected = {spelling.setdefault(id_key(name), name) for name in given.get(id_key(case_id), ())}
            outcomes.append(Outcome(twin.case_id, tuple(sorted(selected)), entailing, twin.citing))
        yield tag, outcomes
