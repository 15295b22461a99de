"""`parallel_mismatch`: the references of one citation do not name one decision."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from entail_core.checks.findings import Evidence, Finding
from entail_core.law.references import Reference, is_unnumbered

_VOLUME = re.compile(r"(?<=^\d{4}) \d+(?= )")


class Known(NamedTuple):
    """A decision in the corpus."""

    name: str
    """In results."""
    references: Sequence[Reference]
    """Those that the corpus gives for it."""


LookUp = Callable[[Collection[str]], Known | None]
"""Finds the decision that has some keys."""


def parallel_mismatch(references: Sequence[Reference], look_up: LookUp) -> list[Evidence]:
    if len(references) < 2:
        return []
    # The documents of an EU case share its number, so that names no single decision.
    dockets = [reference for reference in references if reference.kind == "docket"]
    others = [reference for reference in references if reference not in dockets and not is_unnumbered(reference)]
    others.sort(key=lambda reference: not reference.is_a_courts_number)
    known = {reference: look_up(_keys(reference)) for reference in others}
    anchor, decision = next(((reference, found) for reference, found in known.items() if found), (None, None))
    if not (anchor and decision):
        return []

    evidence = []
    for reference, other in known.items():
        if reference is anchor or any(_is_the_same(reference, listed) for listed in decision.references):
            continue
        counterpart = _counterpart(reference, decision)
        if other and other.name != decision.name:
            message = f"{anchor.text} and {reference.text} are two different decisions."
            if other.name != reference.text:
                message += f" {reference.text} is {other.name}."
            evidence.append(_evidence(message, reference, counterpart))
        elif not other and counterpart:
            evidence.append(_is_not(anchor, reference, counterpart))
    # A corpus may list only one of joined cases, so one number that fits is enough.
    fits = any(_is_the_same(docket, listed) for docket in dockets for listed in decision.references)
    if dockets and not fits and (counterpart := _counterpart(dockets[0], decision)):
        evidence.append(_is_not(anchor, dockets[0], counterpart))
    return evidence


def _is_the_same(first: Reference, second: Reference) -> bool:
    """A year's volume is often cited without its number."""
    if not set(_keys(first)).isdisjoint(_keys(second)):
        return True
    return first.key == _VOLUME.sub("", second.key) or second.key == _VOLUME.sub("", first.key)


def _counterpart(reference: Reference, decision: Known) -> Reference | None:
    """The decision's reference of the same sort: from the same court, or in the same series of reports."""
    return next((listed for listed in decision.references if _sort_of(listed) == _sort_of(reference)), None)


def _sort_of(reference: Reference) -> str:
    if reference.kind == "docket":
        return reference.kind
    return "".join(filter(str.isalpha, reference.key))


def _keys(reference: Reference) -> tuple[str, ...]:
    return (reference.key, *reference.other_keys)


def _is_not(anchor: Reference, written: Reference, listed: Reference) -> Evidence:
    return _evidence(f"{anchor.text} is also cited as {listed.text}, and not as {written.text}.", written, listed)


def _evidence(message: str, written: Reference, source: Reference | None) -> Evidence:
    return Evidence(Finding.PARALLEL_MISMATCH, message, written=written.text, source=source.text if source else None)
