"""A page's data as blocks of JSON, which `assets/scripts/data.js` reads.

The first block is small and stands before the script, so the page shows it while the browser is reading the rest.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from entail_core.report.passages import Passage

_ITEMS_IN_FIRST_BLOCK = 100
_ITEMS_IN_A_BLOCK = 2_000

Item = dict[str, Any]
"""What one card of the page shows."""
Block = Mapping[str, Any]


def in_batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    yield items[:_ITEMS_IN_FIRST_BLOCK]
    for start in range(_ITEMS_IN_FIRST_BLOCK, len(items), _ITEMS_IN_A_BLOCK):
        yield items[start : start + _ITEMS_IN_A_BLOCK]


def encode_blocks(blocks: Iterable[Block]) -> list[Markup]:
    """The text of a `Passage` is stored once, in the first block that has it, however many cards show it."""
    numbers: dict[str, int] = {}
    new_texts: list[str] = []

    def refer_to(passage: Passage) -> dict[str, Any]:
        text = passage.text
        if text not in numbers:
            numbers[text] = len(numbers)
            new_texts.append(text)
        spans = [(_utf16_length(text[:start]), _utf16_length(text[:end]), style) for start, end, style in passage.spans]
        return {"text": numbers[text], "spans": spans}

    encoded = []
    for block in blocks:
        content = _to_json(block, default=refer_to)
        encoded.append(Markup('{{"texts":{},"content":{}}}').format(_to_json(new_texts), content))
        new_texts.clear()
    return encoded


def _to_json(content: object, **options: Any) -> Markup:
    return htmlsafe_json_dumps(content, ensure_ascii=False, separators=(",", ":"), **options)


def _utf16_length(text: str) -> int:
    """The length as JavaScript counts it."""
    return len(text.encode("utf-16-le", "replace")) // 2
