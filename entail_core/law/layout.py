"""What a file's format says about its text. That outranks any guess from the words."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


class Role(Enum):
    TEXT = auto()
    """The format says nothing."""
    FRONT = auto()
    """The cover or the headnote, whose numbers are not those of paragraphs."""
    HEADING = auto()
    NUMBERED = auto()
    """It starts with a number that the format gave it."""
    INNER = auto()
    """A block quotation or a sub-paragraph."""


class Block(NamedTuple):
    text: str
    role: Role = Role.TEXT
    series: str = ""
    """Names the list that a numbered block is counted in."""


@dataclass(frozen=True)
class Layout:
    blocks: tuple[Block, ...] = ()
    margins: str = ""
    """Page headers and stamps. They are no part of the text, but may be all that gives its citation."""
    is_wrapped: bool = False
    """Whether the blocks are known to be printed lines, which break wherever they are full."""

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)
