"""COLIEE's label files: JSON from 2020 onward, XML in 2019."""

import json
import math
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from entail_core.cases import bare_id, id_key
from entail_core.errors import InputError, first_line
from entail_core.formats.archive import Node
from entail_core.formats.decoding import read_text
from entail_core.storage.digest import digest

_MOST_DIGITS = 8

Names = tuple[str, ...]
"""Paragraph ids, as the input spells them."""


@dataclass(frozen=True)
class Labels:
    path: str
    answers: dict[str, Names]
    candidates: dict[str, Names] = field(default_factory=dict)
    """Each case's candidates, where the file is a 2019 index."""

    def of(self, case_id: str) -> Names | None:
        """A case's answers. `7` finds the case `007`."""
        return self.answers.get(case_id, self.by_key.get(id_key(case_id)))

    @cached_property
    def by_key(self) -> dict[tuple[str | int, ...], Names]:
        """The answers by `id_key`, which is the same for all the spellings of a case's id."""
        return {id_key(case_id): names for case_id, names in self.answers.items()}

    @property
    def fingerprint(self) -> str:
        return digest(sorted(self.answers.items()))


def read_labels(file: Node) -> Labels:
    text = read_text(file).strip()
    return _read_xml(str(file), text) if text.startswith("<") else _read_json(str(file), text)


def parse_names(value: Any) -> Names:
    """`["002.txt", 3]`, `"002.txt, 003"` and `2` are all lists of paragraphs."""
    if isinstance(value, list):
        return tuple(name for item in value for name in parse_names(item))
    if isinstance(value, str):
        # A list that was saved as text, as in a CSV cell, still has its brackets and quotes.
        names = [name for name in re.split(r"[,;\n]", value) if name.strip(" \t\r[]")]
        return tuple(bare_id(name.strip(" \t\r[]\"'")) for name in names)
    return (as_id(value),)


def as_id(value: Any) -> str:
    """Turn a number or one line of text into an id. The float 7.0 gives `7`."""
    if isinstance(value, str):
        text = value.strip()
        if text.replace("\xa0", " ").isprintable():
            return text
    elif isinstance(value, float):
        if not math.isnan(value):
            return str(int(value)) if value.is_integer() else str(value)
    elif isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    raise InputError(f"{value!r:.40} is not an id")


def is_whole_number(text: str) -> bool:
    """Whether the text is a number, such as a year or a fold, that is short enough for a 32-bit column."""
    return text.isdecimal() and len(text) <= _MOST_DIGITS


def _read_json(path: str, text: str) -> Labels:
    def without_repeats(items: list[tuple[str, Any]]) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for key, value in items:
            if result.setdefault(bare_id(key), value) != value:
                raise InputError(f"case {key} is labelled twice")
        return result

    try:
        content = json.loads(text, object_pairs_hook=without_repeats)
        if not isinstance(content, dict):
            raise InputError('expected an object such as {"001": ["002.txt"]}')
        return Labels(path, {key: parse_names(value) for key, value in content.items() if value is not None})
    except (ValueError, RecursionError, InputError) as error:
        raise InputError(f"cannot read the labels in {path}: {first_line(error)}") from error


def _read_xml(path: str, text: str) -> Labels:
    from lxml import etree

    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True)
    try:
        root = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path} is not well-formed XML: {first_line(error)}") from error
    labels = Labels(path, {})
    for instance in root.iterfind(".//{*}instance"):
        case_id = instance.get("id", "").strip()
        paragraphs = instance.iterfind(".//{*}paragraph")
        labels.candidates[case_id] = tuple(bare_id(paragraph.text or paragraph.get("id")) for paragraph in paragraphs)
        answers = instance.find(".//{*}entailing_paragraphs")
        if answers is not None:
            words = " ".join(map(str, answers.itertext())).split()
            if names := parse_names(words):
                labels.answers[case_id] = names
    return labels
