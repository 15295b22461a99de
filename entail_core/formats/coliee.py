"""Sets of COLIEE Task 2 case folders, in the layout of 2019 or of 2020 onward."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace

from entail_core.cases import Rejected, id_key
from entail_core.errors import InputError, first_line
from entail_core.formats.archive import READ_ERRORS, Node, is_remote, visible
from entail_core.formats.coliee_case import ANSWERS, FRAGMENT, CaseFolder
from entail_core.formats.coliee_labels import find_labels, is_a_label_file, read_index
from entail_core.formats.labels import Labels
from entail_core.formats.shards import Shard, Source, pack
from entail_core.formats.walk import walk
from entail_core.storage.digest import digest
from entail_core.storage.location import OBJECT_STORE_THREADS
from entail_core.text.cleaning import clean

MAX_DEPTH = 3
"""How many folders may lie between the given one and a set."""


@dataclass(frozen=True)
class CaseSet:
    """A folder of case folders, such as one year's training set."""

    folder: Node
    cases: list[CaseFolder]
    rejected: list[Rejected]
    labels: Labels | None = None
    is_whole: bool = True
    """False where the user named one case of the set."""


def find_sets(root: Node) -> list[CaseSet]:
    """The sets at or under `root`, which may also be a single case's folder."""
    case = CaseFolder.from_listing(root)
    if case.looks_like_a_case:
        return [CaseSet(root.parent, [case], [], is_whole=False)]
    return list(_sets_under(root, MAX_DEPTH))


def open_sets(sets: Sequence[CaseSet], roots: Sequence[Node], user_labels: Labels | None) -> Source:
    """Label the sets' cases and cut them into shards. `roots` are the folders that the sets were found in."""
    if user_labels and len({case_set.folder for case_set in sets}) > 1 and _ids_collide(sets):
        names = f"{sets[0].folder} and {sets[1].folder}"
        raise InputError(f"{names} use the same case ids, so --labels could mean either: give one set at a time")
    sets = [_with_labels(case_set, user_labels) for case_set in sets]
    if user_labels and all(user_labels.of(case.case_id) is None for case in _all_cases(sets)):
        raise InputError(f"{user_labels.path} labels none of these cases")

    cases = _combine(sets) if len(sets) > 1 else sets[0].cases
    cases = sorted(cases, key=lambda case: (case.decision_key, id_key(case.case_id)))
    rejected = [rejection for case_set in sets for rejection in case_set.rejected]
    rejected += _unused_files(sets, roots, user_labels)

    items: list[tuple[str, int, CaseFolder | Rejected]] = [(case.decision_key, case.pair_count, case) for case in cases]
    items += [("", 0, rejection) for rejection in rejected]
    case_states = [(case.case_id, case.fingerprint, case.answers, case.indexed_paragraphs) for case in cases]
    return Source(
        fingerprint=digest(*case_states, [rejection.reason for rejection in rejected]),
        shards=list(map(Shard, pack(items))),
        label_files=sorted({case_set.labels.path for case_set in sets if case_set.labels}),
    )


def _all_cases(sets: Sequence[CaseSet]) -> Iterator[CaseFolder]:
    return (case for case_set in sets for case in case_set.cases)


def _sets_under(folder: Node, depth_left: int) -> Iterator[CaseSet]:
    """A folder is a set if any of its subfolders looks like a case."""
    subfolders = [folder / entry.name for entry in visible(folder) if entry.is_folder]
    if is_remote(folder):
        with ThreadPoolExecutor(OBJECT_STORE_THREADS) as threads:
            listings = list(threads.map(_list_or_reject, subfolders))
    else:
        listings = list(map(_list_or_reject, subfolders))
    candidates = [listing for listing in listings if isinstance(listing, CaseFolder)]
    if any(candidate.looks_like_a_case for candidate in candidates):
        # In a set, a numbered folder is a case even when its files are missing.
        cases = [case for case in candidates if case.looks_like_a_case or case.case_id.isdecimal()]
        yield CaseSet(folder, cases, [listing for listing in listings if isinstance(listing, Rejected)])
    if depth_left:
        for candidate in candidates:
            if not candidate.looks_like_a_case:
                yield from _sets_under(candidate.folder, depth_left - 1)


def _unused_files(sets: Sequence[CaseSet], roots: Sequence[Node], user_labels: Labels | None) -> Iterator[Rejected]:
    """Set aside the files that are neither part of a case nor labels, so that none is ignored without a word."""
    cases = {case.folder: case for case in _all_cases(sets)}
    accounted_for = {rejection.path for case_set in sets for rejection in case_set.rejected}
    if user_labels:
        accounted_for.add(user_labels.path)
    outside_cases = [file for root in roots if root not in cases for file in walk(root, skip=cases)]
    inside_cases = [file for case in cases.values() if case.has_other_files for file in case.other_files()]
    reason = "it is no part of a COLIEE case: give a zip, a table or a deeper set by itself"
    for file in [*outside_cases, *inside_cases]:
        if str(file.node) not in accounted_for and not is_a_label_file(file.node, file.entry):
            yield Rejected(str(file.node), str(file.fault or reason))


def _list_or_reject(folder: Node) -> CaseFolder | Rejected:
    try:
        return CaseFolder.from_listing(folder)
    except READ_ERRORS as error:
        return Rejected(str(folder), first_line(error), folder.name)


def _with_labels(case_set: CaseSet, user_labels: Labels | None) -> CaseSet:
    """Give each case its answers, and the paragraphs that the set's index lists for it."""
    index = read_index(case_set.folder)
    labels = user_labels or _labels_of_set(case_set, index)
    indexed = index.candidates if index else {}
    indexed_by_key = {id_key(case_id): names for case_id, names in indexed.items()}
    cases = []
    for case in case_set.cases:
        answers = labels.of(case.case_id) if labels else None
        cases.append(replace(case, answers=answers, indexed_paragraphs=indexed_by_key.get(id_key(case.case_id), ())))

    rejected = list(case_set.rejected)
    if case_set.is_whole:
        present = {id_key(case.case_id) for case in cases}
        for case_id in indexed:
            if id_key(case_id) not in present:
                reason = f"case {case_id} is in the index but has no folder"
                rejected.append(Rejected(f"{case_set.folder}/{case_id}", reason, case_id))
    return CaseSet(case_set.folder, cases, rejected, labels)


def _labels_of_set(case_set: CaseSet, index: Labels | None) -> Labels | None:
    """The set's index comes first, then answers inside the case folders, and last a label file that fits."""
    if index and index.answers:
        return index
    if any(ANSWERS in case.files for case in case_set.cases):
        return None  # Each case reads its own answers.
    case_ids = [entry.name for entry in visible(case_set.folder) if entry.is_folder]
    return find_labels(case_set.folder, case_ids)


def _ids_collide(sets: Sequence[CaseSet]) -> bool:
    return max(Counter(id_key(case.case_id) for case in _all_cases(sets)).values()) > 1


def _combine(sets: Sequence[CaseSet]) -> list[CaseFolder]:
    """The cases of several sets. If ids collide, each is prefixed with its set's name.

    Each year's training set repeats the earlier years' cases. A labelled copy is preferred, and then the latest. Other
    copies are only marked here, because it takes a worker that reads both in full to confirm a duplicate.
    """
    ids_collide = _ids_collide(sets)
    named_sets = list(zip(_distinct_names(sets), sets, strict=True))
    named_sets.sort(key=_preference, reverse=True)
    in_preferred_sets: dict[tuple[str, int], CaseFolder] = {}
    combined = []
    for set_name, case_set in named_sets:
        in_this_set: dict[tuple[str, int], CaseFolder] = {}
        for case in case_set.cases:
            if ids_collide:
                case = replace(case, case_id=f"{set_name}/{case.case_id}")
            with suppress(KeyError, InputError, *READ_ERRORS):  # The worker that reads the case reports these.
                key = (digest(clean(case.text_of(FRAGMENT))), case.pair_count)
                in_this_set.setdefault(key, case)
                case = replace(case, possible_original=in_preferred_sets.get(key))
            combined.append(case)
        in_preferred_sets = in_this_set | in_preferred_sets
    return combined


def _preference(named_set: tuple[str, CaseSet]) -> tuple[bool, str]:
    name, case_set = named_set
    return case_set.labels is not None, name


def _distinct_names(sets: Sequence[CaseSet]) -> list[str]:
    """The sets' folder names. If two are the same, their paths from the folder that all of them share."""
    names = [case_set.folder.name for case_set in sets]
    if len(set(names)) == len(names):
        return names
    paths = ["/" + str(case_set.folder).lstrip("/") for case_set in sets]
    return [posixpath.relpath(path, posixpath.commonpath(paths)) for path in paths]
