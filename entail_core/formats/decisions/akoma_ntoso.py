"""A judgment in Akoma Ntoso XML, whose markup says which numbers are those of its paragraphs."""

from typing import Any

from entail_core.errors import InputError
from entail_core.formats.decisions.markup import blocks_of, local_name, parse_xml
from entail_core.law.decision import Published
from entail_core.law.footnotes import note
from entail_core.law.headings import may_be_a_heading
from entail_core.law.layout import Block, Layout, Role

_HEADINGS = frozenset(("heading", "subheading", "crossheading"))
_QUOTATIONS = frozenset(("embeddedstructure", "quotedstructure"))
_SUBDIVISIONS = frozenset(("subparagraph", "item", "point", "table"))
_BLOCKS = _HEADINGS | {
    "p",
    "paragraph",
    "subparagraph",
    "item",
    "point",
    "block",
    "tr",
    "td",
    "th",
    "level",
    "br",
    "eol",
}
_NOT_TEXT = frozenset(("meta", "toc", "conclusions", "attachments"))


def read_akoma_ntoso(text: str) -> Published:
    root = parse_xml(text.strip().encode(errors="replace"), "utf-8")
    if local_name(root) != "akomantoso" or root.find("{*}judgment") is None:
        raise InputError("this is no decision: the XML is not an Akoma Ntoso judgment")

    def stated(path: str, attribute: str) -> str | None:
        element = root.find(f".//{{*}}FRBRWork/{{*}}{path}")
        return None if element is None else element.get(attribute)

    citation = (root.findtext(".//{*}proprietary/{*}cite") or "").strip()
    layout = Layout(tuple(_Judgment(root).blocks()))
    return Published(
        layout.text,
        citations=(citation,) if citation else (),
        name=stated("FRBRname", "value"),
        date=stated("FRBRdate", "date"),
        layout=layout,
    )


class _Judgment:
    def __init__(self, root: Any) -> None:
        self._root = root
        self._notes = {element.get("eId") or element.get("id"): element for element in root.iter("{*}note")}
        self._has_numbered_body = root.find(".//{*}judgmentBody//{*}paragraph/{*}num") is not None

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        number = None
        for block in blocks_of(self._root, _BLOCKS, self._replace, self._role):
            if not block.text.strip():
                continue
            # A number is an element of its own, but is printed on the first line of its text.
            if number is not None:
                block = number._replace(text=f"{number.text.strip()} {block.text}")
            number = block if block.text.rstrip(" ").endswith("\t") else None
            if number is None:
                blocks.append(block)
        return blocks

    def _replace(self, element: Any) -> str | None:
        """A number ends in a tab."""
        name = local_name(element)
        if name == "authorialnote":
            return _as_note(element)
        if name == "noteref":
            # Each note is used once, so that the text cannot grow beyond the file.
            target = self._notes.pop(element.get("href", "").lstrip("#"), None)
            return "" if target is None else _as_note(target)
        if name == "num":
            return "".join(element.itertext()).strip() + "\t"
        if name == "marker":
            return " "
        return "" if name in _NOT_TEXT else None

    def _role(self, element: Any, outer: Role) -> Role:
        name = local_name(element)
        if outer in (Role.FRONT, Role.INNER):
            return outer
        if name in ("header", "coverpage") and self._has_numbered_body:
            return Role.FRONT
        if name in _QUOTATIONS or (name in _SUBDIVISIONS and _is_in_a_paragraph(element)):
            return Role.INNER
        if name == "paragraph" and _is_in_a_paragraph(element):
            return Role.INNER
        if name == "num" and local_name(element.getparent()) == "paragraph":
            return Role.NUMBERED
        if _is_a_heading(element) or _is_a_headings_number(element):
            return Role.HEADING
        return outer


def _as_note(element: Any) -> str:
    parts = list(element.iter("{*}p")) or [element]
    return note(" ".join("".join(part.itertext()) for part in parts))


def _is_in_a_paragraph(element: Any) -> bool:
    return any(paragraph.find("{*}num") is not None for paragraph in element.iterancestors("{*}paragraph"))


def _is_a_headings_number(element: Any) -> bool:
    return local_name(element) == "num" and element.getnext() is not None and local_name(element.getnext()) in _HEADINGS


def _is_a_heading(element: Any) -> bool:
    """Find Case Law gives many a heading as a short line between paragraphs, and some ends of sentences as headings."""
    if local_name(element) in _HEADINGS:
        text = "".join(element.itertext()).strip()
        return not (text[:1].islower() and text.endswith("."))
    if local_name(element) != "p" or next(element.iterancestors("{*}paragraph"), None) is not None:
        return False
    if next(element.iterancestors("{*}level"), None) is None:
        return False
    text = " ".join("".join(element.itertext()).split())
    return may_be_a_heading(text) and not text.endswith(":") and not text[0].islower()
