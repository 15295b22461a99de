"""An HTML or XML tree as blocks of text."""

from collections.abc import Callable, Collection
from typing import Any

from lxml import etree

from entail_core.errors import InputError, first_line
from entail_core.law.layout import Block, Role


def local_name(element: Any) -> str:
    return element.tag.rpartition("}")[2].lower() if isinstance(element.tag, str) else ""


def parse_xml(content: bytes, encoding: str | None = None) -> Any:
    """`encoding` overrides the one that the XML declares."""
    parser = etree.XMLParser(encoding=encoding, resolve_entities=False, no_network=True)
    try:
        return etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"this is not well-formed XML: {first_line(error)}") from error


def blocks_of(
    root: Any,
    breaking: Collection[str],
    replace: Callable[[Any], str | None],
    role_of: Callable[[Any, Role], Role],
) -> list[Block]:
    """Elements named in `breaking` start a block. Where `replace` gives a text, it stands for the element.

    `role_of` is given each element with its parent's role. A block has the role of its first words.
    """
    blocks: list[Block] = []
    pieces: list[str] = []
    roles = [Role.TEXT]
    first_role: Role | None = None
    walk = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
    for event, element in walk:
        if local_name(element) in breaking:
            blocks.append(Block("".join(pieces), first_role or Role.TEXT))
            pieces, first_role = [], None
        if event == "start":
            roles.append(role_of(element, roles[-1]))
            piece = replace(element) if isinstance(element.tag, str) else ""
            if piece is None:
                piece = _flat(element.text)
            else:
                walk.skip_subtree()
        else:
            if event == "end":
                roles.pop()
            piece = "" if element is root else _flat(element.tail)
        pieces.append(piece)
        if first_role is None and piece.strip():
            first_role = roles[-1]
    return [*blocks, Block("".join(pieces), first_role or Role.TEXT)]


def _flat(text: str | None) -> str:
    return (text or "").replace("\r", " ").replace("\n", " ")
