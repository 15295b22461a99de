"""The XML parts of a Word file, which is a zip."""

import io
import posixpath
import zipfile
from typing import Any

from entail_core import limits
from entail_core.errors import InputError, first_line
from entail_core.formats.archive import READ_ERRORS
from entail_core.formats.decisions.markup import parse_xml

_OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_MOST_TAGS = 4_000_000
"""A parsed tag takes a few hundred bytes. A thousand pages have about a million."""


class WordPackage:
    def __init__(self, content: bytes) -> None:
        if content.startswith(_OLD_OFFICE_SIGNATURE):
            raise InputError(
                "this Word file has a password, or is an old .doc under another name: "
                "open it in Word and save it as .docx without a password"
            )
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        except (*READ_ERRORS, ValueError, NotImplementedError) as error:
            raise InputError("this is no whole Word file: open it in Word and save it again as .docx") from error
        self._names = {name.lower(): name for name in self._zip.namelist()}
        self._bytes_read = self._tags_read = 0
        main = next(iter(self._relations("").get("officeDocument", ())), "word/document.xml")
        self._related = self._relations(main)
        document = self._part(main)
        self.body: Any = None if document is None else document.find("{*}body")
        if self.body is None:
            raise InputError("this is no Word document: the zip has no text in Word's format")

    def parts(self, kind: str) -> list[Any]:
        """The roots of the document's parts of one kind, such as "styles" or "header"."""
        roots = map(self._part, dict.fromkeys(self._related.get(kind) or [f"word/{kind}.xml"]))
        return [root for root in roots if root is not None]

    def _relations(self, path: str) -> dict[str, list[str]]:
        folder, name = posixpath.split(path)
        root = self._part(posixpath.join(folder, "_rels", f"{name}.rels"))
        related: dict[str, list[str]] = {}
        for relation in () if root is None else root.iterchildren("{*}Relationship"):
            target = posixpath.normpath(posixpath.join(folder, relation.get("Target", ""))).lstrip("/")
            related.setdefault(relation.get("Type", "").rpartition("/")[2], []).append(target)
        return related

    def _part(self, path: str) -> Any:
        name = self._names.get(path.lower())
        if name is None:
            return None
        size = self._zip.getinfo(name).file_size
        self._bytes_read += size
        limits.require_within(limits.FILE_BYTES, self._bytes_read, "bytes unpacked", "the Word file")
        try:
            with self._zip.open(name) as stream:
                content = stream.read(size)
        except (*READ_ERRORS, RuntimeError, ValueError) as error:
            raise InputError(f"this Word file is damaged: {first_line(error)}") from error
        self._tags_read += content.count(b"<")
        limits.require_within(_MOST_TAGS, self._tags_read, "XML tags", "the Word file")
        return parse_xml(content)


def attribute(element: Any, name: str = "val") -> str | None:
    """Word has two namespaces, the usual and the strict one. An attribute is in its element's."""
    return None if element is None else element.get(f"{element.tag.rpartition('}')[0]}}}{name}")


def setting(parent: Any, name: str) -> str | None:
    """The value of a child element."""
    return None if parent is None else attribute(parent.find(f"{{*}}{name}"))


def is_on(parent: Any, name: str) -> bool:
    """A switch is on if its element is there, unless that says otherwise."""
    element = None if parent is None else parent.find(f"{{*}}{name}")
    return element is not None and attribute(element) not in ("0", "false", "off")


def integer(value: str | None) -> int | None:
    if value is None or not value.removeprefix("-").isdecimal() or len(value) > 9:
        return None
    return int(value)
