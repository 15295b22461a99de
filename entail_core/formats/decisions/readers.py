"""The reader for each kind of file that holds one decision."""

from collections.abc import Callable

from entail_core import entry_points
from entail_core.errors import InputError
from entail_core.formats.decisions.akoma_ntoso import read_akoma_ntoso
from entail_core.formats.decisions.html import read_html
from entail_core.formats.decisions.markdown import read_markdown
from entail_core.formats.decisions.word import read_word
from entail_core.formats.decoding import decode
from entail_core.law.decision import Published
from entail_core.law.footnotes import lift_notes

Reader = Callable[[bytes], Published]
"""It raises `InputError` for a file that it cannot read."""


def _text(content: bytes) -> Published:
    lines = decode(content, "the file").splitlines()
    return Published(lift_notes("\n".join(lines)))


def _markdown(content: bytes) -> Published:
    return read_markdown(decode(content, "the file"))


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
    "md": _markdown,
    "markdown": _markdown,
    "docx": read_word,
    "docm": read_word,
    "html": _html,
    "htm": _html,
    "xhtml": _html,
    "xml": _akoma_ntoso,
    "akn": _akoma_ntoso,
    "pdf": _pdf,
}
_OTHER_WORD_PROCESSORS = frozenset(("doc", "rtf", "odt", "wpd", "pages"))
_PICTURES = frozenset(("tif", "tiff", "png", "jpg", "jpeg"))


def reader_for(file_name: str) -> Reader | None:
    return entry_points.find("readers", _suffix(file_name), _BY_SUFFIX)


def refusal_of(file_name: str) -> InputError:
    """For a file that has no reader. A plugin may add one for any of these suffixes."""
    suffix = _suffix(file_name)
    if suffix in _OTHER_WORD_PROCESSORS:
        return InputError(
            f"a .{suffix} file cannot be read: save it as .docx in Word, "
            "or convert it with LibreOffice: soffice --headless --convert-to docx FILE"
        )
    if suffix in _PICTURES:
        return InputError(
            "this is no decision in text, but a picture: if it is a scan, "
            "make a PDF with a text layer by OCR, such as: ocrmypdf --image-dpi 300 FILE out.pdf"
        )
    return InputError("this is no decision: expected text, Markdown, HTML, Akoma Ntoso XML, Word, PDF or a table")


def plugin_for(file_name: str) -> str | None:
    """The name and version of the package that reads such files, unless that is entail itself."""
    suffix = _suffix(file_name)
    if suffix in _BY_SUFFIX or reader_for(file_name) is None:
        return None
    return entry_points.package_offering("readers", suffix)


def _suffix(file_name: str) -> str:
    return file_name.rpartition(".")[2].lower()
