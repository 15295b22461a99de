"""Stored runs and submission files, as systems to evaluate."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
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

_OutcomesByKey = dict[tuple[str | int, ...], Outcome]
"""By the `id_key` of the case."""


def load_systems(paths: Sequence[PathLike], labels: Labels | None) -> Systems:
    """A run brings its own labels, which `labels` overrides. A submission takes `labels`, or else the runs'."""
    locations = list(dict.fromkeys(map(Location.of, paths)))
    if missing := [location for location in locations if not location.exists()]:
        raise InputError(f"{missing[0]} does not exist")
    runs = {location: _from_run(location, labels) for location in locations if location.is_folder()}
    from_runs: _OutcomesByKey = {}
    for systems in runs.values():
        for outcomes in systems.values():
            from_runs.update((id_key(outcome.case_id), outcome) for outcome in outcomes)
    by_location = {
        location: runs.get(location) or _from_submission(location, labels, from_runs) for location in locations
    }
    return _with_distinct_names(by_location)


def _with_distinct_names(by_location: Mapping[Location, Systems]) -> Systems:
    """A name that several systems have is followed by each one's location."""
    name_counts = Counter(name for systems in by_location.values() for name in systems)
    merged = {}
    for location, systems in by_location.items():
        for name, outcomes in systems.items():
            distinct_name = name if name_counts[name] == 1 else f"{name} ({location})"
            merged[distinct_name] = outcomes
    return merged


def campaign_files(systems: Systems) -> dict[str, bytes]:
    """The content of a campaign's metrics.json and comparisons.json."""
    metrics = {name: summarise(outcomes) for name, outcomes in systems.items()}
    return {METRICS: to_json(metrics), COMPARISONS: to_json(compare_all(systems))}


def stage_scored_parts(parts: Iterable[tuple[pa.Table, pa.Table]], work: Location) -> tuple[list[str], Systems]:
    """Write each part's cases and pairs into `work`. Returns the files' names, and the outcomes that they hold."""
    part_files = []
    for number, (cases, pairs) in enumerate(parts):
        cases_file = f"cases/part-{number:05}.parquet"
        pairs_file = f"pairs/part-{number:05}.parquet"
        write_parquet(cases, work / cases_file)
        write_parquet(pairs, work / pairs_file)
        part_files.append((cases_file, pairs_file))
    # Read back one part at a time, so that memory does not grow with the run.
    stored_parts = (
        (read_parquet(work / cases_file, COLUMNS_READ), read_parquet(work / pairs_file, COLUMNS_READ))
        for cases_file, pairs_file in part_files
    )
    staged = [name for names in part_files for name in names]
    return staged, read_outcomes(stored_parts, default_name="")


def only_labelled(systems: Systems) -> Systems:
    """Keep the labelled cases. Fails if two systems mean different cases by one id, as a train and a test set would."""
    labelled = {}
    first_labels: dict[str, tuple[str, set[object]]] = {}
    for name, outcomes in systems.items():
        labelled[name] = [outcome for outcome in outcomes if outcome.entailing is not None]
        if not any(outcome.entailing for outcome in outcomes):
            raise InputError(f"{name} has no labelled case: give --labels")
        for outcome in labelled[name]:
            answers: set[object] = set(map(id_key, outcome.entailing or ()))
            other, other_answers = first_labels.setdefault(outcome.case_id, (name, answers))
            if other_answers != answers:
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

    return {name: list(map(relabelled, outcomes)) for name, outcomes in systems.items()}


def _from_submission(file: Location, labels: Labels | None, from_runs: _OutcomesByKey) -> Systems:
    """One system for each tag in the file. A labelled case that the file does not answer counts as missed."""
    if labels:
        entailing_by_case = labels.answers
    else:
        entailing_by_case = {
            outcome.case_id: outcome.entailing for outcome in from_runs.values() if outcome.entailing is not None
        }
    if not entailing_by_case:
        raise InputError(f"{file} is a submission file, which has no labels: give --labels")
    labelled_keys = set(map(id_key, entailing_by_case))
    systems = {}
    for tag, answers in read_submission(file).items():
        answers_by_key: dict[object, list[str]] = defaultdict(list)
        for case_id, names in answers.items():
            if id_key(case_id) not in labelled_keys:
                raise InputError(f"{file} answers case {case_id}, which has no label")
            answers_by_key[id_key(case_id)] += names
        systems[tag] = [
            _submitted_outcome(case_id, answers_by_key.get(id_key(case_id), ()), entailing, from_runs)
            for case_id, entailing in entailing_by_case.items()
        ]
    return systems


def _submitted_outcome(
    case_id: str, answers: Sequence[str], entailing: tuple[str, ...], from_runs: _OutcomesByKey
) -> Outcome:
    """Paragraphs are spelled as in the labels, and the case as in the runs, so that they can be compared."""
    spellings = {id_key(name): name for name in entailing}
    selected = tuple(sorted({spellings.setdefault(id_key(name), name) for name in answers}))
    if in_run := from_runs.get(id_key(case_id)):
        return Outcome(in_run.case_id, selected, entailing, in_run.citing)
    return Outcome(case_id, selected, entailing)
