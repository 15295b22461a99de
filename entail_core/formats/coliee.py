"""Sets of COLIEE Task 2 case folders, in the layout of 2019 or of 2020 onward."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace

from entail_core.cases import Rejected, id_key
from entail_core.errors import InputError, first_line
from entail_core.formats.archive import READ_ERRORS, Node, visible
from entail_core.formats.coliee_case import ANSWERS, FRAGMENT, CaseFolder
from entail_core.formats.coliee_labels import find_labels, is_a_label_file, read_index
from entail_core.formats.labels import Labels
from entail_core.formats.shards import Shard, Source, pack
from entail_core.formats.walk import walk
from entail_core.storage.digest import digest
from entail_core.storage.location import Location
from entail_core.text.cleaning import clean

MAX_DEPTH = 3
"""How many folders may lie between the given one and a set."""


@dataclass(frozen=True)
class CaseSet:
    folder: Node
    cases: list[CaseFolder]
    rejected: list[Rejected]
    labels: Labels | None = None
    is_whole: bool = True
    """False where the user named one case of the set."""


def find_sets(root: Node) -> list[CaseSet]:
    """The sets at or under `root`, which may also be one case's own folder."""
    own = CaseFolder.survey(root)
    return [CaseSet(root.parent, [own], [], is_whole=False)] if own.looks_like_a_case else list(_walk(root, MAX_DEPTH))


def open_sets(sets: Sequence[CaseSet], roots: Sequence[Node], given: Labels | None) -> Source:
    """`roots` are the folders that the sets were found in."""
    if given and len({found.folder for found in sets}) > 1 and _ids_collide(sets):
        names = f"{sets[0].folder} and {sets[1].folder}"
        raise InputError(f"{names} use the same case ids, so --labels could mean either: give one set at a time")
    sets = [_labelled(found, given) for found in sets]
    if given and not any(given.of(case.case_id) is not None for found in sets for case in found.cases):
        raise InputError(f"{given.path} labels none of these cases")
    cases = _combined(sets) if len(sets) > 1 else sets[0].cases
    cases = sorted(cases, key=lambda case: (case.decision, id_key(case.case_id)))
    rejected = [each for found in sets for each in found.rejected]
    rejected += _strays(sets, roots, given)
    items: list[tuple[str, int, CaseFolder | Rejected]] = [(case.decision, case.pair_count, case) for case in cases]
    items += [("", 0, each) for each in rejected]
    return Source(
        fingerprint=digest(*((c.case_id, c.stamp, c.answers, c.listed) for c in cases), [r.reason for r in rejected]),
        shards=list(map(Shard, pack(items))),
        label_files=sorted({found.labels.path for found in sets if found.labels}),
    )


def _walk(folder: Node, depth: int) -> Iterator[CaseSet]:
    subfolders = [folder / entry.name for entry in visible(folder) if entry.is_folder]
    # Threads hide an object store's latency, and only slow a local disk down.
    with ThreadPoolExecutor(16) as threads:
        remote = isinstance(folder, Location) and folder.uri is not None
        surveyed = list(threads.map(_survey, subfolders) if remote else map(_survey, subfolders))
    listed = [each for each in surveyed if isinstance(each, CaseFolder)]
    is_set = any(each.looks_like_a_case for each in listed)
    if is_set:
        # In a set, a numbered folder is a case even when its files are missing.
        cases = [each for each in listed if each.looks_like_a_case or each.case_id.isdecimal()]
        yield CaseSet(folder, cases, [each for each in surveyed if isinstance(each, Rejected)])
    for other in listed if depth else ():
        if not other.looks_like_a_case:
            yield from _walk(other.folder, depth - 1)


def _strays(sets: Sequence[CaseSet], roots: Sequence[Node], given: Labels | None) -> Iterator[Rejected]:
    """The files that no case reads."""
    cases = {case.folder: case for found in sets for case in found.cases}
    listed = {each.path for found in sets for each in found.rejected} | ({given.path} if given else set())
    outside = [each for root in roots if root not in cases for each in walk(root, but=cases)]
    inside = [each for case in cases.values() if case.has_other_files for each in case.other_files()]
    for each in [*outside, *inside]:
        if str(each.node) not in listed and not is_a_label_file(each.node, each.entry):
            reason = "it is no part of a COLIEE case: give a zip, a table or a deeper set by itself"
            yield Rejected(str(each.node), str(each.fault or reason))


def _survey(folder: Node) -> CaseFolder | Rejected:
    try:
        return CaseFolder.survey(folder)
    except READ_ERRORS as error:
        return Rejected(str(folder), first_line(error), folder.name)


def _labelled(found: CaseSet, given: Labels | None) -> CaseSet:
    """Labels come from --labels, else from the set's own index or case folders, else from a file that fits."""
    index = read_index(found.folder)
    labels = given or (index if index and index.answers else None)
    if labels is None and not any(ANSWERS in case.files for case in found.cases):
        labels = find_labels(found.folder, [entry.name for entry in visible(found.folder) if entry.is_folder])
    listed = {id_key(case_id): names for case_id, names in index.listed.items()} if index else {}
    cases = [
        replace(case, answers=labels.of(case.case_id) if labels else None, listed=listed.get(id_key(case.case_id), ()))
        for case in found.cases
    ]
    present = {id_key(case.case_id) for case in cases}
    missing = [
        Rejected(f"{found.folder}/{case_id}", f"case {case_id} is in the index but has no folder", case_id)
        for case_id in (index.listed if index and found.is_whole else ())
        if id_key(case_id) not in present
    ]
    return CaseSet(found.folder, cases, found.rejected + missing, labels)


def _ids_collide(sets: Sequence[CaseSet]) -> bool:
    return max(Counter(id_key(case.case_id) for found in sets for case in found.cases).values()) > 1


def _combined(sets: Sequence[CaseSet]) -> list[CaseFolder]:
    """Each year's training set holds the earlier years' cases. The labelled copy, then the latest, is kept."""
    collide = _ids_collide(sets)
    names = [found.folder.name for found in sets]
    if len(set(names)) < len(names):
        paths = ["/" + str(found.folder).lstrip("/") for found in sets]
        names = [posixpath.relpath(path, posixpath.commonpath(paths)) for path in paths]
    first_with: dict[tuple[str, int], CaseFolder] = {}
    combined = []
    for name, found in sorted(zip(names, sets, strict=True), key=lambda s: (bool(s[1].labels), s[0]), reverse=True):
        own: dict[tuple[str, int], CaseFolder] = {}
        for case in found.cases:
            named = replace(case, case_id=f"{name}/{case.case_id}") if collide else case
            with suppress(KeyError, InputError, *READ_ERRORS):  # The worker that reads the case reports these.
                key = (digest(clean(case.text_of(FRAGMENT))), case.pair_count)
                own.setdefault(key, named)
                named = replace(named, twin=first_with.get(key))
            combined.append(named)
        first_with = own | first_with
    return combined
