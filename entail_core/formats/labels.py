"""COLIEE's label files: JSON from 2020 onward, XML in 2019."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from entail_core.cases import bare_id, id_key
from entail_core.errors import InputError, first_line
from entail_core.formats.archive import Node
from entail_core.formats.decoding import read_text
from entail_core.storage.digest import digest

Names = tuple[str, ...]


@dataclass(frozen=True)
class Labels:
    path: str
    answers: dict[str, Names]
    listed: dict[str, Names] = field(default_factory=dict)
    """Each case's candidates, where the file is a 2019 index."""

    def of(self, case_id: str) -> Names | None:
        """A case's answers. `7` finds the case `007`."""
        return self.answers.get(case_id, self.by_key.get(id_key(case_id)))

    @cached_property
    def by_key(self) -> dict[tuple[str | int, ...], Names]:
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
        return tuple(bare_id(name.strip(" \t\r[]\"'")) for name in re.split(r"[,;\n]", value) if name.strip(" \t\r[]"))
    return (as_id(value),)


def as_id(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float) or value != value:
        raise InputError(f"{value!r:.40} is not an id")
    if isinstance(value, str) and not value.strip().replace("\xa0", " ").isprintable():
        raise InputError(f"{value!r:.40} is not an id")
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).strip()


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
        labels.listed[case_id] = tuple(bare_id(p.text or p.get("id")) for p in instance.iterfind(".//{*}paragraph"))
        answers = instance.find(".//{*}entailing_paragraphs")
        if answers is not None and (names := parse_names(" ".join(map(str, answers.itertext())).split())):
            labels.answers[case_id] = names
    return labels
