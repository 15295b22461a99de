"""Align a quotation with a passage, word by word, and tell real differences from a quoter's liberties."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise

from entail_core.checks.words import WORD, folded, words_of

_Tokens = Sequence[re.Match[str]]

_GAP = ""
"""Stands for an ellipsis or a bracketed change, where the source may have any words."""
_LIBERTY = (
    r"(?:[^\W_]{0,40}\[[^\[\]]{0,300}\]){1,4}[^\W_]*|…|\. ?\. ?\.|\* ?\* ?\*"
    r"|\((?i:sic|[^()]{0,30}(?:emphasis|omitted|omises?|soulign|italics)[^()]{0,30})\)"
)
_TOKEN = re.compile(rf"(?P<liberty>{_LIBERTY})|{WORD.pattern}")
_ASIDE = re.compile(r"\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]")
_SIGN_OF_A_CITATION = re.compile(
    r"\d|\b(?:supra|ibid|précitée?|above|[Ss]ee|[Vv]oir|v|[Ee]mphasis|omitted)\b|^\((?:[a-z]|[ivx]+)\)$"
)
_AROUND_A_CITATION = frozenset("see also in that case and citing voir aussi dans".split())
"""What is left of a citation that the reader has cut out of a block quotation."""
_SPELLINGS = re.compile(r"(?<=[iy])z(?=[aei])|(?<=\w\wo)u(?=r)|(?<=dg)e(?=ment)|(?<=en)[cs](?=es?$)|(?<=l)l")
"""What British and American spelling differ in."""
_HOUSE_STYLES = {
    "s": "section",
    "ss": "sections",
    "art": "article",
    "para": "paragraph",
    "paras": "paragraphs",
    "corpn": "corporation",
    "upon": "on",
    "enquiry": "inquiry",
    "monies": "moneys",
}
"""What a series of reports changes in a decision's text."""
_LOOSE_EDGE_WORDS = frozenset(
    "a an the and or that this to of in is are be was were it its s le la les l un une de d du des et que qu".split()
)
_NEVER_A_NAME = frozenset("not no never only if unless non".split())
_SHORTEST_STEM = 4
_LONGEST_ENDING = 3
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
        if not _is_a_liberty(written, source, is_edge):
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


def _matching_blocks(quoted: QuotedWords, tokens: _Tokens) -> list[_Block]:
    words = [folded(token[0]) for token in tokens]
    counts = Counter(words)
    if sum(counts[word] for word in quoted.words) > _MOST_EQUAL_PAIRS:
        return []
    matcher = SequenceMatcher(None, quoted.words, words, autojunk=False)
    return [_Block(*block) for block in matcher.get_matching_blocks() if block.size]


def _unmatched(
    quoted: _Tokens, source: _Tokens, blocks: list[_Block], start: int, end: int
) -> Iterator[tuple[_Tokens, _Tokens, bool]]:
    """What each text has before, between and after the blocks, and whether that is at the quotation's edge."""
    yield quoted[: blocks[0].quoted], source[start : blocks[0].source], True
    for before, after in pairwise(blocks):
        yield quoted[before.quoted_end : after.quoted], source[before.source_end : after.source], False
    yield quoted[blocks[-1].quoted_end :], source[blocks[-1].source_end : end], True


def _is_a_liberty(written: _Tokens, source: _Tokens, is_edge: bool) -> bool:
    ours = [folded(token[0]) for token in written if not token["liberty"]]
    theirs = [folded(token[0]) for token in source]
    if not ours:
        return bool(written) or not source or _is_a_citation(source)
    if _AROUND_A_CITATION.issuperset(ours) and (_is_a_citation(source) if source else ours[0] == "see"):
        return True
    if _as_spelled_anywhere(ours) == _as_spelled_anywhere(theirs):
        return True
    if is_edge:
        # A writer fits the first and last words to the sentence.
        return all(word in _LOOSE_EDGE_WORDS or any(_is_inflected(word, other) for other in theirs) for word in ours)
    return False


def _is_a_citation(source: _Tokens) -> bool:
    """Or a footnote's mark, a page number or an editor's remark, all of which a quoter leaves out."""
    if all(token[0].istitle() and folded(token[0]) not in _NEVER_A_NAME for token in source):
        return True
    passage = source[0].string
    start, end = source[0].start(), source[-1].end()
    # Take in the brackets around the words.
    stretch = passage[len(passage[:start].rstrip("([“\"‘'")) : len(passage) - len(passage[end:].lstrip(".)]”\"’'"))]
    if stretch.startswith("[") and not words_of(_ASIDE.sub("", stretch)):
        return True
    return bool(_SIGN_OF_A_CITATION.search(stretch))


def _as_spelled_anywhere(words: Sequence[str]) -> str:
    """Also without spaces, as hyphens and line breaks part words differently."""
    unabridged = (_HOUSE_STYLES.get(word, word) for word in words)
    return "".join(_SPELLINGS.sub(lambda found: "s" if found[0] in "zcs" else "", word) for word in unabridged)


def _is_inflected(word: str, other: str) -> bool:
    stem = max(len(word), len(other)) - _LONGEST_ENDING
    return min(len(word), len(other)) >= _SHORTEST_STEM and word[:stem] == other[:stem] and stem >= _SHORTEST_STEM - 1


def _text_of(tokens: _Tokens) -> str:
    return tokens[0].string[tokens[0].start() : tokens[-1].end()] if tokens else ""
