"""A decision as a PDF with a text layer, without its page headers and with its footnotes at their calls."""

import re
from collections import Counter
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from entail_core.errors import InputError, first_line
from entail_core.law.decision import Published
from entail_core.law.footnotes import place_notes, split_notes

_MARGIN = 0.1
"""The share of a page's height, at the top and at the bottom, where running headers stand."""
_NOTE_SIZE = 0.92
_CHARACTERS_A_PAGE = 40


class _Line(NamedTuple):
    text: str
    size: float
    height: float
    """From 0 at the foot of the page to 1 at its top."""


def read_pdf(content: bytes) -> Published:
    try:
        with pypdfium2.PdfDocument(content) as document:
            pages = [_lines(page) for page in document]
    except pypdfium2.PdfiumError as error:
        raise InputError(f"this PDF is damaged or needs a password: {first_line(error)}") from error
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for line in page):
        sizes[line.size] += len(line.text)
    if sizes.total() < _CHARACTERS_A_PAGE * max(len(pages), 1):
        raise InputError("this is a scanned PDF: it has no text layer, so run OCR on it first")
    running = Counter(key for page in pages for key in {_running_key(line) for line in page if _in_margin(line)})
    texts = []
    for number, page in enumerate(pages):
        kept = [
            line
            for line in page
            if not (_in_margin(line) and _is_running(line, running, len(pages), on_first_page=number == 0))
        ]
        texts.append(_with_notes(kept, sizes.most_common(1)[0][0]))
    return Published("\n".join(texts))


def _lines(page: Any) -> list[_Line]:
    layer = page.get_textpage()
    lines = []
    for found in re.finditer(r"\S[^\r\n]*", layer.get_text_range()):
        middle = raw.FPDFText_GetCharIndexFromTextIndex(layer, (found.start() + found.end() - 1) // 2)
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(layer, middle, matrix)
        size = round(raw.FPDFText_GetFontSize(layer, middle) * abs(matrix.d), 1)
        # pdfium joins a word that is broken over two lines, and marks the hyphen.
        text = found[0].strip().replace("\ufffe", "-").replace("\x02", "-")
        lines.append(_Line(text, size, layer.get_charbox(max(middle, 0))[1] / page.get_height()))
    return lines


def _in_margin(line: _Line) -> bool:
    return not _MARGIN < line.height < 1 - _MARGIN


def _running_key(line: _Line) -> str:
    return re.sub(r"\d+", "#", line.text)


def _is_running(line: _Line, running: Counter[str], page_count: int, on_first_page: bool) -> bool:
    if re.fullmatch(r"(?i)\W*(?:page:? )?\d+(?: of \d+)?\W*", line.text):
        return True
    # The first page's header stays, as it may be the only place that gives the citation.
    return running[_running_key(line)] >= max(2, page_count // 2) and not (on_first_page and line.height > 0.5)


def _with_notes(lines: list[_Line], body_size: float) -> str:
    """Footnotes are the small lines at the foot, from the first that starts with a number."""
    first = len(lines)
    while first and lines[first - 1].size < _NOTE_SIZE * body_size:
        first -= 1
    first = next((i for i in range(first, len(lines)) if re.match(r"\d{1,3}\b", lines[i].text)), len(lines))
    body, foot = ("\n".join(line.text for line in part) for part in (lines[:first], lines[first:]))
    # pdfium sets a raised call off by a space or a line break.
    notes = split_notes(foot)
    body = re.sub(r"(?<=[.,;:”\"])\s(\d{1,3})(?=\s|$)", lambda m: m[1] if int(m[1]) in notes else m[0], body)
    return place_notes(body, notes)
