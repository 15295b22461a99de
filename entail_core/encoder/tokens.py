"""Texts to token sequences that fit the model."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from tokenizers import Tokenizer

from entail_core.encoder.model_files import ModelFiles
from entail_core.errors import ModelError

_WINDOW_OVERLAP = 64


class Tokens(NamedTuple):
    """One input to the model, special tokens included."""

    ids: list[int]
    types: list[int]


class PairTokenizer:
    """Tokenizes each distinct text once, then assembles pairs in the model's own template."""

    def __init__(self, checkpoint: ModelFiles) -> None:
        self._tokenizer = _load_tokenizer(checkpoint)
        self._paragraph_first = checkpoint.paragraph_first
        self.max_tokens = checkpoint.max_tokens
        self._pair_template = self._template("a", "b")
        self._single_template = self._template("a")
        self._name = checkpoint.name
        if checkpoint.is_true_false:
            # The prompt of monoT5 (Nogueira et al., 2020).
            query, document, question = self.encode(["Query:", "Document:", "Relevant:"]).values()
            text, end = self._single_template
            self._pair_template = [(None, 0, query), text, (None, 0, document), (1, 0, []), (None, 0, question), end]

    def verdict_ids(self) -> list[int]:
        """The tokens for "false" and "true"."""
        words = list(self.encode(["false", "true"]).values())
        if any(len(ids) != 1 for ids in words):
            raise ModelError(f"{self._name} is no true/false reranker: it has no single token for each of those words")
        return [ids[0] for ids in words]

    def encode(self, texts: Iterable[str]) -> dict[str, list[int]]:
        distinct = list(dict.fromkeys(texts))
        encodings = self._tokenizer.encode_batch_fast(distinct, add_special_tokens=False)
        return {text: encoding.ids for text, encoding in zip(distinct, encodings, strict=True)}

    def single(self, text: list[int], max_tokens: int) -> Tokens:
        """One text alone, cut to fit."""
        return _fill(self._single_template, [text[: self._room(max_tokens, self._single_template)]])

    def truncated(self, fragment: list[int], paragraph: list[int], max_tokens: int) -> Tokens:
        """BERT's own way to fit a pair: the longer text loses its end."""
        room = self._room(max_tokens, self._pair_template)
        fragment = fragment[: max((room + 1) // 2, room - len(paragraph))]
        return self._pair(fragment, paragraph[: room - len(fragment)])

    def windowed(self, fragment: list[int], paragraph: list[int], max_tokens: int) -> list[list[Tokens]]:
        """Every part of a pair: for each piece of the fragment, overlapping windows of the paragraph.

        The fragment is one piece unless it would leave the paragraph under an eighth of the room.
        """
        room = self._room(max_tokens, self._pair_template)
        fits = len(fragment) + min(len(paragraph), room // 8) <= room
        pieces = [fragment] if fits else _windows(fragment, room // 2)
        return [[self._pair(piece, window) for window in _windows(paragraph, room - len(piece))] for piece in pieces]

    def best_window(self, fragment: list[int], paragraph: list[int], max_tokens: int) -> Tokens:
        """For training: the one window that holds most of the fragment's tokens."""
        windows = self.windowed(fragment, paragraph, max_tokens)[0]
        return windows[0] if len(windows) == 1 else max(windows, key=lambda window: _repeated(window.ids, fragment))

    def _pair(self, fragment: list[int], paragraph: list[int]) -> Tokens:
        return _fill(self._pair_template, [paragraph, fragment] if self._paragraph_first else [fragment, paragraph])

    def _room(self, max_tokens: int, template: "_Template") -> int:
        return min(max_tokens, self.max_tokens) - sum(len(special) for slot, _, special in template if slot is None)

    def _template(self, first: str, second: str | None = None) -> "_Template":
        example = self._tokenizer.encode(first, second)
        tokens = zip(example.sequence_ids, example.type_ids, example.ids, strict=True)
        return [(slot, kind, [t[2] for t in run]) for (slot, kind), run in groupby(tokens, key=lambda t: t[:2])]


_Template = list[tuple[int | None, int, list[int]]]
"""Runs of tokens: the text that goes there (None for special tokens), the type id, and the special tokens."""


def _fill(template: _Template, texts: Sequence[list[int]]) -> Tokens:
    tokens = Tokens([], [])
    for slot, kind, special in template:
        run = special if slot is None else texts[slot]
        tokens.ids.extend(run)
        tokens.types.extend([kind] * len(run))
    return tokens


def _repeated(ids: list[int], fragment: list[int]) -> int:
    return len((Counter(ids) - Counter(fragment)).keys() & set(fragment))


def _windows(ids: list[int], size: int) -> list[list[int]]:
    if len(ids) <= size:
        return [ids]
    last = len(ids) - size
    starts = [*range(0, last, size - min(_WINDOW_OVERLAP, size // 2)), last]
    return [ids[start : start + size] for start in starts]


def _load_tokenizer(checkpoint: ModelFiles) -> Tokenizer:
    path = checkpoint.folder / "tokenizer.json"
    if path.exists():
        tokenizer = Tokenizer.from_file(str(path))
    else:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder, trust_remote_code=False).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # "[SEP]" in a decision is text.
    return tokenizer
