"""Align a quotation with a passage, word by word."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise

from entail_core.checks.liberties import Tokens, is_a_liberty
from entail_core.checks.words import WORD, folded

_GAP = ""
"""Stands for an ellipsis or a bracketed change, where the source may have any words."""
_LIBERTY = (
    r"(?:[^\W_]{0,40}\[[^\[\]]{0,300}\]){1,4}[^\W_]*|…|\. ?\. ?\.|\* ?\* ?\*"
    r"|\((?i:sic|[^()]{0,30}(?:emphasis|omitted|omises?|soulign|italics)[^()]{0,30})\)"
)
_TOKEN = re.compile(rf"(?P<liberty>{_LIBERTY})|{WORD.pattern}")
_MOST_EQUAL_PAIRS = 30_000
"""The matcher goes through them for each block. Prose has a few thousand, and a repeated phrase would take hours."""
_MOST_OMITTED_AT_THE_START = 2
_LONGEST_JUMP = 12
"""In words. A lone word that matches further off than this is a coincidence."""


@dataclass(frozen=True)
class Difference:
    written: str
    source: str
    """Either may be empty."""


@dataclass(frozen=True)
class Alignment:
    matched: int
    """How many of the quotation's words the passage has, in their order."""
    differences: tuple[Difference, ...]
    source: str
    """The stretch of the passage that was quoted."""


@dataclass(frozen=True)
class QuotedWords:
    text: str

    @cached_property
    def tokens(self) -> list[re.Match[str]]:
        return list(_TOKEN.finditer(self.text))

    @cached_property
    def words(self) -> list[str]:
        return [_GAP if token["liberty"] else folded(token[0]) for token in self.tokens]

    @cached_property
    def length(self) -> int:
        """The words that the source must have."""
        return sum(word != _GAP for word in self.words)

    @cached_property
    def runs(self) -> list[str]:
        """The stretches between gaps, as `spaced` gives them."""
        stretches = " ".join(word or "|" for word in self.words).split("|")
        return [spaced(stretch.split()) for stretch in stretches if stretch.strip()]

    def is_in(self, passage: str) -> bool:
        """Word for word and in order. `passage` is as `spaced` gives it."""
        position = 0
        for run in self.runs:
            position = passage.find(run, position)
            if position < 0:
                return False
            position += len(run) - 1
        return True


def spaced(words: Sequence[str]) -> str:
    """With a space on both sides of every word, so that a search finds whole words only."""
    return f" {' '.join(words)} "


def align(quoted: QuotedWords, passage: str) -> Alignment:
    tokens = list(WORD.finditer(passage))
    anchor = next((block for block in _matching_blocks(quoted, tokens) if block.size > 1), None)
    if anchor is None:
        return Alignment(0, (), "")
    # The matcher would spend a common first word on its earliest place in the passage, so it is shown less.
    if _GAP not in quoted.words[: anchor.quoted]:
        tokens = tokens[max(0, anchor.source - anchor.quoted - _MOST_OMITTED_AT_THE_START) :]
    blocks = _matching_blocks(quoted, tokens)
    while len(blocks) > 1 and blocks[-1].size == 1 and blocks[-1].source - blocks[-2].source_end > _LONGEST_JUMP:
        del blocks[-1]
    # The source's words at the edges are those in the places of the quotation's unmatched ones.
    start = max(0, blocks[0].source - blocks[0].quoted)
    end = min(len(tokens), blocks[-1].source_end + len(quoted.words) - blocks[-1].quoted_end)
    differences = []
    for written, source, is_edge in _unmatched(quoted.tokens, tokens, blocks, start, end):
        if not is_a_liberty(written, source, is_edge):
            differences.append(Difference(_text_of(written), _text_of(source)))
    return Alignment(sum(block.size for block in blocks), tuple(differences), _text_of(tokens[start:end]))


@dataclass(frozen=True)
class _Block:
    """A run of equal words, and where it starts in each text."""

    quoted: int
    source: int
    size: int

    @property
    def quoted_end(self) -> int:
        return self.quoted + self.size

    @property
    def source_end(self) -> int:
        return self.source + self.size


def _matching_blocks(quoted: QuotedWords, tokens: Tokens) -> list[_Block]:
    words = [folded(token[0]) for token in tokens]
    counts = Counter(words)
    if sum(counts[word] for word in quoted.words) > _MOST_EQUAL_PAIRS:
        return []
    matcher = SequenceMatcher(None, quoted.words, words, autojunk=False)
    return [_Block(*block) for block in matcher.get_matching_blocks() if block.size]


def _unmatched(
    quoted: Tokens, source: Tokens, blocks: list[_Block], start: int, end: int
) -> Iterator[tuple[Tokens, Tokens, bool]]:
    """What each text has before, between and after the blocks, and whether that is at the quotation's edge."""
    yield quoted[: blocks[0].quoted], source[start : blocks[0].source], True
    for before, after in pairwise(blocks):
        yield quoted[before.quoted_end : after.quoted], source[before.source_end : after.source], False
    yield quoted[blocks[-1].quoted_end :], source[blocks[-1].source_end : end], True


def _text_of(tokens: Tokens) -> str:
    return tokens[0].string[tokens[0].start() : tokens[-1].end()] if tokens else ""
