"""Word's automatic numbers. The file holds only the rules, so they are counted here as Word counts them.

See ECMA-376, part 1, section 17.9.
"""

import re
from collections.abc import Iterable
from string import ascii_lowercase
from typing import Any, NamedTuple

from entail_core.formats.decisions.word_package import attribute, integer, is_on, setting
from entail_core.formats.decisions.word_styles import Indent, Style

_LEVELS = 9
_PLACEHOLDER = re.compile(r"%([1-9])")
_LONGEST_PATTERN = 60
_LARGEST_IN_LETTERS = 999
_ROMAN = dict(
    zip((900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1), "cm d cd c xc l xl x ix v iv i".split(), strict=True)
)


class Label(NamedTuple):
    text: str
    series: str
    """The list and the level that it is counted in."""
    indent: Indent


class _Level(NamedTuple):
    start: int = 1
    format: str = "decimal"
    pattern: str = ""
    style_id: str | None = None
    restarts_after: int | None = None
    """The deepest level, counted from 1, whose items restart this one. 0 for none, None for all above."""
    is_legal: bool = False
    """It shows every level in digits."""
    indent: Indent = Indent()


class _List(NamedTuple):
    definition: str
    """Lists with one definition share their count."""
    levels: dict[int, _Level]
    restarts: dict[int, int]
    """The numbers that levels start again from, when this list is first used."""


class Numbering:
    def __init__(self, parts: Iterable[Any]) -> None:
        self._lists: dict[str | None, _List] = {}
        self._counts: dict[str, dict[int, int]] = {}
        for part in parts:
            definitions = _definitions(part)
            for element in part.iterchildren("{*}num"):
                if definition := definitions.get(setting(element, "abstractNumId")):
                    self._lists[attribute(element, "numId")] = _with_overrides(definition, element)

    def next_label(self, style: Style) -> Label | None:
        """Counts a paragraph, so call it once for each, in order."""
        listing = self._lists.get(style.list_id)
        if listing is None:
            return None
        depth = _depth(style, listing)
        level = listing.levels.get(depth)
        if level is None:
            return None
        counts = self._counts.setdefault(listing.definition, {})
        if depth in listing.restarts:
            counts[depth] = listing.restarts.pop(depth)
        else:
            counts[depth] = counts.get(depth, level.start - 1) + 1
        for above in range(depth):
            counts.setdefault(above, listing.levels.get(above, _Level()).start)
        for below in range(depth + 1, _LEVELS):
            restarts_after = listing.levels.get(below, _Level()).restarts_after
            if restarts_after is None or depth < restarts_after:
                counts.pop(below, None)

        def shown(placeholder: re.Match[str]) -> str:
            index = int(placeholder[1]) - 1
            counted = listing.levels.get(index, _Level())
            return _spell(counts.get(index, counted.start), "decimal" if level.is_legal else counted.format)

        text = "•" if level.format == "bullet" else _PLACEHOLDER.sub(shown, level.pattern)
        return Label(text.strip(), f"list {listing.definition}, level {depth}", level.indent)


def _definitions(part: Any) -> dict[str | None, _List]:
    elements = list(part.iterchildren("{*}abstractNum"))
    by_list_style = {name: element for element in elements if (name := setting(element, "styleLink"))}
    definitions = {}
    for element in elements:
        linked = by_list_style.get(setting(element, "numStyleLink") or "", element)
        definitions[attribute(element, "abstractNumId")] = _List(
            attribute(linked, "abstractNumId") or "", _levels(linked), {}
        )
    return definitions


def _with_overrides(definition: _List, element: Any) -> _List:
    levels, restarts = dict(definition.levels), {}
    for override in element.iterchildren("{*}lvlOverride"):
        levels |= _levels(override)
        depth = integer(attribute(override, "ilvl")) or 0
        if (start := integer(setting(override, "startOverride"))) is not None:
            restarts[depth] = start
    return _List(definition.definition, levels, restarts)


def _levels(parent: Any) -> dict[int, _Level]:
    levels = {}
    for element in parent.iterchildren("{*}lvl"):
        depth = integer(attribute(element, "ilvl")) or 0
        start = integer(setting(element, "start"))
        if 0 <= depth < _LEVELS:
            levels[depth] = _Level(
                start=1 if start is None else start,
                format=setting(element, "numFmt") or "decimal",
                pattern=(setting(element, "lvlText") or "")[:_LONGEST_PATTERN],
                style_id=setting(element, "pStyle"),
                restarts_after=integer(setting(element, "lvlRestart")),
                is_legal=is_on(element, "isLgl"),
                indent=Indent.of(element.find("{*}pPr")),
            )
    return levels


def _depth(style: Style, listing: _List) -> int:
    if style.level is not None:
        return style.level
    tied = (depth for depth, level in listing.levels.items() if style.style_id and level.style_id == style.style_id)
    return next(tied, 0)


def _spell(number: int, number_format: str) -> str:
    if number_format == "none":
        return ""
    if not number_format.endswith(("Letter", "Roman")) or not 0 < number <= _LARGEST_IN_LETTERS:
        return str(number)
    spelled = _in_letters(number) if number_format.endswith("Letter") else _in_roman(number)
    return spelled.upper() if number_format.startswith("upper") else spelled


def _in_letters(number: int) -> str:
    """After z come aa and bb."""
    rounds, letter = divmod(number - 1, len(ascii_lowercase))
    return ascii_lowercase[letter] * (rounds + 1)


def _in_roman(number: int) -> str:
    spelled = ""
    for value, letters in _ROMAN.items():
        times, number = divmod(number, value)
        spelled += letters * times
    return spelled
