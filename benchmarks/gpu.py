"""The encoder on a GPU: its parity with transformers in fp32, and its speed beside `CrossEncoder` in bf16.

    python -m benchmarks.gpu

It needs only torch, transformers and sentence-transformers, and no network: the models have random weights.
"""

import argparse
import random
import string
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import CrossEncoder
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    BertConfig,
    BertForSequenceClassification,
    BertTokenizer,
    PreTrainedTokenizerFast,
)

from entail_core.encoder.hardware import best_device, best_dtype
from entail_core.encoder.inference import PairClassifier
from entail_core.encoder.model_files import ModelFiles

BERT_SHAPES = {"MiniLM": (384, 6), "BERT-base": (768, 12)}
CAUSAL_SHAPES = {
    "SmolLM2-135M": ("llama", 576, 1536, 30, 9, 3, 64),
    "Qwen3-0.6B": ("qwen3", 1024, 3072, 28, 16, 8, 128),
    "tiny-causal": ("qwen3", 64, 128, 2, 4, 2, 16),
}
"""The architecture, width, inner width, layers, heads, key heads and head size. The last is for a quick trial."""
_DEFAULT_MODELS = ("MiniLM", "BERT-base", "SmolLM2-135M", "Qwen3-0.6B")
_PROMPT_WORDS = (55, 4, 9)
"""Before, between and after the two texts, as in Qwen3-Reranker's prompt."""
_CANDIDATES = 20
_CAUSAL_SHARE = 5
"""The causal models are larger, so they read one in this many pairs."""
_CHECKED_PAIRS = 64
_LARGEST_ERROR = 2
"""As a multiple of the peer's own in bf16. Sequences that saw each other, or padding, would be far above it."""


def random_bert(folder: Path, width: int, layers: int, words: list[str]) -> None:
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    token_ids = {word: index for index, word in enumerate(vocabulary)}
    BertTokenizer(vocab=token_ids, model_max_length=512).save_pretrained(folder)
    sizes: dict[str, Any] = {"hidden_size": width, "intermediate_size": 4 * width, "num_hidden_layers": layers}
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(vocabulary), num_labels=1, initializer_range=1 / width**0.5, **sizes)  # type: ignore[call-arg]
    BertForSequenceClassification(config).save_pretrained(folder)


def random_causal_reranker(folder: Path, shape: tuple[Any, ...], words: list[str]) -> None:
    """Its chat template is a reranker's, so both systems take the prompt from it."""
    vocabulary = {word: index for index, word in enumerate(dict.fromkeys(["<pad>", "<unk>", "yes", "no", *words]))}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    before, between, after = (" ".join(words[:count]) for count in _PROMPT_WORDS)
    query, document = (
        f'{{{{ (messages | selectattr("role", "eq", "{role}") | first).content }}}}' for role in ("query", "document")
    )
    template = f"{before} {query} {between} {document} {after}"
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>", chat_template=template).save_pretrained(
        folder
    )
    kind, width, inner_width, layers, heads, key_heads, head_size = shape
    config = AutoConfig.for_model(
        kind,
        vocab_size=len(vocabulary),
        hidden_size=width,
        intermediate_size=inner_width,
        num_hidden_layers=layers,
        num_attention_heads=heads,
        num_key_value_heads=key_heads,
        head_dim=head_size,
        pad_token_id=0,
    )
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)


def random_words(generator: random.Random) -> list[str]:
    words = set()
    for _ in range(30_000):
        length = generator.randint(2, 8)
        words.add("".join(generator.choices(string.ascii_lowercase, k=length)))
    return sorted(words)


def random_pairs(count: int, words: list[str], generator: random.Random) -> list[tuple[str, str]]:
    """About 200 tokens, spread as real ones are. No text comes twice, so no cache helps."""

    def text(median: int, longest: int) -> str:
        length = 3 + int(median * generator.lognormvariate(0, 0.6))
        return " ".join(generator.choices(words, k=min(longest, length)))

    return [(text(35, 100), text(135, 400)) for _ in range(count)]


def as_cases(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Give each run of candidates one fragment, as `--model` does to a reranker."""
    return [(pairs[index - index % _CANDIDATES][0], text) for index, (_, text) in enumerate(pairs)]


def seconds(call: Callable[[], object]) -> float:
    """Both systems return arrays on the host, so the GPU has finished when they do."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def compare(name: str, folder: Path, pairs: list[tuple[str, str]], batch_sizes: list[int]) -> bool:
    """Print the model's row, and return whether our scores are close enough to the exact ones."""

    def peer(dtype: torch.dtype) -> Any:
        return CrossEncoder(str(folder), activation_fn=torch.nn.Identity(), model_kwargs={"dtype": dtype})

    # The default on a GPU. Naming it keeps a trial on a CPU from int8, whose sample is not in this vocabulary.
    ours = PairClassifier(ModelFiles(str(folder)), best_dtype(best_device()))
    theirs = peer(torch.bfloat16)
    exact = peer(torch.float32).predict(pairs[:_CHECKED_PAIRS], batch_size=1)

    # These first passes also warm both systems up.
    largest_batch = max(batch_sizes)
    their_scores = theirs.predict(pairs[: max(_CHECKED_PAIRS, 2 * largest_batch)], batch_size=largest_batch)
    our_scores = ours.score(pairs)
    their_error = np.abs(their_scores[:_CHECKED_PAIRS] - exact).mean()
    our_error = np.abs(our_scores[:_CHECKED_PAIRS] - exact).mean()

    their_seconds, best_size = min(
        (seconds(partial(theirs.predict, pairs, batch_size=size)), size) for size in batch_sizes
    )
    our_seconds = seconds(partial(ours.score, pairs))
    print_row(
        name,
        type(ours.network).__name__,
        f"{our_error / their_error:.2f}",
        f"{len(pairs) / our_seconds:,.0f}",
        f"{len(pairs) / their_seconds:,.0f} at {best_size}",
        f"{their_seconds / our_seconds:.2f}",
    )
    return bool(our_error < _LARGEST_ERROR * their_error)


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=20_000)
    parser.add_argument("--models", nargs="+", choices=[*BERT_SHAPES, *CAUSAL_SHAPES], default=_DEFAULT_MODELS)
    parser.add_argument("--batch-sizes", nargs="+", type=int, default=[32, 64, 128, 256, 512])
    options = parser.parse_args()
    generator = random.Random(0)
    words = random_words(generator)
    pairs = random_pairs(options.pairs, words, generator)
    print(torch.cuda.get_device_name() if torch.cuda.is_available() else "No GPU: these figures are the CPU's.")
    headings = ("Model", "Engine", "Error, over the peer's", "Pairs a second", "Peer's", "Lead")
    print_row(*headings)
    print("|---" * len(headings) + "|")
    agreed = []
    for name in options.models:
        with tempfile.TemporaryDirectory() as folder:
            if name in BERT_SHAPES:
                random_bert(Path(folder), *BERT_SHAPES[name], words)
                read = pairs
            else:
                random_causal_reranker(Path(folder), CAUSAL_SHAPES[name], words)
                read = as_cases(pairs[: max(_CANDIDATES, len(pairs) // _CAUSAL_SHARE)])
            agreed.append(compare(name, Path(folder), read, options.batch_sizes))
    if not all(agreed):
        raise SystemExit("The scores differ from those of transformers in fp32.")


if __name__ == "__main__":
    main()
