"""The reader for each kind of file that holds one decision."""

from collections.abc import Callable

from entail_core import entry_points
from entail_core.formats.decisions.akoma_ntoso import read_akoma_ntoso
from entail_core.formats.decisions.html import read_html
from entail_core.formats.decoding import decode
from entail_core.law.decision import Published
from entail_core.law.footnotes import lift_notes

Reader = Callable[[bytes], Published]
"""It raises `InputError` for a file that it cannot read."""


def _text(content: bytes) -> Published:
    lines = decode(content, "the file").splitlines()
    return Published(lift_notes("\n".join(lines)))


def _html(content: bytes) -> Published:
    return read_html(decode(content, "the file"))


def _akoma_ntoso(content: bytes) -> Published:
    return read_akoma_ntoso(decode(content, "the file"))


def _pdf(content: bytes) -> Published:
    from entail_core.formats.decisions.pdf import read_pdf  # PDFium is slow to import.

    return read_pdf(content)


_BY_SUFFIX: dict[str, Reader] = {
    "txt": _text,
    "text": _text,
    "html": _html,
    "htm": _html,
    "xhtml": _html,
    "xml": _akoma_ntoso,
    "akn": _akoma_ntoso,
    "pdf": _pdf,
}


def reader_for(file_name: str) -> Reader | None:
    return entry_points.find("readers", _suffix(file_name), _BY_SUFFIX)


def plugin_for(file_name: str) -> str | None:
    """The name and version of the package that reads such files, unless that is entail itself."""
    suffix = _suffix(file_name)
    if suffix in _BY_SUFFIX or reader_for(file_name) is None:
        return None
    return entry_points.package_offering("readers", suffix)


def _suffix(file_name: str) -> str:
    return file_name.rpartition(".")[2].lower()
