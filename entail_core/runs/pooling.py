"""Put several systems' rankings of each case side by side."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np

from entail_core.cases import Case, id_key
from entail_core.errors import InputError, SettingError
from entail_core.evaluation.outcomes import Outcome, Systems
from entail_core.formats.scores import cached_id_key
from entail_core.methods.combining import Pooled
from entail_core.runs.case_details import CaseDetails
from entail_core.runs.loading import Loaded
from entail_core.runs.systems import require_same_labels
from entail_core.text.plural import counted

_FOR_A_TEST_SET = "To use weights from labelled runs on a test set, fuse the two sets apart and pass --weights."


def chosen_systems(systems: Systems, patterns: Sequence[str]) -> Systems:
    """The systems whose names fit any of the shell-style `patterns`; all of them if there is none."""
    chosen = set() if patterns else set(systems)
    for pattern in patterns:
        fitting = {name for name in systems if name == pattern or fnmatchcase(name, pattern)}
        if not fitting:
            raise SettingError(f"no system is named {pattern!r}: the runs have {', '.join(map(repr, systems))}")
        chosen |= fitting
    return {name: outcomes for name, outcomes in systems.items() if name in chosen}


def pool_cases(systems: Systems, loaded: Loaded) -> list[Pooled]:
    """Every case that any of `systems` has, in the order of their ids."""
    require_same_labels(systems)
    by_case: dict[str, dict[int, Outcome]] = defaultdict(dict)
    for column, outcomes in enumerate(systems.values()):
        for outcome in outcomes:
            by_case[outcome.case_id][column] = outcome
    if contested := [case_id for case_id in by_case if loaded.details[case_id].is_contested]:
        raise InputError(
            f"case {contested[0]} has another fragment and paragraphs in one of the runs. {_FOR_A_TEST_SET}"
        )
    for name, outcomes in systems.items():
        if len(systems) > 1 and all(len(by_case[outcome.case_id]) == 1 for outcome in outcomes):
            example = outcomes[0].case_id
            raise InputError(f"{name}, with ids such as {example}, shares no case with the others. {_FOR_A_TEST_SET}")
    return [
        _pooled(case_id, by_case[case_id], len(systems), loaded.details[case_id], loaded.labels.get(case_id))
        for case_id in sorted(by_case, key=id_key)
    ]


def coverage_notes(systems: Systems, pool: Sequence[Pooled], loaded: Loaded) -> list[str]:
    notes = [
        f"{name} lacks {len(pool) - len(outcomes):,} of the {len(pool):,} cases, where the other systems decide."
        for name, outcomes in systems.items()
        if len(outcomes) < len(pool)
    ]
    if left_out := loaded.labels.keys() - {pooled.case.case_id for pooled in pool}:
        notes.append(f"The result leaves out {counted(len(left_out), 'labelled case')} that no system has.")
    return notes


def _pooled(
    case_id: str,
    by_column: Mapping[int, Outcome],
    system_count: int,
    details: CaseDetails,
    entailing: tuple[str, ...] | None,
) -> Pooled:
    candidates = set().union(*(outcome.ranking or outcome.selected for outcome in by_column.values()))
    paragraph_ids = tuple(sorted(sorted(candidates), key=cached_id_key))
    row_of = {name: row for row, name in enumerate(paragraph_ids)}
    shape = (len(paragraph_ids), system_count)
    scores, ranks, selected = np.full(shape, np.nan), np.full(shape, np.nan), np.zeros(shape, bool)
    for column, outcome in by_column.items():
        selected_rows = [row_of[name] for name in outcome.selected]
        selected[selected_rows, column] = True
        if outcome.ranking:
            rows = np.array([row_of[name] for name in outcome.ranking])
            scores[rows, column] = outcome.scores
            ranks[rows, column] = np.arange(1, len(rows) + 1)
        else:
            # A submission's answers are in no order, so they share the first place.
            ranks[selected_rows, column] = 1
            scores[:, column] = selected[:, column]
    texts = tuple(details.texts.get(name, "") for name in paragraph_ids)
    case = Case(
        case_id, details.fragment or "", paragraph_ids, texts, entailing, details.citing, details.cited, details.year
    )
    return Pooled(case, scores, ranks, selected)
