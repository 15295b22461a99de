"""What it means that a file holds one text tonight, where it held another before."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from entail_core.corpus.evidence import NEARLY_ALL
from entail_core.corpus.index import Index
from entail_core.corpus.records import Listing, Version
from entail_core.corpus.wording import FEWEST_TELLING_WORDS, name_other_parties, overlap, parties


class FileChange(NamedTuple):
    displaced: list[str]
    """The sources that the file has ceased to hold."""
    keeps_others: bool
    """Whether it is a table that was edited, and not a file that was written anew."""


class Reissues:
    def __init__(self, index: Index, changes: Mapping[str, FileChange], at_hand: Container[str]) -> None:
        """`changes` and `at_hand` are by files' keys."""
        self._catalog, self._texts = index.catalog, index.texts
        self._changes, self._at_hand = changes, at_hand
        self._displaced: dict[tuple[str, str], list[Version]] = defaultdict(list)
        """By file, and by each of a version's marks."""
        for file, change in changes.items():
            for _, version in filter(None, map(self._catalog.holding, change.displaced)):
                for mark in _marks(version):
                    self._displaced[file, mark].append(version)

    def displaced_by(self, new: Version) -> list[tuple[Listing, Version]]:
        """The versions whose place `new` may have taken in its file."""
        digests = []
        for mark in _marks(new):
            candidates = self._displaced.get((new.file, mark), [])
            if len(candidates) == 1:
                digests.append(candidates[0].digest)
        return list(filter(None, map(self._catalog.holding, dict.fromkeys(digests))))

    def is_recited(self, listing: Listing, old: Version, new: Version) -> bool:
        """Whether `new` is the text of `old`, whatever its citation now is.

        A file may be given another decision every night, so the evidence must be strong.
        """
        if old.caption and old.caption != new.caption:
            return False
        if old.serial != listing.standing.serial and listing.standing not in self.strangers(listing, new):
            return False
        is_named = bool(old.caption and parties(self._texts.read(new.digest)))
        if old.wording == new.wording:
            return is_named or old.words >= FEWEST_TELLING_WORDS or self._changes[new.file].keeps_others
        if not is_named:
            return False
        if not old.is_held:
            return listing.is_withdrawn  # In doubt, it stays out.
        return min(overlap(self._texts.read(old.digest), self._texts.read(new.digest))) >= NEARLY_ALL

    def strangers(self, listing: Listing, new: Version) -> list[Version]:
        """The versions that `new` was only ever tied to by a citation that it has now given up."""
        text = self._texts.read(new.digest)
        return [
            version
            for version in listing.held
            if set(version.keys).isdisjoint(new.keys) and name_other_parties(self._texts.read(version.digest), text)
        ]

    def retracted_by(self, new: Version, listing: Listing, displaced: Sequence[Version]) -> tuple[int, ...]:
        """The serials of the versions whose citations `new` retracts, so far as it leaves them out.

        A correction does that. A copy from another source merely lacks some.
        """
        serials = {version.serial for version in listing.versions}
        corrected = [old for old in displaced if old.serial in serials]
        if not corrected and not any(_have_the_same_keys(old, new) for old in listing.versions):
            corrected = [old for old in reversed(listing.held) if self._corrects(new, old)]
        if not corrected:
            return ()
        return tuple(old.serial for old in listing.versions if _have_the_same_keys(old, corrected[0]))

    def _corrects(self, new: Version, old: Version) -> bool:
        if not old.own_keys <= set(new.concealed_keys):
            return False
        are_copies_side_by_side = old.wording == new.wording and old.file in self._at_hand
        return (old.caption, old.is_english) == (new.caption, new.is_english) and not are_copies_side_by_side


def _marks(version: Version) -> list[str]:
    """What may stay the same when a text is corrected."""
    return list(filter(None, dict.fromkeys((*version.concealed_keys, version.caption, version.wording))))


def _have_the_same_keys(first: Version, second: Version) -> bool:
    return set(first.concealed_keys) == set(second.concealed_keys)
