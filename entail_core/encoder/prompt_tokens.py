"""Turn pairs into a causal reranker's prompts."""

import re
from collections.abc import Iterable
from functools import lru_cache

from tokenizers import Tokenizer

from entail_core.encoder.model_files import ModelFiles
from entail_core.encoder.prompts import DOCUMENT, PROMPT_FILE, QUERY, find_prompt
from entail_core.encoder.tokens import PairTokenizer, Template, Tokens, transformers_tokenizer
from entail_core.errors import ModelError

_PLACEHOLDER = re.compile(f"{re.escape(QUERY)}|{re.escape(DOCUMENT)}")
_SPARE_TOKENS = 16
"""A text can take a few more tokens inside the prompt than it does alone."""
_MIN_ROOM = 16
_REMEMBERED_FRAGMENTS = 256


class PromptTokenizer(PairTokenizer):
    """An input's `types` are 0 for the prefix that all of its fragment's inputs share, and 1 for the rest."""

    def __init__(self, checkpoint: ModelFiles) -> None:
        # The rules that transformers builds for a model can differ from those in its tokenizer.json.
        self._loaded = transformers_tokenizer(checkpoint)
        super().__init__(checkpoint)
        self.prompt = find_prompt(checkpoint, self._loaded)
        self._vocabulary_size = checkpoint.config.get("vocab_size", self._tokenizer.get_vocab_size())
        self._tokenizer.encode_special_tokens = False
        added = self._tokenizer.get_added_tokens_decoder().values()
        self._special_tokens = [token.content for token in added if token.special and len(token.content) > 1]
        self._special_token_start = re.compile(f"(?={'|'.join(map(re.escape, self._special_tokens))})(.)")
        self._answer_ids = [self._answer_id(word) for word in (self.prompt.no, self.prompt.yes) if word is not None]
        self._prefix = lru_cache(_REMEMBERED_FRAGMENTS)(self._find_prefix)
        self._text_room = self.max_tokens - len(self._prompt_ids("", "")) - _SPARE_TOKENS
        if self._text_room < _MIN_ROOM:
            raise ModelError(f"{self._name} reads {self.max_tokens} tokens, and its prompt leaves no room for text")

    def answer_ids(self) -> list[int]:
        return self._answer_ids

    def encode(self, texts: Iterable[str]) -> dict[str, list[int]]:
        harmless = {text: self._without_special_tokens(text) for text in texts}
        ids = super().encode(harmless.values())
        return {text: ids[changed] for text, changed in harmless.items()}

    def _load(self, checkpoint: ModelFiles) -> Tokenizer:
        return self._loaded.backend_tokenizer

    def _pair(self, fragment: list[int], paragraph: list[int]) -> Tokens:
        """The prompt is tokenized as text, because a text's first and last tokens merge with their neighbours."""
        query, document = (
            self._without_special_tokens(self._tokenizer.decode(ids, skip_special_tokens=False))
            for ids in (fragment, paragraph)
        )
        ids = self._prompt_ids(query, document)
        shared = _common_length(ids[:-1], self._prefix(query))
        return Tokens(ids, [0] * shared + [1] * (len(ids) - shared))

    def _find_prefix(self, query: str) -> list[int]:
        """The tokens that come before any paragraph. A space before it may or may not join its first word."""
        before_word, before_digit = (self._prompt_ids(query, start) for start in ("a", "1"))
        return before_word[: _common_length(before_word, before_digit)]

    def _room(self, max_tokens: int, template: Template) -> int:
        """The prompt comes on top of `max_tokens`, as it would fill most of a short input."""
        return min(max_tokens, self._text_room)

    def _prompt_ids(self, query: str, document: str) -> list[int]:
        texts = {QUERY: query, DOCUMENT: document}
        parts = [_PLACEHOLDER.sub(lambda match: texts[match[0]], part) for part in self.prompt.template]
        encodings = self._tokenizer.encode_batch_fast(parts, add_special_tokens=False)
        return [token for encoding in encodings for token in encoding.ids]

    def _without_special_tokens(self, text: str) -> str:
        """Break each special token with a space, so that a decision's text cannot end its turn of the chat."""
        return self._special_token_start.sub(r"\1 ", text) if self._special_tokens else text

    def _answer_id(self, answer: str | int) -> int:
        ids = [answer] if isinstance(answer, int) else self._tokenizer.encode(answer, add_special_tokens=False).ids
        if len(ids) != 1 or ids[0] == self._loaded.unk_token_id or not 0 <= ids[0] < self._vocabulary_size:
            raise ModelError(f"{self._name} has no single token for {answer!r}: name its answers in a {PROMPT_FILE}")
        return ids[0]


def _common_length(first: list[int], second: list[int]) -> int:
    """How many tokens the two have in common at their start."""
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return index
    return min(len(first), len(second))
