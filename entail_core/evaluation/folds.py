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
TRAIN = "train"
DEVELOPMENT = "development"


@dataclass(frozen=True)
class Fold:
    """One split, as indices into the cases. Its repr goes into digests, so the fields must keep their names."""

    number: int
    core: list[int]
    """The training cases, without those that are reserved for development."""
    development: list[int]
    held_out: list[int]
    """The test cases."""


def leak_groups(cases: Sequence[Case]) -> list[str]:
    """Each case's group. Cases that share a citing decision or a fragment, however indirectly, are in one group."""
    from scipy.cluster.hierarchy import DisjointSet

    fragments = list(map(_fragment_key, cases))
    linked = DisjointSet(fragments)
    first_fragment_of: dict[str, str] = {}
    for case, fragment in zip(cases, fragments, strict=True):
        if case.citing:
            linked.merge(first_fragment_of.setdefault(case.citing, fragment), fragment)
    group_names: dict[str, str] = {}
    for members in linked.subsets():
        group_names.update(dict.fromkeys(members, min(members)))
    return [group_names[fragment] for fragment in fragments]


def _fragment_key(case: Case) -> str:
    """Outside scores come without a fragment, and such a case shares one with no other."""
    if not case.fragment:
        return f"case {case.case_id}"
    return digest(*re.findall(r"\w+", case.fragment.casefold()))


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
    return [
        _fold(number, groups, training.tolist(), held_out.tolist())
        for number, (training, held_out) in enumerate(splits, 1)
    ]


def year_split(cases: Sequence[Case], first_test_year: int) -> list[Fold]:
    if undated := [case.case_id for case in cases if case.year is None]:
        raise SettingError(f"a split by year needs a table with a year for every case, and case {undated[0]} has none")
    later = [index for index, case in enumerate(cases) if (case.year or 0) >= first_test_year]
    earlier = sorted(set(range(len(cases))) - set(later))
    if not later:
        raise SettingError(f"no case is from or after {first_test_year}")
    if not earlier:
        raise SettingError(f"no case is from before {first_test_year}")
    return [_fold(1, leak_groups(cases), earlier, later)]


def listed_folds(cases: Sequence[Case], roles: Mapping[str, str | int]) -> list[Fold]:
    """`roles` gives each case id a fold's number, or `train` or `development` for a case that is never held out."""
    roles_by_key = {id_key(case_id): role for case_id, role in roles.items()}
    case_roles = [roles.get(case.case_id, roles_by_key.get(id_key(case.case_id))) for case in cases]
    if None in case_roles:
        raise SettingError(f"the splits give no fold for case {cases[case_roles.index(None)].case_id}")
    numbers = sorted({role for role in case_roles if isinstance(role, int)})
    if not numbers:
        raise SettingError("the splits hold no case out: give some cases a fold's number")
    groups = leak_groups(cases)
    development = [index for index, role in enumerate(case_roles) if role == DEVELOPMENT]
    folds = []
    for number in numbers:
        training = [index for index, role in enumerate(case_roles) if role != number]
        held_out = [index for index, role in enumerate(case_roles) if role == number]
        folds.append(_fold(number, groups, training, held_out, development))
    return folds


def all_for_training(cases: Sequence[Case], with_development: bool) -> Fold:
    """A fold that holds no case out."""
    everything = list(range(len(cases)))
    if with_development:
        return _fold(0, leak_groups(cases), everything, held_out=[])
    return Fold(0, core=everything, development=[], held_out=[])


def _fold(
    number: int, groups: list[str], training: list[int], held_out: list[int], listed_development: Collection[int] = ()
) -> Fold:
    """Divide the training cases into core and development cases, unless the user has listed the latter.

    A training case in the same group as a held-out case is dropped. Only a split by year or by list can have one.
    """
    held_out_groups = {groups[index] for index in held_out}
    training = [index for index in training if groups[index] not in held_out_groups]
    if listed_development:
        development_groups = {groups[index] for index in listed_development}
        development = [index for index in training if index in listed_development]
    else:
        development_groups = _development_groups([groups[index] for index in training], salt=number)
        development = [index for index in training if groups[index] in development_groups]
    core = [index for index in training if groups[index] not in development_groups]
    return Fold(number, core, development, held_out)


def _development_groups(groups: list[str], salt: int) -> set[str]:
    """Choose whole groups, in a fixed pseudo-random order, until they hold their share of the cases."""
    sizes = Counter(groups)
    chosen: set[str] = set()
    chosen_cases = 0
    for group in sorted(sizes, key=lambda name: digest(salt, name)):
        needs_more = chosen_cases < DEVELOPMENT_SHARE * len(groups)
        stays_within_half = 2 * (chosen_cases + sizes[group]) <= len(groups)
        if needs_more and stays_within_half:
            chosen.add(group)
            chosen_cases += sizes[group]
    return chosen
