"""Group lines without paragraph numbers into passages, each with the quotations and citations that belong to it."""

from collections.abc import Iterator, Sequence

from entail_core.drafts.lines import Wrapping, is_finished, may_cite, only_cites, opening_of
from entail_core.law.footnotes import without_notes
from entail_core.law.full_citations import find_full_citations
from entail_core.law.headings import has_a_pinpoint, may_be_a_heading, reads_as_prose
from entail_core.law.layout import Block, Role
from entail_core.law.statements import substance

_RANK_OF_A_FULL_LINE = 0.8
"""Among the lines by length. The longest may be two that have run together."""
_SHARE_OF_A_LAST_LINE = 0.7
"""Of a full line. A shorter one that ends a sentence ends its paragraph."""
_SHARE_OF_A_HEADING = 0.6
_FEWEST_TERMS_IN_A_CELL = 3
"""A statement in a table may lack its full stop."""
_OPENING_MARKS = tuple("“\"‘'«")


def unnumbered_passages(lines: Sequence[Block], wrapping: Wrapping) -> Iterator[str]:
    """A heading that cites nothing is left out, as it would stand between an `ibid` and its case."""
    groups: list[list[Block]] = []
    for block in _unwrapped(lines, wrapping):
        if groups and (_is_quoted_after(groups[-1][-1], block) or _backs_the_last(block, groups)):
            groups[-1].append(block)
        else:
            groups.append([block])
    for group in groups:
        text = "\n".join(block.text for block in group)
        if len(group) > 1 or may_cite(text) or reads_as_prose(text) or not may_be_a_heading(text):
            yield text


def _unwrapped(lines: Sequence[Block], wrapping: Wrapping) -> list[Block]:
    lengths = sorted(len(without_notes(line.text)) for line in lines)
    width = lengths[int(_RANK_OF_A_FULL_LINE * len(lengths))] if lines else 0
    runs = [[line] for line in lines[:1]]
    for line in lines[1:]:
        # A page's end may leave a blank line inside a sentence.
        is_an_opening = opening_of(line.text) in wrapping.openings and not line.text[0].islower()
        if not is_an_opening and _runs_on(runs[-1], line, width if wrapping.is_wrapped else None):
            runs[-1].append(line)
        else:
            runs.append([line])
    return [Block(" ".join(line.text for line in run), run[0].role) for run in runs]


def _runs_on(run: Sequence[Block], line: Block, width: int | None) -> bool:
    """Whether the line goes on from those before it. `width` is that of a full line, where lines are wrapped."""
    text = without_notes(run[-1].text)
    if run[-1].role is not line.role or line.role is Role.HEADING or text.endswith(":"):
        return False
    if not is_finished(text) and (line.text[0].islower() or text.endswith((" v.", " v", " c."))):
        return True
    if width is None:
        return False
    # A word that did not fit may leave a line short.
    length = len(text) + len(line.text.partition(" ")[0])
    if is_finished(text):
        return length >= _SHARE_OF_A_LAST_LINE * width
    if len(run) > 1 or text.endswith((",", ";")) or not line.text[0].isupper():
        return True
    return length >= _SHARE_OF_A_HEADING * width and not _is_a_caption(text)


def _is_a_caption(text: str) -> bool:
    return any((citation.start, citation.end) == (0, len(text)) for citation in find_full_citations(text))


def _is_quoted_after(previous: Block, block: Block) -> bool:
    """Whether the block is a quotation or a list that the one before leads to."""
    if Role.HEADING in (previous.role, block.role):
        return False
    lead = without_notes(previous.text)
    if block.role is Role.INNER or lead.endswith((":", ":-", ";", "; and", "; or")):
        return True
    return block.text.startswith(_OPENING_MARKS) and not is_finished(lead)


def _backs_the_last(block: Block, groups: Sequence[Sequence[Block]]) -> bool:
    """Whether the block is a citation that is set under its statement, or in the next cell of a table."""
    last = groups[-1][0]
    text = without_notes(last.text)
    if not only_cites(block.text) or last.role is Role.HEADING or only_cites(text) or _is_a_digest(groups):
        return False
    return is_finished(text) or reads_as_prose(text) or substance(text) >= _FEWEST_TERMS_IN_A_CELL


def _is_a_digest(groups: Sequence[Sequence[Block]]) -> bool:
    """A digest gives each citation first, so its last statement has a citation already."""
    if len(groups) < 2 or not only_cites(groups[-2][0].text):
        return False
    is_the_drafts_title = len(groups) == 2 and not has_a_pinpoint(groups[0][0].text)
    return not is_the_drafts_title
