"""Which decisions are known, and which one a citation means."""

from collections.abc import Collection, Iterable, Iterator

from entail_core.corpus.keyvalues import KeyValues, Table
from entail_core.corpus.records import Conflict, Listing, Problems, Reading, Sighting, Version, conceal
from entail_core.law.decision import citation_keys
from entail_core.law.references import is_docket, literal_key, names_one_decision, same_decision
from entail_core.storage.digest import digest

_MOST_SHARERS = 20
"""A key or a wording that more decisions share than this identifies none of them."""


class Catalog:
    def __init__(self, store: KeyValues) -> None:
        self.store = store
        self._listings = Table[Listing](store, "listing", Listing)
        self._terms = Table[list[str]](store, "term", list[str])
        """The ids of the listings that have a key, a name, a wording, some parties or a source."""
        self.conflicts = Table[Conflict](store, "conflict", Conflict)
        """By the digest of the text that was set aside."""
        self.sightings = Table[Sighting](store, "sighting", Sighting)
        """By source."""
        self.readings = Table[Reading](store, "reading", Reading)
        self.contents = Table[list[str]](store, "content", list[str])
        """The sources that each file held."""
        self.problems = Table[Problems](store, "problem", Problems)
        self.before: dict[str, Listing | None] = {}
        """The listings that have been put or removed, as they were at first."""

    def __iter__(self) -> Iterator[Listing]:
        """The decisions that have a text. This reads the whole catalog."""
        return (listing for _, listing in self._listings.items() if listing.has_text)

    def committed(self) -> "Catalog":
        """Without the changes that are still in memory, so small enough to send to a worker."""
        return Catalog(self.store.committed())

    def get(self, listing_id: str) -> Listing | None:
        return self._listings.get(listing_id)

    def named(self, name: str) -> Listing | None:
        """A decision that has a text comes before a withdrawn one that had the same name."""
        return max(self._having(f"name/{digest(name)}"), key=lambda listing: listing.has_text, default=None)

    def worded(self, wording: str) -> list[Listing]:
        return self._having(f"wording/{wording}")

    def with_parties(self, parties: str) -> list[Listing]:
        return self._having(f"parties/{parties}")

    def holding(self, *contents: str) -> tuple[Listing, Version] | None:
        """The version that has the first known one of `contents` as a source or as its digest."""
        for content in contents:
            for listing in self._having(f"content/{content}"):
                for version in listing.versions:
                    if content == version.digest or content in version.sources:
                        return listing, version
        return None

    def sighting_of(self, version: Version) -> Sighting | None:
        return next(filter(None, map(self.sightings.get, version.sources)), None)

    def sharing(self, keys: Iterable[str]) -> list[Listing]:
        """The listings that `keys` could name, withdrawn ones too."""
        concealed = conceal(keys)
        found = {listing.id: listing for key in concealed for listing in self._having(f"key/{key}")}
        return [listing for listing in found.values() if same_decision(listing.keys, concealed)]

    def matches(self, keys: Collection[str]) -> list[Listing]:
        """The listings that fit a citation best, withdrawn ones too."""
        found = self.sharing(keys)
        if not found:
            return []
        cited = set(conceal(keys))
        beyond_dockets = set(conceal(key for key in keys if not is_docket(key)))
        neutral = set(conceal(filter(names_one_decision, keys)))
        if not any(listing.keys & beyond_dockets for listing in found):
            # A case number alone names the judgment, or else the order that closed the case.
            found = [listing for listing in found if listing.standing.kind != "opinion"]
            found = [listing for listing in found if listing.standing.kind != "order"] or found
            found = [listing for listing in found if listing.standing.kind == "judgment"] or found
        else:
            found = [listing for listing in found if listing.keys & beyond_dockets]
        found = [listing for listing in found if listing.keys & neutral] or found
        return [listing for listing in found if listing.own_keys & cited] or found

    def resolve(self, keys: Collection[str]) -> Listing | None:
        """None also where the citation could mean several decisions."""
        found = self.matches(keys)
        return found[0] if len(found) == 1 and found[0].has_text else None

    def meant_by(self, citation: str) -> list[Listing]:
        """What a user may mean by a decision's name in results, or by any of its citations."""
        named = self.named(citation)
        if named:
            return [named]
        # Format 1 withdrew a decision of an unlisted court by its literal key.
        return self.matches(citation_keys(citation)) or self.matches([literal_key(citation)])

    def put(self, listing: Listing) -> None:
        self._replace(listing.id, listing)

    def remove(self, listing: Listing) -> None:
        self._replace(listing.id, None)

    def _replace(self, listing_id: str, new: Listing | None) -> None:
        old = self.get(listing_id)
        self.before.setdefault(listing_id, old)
        self._listings.put(listing_id, new)
        old_terms, new_terms = _terms_of(old), _terms_of(new)
        for term in old_terms ^ new_terms:
            ids = [other for other in self._terms.get(term) or () if other != listing_id]
            if term in new_terms and len(ids) <= _MOST_SHARERS:
                ids.append(listing_id)
            self._terms.put(term, ids or None)

    def _having(self, term: str) -> list[Listing]:
        ids = self._terms.get(term) or []
        return [] if len(ids) > _MOST_SHARERS else list(filter(None, map(self.get, ids)))


def _terms_of(listing: Listing | None) -> set[str]:
    if listing is None:
        return set()
    terms = {
        f"name/{listing.name_digest}",
        f"wording/{listing.standing.wording}",
        *(f"key/{key}" for key in listing.keys),
        *(f"content/{content}" for version in listing.versions for content in (version.digest, *version.sources)),
    }
    if listing.standing.parties:
        terms.add(f"parties/{listing.standing.parties}")
    return terms
