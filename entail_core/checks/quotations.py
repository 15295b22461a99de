"""Find a quotation's source in a decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from entail_core.checks.alignment import Alignment, QuotedWords, align, spaced
from entail_core.checks.words import words_of

Paragraphs = Sequence[tuple[str, str]]

_FEWEST_WORDS_TO_ALIGN = 4
_LEAST_SHARE_NAMED = 0.6
"""Of a quotation's words. A passage with fewer is not its source."""
_LEAST_SHARE_ELSEWHERE = 0.75
_FEWEST_WORDS_ELSEWHERE = 7
"""Outside the paragraphs that the judge named, a shorter near miss may be chance."""
_MOST_DIFFERENCES_IN_A_LOOSE_MATCH = 2
_LEAST_SHARE_WITH_MANY_DIFFERENCES = 0.8
"""Otherwise it is a paraphrase, in some other text that is being quoted."""
_CANDIDATES = 3
_LONGEST_QUOTATION = 600
_LONGEST_PASSAGE = 40_000
"""In characters. Aligning takes time in proportion to the product of the two lengths."""


@dataclass(frozen=True)
class Located:
    quoted: QuotedWords
    paragraphs: tuple[str, ...]
    """Those that hold it. Empty if the decision has nothing like it."""
    altered: Alignment | None = None
    """How it differs, if it does."""


def locate(quotation: str, paragraphs: Paragraphs, pinpoint: Sequence[str]) -> Located:
    quoted = QuotedWords(quotation)
    if not 0 < quoted.length <= _LONGEST_QUOTATION:
        return Located(quoted, ())
    named = [(number, text) for number, text in paragraphs if number in pinpoint]
    for searched in (named, paragraphs):
        if exact := tuple(number for number, text in searched if quoted.is_in(_spaced_words(text))):
            return Located(quoted, exact)
    if quoted.length < _FEWEST_WORDS_TO_ALIGN:
        return Located(quoted, ())
    return _nearest(quoted, paragraphs, pinpoint)


def _nearest(quoted: QuotedWords, paragraphs: Paragraphs, pinpoint: Sequence[str]) -> Located:
    pairs = {spaced(pair) for pair in pairwise(quoted.words) if all(pair)}
    shared = [{pair for pair in pairs if pair in _spaced_words(text)} for _, text in paragraphs]
    places = sorted(
        range(len(paragraphs)), key=lambda place: (-len(shared[place]), paragraphs[place][0] not in pinpoint)
    )
    found = []
    for place in places[:_CANDIDATES]:
        spanned = paragraphs[_spanned(place, shared)]
        passage = " ".join(text for _, text in spanned)[:_LONGEST_PASSAGE]
        numbers = tuple(number for number, _ in spanned)
        if quoted.is_in(_spaced_words(passage)):
            return Located(quoted, numbers)
        alignment = align(quoted, passage)
        if _is_its_source(alignment, quoted, is_named=not set(numbers).isdisjoint(pinpoint)):
            found.append(Located(quoted, numbers, alignment if alignment.differences else None))
    return min(found, key=_distance, default=Located(quoted, ()))


def _spanned(place: int, shared: Sequence[set[str]]) -> slice:
    """A long quotation may run on through the neighbouring paragraphs, which then hold word pairs that this lacks."""
    start, end, covered = place, place + 1, set(shared[place])
    while start > 0 and len(shared[start - 1] - covered) >= _FEWEST_WORDS_TO_ALIGN:
        start -= 1
        covered |= shared[start]
    while end < len(shared) and len(shared[end] - covered) >= _FEWEST_WORDS_TO_ALIGN:
        covered |= shared[end]
        end += 1
    return slice(start, end)


def _is_its_source(alignment: Alignment, quoted: QuotedWords, is_named: bool) -> bool:
    share = alignment.matched / quoted.length
    if len(alignment.differences) > _MOST_DIFFERENCES_IN_A_LOOSE_MATCH:
        return share >= _LEAST_SHARE_WITH_MANY_DIFFERENCES
    if is_named:
        return share >= _LEAST_SHARE_NAMED
    return share >= _LEAST_SHARE_ELSEWHERE and quoted.length >= _FEWEST_WORDS_ELSEWHERE


def _distance(located: Located) -> int:
    differences = located.altered.differences if located.altered else ()
    return sum(max(len(found.written.split()), len(found.source.split())) for found in differences)


@lru_cache(maxsize=1 << 14)
def _spaced_words(text: str) -> str:
    return spaced(words_of(text))
