"""Systems to evaluate: their labels, and the files that hold their figures."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from entail_core.cases import id_key
from entail_core.errors import InputError
from entail_core.evaluation.outcomes import COLUMNS_READ, Outcome, Systems, read_outcomes
from entail_core.evaluation.statistics import compare_all, summarise
from entail_core.formats.inputs import open_labels
from entail_core.formats.labels import Labels
from entail_core.formats.trec import is_qrels, read_qrels
from entail_core.runs.loading import Loaded, load
from entail_core.storage.location import Location, PathLike
from entail_core.storage.output_names import COMPARISONS, METRICS
from entail_core.storage.serialization import read_parquet, to_json, write_parquet
from entail_core.text.plural import counted


def load_systems(paths: Sequence[PathLike], labels: Labels | None) -> Systems:
    return load(paths, labels).systems


def open_labels_or_qrels(path: PathLike | None) -> Labels | None:
    if path is not None:
        file = Location.of(path)
        if file.exists() and not file.is_folder() and is_qrels(file):
            return read_qrels(file)
    return open_labels(path)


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


def only_labelled(loaded: Loaded) -> tuple[Systems, list[str]]:
    """Each system's labelled cases, and notes on what that changed.

    A labelled case that a file does not answer counts as missed. A stored run is judged on the cases that it has.
    """
    labelled, notes = {}, []
    for name, outcomes in loaded.systems.items():
        kept = [outcome for outcome in outcomes if outcome.entailing is not None]
        unlabelled = [outcome for outcome in outcomes if outcome.entailing is None]
        file = loaded.files.get(name)
        is_submission = not outcomes[0].ranking
        if is_submission and unlabelled and loaded.labels:
            raise InputError(f"{file} answers case {unlabelled[0].case_id}, which has no label")
        if not any(outcome.entailing for outcome in kept):
            raise InputError(
                f"{name} has no labelled case, and its ids are such as {outcomes[0].case_id}: give --labels"
            )
        if file and unlabelled:
            notes.append(f"{name} has {counted(len(unlabelled), 'case')} without a label, left out.")
        if file and (missed := _unanswered(kept, loaded)):
            notes.append(f"{name} does not answer {counted(len(missed), 'labelled case')}, counted as missed.")
            kept += missed
        labelled[name] = kept
    require_same_labels(labelled)
    return labelled, notes


def require_same_labels(systems: Systems) -> None:
    """Fail if two systems mean different cases by one id, as a train and a test set would."""
    first_labels: dict[str, tuple[str, set[object]]] = {}
    for name, outcomes in systems.items():
        for outcome in outcomes:
            if outcome.entailing is None:
                continue
            answers: set[object] = set(map(id_key, outcome.entailing))
            other, other_answers = first_labels.setdefault(outcome.case_id, (name, answers))
            if other_answers != answers:
                raise InputError(f"{other} and {name} label case {outcome.case_id} differently: use them apart")


def _unanswered(outcomes: Sequence[Outcome], loaded: Loaded) -> list[Outcome]:
    answered = {outcome.case_id for outcome in outcomes}
    return [
        Outcome(case_id, (), entailing, loaded.details[case_id].citing)
        for case_id, entailing in loaded.labels.items()
        if case_id not in answered
    ]
