"""The lines of a PDF's page, with their place and size."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from pypdfium2 import raw

SMALL = 0.92
"""Type of less than this share of another's size is smaller than it."""

_TOKEN = re.compile(r"[^\s\d\ufffe\x02]+[\ufffe\x02]?|\d+|[\ufffe\x02]")
"""Digits stand apart, as they may be a footnote's call."""
_CALL = re.compile(r"\d{1,3}")
_FEWEST_WORDS_IN_A_COLUMN = 4
_LEAST_SHARE_IN_A_COLUMN = 0.2
_LONGEST_STAMP = 100
_MOST_TILT = 5
"""In degrees. A scan's text layer is seldom quite level."""
# As shares of the type's size.
_LEAST_RAISE = 0.15
_SAME_ROW = 0.5
_NEW_LINE = 0.7
_WIDE_GAP = 1.5


class Word(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float
    angle: int
    after_a_space: bool
    is_raised: bool = False


class Line(NamedTuple):
    words: list[Word]
    size: float
    height: float
    """From 0 at the foot of the page to 1 at its top."""

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def text(self) -> str:
        return spell(self.words)

    def pieces(self) -> list[list[Word]]:
        """Its runs of words, which wide gaps part."""
        pieces = [self.words[:1]]
        for word in self.words[1:]:
            if not -_WIDE_GAP * self.size < word.left - pieces[-1][-1].right < _WIDE_GAP * self.size:
                pieces.append([])
            pieces[-1].append(word)
        return pieces


class Page(NamedTuple):
    lines: list[Line]
    left: float
    right: float
    stamps: str
    """Text that runs in another direction than the rest, such as up the margin."""


def spell(words: list[Word]) -> str:
    return "".join(f" {word.text}" if word.after_a_space else word.text for word in words).strip()


def read_page(page: Any) -> Page:
    words = list(_words(page.get_textpage()))
    directions: Counter[int] = Counter()
    for word in words:
        directions[round(word.angle / 90) % 4 * 90] += len(word.text)
    # A page that holds little but a stamp is upright all the same.
    directions[page.get_rotation()] += _LONGEST_STAMP
    direction = directions.most_common(1)[0][0]
    level = [word for word in words if _is_level(word, direction)]
    stamps = spell([word for word in words if not _is_level(word, direction)])
    left, bottom, right, top = page.get_bbox()
    corners = [_turned(left, bottom, direction), _turned(right, top, direction)]
    (left, right), (bottom, top) = (sorted(axis) for axis in zip(*corners, strict=True))
    runs = _runs(level)
    if not _has_two_columns(runs, middle=(left + right) / 2):
        runs = _from_the_top(runs)
    return Page([_line(run, bottom, top) for run in runs], left, right, stamps)


def _words(layer: Any) -> Iterator[Word]:
    text = layer.get_text_range()
    matrix, box = raw.FS_MATRIX(), raw.FS_RECTF()
    x, y = ctypes.c_double(), ctypes.c_double()
    previous_end = -1
    for token in _TOKEN.finditer(text):
        first = max(raw.FPDFText_GetCharIndexFromTextIndex(layer, token.start()), 0)
        last = max(raw.FPDFText_GetCharIndexFromTextIndex(layer, token.end() - 1), first)
        raw.FPDFText_GetMatrix(layer, first, matrix)
        angle = round(math.degrees(math.atan2(matrix.b, matrix.a))) % 360
        direction = round(angle / 90) % 4 * 90
        raw.FPDFText_GetCharOrigin(layer, first, x, y)
        left, baseline = _turned(x.value, y.value, direction)
        raw.FPDFText_GetLooseCharBox(layer, last, box)
        right = max(_turned(box.left, box.bottom, direction)[0], _turned(box.right, box.top, direction)[0])
        size = round(abs(raw.FPDFText_GetFontSize(layer, first)) * math.hypot(matrix.c, matrix.d), 1)
        # pdfium joins a word that is broken over two lines, and marks the hyphen.
        spelled = token[0].replace("\ufffe", "-").replace("\x02", "-")
        yield Word(spelled, left, right, baseline, size, angle, token.start() != previous_end)
        previous_end = token.end()


def _turned(x: float, y: float, direction: int) -> tuple[float, float]:
    """A point as seen by someone who turns the page to read text in that direction."""
    return {0: (x, y), 90: (y, -x), 180: (-x, -y), 270: (-y, x)}[direction]


def _is_level(word: Word, direction: int) -> bool:
    return abs((word.angle - direction + 180) % 360 - 180) <= _MOST_TILT


def _runs(words: list[Word]) -> list[list[Word]]:
    """The words of each line. The rest of a broken word stays with its start."""
    runs: list[list[Word]] = []
    for word in words:
        before = runs[-1][-1] if runs else None
        if before is None or abs(word.baseline - before.baseline) > _NEW_LINE * max(word.size, before.size):
            if before is not None and not word.after_a_space and before.text.endswith("-"):
                runs[-1][-1] = before._replace(text=before.text + word.text)
                runs.append([word._replace(text="")])
                continue
            runs.append([])
        runs[-1].append(word)
    return [run for run in runs if any(word.text for word in run)]


def _has_two_columns(runs: list[list[Word]], middle: float) -> bool:
    long_runs = [run for run in runs if len(run) >= _FEWEST_WORDS_IN_A_COLUMN]
    on_the_right = sum(run[0].left > middle for run in long_runs)
    return on_the_right > _LEAST_SHARE_IN_A_COLUMN * len(long_runs)


def _from_the_top(runs: list[list[Word]]) -> list[list[Word]]:
    """A page may be drawn in any order, such as its notes first or its numbers last."""
    rows: list[list[list[Word]]] = []
    top = math.inf
    for run in sorted(runs, key=lambda run: -run[-1].baseline):
        if not rows or top - run[-1].baseline > _SAME_ROW * run[-1].size:
            rows.append([])
            top = run[-1].baseline
        rows[-1].append(run)
    return [[word for run in sorted(row, key=lambda run: run[0].left) for word in _spaced(run)] for row in rows]


def _spaced(run: list[Word]) -> list[Word]:
    return [run[0]._replace(after_a_space=True), *run[1:]]


def _line(words: list[Word], bottom: float, top: float) -> Line:
    sizes: Counter[float] = Counter()
    for word in words:
        sizes[word.size] += len(word.text)
    size = sizes.most_common(1)[0][0]
    baseline = next(word.baseline for word in words if word.size == size)
    marked = [
        word._replace(is_raised=True)
        if _CALL.fullmatch(word.text) and word.baseline > baseline + _LEAST_RAISE * size
        else word
        for word in words
    ]
    return Line(marked, size, (baseline - bottom) / max(top - bottom, 1))
