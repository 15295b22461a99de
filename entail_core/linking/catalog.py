"""Which decisions are known, and which one a citation means."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from entail_core.digest import digest
from entail_core.law.references import NEUTRAL, same_decision


class Listing(NamedTuple):
    """A decision's line in the catalog."""

    citation: str
    """Its name in results. A correction keeps it."""
    keys: tuple[str, ...]
    digest: str
    """Of the version that is current."""
    is_english: bool
    is_numbered: bool
    year: int | None
    is_linked: bool = False
    """Whether it was ever given as a new decision, so that its own citations are linked."""


class Catalog:
    def __init__(self, listings: Iterable[Listing] = (), withdrawn: Iterable[str] = ()) -> None:
        self._listings: dict[str, Listing] = {}
        self._by_key: dict[str, set[str]] = defaultdict(set)
        self.withdrawn = set(withdrawn)
        """Digests of keys, so that a withdrawn decision stays out without being named."""
        for listing in listings:
            self._put(listing)

    def __iter__(self) -> Iterator[Listing]:
        return iter(self._listings.values())

    def __len__(self) -> int:
        return len(self._listings)

    @property
    def fingerprint(self) -> str:
        return digest(*sorted(self._listings.items()))

    def matches(self, keys: Collection[str]) -> list[Listing]:
        sharing = [self._listings[name] for name in sorted({n for key in keys for n in self._by_key.get(key, ())})]
        same = [listing for listing in sharing if same_decision(listing.keys, keys)]
        by_neutral = [each for each in same if any(key.startswith(NEUTRAL) and key in keys for key in each.keys)]
        return by_neutral or same

    def resolve(self, keys: Collection[str]) -> Listing | None:
        """None also where the citation could mean several decisions."""
        found = self.matches(keys)
        return found[0] if len(found) == 1 else None

    def add(self, listing: Listing, is_fresh: bool) -> None:
        """A fresh version replaces the known one, unless it is only a translation. Others just add what they know."""
        known = self._listings.get(listing.citation) or self.resolve(listing.keys)
        if known is None:
            if not self.is_withdrawn(listing.keys):
                self._put(listing)
            return
        replaces = listing.is_english > known.is_english or (is_fresh and listing.is_english == known.is_english)
        self._put(
            (listing if replaces else known)._replace(
                citation=known.citation,
                keys=tuple(dict.fromkeys(known.keys + listing.keys)),
                is_linked=known.is_linked or listing.is_linked,
            )
        )

    def withdraw(self, listing: Listing) -> None:
        del self._listings[listing.citation]
        for key in listing.keys:
            self._by_key[key].discard(listing.citation)
        self.withdrawn.add(" ".join(map(_concealed, listing.keys)))

    def is_withdrawn(self, keys: Collection[str]) -> bool:
        return bool(self.withdrawn and self.withdrawals(keys))

    def withdrawals(self, keys: Collection[str]) -> set[str]:
        concealed = list(map(_concealed, keys))
        return {entry for entry in self.withdrawn if same_decision(entry.split(), concealed)}

    def _put(self, listing: Listing) -> None:
        self._listings[listing.citation] = listing
        for key in listing.keys:
            self._by_key[key].add(listing.citation)


def _concealed(key: str) -> str:
    return NEUTRAL * (key.startswith(NEUTRAL) and "CanLII" not in key) + digest(key)
