"""Bring an index of format 1 over.

Format 1 kept one text for each decision, and for each file the digests of what it held, in the order that files came.
"""

from dataclasses import replace
from typing import Any

from entail_core.cases import Rejected
from entail_core.corpus.index import Index
from entail_core.corpus.records import Listing, Problems, Reading, Sighting, Version, conceal
from entail_core.corpus.wording import describe
from entail_core.errors import OutputError
from entail_core.law.decision import citation_keys, real_citations
from entail_core.law.references import literal_key
from entail_core.storage.digest import digest

BASIS = "format 1"
"""Of the readings that it made."""
READER = 0
"""Of the versions that it stored."""


def migrate(index: Index, stored: dict[str, Any]) -> None:
    """In memory. The stored texts stay where they are, so the next commit is all that changes on disk."""
    catalog = index.catalog
    for file, (stamp, sources, rejected) in stored["files"].items():
        catalog.readings.put(file, Reading(stamp, BASIS))
        catalog.contents.put(file, sources)
        if rejected:
            catalog.problems.put(file, Problems([Rejected(**fields) for fields in rejected], is_failure=False))
        for source in sources:
            serial = index.next_serial()
            sighting = catalog.sightings.get(source) or Sighting(serial, serial, stamp)
            catalog.sightings.put(source, sighting._replace(last=serial))
    for citation, keys, text_name, *_, is_linked in stored["decisions"]:
        catalog.put(_listing(index, citation, tuple(keys), text_name, is_linked))
    for concealed_keys in stored["withdrawn"]:
        tombstone = _tombstone(index, tuple(concealed_keys.split()))
        catalog.put(Listing(tombstone.digest, "", "", (tombstone,), is_withdrawn=True))
    index.state.inherited = index.state.serial
    index.state.backlog.everything = True


def _listing(index: Index, citation: str, keys: tuple[str, ...], text_name: str, is_linked: bool) -> Listing:
    sighting = index.catalog.sightings.get(text_name)
    serial = sighting.first if sighting else index.next_serial()
    try:
        decision = index.texts.read(text_name)
    except OutputError:  # Its file, when it is read again, makes the text good.
        version = replace(_tombstone(index, conceal(keys)), sources=(text_name,), serial=serial)
        return Listing(text_name, "", digest(citation), (version,), is_linked=is_linked)
    # Today's reader knows more forms of citation, and gives those other keys.
    own_keys = tuple(dict.fromkeys((*citation_keys(*decision.citations), *decision.keys)))
    version = replace(
        describe(decision, text_name, (text_name,), READER),
        keys=tuple(dict.fromkeys(own_keys + keys)),
        caption="",  # The head was not kept.
        former_body=text_name,
        serial=serial,
        was_new=is_linked,
    )
    versions: tuple[Version, ...] = (version,)
    real = real_citations(decision.citations)
    placeholders = set(decision.citations) - set(real)
    if real and placeholders:
        # A placeholder merged decisions. Only the last one's text is left, perhaps under the first one's name.
        false_keys = {*citation_keys(*placeholders), *map(literal_key, placeholders)}
        citation = real[0]
        versions = (replace(version, citation=citation, keys=tuple(k for k in own_keys if k not in false_keys)),)
    elif not set(citation_keys(citation)) & set(own_keys):
        copy_it_is_named_after = _tombstone(index, conceal(citation_keys(citation)))
        versions = (copy_it_is_named_after, version)
    if index.catalog.named(citation):
        citation = f"{citation} ({serial})"
    return Listing(text_name, citation, digest(citation), versions, is_linked=is_linked)


def _tombstone(index: Index, concealed_keys: tuple[str, ...]) -> Version:
    serial = index.next_serial()
    return Version(digest(concealed_keys, serial), (), READER, "", concealed_keys, serial=serial, is_held=False)
