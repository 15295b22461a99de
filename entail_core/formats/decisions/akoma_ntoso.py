"""A judgment in Akoma Ntoso XML."""

from typing import Any

from lxml import etree

from entail_core.errors import InputError, first_line
from entail_core.formats.decisions.markup import local_name, text_of
from entail_core.law.decision import Published
from entail_core.law.footnotes import note

_BLOCKS = frozenset(("p", "paragraph", "subparagraph", "block", "tr", "level", "br"))
_NOT_TEXT = frozenset(("meta", "heading", "subheading", "crossheading", "toc", "conclusions", "attachments"))


def read_akoma_ntoso(text: str) -> Published:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(text.strip().encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"this is not well-formed XML: {first_line(error)}") from error
    if local_name(root) != "akomantoso" or root.find("{*}judgment") is None:
        raise InputError("this is no decision: the XML is not an Akoma Ntoso judgment")

    def stated(path: str, attribute: str) -> str | None:
        element = root.find(f".//{{*}}FRBRWork/{{*}}{path}")
        return None if element is None else element.get(attribute)

    citation = (root.findtext(".//{*}proprietary/{*}cite") or "").strip()
    return Published(
        text_of(root, _BLOCKS, _replace),
        citations=(citation,) if citation else (),
        name=stated("FRBRname", "value"),
        date=stated("FRBRdate", "date"),
    )


def _replace(element: Any) -> str | None:
    name = local_name(element)
    if name == "authorialnote":
        return note("".join(element.itertext()))
    if name == "num":
        number = "".join(element.itertext()).strip()
        parent = element.getparent()
        if local_name(parent) == "level":
            return ""
        # The markup says which numbers are quoted, so they need not look like markers.
        nested = any(local_name(each) in ("embeddedstructure", "paragraph") for each in parent.iterancestors())
        return f"({number.strip('.()[]')}) " if nested else f"{number} "
    return "" if name in _NOT_TEXT else None
