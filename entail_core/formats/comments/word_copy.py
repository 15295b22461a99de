"""A copy of a Word file with comments."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from lxml import etree

from entail_core.formats.comments.package import EditablePackage
from entail_core.formats.comments.places import Place, Places
from entail_core.formats.comments.runs import edges_of
from entail_core.formats.decisions.word_package import attribute, integer
from entail_core.storage.output_names import PRODUCT

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Comment(NamedTuple):
    start: int
    end: int
    lines: Sequence[str]


def with_comments(content: bytes, text: str, comments: Sequence[Comment]) -> bytes:
    """`text` is what was read from the file, with each note at its call. The comments' offsets are into it.

    A comment has no date, so that the same draft and verdicts give the same bytes.
    """
    package = EditablePackage(content)
    places = Places(package, text)
    placed = [_placed(comment, places, text) for comment in comments]
    # A commented copy may be checked in its turn.
    missing = Counter("".join(lines) for lines, _ in placed) - _made_earlier(package)
    placed = [(lines, span) for lines, span in placed if "".join(lines) in missing]
    if not placed:
        return content
    root = package.comments()
    last_id = max((integer(attribute(existing, "id")) or 0 for existing in root.iterchildren("{*}comment")), default=0)
    edges = edges_of([span for _, span in placed])
    for number, ((lines, _), (first, last)) in enumerate(zip(placed, edges, strict=True), last_id + 1):
        _write(root, str(number), lines)
        _anchor(first, last, str(number))
    package.note_change(package.body)
    return package.as_bytes()


def _placed(comment: Comment, places: Places, text: str) -> tuple[list[str], tuple[Place, Place]]:
    """A comment that cannot stand on its words repeats them."""
    first, last = places.between(comment.start, comment.end)
    lines = list(comment.lines)
    if last.aside:
        lines.insert(0, f"In the {last.aside}: {' '.join(text[comment.start : comment.end].split())}")
    return lines, (first, last)


def _made_earlier(package: EditablePackage) -> Counter[str]:
    return Counter(
        "".join(existing.itertext("{*}t"))
        for part in package.parts("comments")
        for existing in part.iterchildren("{*}comment")
        if attribute(existing, "author") == PRODUCT
    )


def _write(root: Any, comment_id: str, lines: Sequence[str]) -> None:
    comment = _add(root, "comment", id=comment_id, author=PRODUCT, initials=PRODUCT[0].upper())
    for number, line in enumerate(lines):
        paragraph = _add(comment, "p")
        if not number:
            _add(_add(paragraph, "r"), "annotationRef")
        _add(_add(paragraph, "r"), "t").text = _NOT_IN_XML.sub("", line)


def _anchor(first: Any, last: Any, comment_id: str) -> None:
    first.addprevious(_add(first.getparent(), "commentRangeStart", id=comment_id))
    reference = _add(last.getparent(), "r")
    _add(reference, "commentReference", id=comment_id)
    last.addnext(reference)
    last.addnext(_add(last.getparent(), "commentRangeEnd", id=comment_id))


def _add(parent: Any, name: str, **attributes: str) -> Any:
    """A new last child, in the namespace of its part's root."""
    namespace = etree.QName(parent.getroottree().getroot()).namespace
    qualified = {f"{{{namespace}}}{key}": value for key, value in attributes.items()}
    return etree.SubElement(parent, f"{{{namespace}}}{name}", qualified)
