"""Take off a PDF's pages what stands around the text: running headers, page numbers and stamps."""

import re
from collections import Counter

from entail_core.formats.decisions.pdf_page import Line, Page, Word, spell
from entail_core.law.headings import has_a_pinpoint

# As shares of the page's height or width.
_MARGIN = 0.1
_WIDE_MARGIN = 0.15
_SAME_HEIGHT = 0.005

_PAGE_NUMBER = re.compile(r"(?i)[-–—\s]*(?:page:? ?)?\d{1,4}(?: (?:of|/|de) \d{1,4})?[-–—\s]*")
_HEADER = re.compile(r"^Page:? \d+\b|\bPage:? \d+(?: of \d+)?$|^\d{4} \w+ \d+ \((?:CanLII|[A-Z ]{2,8})\)$")
_LABEL = re.compile(r"[\[(]?(?:\d[\d.]{0,8}|[a-z]{1,4}(?=[.)]))[\]).]{0,2}|[•–-]")
_STARTS_A_PARAGRAPH = re.compile(r"\[\d{1,3}\]|\d{1,3}\. ")
_FEWEST_WORDS_A_FULL_LINE = 6
_MANY_PAGES = 8


def without_margins(pages: list[Page]) -> tuple[list[list[Line]], list[str]]:
    """The lines that are left of each page, and the texts that were taken off."""
    taken = [page.stamps for page in pages]
    column = _column(pages)
    bodies = []
    for page in pages:
        lines = []
        for line in page.lines:
            kept: list[Word] = []
            for piece in line.pieces():
                if _is_beside(piece, column, page):
                    taken.append(spell(piece))
                else:
                    kept += piece
            if spell(kept):
                lines.append(line._replace(words=kept))
        bodies.append(lines)
    repeats = Counter(key for lines in bodies for key in set(map(_running_key, filter(_is_outermost, lines))))
    # A header may stand on every other page, and change with the judge.
    least_repeats = 2 if len(pages) < _MANY_PAGES else 3
    texts: list[list[Line]] = []
    for lines in bodies:
        texts.append([])
        for line in lines:
            is_running = _is_outermost(line) and repeats[_running_key(line)] >= least_repeats and not _cites(line)
            # The first page's header stays, as it may be the only place that gives the citation.
            is_caption = lines is bodies[0] and line.height > 1 - _WIDE_MARGIN
            if _is_a_page_number(line, lines) or ((is_running or _says_it_is_a_header(line)) and not is_caption):
                taken.append(line.text)
            else:
                texts[-1].append(line)
    return texts, list(dict.fromkeys(filter(None, taken)))


def _column(pages: list[Page]) -> tuple[float, float]:
    """The left and right edges of the text, by its longer runs of words."""
    runs = [piece for page in pages for line in page.lines for piece in line.pieces() if _reaches_inward(piece, page)]
    full = [run for run in runs if sum(word.after_a_space for word in run) >= _FEWEST_WORDS_A_FULL_LINE] or runs
    return min((run[0].left for run in full), default=0), max((run[-1].right for run in full), default=0)


def _reaches_inward(piece: list[Word], page: Page) -> bool:
    margin = _WIDE_MARGIN * (page.right - page.left)
    return piece[-1].right > page.left + margin and piece[0].left < page.right - margin


def _is_beside(piece: list[Word], column: tuple[float, float], page: Page) -> bool:
    """A paragraph's number may hang in the left margin."""
    margin = _WIDE_MARGIN * (page.right - page.left)
    left, right = piece[0].left, piece[-1].right
    if right < column[0] and right < page.left + margin:
        return not _LABEL.fullmatch(spell(piece))
    return left > column[1] and right > page.right - margin


def _is_outermost(line: Line) -> bool:
    return not _WIDE_MARGIN < line.height < 1 - _WIDE_MARGIN and not _STARTS_A_PARAGRAPH.match(line.text)


def _cites(line: Line) -> bool:
    """Whether a sentence ends or goes on after a pinpoint. A header that gives the page's paragraphs stops there."""
    return has_a_pinpoint(line.text) and not line.text[-1].isdigit()


def _running_key(line: Line) -> tuple[str, int]:
    """Where the text may reach, only the same words at the same height are a header."""
    if _MARGIN < line.height < 1 - _MARGIN or line.words[0].is_raised or _starts_a_note(line):
        return re.sub(r"(?i)(page:? ?)\d+", r"\1", line.text), round(line.height / _SAME_HEIGHT)
    return re.sub(r"\d+", "#", line.text), -1


def _starts_a_note(line: Line) -> bool:
    return line.height < _WIDE_MARGIN and line.words[0].text.isdecimal()


def _says_it_is_a_header(line: Line) -> bool:
    """A short decision has too few pages to repeat one."""
    return not _MARGIN < line.height < 1 - _MARGIN and bool(_HEADER.search(line.text))


def _is_a_page_number(line: Line, lines: list[Line]) -> bool:
    if not _PAGE_NUMBER.fullmatch(line.text):
        return False
    if not _MARGIN < line.height < 1 - _MARGIN:
        return True
    heights = [other.height for other in lines]
    return _is_outermost(line) and line.height in (min(heights), max(heights))
