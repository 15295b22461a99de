"""An HTML or XML tree as lines of text."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

from lxml import etree


def local_name(element: Any) -> str:
    return element.tag.rpartition("}")[2].lower() if isinstance(element.tag, str) else ""


def text_of(root: Any, blocks: Collection[str], replace: Callable[[Any], str | None]) -> str:
    """`blocks` start a line. Where `replace` gives a text, it stands for the element and all inside it."""

    def pieces() -> Iterator[str]:
        walk = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
        for event, element in walk:
            if local_name(element) in blocks:
                yield "\n"
            if event != "start":
                yield _flat(element.tail) if element is not root else ""
            elif (replacement := replace(element) if isinstance(element.tag, str) else "") is None:
                yield _flat(element.text)
            else:
                walk.skip_subtree()
                yield replacement

    return "".join(pieces())


def _flat(text: str | None) -> str:
    return (text or "").replace("\r", " ").replace("\n", " ")
