"""What every question to an LLM has: instructions, a statement, and paragraphs under neutral labels."""

import json
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from entail_core.storage.digest import digest

AnswerT = TypeVar("AnswerT")

MOST_PARAGRAPHS = len(ascii_uppercase)
_THOUGHTS = re.compile(r"\A.*</think>|<think>.*", re.DOTALL)
"""Finished or not. An answer that the model only considered is none."""
_MOST_REPLY_CHARACTERS = 20_000
"""Only the end of a longer reply is searched for its answer."""


class UnusableReply(Exception):
    """A request brought no answer. The message is one of a few fixed phrases, so that they can be counted."""


class Paragraph(NamedTuple):
    text: str
    position: int
    """Its place in the decision. The LLM learns only which paragraphs are neighbours."""
    focus: int = 0
    """The character around which the text is kept, if it has to be cut."""

    def excerpt(self, size: int) -> str:
        """At most `size` words, with an ellipsis where some are left out."""
        words = self.text.split()
        middle = len(self.text[: self.focus].split())
        start = max(0, min(middle - size // 2, len(words) - size))
        kept = words[start : start + size]
        if start > 0:
            kept.insert(0, "…")
        if start + size < len(words):
            kept.append("…")
        return " ".join(kept)


@dataclass(frozen=True)
class Question(ABC, Generic[AnswerT]):
    statement: str
    paragraphs: tuple[Paragraph, ...]
    """In the decision's order."""
    words: int
    """The most that are shown of one paragraph."""
    concerns: tuple[str, ...] = ()
    """The decisions whose withdrawal must delete the reply. They are never sent."""

    instructions: ClassVar[str]

    @property
    def labels(self) -> list[str]:
        """Letters, because a model may remember which paragraph number is usually cited."""
        return list(ascii_uppercase[: len(self.paragraphs)])

    @property
    def messages(self) -> list[dict[str, str]]:
        """Each text stands on one line, inside a tag that it cannot close, so it cannot pass for another part."""
        lines = [f"<statement>{_as_data(self.statement)}</statement>", ""]
        previous = self.paragraphs[0]
        for label, paragraph in zip(self.labels, self.paragraphs, strict=True):
            if paragraph.position > previous.position + 1:
                lines.append("<gap/>")
            lines.append(f'<paragraph label="{label}">{_as_data(paragraph.excerpt(self.words))}</paragraph>')
            previous = paragraph
        return [{"role": "system", "content": self.instructions}, {"role": "user", "content": "\n".join(lines)}]

    @property
    def schema(self) -> dict[str, Any]:
        fields = self._fields()
        return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}

    def key(self, model: str) -> str:
        """Equal for equal requests to one model."""
        return digest(model, json.dumps(self.messages), json.dumps(self.schema))

    def read(self, reply: str) -> AnswerT:
        """The answer in a reply. Nothing is taken on trust, as a server may ignore the schema."""
        return self._answer(_last_object(reply, first_field=next(iter(self._fields()))))

    def when_held_back(self) -> AnswerT | None:
        """What stands for the answer if the request was not sent, as after the limit on requests."""
        return None

    def _index_of(self, label: object) -> int:
        if isinstance(label, str) and (letter := label.strip().upper()) in self.labels:
            return self.labels.index(letter)
        raise UnusableReply("the reply named a paragraph that was not shown")

    @abstractmethod
    def _fields(self) -> dict[str, Any]:
        """The JSON schema of each field of the reply."""

    @abstractmethod
    def _answer(self, fields: dict[str, Any]) -> AnswerT: ...


def _as_data(text: str) -> str:
    """Angle brackets would let a text write our tags, or a chat template's own tokens."""
    return " ".join(text.split()).replace("<", "‹").replace(">", "›")


def _last_object(reply: str, first_field: str) -> dict[str, Any]:
    """A model that is not held to the schema may think aloud first, or put its JSON into a code block."""
    text = _THOUGHTS.sub("", reply)[-_MOST_REPLY_CHARACTERS:]
    for brace in reversed(list(re.finditer("{", text))):
        try:
            found, _ = json.JSONDecoder().raw_decode(text, brace.start())
        except (ValueError, RecursionError):
            continue
        if first_field in found:
            return found
    raise UnusableReply("the reply was not the JSON that was asked for")
