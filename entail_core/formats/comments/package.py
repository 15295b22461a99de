"""A Word file whose parts can be changed. The others are copied byte for byte.

python-docx is not used, as it writes every part anew, and cannot open the strict format or a file with macros.
"""

import io
import posixpath
import zipfile
from typing import Any

from lxml import etree

from entail_core import limits
from entail_core.formats.decisions.word_package import WordPackage

_CONTENT_TYPES = "[Content_Types].xml"
_COMMENTS_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.comments+xml"
_RELATIONS_NAMESPACE = "http://schemas.openxmlformats.org/package/2006/relationships"
_RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/comments"
_STRICT_RELATION = "http://purl.oclc.org/ooxml/officeDocument/relationships/comments"


class EditablePackage(WordPackage):
    def __init__(self, content: bytes) -> None:
        self._roots: dict[str, Any] = {}
        self._changed: set[str] = set()
        super().__init__(content)
        self._main = self._path_of(self.body)

    def note_change(self, element: Any) -> None:
        """The part that holds `element` is then written anew."""
        self._changed.add(self._path_of(element))

    def comments(self) -> Any:
        """The root of the comments, which is added if there is none."""
        linked = self._related.get("comments") or [self._link_comments()]
        root = self._part(linked[0])
        if root is None:
            namespace = etree.QName(self.body).namespace
            root = self._roots[linked[0]] = etree.Element(f"{{{namespace}}}comments", nsmap={"w": namespace})
        self.note_change(root)
        return root

    def as_bytes(self) -> bytes:
        entries = self._zip.infolist()
        limits.require_within(limits.FILE_BYTES * 4, sum(entry.file_size for entry in entries), "bytes unpacked", "it")
        changed = {self._names.get(path.lower(), path): _serialized(self._roots[path]) for path in self._changed}
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as copy:
            for entry in entries:
                content = changed.pop(entry.filename, None) or self._zip.read(entry)
                copy.writestr(zipfile.ZipInfo(entry.filename, entry.date_time), content, entry.compress_type)
            for name in sorted(changed):
                copy.writestr(zipfile.ZipInfo(name), changed[name], zipfile.ZIP_DEFLATED)
        return stream.getvalue()

    def _part(self, path: str) -> Any:
        if path not in self._roots:
            self._roots[path] = super()._part(path)
        return self._roots[path]

    def _path_of(self, element: Any) -> str:
        root = element.getroottree().getroot()
        return next(path for path, known in self._roots.items() if known is root)

    def _link_comments(self) -> str:
        """Returns the new part's path."""
        folder, name = posixpath.split(self._main)
        target = "comments.xml"
        while posixpath.join(folder, target).lower() in self._names:
            target = f"more-{target}"
        relations_path = posixpath.join(folder, "_rels", f"{name}.rels")
        if self._part(relations_path) is None:
            tag = f"{{{_RELATIONS_NAMESPACE}}}Relationships"
            self._roots[relations_path] = etree.Element(tag, nsmap={None: _RELATIONS_NAMESPACE})
        relations = self._part(relations_path)
        taken = {relation.get("Id") for relation in relations}
        relation_id = next(f"rId{number}" for number in range(1, len(taken) + 2) if f"rId{number}" not in taken)
        kind = _STRICT_RELATION if "purl.oclc.org" in self.body.tag else _RELATION
        self._append(relations, "Relationship", Id=relation_id, Type=kind, Target=target)
        path = posixpath.join(folder, target)
        types = self._part(_CONTENT_TYPES)
        if types is not None and all(known.get("PartName") != f"/{path}" for known in types):
            self._append(types, "Override", PartName=f"/{path}", ContentType=_COMMENTS_TYPE)
        return path

    def _append(self, root: Any, name: str, **attributes: str) -> None:
        etree.SubElement(root, etree.QName(etree.QName(root).namespace, name), attributes)
        self.note_change(root)


def _serialized(root: Any) -> bytes:
    return etree.tostring(root.getroottree(), xml_declaration=True, encoding="UTF-8", standalone=True)
