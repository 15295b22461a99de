"""The words of a Word paragraph, with tracked changes accepted and footnotes at their calls."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from entail_core.formats.decisions.markup import local_name
from entail_core.formats.decisions.word_package import WordPackage, attribute, is_on
from entail_core.law.footnotes import note

_REMOVED = frozenset(("del", "movefrom"))
_NOT_TEXT = _REMOVED | {"ppr", "rpr", "sdtpr", "drawing", "pict", "object", "fallback"}
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "nobreakhyphen": "-"}
_NOTE_KINDS = {"footnotereference": "footnote", "endnotereference": "endnote"}
_AUTOMATIC_NUMBER = re.compile(r"\s*AUTONUM(?:LGL)?\b")


class WordText:
    def __init__(self, package: WordPackage) -> None:
        self._notes = {
            (kind, attribute(element, "id")): element
            for kind in _NOTE_KINDS.values()
            for part in package.parts(f"{kind}s")
            for element in part.iterchildren(f"{{*}}{kind}")
        }
        self._automatic_numbers = count(1)

    def of(self, paragraph: Any) -> str:
        return "".join(self._pieces(paragraph, is_note=False))

    def _pieces(self, parent: Any, is_note: bool) -> Iterator[str]:
        has_typed_mark = False
        for element in parent:
            name = local_name(element)
            if name == "t":
                yield "" if has_typed_mark else (element.text or "").replace("\n", " ")
            elif name in _CHARACTERS:
                yield _CHARACTERS[name]
            elif name in _NOTE_KINDS:
                has_typed_mark = attribute(element, "customMarkFollows") in ("1", "true", "on")
                yield "" if is_note else self._note(_NOTE_KINDS[name], attribute(element, "id"))
            elif _is_an_automatic_number(element, name):
                # Unlike other fields, this one does not store what it shows.
                yield f"{next(self._automatic_numbers)}. "
            elif name not in _NOT_TEXT and not (name == "r" and is_on(element.find("{*}rPr"), "vanish")):
                yield from self._pieces(element, is_note)

    def _note(self, kind: str, note_id: str | None) -> str:
        # Each note is used once, so that the text cannot grow beyond the file.
        element = self._notes.pop((kind, note_id), None)
        if element is None:
            return ""
        return note(" ".join("".join(self._pieces(part, is_note=True)) for part in paragraphs_in(element)))


def paragraphs_in(parent: Any) -> Iterator[Any]:
    """Those in tables and content controls too, but not those in text boxes."""
    for element in parent:
        name = local_name(element)
        if name == "p":
            yield element
        elif name not in _NOT_TEXT and not (name == "tr" and element.find("{*}trPr/{*}del") is not None):
            yield from paragraphs_in(element)


def joins_the_next(paragraph: Any) -> bool:
    """Whether a tracked change removes the mark that ends it. Its number goes with the mark."""
    mark = paragraph.find("{*}pPr/{*}rPr")
    return mark is not None and any(local_name(change) in _REMOVED for change in mark)


def is_all_bold(paragraph: Any) -> bool:
    runs = [run for run in paragraph.iter("{*}r") if (run.findtext("{*}t") or "").strip()]
    return bool(runs) and all(is_on(run.find("{*}rPr"), "b") for run in runs)


def _is_an_automatic_number(element: Any, name: str) -> bool:
    if name == "instrtext":
        return bool(_AUTOMATIC_NUMBER.match(element.text or ""))
    return name == "fldsimple" and bool(_AUTOMATIC_NUMBER.match(attribute(element, "instr") or ""))
