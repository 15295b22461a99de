"""Split Word's runs, so that a comment starts and ends on the right characters."""

from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from entail_core.formats.comments.places import Place
from entail_core.formats.decisions.markup import local_name
from entail_core.formats.decisions.word_package import attribute

_KEEP_SPACES = "{http://www.w3.org/XML/1998/namespace}space"
_GENERATED = frozenset(("fldsimple", "sdt", "omath"))
"""Word replaces their content when it updates them, or allows no comment there."""


def edges_of(spans: Sequence[tuple[Place, Place]]) -> list[tuple[Any, Any]]:
    """For each span, the first and the last element that its comment covers."""
    cuts = defaultdict(set)
    for first, last in spans:
        cuts[first.text].add(first.offset)
        cuts[last.text].add(last.offset + 1)
    cuts.pop(None, None)
    # The elements that hold the characters after and before each cut.
    after, before = {}, {}
    for text, offsets in cuts.items():
        length = len(text.text)
        end = length
        for start in sorted((offsets | {0}) - {length}, reverse=True):
            after[text, start] = before[text, end] = _split_text(text, start)
            end = start
    starts = [after.get((first.text, first.offset)) for first, _ in spans]
    ends = [before.get((last.text, last.offset + 1)) for _, last in spans]
    for text in starts:
        if text is not None:
            _split_run_at(text)
    for text in ends:
        if text is not None and text.getnext() is not None:
            _split_run_at(text.getnext())
    return [
        (_widened(_run_of(start, first), is_start=True), _widened(_run_of(end, last), is_start=False))
        for (first, last), start, end in zip(spans, starts, ends, strict=True)
    ]


def _run_of(text: Any, place: Place) -> Any:
    if text is not None:
        return text.getparent()
    return place.run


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
