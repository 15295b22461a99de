"""Split Word's runs, so that a comment starts and ends on the right characters."""

from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from itertools import pairwise
from typing import Any

from entail_core.formats.comments.places import Place
from entail_core.formats.decisions.markup import local_name
from entail_core.formats.decisions.word_package import attribute

_ByCut = dict[tuple[Any, int], Any]
"""By a text element as it was, and an offset into it."""

_KEEP_SPACES = "{http://www.w3.org/XML/1998/namespace}space"
_GENERATED = frozenset(("fldsimple", "sdt", "omath"))
"""Word replaces their content when it updates them, or allows no comment there."""


def edges_of(spans: Sequence[tuple[Place, Place]]) -> list[tuple[Any, Any]]:
    """For each span, the first and the last element that its comment covers."""
    after, before = _cut_texts(spans)
    starts = [after.get((first.element, first.offset), first.element) for first, _ in spans]
    ends = [before.get((last.element, last.offset + 1), last.element) for _, last in spans]
    for element in starts:
        if element is not None:
            _split_run_at(element)
    for element in ends:
        if element is not None and element.getnext() is not None:
            _split_run_at(element.getnext())
    return [
        (_widened(_run_of(start, first), is_start=True), _widened(_run_of(end, last), is_start=False))
        for (first, last), start, end in zip(spans, starts, ends, strict=True)
    ]


def _cut_texts(spans: Sequence[tuple[Place, Place]]) -> tuple[_ByCut, _ByCut]:
    """Returns the elements that hold the characters after each cut, and those that hold the ones before it."""
    cuts = defaultdict(set)
    for first, last in spans:
        for place, offset in ((first, first.offset), (last, last.offset + 1)):
            if place.element is not None and not place.aside:
                cuts[place.element].add(offset)
    after, before = {}, {}
    for text, offsets in cuts.items():
        edges = sorted({0, *offsets, len(text.text)})
        for start, end in reversed(list(pairwise(edges))):
            after[text, start] = before[text, end] = _split_text(text, start)
    return after, before


def _run_of(element: Any, place: Place) -> Any:
    return place.run if element is None else element.getparent()


def _split_text(text: Any, offset: int) -> Any:
    """Returns the element that holds the characters from `offset` on."""
    if not offset:
        return text
    rest = text.makeelement(text.tag, {_KEEP_SPACES: "preserve"})
    text.text, rest.text = text.text[:offset], text.text[offset:]
    text.set(_KEEP_SPACES, "preserve")
    text.addnext(rest)
    return rest


def _split_run_at(element: Any) -> None:
    """Make `element` the first content of a run with the same formatting."""
    run = element.getparent()
    if all(local_name(earlier) == "rpr" for earlier in element.itersiblings(preceding=True)):
        return
    rest = run.makeelement(run.tag, run.attrib)
    rest.extend(deepcopy(properties) for properties in run.iterchildren("{*}rPr"))
    rest.extend([element, *element.itersiblings()])
    run.addnext(rest)


def _widened(run: Any, is_start: bool) -> Any:
    """The run, or the edge of the field or the content control that it lies in."""
    edge = run
    for ancestor in run.iterancestors():
        if local_name(ancestor) == "p":
            break
        if local_name(ancestor) in _GENERATED:
            edge = ancestor
    # Most fields are no element, but marks in the runs around their result.
    outer, inner = ("begin", "end") if is_start else ("end", "begin")
    depth = 0
    for sibling in list(edge.itersiblings(preceding=is_start)):
        for mark in sibling.findall("{*}fldChar")[:: -1 if is_start else 1]:
            kind = attribute(mark, "fldCharType")
            if kind == inner:
                depth += 1
            elif kind == outer and depth:
                depth -= 1
            elif kind == outer:
                edge = sibling
    return edge
