"""A decision as a PDF with a text layer, without its page headers and with its footnotes at their calls."""

from collections import Counter
from collections.abc import Iterator

import pypdfium2

from entail_core import limits
from entail_core.errors import InputError, first_line
from entail_core.formats.decisions.pdf_margins import without_margins
from entail_core.formats.decisions.pdf_notes import with_notes_at_calls
from entail_core.formats.decisions.pdf_page import SMALL, Line, Page, read_page
from entail_core.law.decision import Published
from entail_core.law.layout import Block, Layout, Role

_FEWEST_CHARACTERS_A_PAGE = 40
_LEAST_SHARE_OF_THE_BODY = 0.2
_MOST_WORDS = limits.DECISION_CHARACTERS // 10
_LEAST_INDENT = 12
"""In points."""


def read_pdf(content: bytes) -> Published:
    pages, margins = without_margins(list(_pages(content)))
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for line in page):
        sizes[line.size] += len(line.text)
    if sizes.total() < _FEWEST_CHARACTERS_A_PAGE * max(len(pages), 1):
        raise InputError(
            "this is a scanned PDF: it has no text layer, so add one by OCR, such as: ocrmypdf --redo-ocr FILE out.pdf"
        )
    # Quotations and notes together may outweigh the body, but are smaller.
    common = [size for size, characters in sizes.items() if characters >= _LEAST_SHARE_OF_THE_BODY * sizes.total()]
    body_size = max(common, default=sizes.most_common(1)[0][0])
    blocks = _blocks(with_notes_at_calls(pages, body_size), body_size)
    layout = Layout(tuple(blocks), "\n".join(margins), is_wrapped=True)
    return Published(layout.text, layout=layout)


def _pages(content: bytes) -> Iterator[Page]:
    words = 0
    try:
        with pypdfium2.PdfDocument(content) as document:
            for page in map(read_page, document):
                words += sum(len(line.words) for line in page.lines)
                if words > _MOST_WORDS:
                    raise InputError(f"the PDF has over {_MOST_WORDS:,} words, which is the limit")
                yield page
    except pypdfium2.PdfiumError as error:
        raise InputError(f"this PDF is damaged or needs a password: {first_line(error)}") from error


def _blocks(lines: list[tuple[Line, str]], body_size: float) -> Iterator[Block]:
    """A block quotation is in small type, or is indented after a colon until the text moves out again."""
    lefts = Counter(round(line.left) for line, _ in lines if line.size >= SMALL * body_size)
    body_left = max(lefts, key=lambda left: lefts[left], default=0)
    quoted_from: float | None = None
    previous_left, previous_text = 0.0, ""
    for line, text in lines:
        if quoted_from is not None and line.left < quoted_from:
            quoted_from = None
        least_left = max(previous_left, body_left) + _LEAST_INDENT
        if quoted_from is None and previous_text.endswith(":") and line.left >= least_left:
            quoted_from = line.left - _LEAST_INDENT
        is_quoted = quoted_from is not None or line.size < SMALL * body_size
        yield Block(text, Role.INNER if is_quoted else Role.TEXT)
        previous_left, previous_text = line.left, text
