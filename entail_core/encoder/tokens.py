"""Turn texts into token sequences that fit the model."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from tokenizers import Tokenizer

from entail_core.encoder.model_files import ModelFiles
from entail_core.errors import ModelError, first_line

_WINDOW_OVERLAP = 64
"""The tokens that neighbouring windows share, so that a phrase that one window cuts is whole in the next."""
_MIN_PARAGRAPH_SHARE = 1 / 8
"""A fragment that would leave the paragraph less than this share of an input is cut into pieces."""


class Tokens(NamedTuple):
    """One input to the model, special tokens included."""

    ids: list[int]
    types: list[int]


Pair = tuple[str, str]
"""A fragment and a paragraph."""
Pieces = list[list[Tokens]]
"""A pair as the network's inputs: for each piece of the fragment, an input for each window of the paragraph."""


class _Segment(NamedTuple):
    """A part of an input's template: either the place of a text, or some fixed tokens."""

    text_index: int | None
    """Which text goes here, or None for the fixed tokens."""
    type_id: int
    fixed_ids: list[int]


Template = list[_Segment]


class PairTokenizer:
    """Tokenizes each distinct text once, then assembles pairs in the model's own template."""

    def __init__(self, checkpoint: ModelFiles) -> None:
        self._tokenizer = self._load(checkpoint)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a decision is text.
        self._paragraph_first = checkpoint.paragraph_first
        self.max_tokens = checkpoint.max_tokens
        self._pair_template = self._template("a", "b")
        self._single_template = self._template("a")
        self._name = checkpoint.name
        if checkpoint.is_true_false:
            self._pair_template = self._monot5_template()

    def answer_ids(self) -> list[int]:
        """For a model that answers in words, the tokens of its negative answer and then of its positive one."""
        words = list(self.encode(["false", "true"]).values())
        if any(len(ids) != 1 for ids in words):
            raise ModelError(f"{self._name} is no true/false reranker: it has no single token for each of those words")
        return [ids[0] for ids in words]

    def encode(self, texts: Iterable[str]) -> dict[str, list[int]]:
        distinct = list(dict.fromkeys(texts))
        encodings = self._tokenizer.encode_batch_fast(distinct, add_special_tokens=False)
        return {text: encoding.ids for text, encoding in zip(distinct, encodings, strict=True)}

    def inputs(self, pairs: Sequence[Pair], truncate_to: int | None = None) -> list[Pieces]:
        """A long pair becomes several inputs, unless pairs are to be cut to `truncate_to` tokens."""
        ids = self.encode(text for pair in pairs for text in pair)
        if truncate_to:
            return [[[self.truncated(ids[fragment], ids[text], truncate_to)]] for fragment, text in pairs]
        return [self.windowed(ids[fragment], ids[text], self.max_tokens) for fragment, text in pairs]

    def single(self, text: list[int], max_tokens: int) -> Tokens:
        """One text alone, cut to fit."""
        room = self._room(max_tokens, self._single_template)
        return _fill(self._single_template, [text[:room]])

    def truncated(self, fragment: list[int], paragraph: list[int], max_tokens: int) -> Tokens:
        """BERT's own way to fit a pair: the longer text loses its end."""
        room = self._room(max_tokens, self._pair_template)
        fragment = fragment[: max((room + 1) // 2, room - len(paragraph))]
        return self._pair(fragment, paragraph[: room - len(fragment)])

    def windowed(self, fragment: list[int], paragraph: list[int], max_tokens: int) -> list[list[Tokens]]:
        """Inputs that cover the whole pair: for each piece of the fragment, overlapping windows of the paragraph.

        Only a very long fragment has more than one piece.
        """
        room = self._room(max_tokens, self._pair_template)
        paragraph_room = min(len(paragraph), int(room * _MIN_PARAGRAPH_SHARE))
        fragment_fits = len(fragment) + paragraph_room <= room
        pieces = [fragment] if fragment_fits else _windows(fragment, room // 2)
        return [[self._pair(piece, window) for window in _windows(paragraph, room - len(piece))] for piece in pieces]

    def best_window(self, fragment: list[int], paragraph: list[int], max_tokens: int) -> Tokens:
        """For training: the one window that holds most of the fragment's tokens."""
        windows = self.windowed(fragment, paragraph, max_tokens)[0]
        if len(windows) == 1:
            return windows[0]
        return max(windows, key=lambda window: _shared_token_count(window, fragment))

    def _load(self, checkpoint: ModelFiles) -> Tokenizer:
        path = checkpoint.folder / "tokenizer.json"
        if path.exists():
            return Tokenizer.from_file(str(path))
        return transformers_tokenizer(checkpoint).backend_tokenizer

    def _pair(self, fragment: list[int], paragraph: list[int]) -> Tokens:
        texts = [paragraph, fragment] if self._paragraph_first else [fragment, paragraph]
        return _fill(self._pair_template, texts)

    def _room(self, max_tokens: int, template: Template) -> int:
        """How many tokens the template leaves for text."""
        return min(max_tokens, self.max_tokens) - sum(len(segment.fixed_ids) for segment in template)

    def _template(self, first: str, second: str | None = None) -> Template:
        """Learn where the model's special tokens go, by encoding an example."""
        example = self._tokenizer.encode(first, second)
        tokens = zip(example.sequence_ids, example.type_ids, example.ids, strict=True)
        template = []
        for (text_index, type_id), run in groupby(tokens, key=lambda token: token[:2]):
            fixed_ids = [token_id for _, _, token_id in run] if text_index is None else []
            template.append(_Segment(text_index, type_id, fixed_ids))
        return template

    def _monot5_template(self) -> Template:
        """The prompt of monoT5 (Nogueira et al., 2020)."""
        prompt_ids = self.encode(["Query:", "Document:", "Relevant:"]).values()
        query, document, relevant = (_Segment(None, 0, ids) for ids in prompt_ids)
        first_text, end = self._single_template
        second_text = _Segment(1, 0, [])
        return [query, first_text, document, second_text, relevant, end]


def _fill(template: Template, texts: Sequence[list[int]]) -> Tokens:
    tokens = Tokens([], [])
    for text_index, type_id, fixed_ids in template:
        ids = fixed_ids if text_index is None else texts[text_index]
        tokens.ids.extend(ids)
        tokens.types.extend([type_id] * len(ids))
    return tokens


def _shared_token_count(window: Tokens, fragment: list[int]) -> int:
    """How many of the fragment's distinct tokens also occur in the rest of the input."""
    outside_the_fragment = Counter(window.ids) - Counter(fragment)
    return len(outside_the_fragment.keys() & set(fragment))


def _windows(ids: list[int], size: int) -> list[list[int]]:
    if len(ids) <= size:
        return [ids]
    last_start = len(ids) - size
    stride = size - min(_WINDOW_OVERLAP, size // 2)
    starts = [*range(0, last_start, stride), last_start]
    return [ids[start : start + size] for start in starts]


def transformers_tokenizer(checkpoint: ModelFiles) -> Any:
    """transformers also converts older files, such as vocab.txt and spiece.model."""
    from transformers import AutoTokenizer

    folder = checkpoint.folder
    if not (folder / "tokenizer.json").exists():
        _require_sound_sentencepiece(folder / "spiece.model")
    return AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def _require_sound_sentencepiece(file: Path) -> None:
    """transformers takes a damaged file for one of tiktoken's, and asks for that library."""
    if not file.exists():
        return
    from sentencepiece import SentencePieceProcessor

    try:
        SentencePieceProcessor(model_file=str(file))
    except (OSError, RuntimeError) as error:
        raise ModelError(f"{file} is damaged: {first_line(error)}") from error
