"""A Word paragraph's properties, which it has itself or inherits from its style."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from entail_core.formats.decisions.word_package import attribute, integer, is_on, setting

_HEADING = re.compile(r"(?i)head|title|titre")
_QUOTATION = re.compile(r"(?i)quot|block ?text|^citation|extract")
_CONTENTS = re.compile(r"(?i)toc ?\d")
_BODY_OUTLINE_LEVEL = 9
_MOST_ANCESTORS = 20


class Indent(NamedTuple):
    """In twentieths of a point. None where nothing sets it."""

    left: int | None = None
    hanging: int | None = None

    @classmethod
    def of(cls, properties: Any) -> "Indent":
        indent = None if properties is None else properties.find("{*}ind")
        hanging = integer(attribute(indent, "hanging"))
        if hanging is None and attribute(indent, "firstLine") is not None:
            hanging = 0
        return cls(integer(attribute(indent, "left") or attribute(indent, "start")), hanging)

    def over(self, inherited: "Indent") -> "Indent":
        return Indent(_first(self.left, inherited.left), _first(self.hanging, inherited.hanging))

    @property
    def position(self) -> int:
        return (self.left or 0) - (self.hanging or 0)


class Style(NamedTuple):
    style_id: str | None = None
    list_id: str | None = None
    level: int | None = None
    indent: Indent = Indent()
    is_heading: bool = False
    is_quotation: bool = False
    is_contents: bool = False
    is_bold: bool = False

    def with_properties(self, properties: Any) -> "Style":
        if properties is None:
            return self
        numbering = properties.find("{*}numPr")
        outline_level = integer(setting(properties, "outlineLvl"))
        return self._replace(
            list_id=setting(numbering, "numId") or self.list_id,
            level=_first(integer(setting(numbering, "ilvl")), self.level),
            indent=Indent.of(properties).over(self.indent),
            is_heading=self.is_heading if outline_level is None else outline_level < _BODY_OUTLINE_LEVEL,
        )


class Styles:
    def __init__(self, parts: Iterable[Any]) -> None:
        self._elements = {attribute(style, "styleId"): style for part in parts for style in part.iter("{*}style")}
        self._resolved: dict[str | None, Style] = {}

    def get(self, style_id: str | None) -> Style:
        if style_id not in self._resolved:
            self._resolved[style_id] = self._resolve(style_id)
        return self._resolved[style_id]

    def _resolve(self, style_id: str | None) -> Style:
        lineage: list[Any] = []
        element = self._elements.get(style_id)
        while element is not None and len(lineage) < _MOST_ANCESTORS:
            lineage.append(element)
            element = self._elements.get(setting(element, "basedOn") or "")
        style = Style(style_id)
        for element in reversed(lineage):
            style = style.with_properties(element.find("{*}pPr"))
            if element.find("{*}rPr/{*}b") is not None:
                style = style._replace(is_bold=is_on(element.find("{*}rPr"), "b"))
        name = (setting(lineage[0], "name") if lineage else None) or style_id or ""
        return style._replace(
            is_heading=style.is_heading or bool(_HEADING.search(name)),
            is_quotation=bool(_QUOTATION.search(name)),
            is_contents=bool(_CONTENTS.match(name)),
        )


def _first(value: int | None, otherwise: int | None) -> int | None:
    return otherwise if value is None else value
