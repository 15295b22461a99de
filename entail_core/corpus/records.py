"""What the catalog records of a decision and of its versions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from entail_core.cases import Rejected
from entail_core.law.head import Kind
from entail_core.law.references import NEUTRAL, names_one_decision
from entail_core.storage.digest import digest


@dataclass(frozen=True)
class Version:
    """One text of a decision. Without `is_held` it is a tombstone: digests and counts, which name nobody."""

    digest: str
    """Of the parsed text, which is stored under this name."""
    sources: tuple[str, ...]
    """Digests of the bytes or rows that it was read from. They outlast a change to the readers."""
    reader: int
    citation: str
    """The name that it gives itself."""
    keys: tuple[str, ...]
    """Of its citations, its first one first."""
    kind: Kind | None = None
    date: str | None = None
    year: int | None = None
    is_english: bool = True
    is_numbered: bool = False
    words: int = 0
    wording: str = ""
    """A digest of its paragraphs' words, whatever their layout."""
    caption: str = ""
    """A digest of its name, date and head, without citations. Empty if it has none of those."""
    parties: str = ""
    """A digest of the words of its name. Empty if it has no name, or an earlier release read it."""
    body: str = ""
    """A digest of all that a link into it is scored on."""
    former_body: str | None = None
    """What the links of format 1 hold in place of `body`."""
    series: str = ""
    """The courts and reports in its citations that are not built in, as a file of authorities lists them."""
    warning: str | None = None
    """What in its numbering suggests a misreading."""
    place: str = ""
    """Where it was last read, for messages."""
    file: str = ""
    """That file's key."""
    serial: int = 0
    """Orders versions by when the index first met them."""
    corrects: tuple[int, ...] = ()
    """The serials of the versions whose citations it retracts."""
    was_new: bool = False
    """Whether it was ever given as a new decision, and not only as part of the corpus."""
    is_unvetted: bool = False
    """Whether it came while its decision had no text to compare it with."""
    is_held: bool = True

    @cached_property
    def concealed_keys(self) -> tuple[str, ...]:
        return conceal(self.keys) if self.is_held else self.keys

    @property
    def own_keys(self) -> set[str]:
        """Concealed. Its first citation and its first neutral one, which are seldom a slip, as a parallel may be."""
        neutral = [key for key in self.concealed_keys if key.startswith(NEUTRAL)]
        return {*self.concealed_keys[:1], *neutral[:1]}

    def read_again(self, fresh: "Version") -> "Version":
        """What `fresh` says of the text and its place, with this version's history."""
        return replace(
            fresh,
            sources=tuple(dict.fromkeys(self.sources + fresh.sources)),
            former_body=self.former_body if self.body == fresh.body else None,
            serial=self.serial,
            corrects=self.corrects,
            was_new=self.was_new or fresh.was_new,
            is_unvetted=self.is_unvetted,
        )

    def as_tombstone(self) -> "Version":
        return replace(self, citation="", keys=self.concealed_keys, parties="", place="", series="", is_held=False)


@dataclass(frozen=True)
class Listing:
    """A decision in the catalog."""

    id: str
    citation: str
    """Its name in results. Empty while it has no text."""
    name_digest: str
    """Of that name. It outlasts a withdrawal, so that a reinstated decision is named as before."""
    versions: tuple[Version, ...]
    """In order of precedence: each supersedes those before it."""
    overruled: tuple[int, ...] = ()
    """The serials of the versions that the user has turned down. Their citations count for nothing."""
    is_linked: bool = False
    """Whether it was ever given as a new decision, so that its own citations are linked."""
    is_withdrawn: bool = False
    former_ids: tuple[str, ...] = ()
    """Of the copies that were joined to it."""

    @property
    def held(self) -> list[Version]:
        return [version for version in self.versions if version.is_held]

    @property
    def has_text(self) -> bool:
        """False while it is withdrawn, and after that until one of its files is read."""
        return any(version.is_held for version in self.versions)

    @cached_property
    def standing(self) -> Version:
        return (self.held or self.versions)[-1]

    @cached_property
    def vouching(self) -> list[Version]:
        """The versions whose citations lead to this decision."""
        vouching, void = [], set(self.overruled)
        for version in reversed(self.versions):
            if version.serial not in void or version is self.standing:
                vouching.append(version)
            if version.serial not in self.overruled:
                void.update(version.corrects)
        return vouching

    @cached_property
    def keys(self) -> frozenset[str]:
        """Concealed."""
        return frozenset(key for version in self.vouching for key in version.concealed_keys)

    @property
    def own_keys(self) -> set[str]:
        return {key for version in self.vouching for key in version.own_keys}

    def with_version(self, old: Version, new: Version) -> "Listing":
        versions = tuple(new if version.serial == old.serial else version for version in self.versions)
        return replace(self, versions=versions)

    def with_new_version(self, new: Version, *, is_superseded: bool = False) -> "Listing":
        position = self._position_of_superseded(new) if is_superseded else self._position_of(new)
        overruled = self.overruled
        if any(old.wording == new.wording and old.serial in overruled for old in self.versions[:position][-1:]):
            overruled += (new.serial,)
        versions = (*self.versions[:position], new, *self.versions[position:])
        return replace(self, versions=versions, overruled=overruled, is_linked=self.is_linked or new.was_new)

    def _position_of(self, new: Version) -> int:
        """Last, unless it repeats known words, translates an English text, or was met earlier during a withdrawal."""
        if any(old.wording == new.wording for old in self.versions):
            follows = [old.wording == new.wording for old in self.versions]
        elif self.standing.is_english and not new.is_english:
            follows = [not old.is_english for old in self.versions]
        else:
            follows = [old.serial < new.serial for old in self.versions]
        return max((position for position, is_before in enumerate(follows, 1) if is_before), default=0)

    def _position_of_superseded(self, new: Version) -> int:
        superseded = self.versions[: self.versions.index(self.standing)]
        return sum(old.serial < new.serial for old in superseded)


@dataclass(frozen=True)
class Arrival:
    """A version that a file holds tonight."""

    version: Version
    modified: int = 0
    """Its file's time."""
    stamp: str = ""
    """Its file's."""
    is_repeat: bool = False
    """Whether the same file held it before."""
    is_superseded: bool = False
    """Whether an index of format 1 had rightly replaced it already."""
    objection: str = ""
    """Why it may not replace what an index of format 1 holds, if it may not."""


@dataclass(frozen=True)
class Conflict:
    """A text that claims a decision's citation, and is no version of it. It is kept, in case the user prefers it."""

    arrival: Arrival
    rival: str
    """The listing's id."""
    reason: str
    places: dict[str, str]
    """By the key of each file that holds it."""
    is_settled: bool = False
    """Whether the user has said that the rival stands."""

    def held_by(self, places: dict[str, str]) -> "Conflict":
        file, place = list(places.items())[-1]
        version = replace(self.arrival.version, file=file, place=place)
        return replace(self, arrival=replace(self.arrival, version=version), places=places)


class Reading(NamedTuple):
    """When a file was last read."""

    stamp: str
    """The file's own. Empty if it must be read again."""
    basis: str
    """All else that the outcome depended on."""


class Problems(NamedTuple):
    """What was set aside, of one file or of one citing decision."""

    rejected: list[Rejected]
    is_failure: bool
    """Whether trying again may help."""


class Sighting(NamedTuple):
    """When the index first and last met a text that it did not keep, as serials."""

    first: int
    last: int
    stamp: str = ""
    """Of the first file that held it."""


def conceal(keys: Iterable[str]) -> tuple[str, ...]:
    """The catalog matches digests of keys, so that a withdrawn decision stays out without being named."""
    return tuple((NEUTRAL if names_one_decision(key) else "") + digest(key) for key in keys)
