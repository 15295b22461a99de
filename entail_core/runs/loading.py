"""Stored runs, outside scores and submission files, read as systems that agree on their ids and labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from entail_core.errors import InputError
from entail_core.evaluation.outcomes import COLUMNS_READ, Outcome, Systems, read_outcomes
from entail_core.formats.labels import Labels
from entail_core.formats.scores import CaseScores, read_scores
from entail_core.formats.submission import read_submission
from entail_core.methods.selection import Rule, Threshold
from entail_core.runs.case_details import DETAILS, CaseDetails
from entail_core.runs.output_folder import OutputFolder
from entail_core.runs.spellings import Spellings
from entail_core.storage.location import Location, PathLike
from entail_core.storage.output_names import RECORD
from entail_core.text.plural import counted

BEST_ONLY = Threshold(at_least=1)


@dataclass
class Loaded:
    systems: Systems
    details: dict[str, CaseDetails]
    """By case id."""
    labels: dict[str, tuple[str, ...]]
    """The answers of every labelled case, even of one that no system has."""
    files: dict[str, Location]
    """The file of each system that is not a stored run's."""
    notes: list[str] = field(default_factory=list)
    """What a user should know about the inputs."""


def load(paths: Sequence[PathLike], labels: Labels | None, rule: Rule = BEST_ONLY) -> Loaded:
    """`rule` selects the answers from outside scores.

    A stored run brings its own labels, which `labels` overrides. Any other input takes `labels`, or else the stored
    runs', or else those in a table of scores.
    """
    locations = list(dict.fromkeys(map(Location.of, paths)))
    if missing := [location for location in locations if not location.exists()]:
        raise InputError(f"{missing[0]} does not exist")
    reader = _Reader(labels, rule)
    # Stored runs are read first, because they spell the ids as the cases do.
    by_location = {location: reader.stored(location) for location in locations if _is_stored_run(location)}
    stored = set(by_location)
    by_location |= {location: reader.outside(location) for location in locations if location not in stored}
    answers = reader.answers()

    loaded = Loaded({}, reader.details, answers, files={}, notes=reader.notes)
    name_counts = Counter(name for systems in by_location.values() for name in systems)
    for location in locations:
        for name, outcomes in by_location[location].items():
            distinct_name = name if name_counts[name] == 1 else f"{name} ({location})"
            if location not in stored:
                outcomes = [
                    replace(outcome, entailing=answers.get(outcome.case_id), citing=reader.citing(outcome))
                    for outcome in outcomes
                ]
                loaded.files[distinct_name] = location
            loaded.systems[distinct_name] = outcomes
    return loaded


def _is_stored_run(location: Location) -> bool:
    return location.is_folder() and (location / RECORD).exists()


class _Reader:
    """Reads one input after another, and spells each one's ids as the earlier ones did."""

    def __init__(self, labels: Labels | None, rule: Rule) -> None:
        self.details: dict[str, CaseDetails] = defaultdict(CaseDetails)
        self.notes: list[str] = []
        self._labels = labels
        self._rule = rule
        self._case_ids = Spellings()
        self._paragraph_ids: dict[str, Spellings] = defaultdict(Spellings)
        self._ranked_whole_by: dict[str, Location] = {}
        """For a case, a stored run that lists all of its paragraphs."""
        self._stored_answers: dict[str, tuple[str, ...]] = {}
        self._table_answers: dict[str, set[str]] = {}

    def stored(self, location: Location) -> Systems:
        run = OutputFolder(location).require_scored_cases()
        parts = zip(run.read_parts("cases", COLUMNS_READ), run.read_parts("pairs", COLUMNS_READ), strict=True)
        systems = read_outcomes(parts, location.name)
        case_ids = self._add_cases(outcome.case_id for outcomes in systems.values() for outcome in outcomes)
        # A fused run may have only the best few paragraphs of a case.
        is_whole = run.record["job"] != "fuse"
        for outcomes in systems.values():
            for index, outcome in enumerate(outcomes):
                outcome = self._respelled(replace(outcome, case_id=case_ids[outcome.case_id]))
                outcomes[index] = self._relabelled(outcome, is_whole)
                if outcome.entailing is not None:
                    self._stored_answers.setdefault(outcome.case_id, outcome.entailing)
                if is_whole:
                    self._ranked_whole_by.setdefault(outcome.case_id, location)
        self._add_stored_details(run, case_ids)
        return systems

    def outside(self, location: Location) -> Systems:
        scores = read_scores(location)
        if scores is None:
            if location.is_folder():
                raise InputError(f"{location} holds no run: it has no {RECORD}")
            return {tag: self._submitted(answers) for tag, answers in read_submission(location).items()}
        if scores.unscored:
            self.notes.append(f"{location} has {counted(scores.unscored, 'row')} without a score, left unranked.")
        return {name: self._scored(cases, location) for name, cases in scores.systems.items()}

    def answers(self) -> dict[str, tuple[str, ...]]:
        """Each labelled case's answers, once all the inputs are read."""
        written: dict[str, Sequence[str]] = {}
        if self._labels is None:
            written |= {case_id: sorted(names) for case_id, names in self._table_answers.items()}
            written |= self._stored_answers
        else:
            case_ids = self._add_cases(self._labels.answers)
            written |= {case_ids[case_id]: names for case_id, names in self._labels.answers.items()}
        return {case_id: self._paragraph_ids[case_id].of(names) for case_id, names in written.items()}

    def citing(self, outcome: Outcome) -> str | None:
        return self.details[outcome.case_id].citing

    def _add_cases(self, case_ids: Iterable[str]) -> dict[str, str]:
        distinct = list(dict.fromkeys(case_ids))
        return dict(zip(distinct, self._case_ids.add(distinct), strict=True))

    def _respelled(self, outcome: Outcome) -> Outcome:
        spellings = self._paragraph_ids[outcome.case_id]
        ranking = spellings.add(outcome.ranking)
        entailing = None if outcome.entailing is None else spellings.of(outcome.entailing)
        return replace(outcome, ranking=ranking, selected=spellings.of(outcome.selected), entailing=entailing)

    def _relabelled(self, outcome: Outcome, is_whole: bool) -> Outcome:
        if self._labels is None:
            return outcome
        names = self._labels.of(outcome.case_id)
        if names is None:
            return replace(outcome, entailing=None)
        if is_whole:
            return outcome.labelled(names)
        return replace(outcome, entailing=self._paragraph_ids[outcome.case_id].of(names))

    def _add_stored_details(self, run: OutputFolder, case_ids: Mapping[str, str]) -> None:
        for part in run.read_parts("cases", ["case_id", "paragraphs", *DETAILS]):
            for row in part.to_pylist():
                case_id = case_ids[row["case_id"]]
                names = self._paragraph_ids[case_id].of([paragraph["id"] for paragraph in row["paragraphs"]])
                texts = [paragraph["text"] for paragraph in row["paragraphs"]]
                self.details[case_id].fill(row, dict(zip(names, texts, strict=True)))

    def _scored(self, cases: Mapping[str, CaseScores], file: Location) -> list[Outcome]:
        outcomes = []
        for case_id, case in zip(self._add_cases(cases).values(), cases.values(), strict=True):
            names = case.best_first()
            self._require_known_paragraphs(case_id, names, file)
            spellings = self._paragraph_ids[case_id]
            ranking = spellings.add(names)
            self.details[case_id].fill(case.details, texts={})
            if case.labels:
                answers = spellings.of([name for name, label in case.labels.items() if label])
                self._table_answers.setdefault(case_id, set()).update(answers)
            if ranking:
                scores = np.array([case.scores[name] for name in names])
                selected = tuple(ranking[index] for index in np.flatnonzero(self._rule.select(scores, {})))
                outcomes.append(Outcome(case_id, selected, None, ranking=ranking, scores=scores))
        return outcomes

    def _require_known_paragraphs(self, case_id: str, names: Sequence[str], file: Location) -> None:
        run = self._ranked_whole_by.get(case_id)
        if run and (unseen := self._paragraph_ids[case_id].unseen(names)):
            raise InputError(
                f"{file} ranks paragraph {unseen[0]} of case {case_id}, which has no such paragraph in {run}: "
                "check that both are for the same cases, and number the paragraphs alike"
            )

    def _submitted(self, answers: Mapping[str, Sequence[str]]) -> list[Outcome]:
        by_case: dict[str, dict[str, None]] = defaultdict(dict)
        # A submission may spell an id in several ways, so they are added one at a time.
        for written_id, names in answers.items():
            (case_id,) = self._case_ids.add([written_id])
            for name in names:
                by_case[case_id].update(dict.fromkeys(self._paragraph_ids[case_id].add([name])))
        return [Outcome(case_id, tuple(names), None) for case_id, names in by_case.items()]
