"""A decision as a web page."""

import re
from typing import Any

from lxml import etree

from entail_core.errors import InputError
from entail_core.formats.decisions.markup import blocks_of, local_name
from entail_core.law.decision import Published
from entail_core.law.footnotes import note
from entail_core.law.headings import may_be_a_heading
from entail_core.law.layout import Layout, Role

_BLOCKS = frozenset("p div br li tr td h1 h2 h3 h4 h5 h6 blockquote section article header table dd dt pre hr".split())
_HEADINGS = frozenset("h1 h2 h3 h4 h5 h6".split())
_LONGEST_NOTE = 4_000
_NOT_TEXT = frozenset("head script style nav footer noscript button select template".split())


def read_html(text: str) -> Published:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    root = etree.fromstring(text.encode(errors="replace"), parser)
    if any("depth" in fault.message for fault in parser.error_log.filter_from_fatals()):
        raise InputError("its elements are nested over 2,048 deep, which is the limit")
    if root is None:
        raise InputError("the file is empty")
    for listing in root.iter("ol"):
        _write_numbers(listing)
    calls, notes = _footnotes(root)

    def replace(element: Any) -> str | None:
        if local_name(element) == "pre":
            return "".join(element.itertext())
        return "" if local_name(element) in _NOT_TEXT or element in notes else calls.get(element)

    layout = Layout(tuple(blocks_of(root, _BLOCKS, replace, _role)))
    title = " ".join((root.findtext(".//title") or "").split())
    return Published(layout.text, name=title or None, layout=layout)


def _role(element: Any, outer: Role) -> Role:
    name = local_name(element)
    if outer is Role.INNER or name == "blockquote":
        return Role.INNER
    if name in _HEADINGS and may_be_a_heading("".join(element.itertext()).strip()):
        return Role.HEADING
    return outer


def _write_numbers(listing: Any) -> None:
    """Some courts leave their paragraph numbers to the browser."""
    start = listing.get("start", "1")
    number = int(start) if start.isdecimal() else 1
    for item in listing.iterchildren("li") if listing.get("type", "1") == "1" else ():
        number = int(item.get("value")) if item.get("value", "").isdecimal() else number
        item.text = f"{number}. {item.text or ''}"
        number += 1


def _footnotes(root: Any) -> tuple[dict[Any, str], set[Any]]:
    """Each call with its note's text, and the notes' elements. A call is a number that links down to one."""
    elements = list(root.iter("*"))
    places = {name: at for at, found in enumerate(elements) for name in (found.get("id"), found.get("name")) if name}
    calls, notes = {}, set()
    for at, call in enumerate(elements):
        href = call.get("href", "") if call.tag == "a" else ""
        if not (href.startswith("#") and places.get(href[1:], 0) > at):
            continue
        is_note = re.search(r"(?i)fn|ftn|note|#t-", href) or call.getparent().tag == "sup"
        if is_note and (label := re.fullmatch(r"\W{0,3}(\d{1,3})\W{0,3}", "".join(call.itertext()))):
            target = elements[places[href[1:]]]
            block = next((outer for outer in (target, *target.iterancestors()) if outer.tag in _BLOCKS), None)
            if block is not None and block not in call.iterancestors():
                calls[call] = note(re.sub(rf"^\W*(?:{label[1]}\W*?\s)+", "", "".join(block.itertext()))[:_LONGEST_NOTE])
                notes.add(block)
    return calls, notes
