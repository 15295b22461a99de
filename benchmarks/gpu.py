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
from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

from entail_core.encoder.hardware import best_device, best_dtype
from entail_core.encoder.inference import PairClassifier
from entail_core.encoder.model_files import ModelFiles

SHAPES = {"MiniLM": (384, 6), "BERT-base": (768, 12)}
_CHECKED_PAIRS = 64
_LARGEST_ERROR = 2
"""As a multiple of the peer's own in bf16. Sequences that saw each other, or padding, would be far above it."""


def random_model(folder: Path, width: int, layers: int, words: list[str]) -> None:
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer(vocab={word: n for n, word in enumerate(vocabulary)}, model_max_length=512).save_pretrained(folder)
    sizes: dict[str, Any] = {"hidden_size": width, "intermediate_size": 4 * width, "num_hidden_layers": layers}
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(vocabulary), num_labels=1, initializer_range=1 / width**0.5, **sizes)  # type: ignore[call-arg]
    BertForSequenceClassification(config).save_pretrained(folder)


def random_pairs(count: int, words: list[str], generator: random.Random) -> list[tuple[str, str]]:
    """About 200 tokens, spread as real ones are. No text comes twice, so no cache helps."""

    def text(median: int, most: int) -> str:
        return " ".join(generator.choices(words, k=min(most, 3 + int(median * generator.lognormvariate(0, 0.6)))))

    return [(text(35, 100), text(135, 400)) for _ in range(count)]


def seconds(call: Callable[[], object]) -> float:
    """Both systems return arrays on the host, so the GPU has finished when they do."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def compare(name: str, folder: Path, pairs: list[tuple[str, str]], batch_sizes: list[int]) -> bool:
    def peer(dtype: torch.dtype) -> Any:
        return CrossEncoder(str(folder), activation_fn=torch.nn.Identity(), model_kwargs={"dtype": dtype})

    # The default on a GPU. Naming it keeps a trial on a CPU from int8, whose sample is not in this vocabulary.
    ours, theirs = PairClassifier(ModelFiles(str(folder)), best_dtype(best_device())), peer(torch.bfloat16)
    exact = peer(torch.float32).predict(pairs[:_CHECKED_PAIRS], batch_size=1)
    warm_up = theirs.predict(pairs[: max(_CHECKED_PAIRS, 2 * max(batch_sizes))], batch_size=max(batch_sizes))
    error, their_error = (np.abs(own[:_CHECKED_PAIRS] - exact).mean() for own in (ours.score(pairs), warm_up))
    best, size = min((seconds(partial(theirs.predict, pairs, batch_size=size)), size) for size in batch_sizes)
    own = seconds(partial(ours.score, pairs))
    speeds = f"{len(pairs) / own:,.0f} | {len(pairs) / best:,.0f} at {size} | {best / own:.2f}"
    print(f"| {name} | {type(ours.network).__name__} | {error / their_error:.2f} | {speeds} |")
    return bool(error < _LARGEST_ERROR * their_error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=20_000)
    parser.add_argument("--models", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--batch-sizes", nargs="+", type=int, default=[32, 64, 128, 256, 512])
    options, generator = parser.parse_args(), random.Random(0)
    words = sorted(
        {"".join(generator.choices(string.ascii_lowercase, k=generator.randint(2, 8))) for _ in range(30_000)}
    )
    pairs = random_pairs(options.pairs, words, generator)
    print(torch.cuda.get_device_name() if torch.cuda.is_available() else "No GPU: these figures are the CPU's.")
    print("| Model | Engine | Error, over the peer's | Pairs a second | Peer's | Lead |" + "\n|---" + "|---" * 5 + "|")
    agreed = []
    for name in options.models:
        with tempfile.TemporaryDirectory() as folder:
            random_model(Path(folder), *SHAPES[name], words)
            agreed.append(compare(name, Path(folder), pairs, options.batch_sizes))
    if not all(agreed):
        raise SystemExit("The scores differ from those of transformers in fp32.")


if __name__ == "__main__":
    main()
