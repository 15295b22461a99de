"""Splits that do not leak: cases that share a citing decision or a fragment never stand on both sides."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from entail_core.cases import Case, id_key
from entail_core.errors import SettingError
from entail_core.storage.digest import digest

DEVELOPMENT_SHARE = 0.1
TRAIN, DEVELOPMENT = "train", "development"


@dataclass(frozen=True)
class Fold:
    """Indices into the cases."""

    number: int
    core: list[int]
    development: list[int]
    held_out: list[int]


def leak_groups(cases: Sequence[Case]) -> list[str]:
    """For each case, a name that it shares with every case linked to it, however indirectly."""
    from scipy.cluster.hierarchy import DisjointSet

    fragments = [digest(*re.findall(r"\w+", case.fragment.casefold())) for case in cases]
    linked = DisjointSet(fragments)
    first_from: dict[str, str] = {}
    for case, fragment in zip(cases, fragments, strict=True):
        if case.citing:
            linked.merge(first_from.setdefault(case.citing, fragment), fragment)
    names = {fragment: name for group in linked.subsets() for name in [min(group)] for fragment in group}
    return [names[fragment] for fragment in fragments]


def k_folds(cases: Sequence[Case], count: int) -> list[Fold]:
    """Folds of near-equal size, which depend on the cases alone and not on their order or on a seed."""
    from sklearn.model_selection import GroupKFold

    groups = leak_groups(cases)
    if count > len(set(groups)):
        raise SettingError(
            f"{count} folds need {count} groups of cases that share no citing decision or fragment, "
            f"and there are {len(set(groups))}: lower --folds"
        )
    splits = GroupKFold(count).split(groups, groups=np.array(groups))
    return [_fold(number, groups, rest.tolist(), own.tolist()) for number, (rest, own) in enumerate(splits, 1)]


def year_split(cases: Sequence[Case], first_test_year: int) -> list[Fold]:
    if undated := [case.case_id for case in cases if case.year is None]:
        raise SettingError(f"a split by year needs a table with a year for every case, and case {undated[0]} has none")
    later = [index for index, case in enumerate(cases) if (case.year or 0) >= first_test_year]
    earlier = sorted(set(range(len(cases))) - set(later))
    if not (earlier and later):
        raise SettingError(f"no case is from {'before' if later else 'or after'} {first_test_year}")
    return [_fold(1, leak_groups(cases), earlier, later)]


def listed_folds(cases: Sequence[Case], roles: Mapping[str, str | int]) -> list[Fold]:
    """`roles` gives each case id a fold's number, or `train` or `development` for a case that is never held out."""
    by_key = {id_key(case_id): role for case_id, role in roles.items()}
    own = [roles.get(case.case_id, by_key.get(id_key(case.case_id))) for case in cases]
    if None in own:
        raise SettingError(f"the splits give no fold for case {cases[own.index(None)].case_id}")
    numbers = sorted({role for role in own if isinstance(role, int)})
    if not numbers:
        raise SettingError("the splits hold no case out: give some cases a fold's number")
    groups = leak_groups(cases)
    development = [index for index, role in enumerate(own) if role == DEVELOPMENT]
    return [
        _fold(
            number,
            groups,
            [index for index, role in enumerate(own) if role != number],
            [index for index, role in enumerate(own) if role == number],
            development,
        )
        for number in numbers
    ]


def all_for_training(cases: Sequence[Case], with_development: bool) -> Fold:
    everything = list(range(len(cases)))
    return _fold(0, leak_groups(cases), everything, []) if with_development else Fold(0, everything, [], [])


def _fold(
    number: int, groups: list[str], training: list[int], held_out: list[int], listed: Collection[int] = ()
) -> Fold:
    """A training case that is linked to a held-out one is left out, which only a year or a list can cause."""
    held_groups = {groups[index] for index in held_out}
    training = [index for index in training if groups[index] not in held_groups]
    reserved = {groups[index] for index in listed} or _development_groups([groups[i] for i in training], number)
    core = [index for index in training if groups[index] not in reserved]
    development = [index for index in training if (index in listed if listed else groups[index] in reserved)]
    return Fold(number, core, development, held_out)


def _development_groups(groups: list[str], salt: int) -> set[str]:
    """Whole groups, until they hold their share of the cases, but never more than half."""
    sizes = Counter(groups)
    chosen: set[str] = set()
    taken = 0
    for group in sorted(sizes, key=lambda name: digest(salt, name)):
        if taken < DEVELOPMENT_SHARE * len(groups) and 2 * (taken + sizes[group]) <= len(groups):
            chosen.add(group)
            taken += sizes[group]
    return chosen
