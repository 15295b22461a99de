"""Turn pairs into a causal reranker's prompts."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from tokenizers import Tokenizer

from entail_core.encoder.model_files import ModelFiles
from entail_core.encoder.prompts import DOCUMENT, PROMPT_FILE, QUERY, find_prompt
from entail_core.encoder.tokens import Pair, PairTokenizer, Pieces, Template, Tokens, transformers_tokenizer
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
        self._prompt_length = len(self._prompt_ids([("", "")])[0])
        self._text_room = self.max_tokens - self._prompt_length - _SPARE_TOKENS
        if self._text_room < _MIN_ROOM:
            raise ModelError(f"{self._name} reads {self.max_tokens} tokens, and its prompt leaves no room for text")

    def answer_ids(self) -> list[int]:
        return self._answer_ids

    def encode(self, texts: Iterable[str]) -> dict[str, list[int]]:
        harmless = {text: self._without_special_tokens(text) for text in texts}
        ids = super().encode(harmless.values())
        return {text: ids[changed] for text, changed in harmless.items()}

    def inputs(self, pairs: Sequence[Pair], truncate_to: int | None = None) -> list[Pieces]:
        """Nearly all pairs fit, so they are first tried whole, which takes one pass of the tokenizer."""
        limit = self._prompt_length + self._room(truncate_to or self.max_tokens, self._pair_template)
        results = []
        for pair, tokens in zip(pairs, self._prompts(pairs), strict=True):
            results += [[[tokens]]] if len(tokens.ids) <= limit else super().inputs([pair], truncate_to)
        return results

    def _load(self, checkpoint: ModelFiles) -> Tokenizer:
        return self._loaded.backend_tokenizer

    def _pair(self, fragment: list[int], paragraph: list[int]) -> Tokens:
        """The prompt is tokenized as text, because a text's first and last tokens merge with their neighbours."""
        query, document = (self._tokenizer.decode(ids, skip_special_tokens=False) for ids in (fragment, paragraph))
        return self._prompts([(query, document)])[0]

    def _prompts(self, pairs: Sequence[Pair]) -> list[Tokens]:
        prompts = []
        for (query, _), ids in zip(pairs, self._prompt_ids(pairs), strict=True):
            shared = _common_length(ids[:-1], self._prefix(query))
            prompts.append(Tokens(ids, [0] * shared + [1] * (len(ids) - shared)))
        return prompts

    def _find_prefix(self, query: str) -> list[int]:
        """The tokens that come before any paragraph. A space before it may or may not join its first word."""
        before_word, before_digit = self._prompt_ids([(query, "a"), (query, "1")])
        return before_word[: _common_length(before_word, before_digit)]

    def _room(self, max_tokens: int, template: Template) -> int:
        """The prompt comes on top of `max_tokens`, as it would fill most of a short input."""
        return min(max_tokens, self._text_room)

    def _prompt_ids(self, pairs: Sequence[Pair]) -> list[list[int]]:
        prompts = [self._filled_template(*pair) for pair in pairs]
        ids = super().encode(part for parts in prompts for part in parts)
        return [[token for part in parts for token in ids[part]] for parts in prompts]

    def _filled_template(self, query: str, document: str) -> list[str]:
        texts = {QUERY: self._without_special_tokens(query), DOCUMENT: self._without_special_tokens(document)}
        return [_PLACEHOLDER.sub(lambda match: texts[match[0]], part) for part in self.prompt.template]

    def _without_special_tokens(self, text: str) -> str:
        """Break each special token with a space, so that a decision's text cannot end its turn of the chat."""
        return self._special_token_start.sub(r"\1 ", text) if self._special_tokens else text

    def _answer_id(self, answer: str | int) -> int:
        if isinstance(answer, int):
            ids = [answer] if 0 <= answer < self._vocabulary_size else []
        else:
            encoded = self._tokenizer.encode(answer, add_special_tokens=False).ids
            ids = [] if self._loaded.unk_token_id in encoded else encoded
        if len(ids) != 1:
            raise ModelError(f"{self._name} has no single token for {answer!r}: name its answers in a {PROMPT_FILE}")
        return ids[0]


def _common_length(first: list[int], second: list[int]) -> int:
    """How many tokens the two have in common at their start."""
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return index
    return min(len(first), len(second))
