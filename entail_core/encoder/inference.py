"""Score text pairs with a transformer."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray

from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.hardware import best_device, best_dtype, token_budget
from entail_core.encoder.network import Head, Network
from entail_core.encoder.packed import PackedBert
from entail_core.encoder.tokens import PairTokenizer, Tokens
from entail_core.errors import EntailError, ModelError, first_line


def load(checkpoint: Checkpoint, head: Head, device: torch.device) -> tuple[PairTokenizer, Network]:
    """The model in fp32 on `device`, by the fastest code that can run it there."""
    # Packed attention on a GPU needs bf16.
    packed = PackedBert.supports(checkpoint) and (device.type == "cpu" or best_dtype(device) == torch.bfloat16)
    try:
        if packed:
            return PairTokenizer(checkpoint), PackedBert(checkpoint, head).to(device)
        from entail_core.encoder.padded import PaddedTransformer

        return PairTokenizer(checkpoint), PaddedTransformer(checkpoint, head).to(device)
    except EntailError:
        raise
    except Exception as error:  # tokenizers and safetensors raise bare exceptions for damaged files.
        raise ModelError(f"cannot load {checkpoint.name}: {first_line(error)}") from error


def log_odds(logits: torch.Tensor, positive: int) -> torch.Tensor:
    """One scale for heads of any width: the log-odds of the positive class against all others."""
    if logits.shape[1] == 1:
        return logits[:, 0]
    others = [index for index in range(logits.shape[1]) if index != positive]
    return logits[:, positive] - logits[:, others].logsumexp(1)


class _Loaded:
    def __init__(self, checkpoint: Checkpoint, head: Head, dtype: torch.dtype | None) -> None:
        device = best_device()
        self.name = checkpoint.name
        self.tokenizer, self.network = load(checkpoint, head, device)
        self.network.eval().lower_precision(dtype or best_dtype(device))

    def _run(self, inputs: Sequence[Tokens]) -> torch.Tensor:
        rows = self.network.infer(inputs, token_budget(self.network.device))
        if not rows.isfinite().all():
            raise ModelError(f"{self.name} returned NaN or infinity, which cannot be ranked: check its weights")
        return rows


class PairClassifier(_Loaded):
    """A cross-encoder, ready to score."""

    def __init__(self, checkpoint: Checkpoint, dtype: torch.dtype | None = None) -> None:
        super().__init__(checkpoint.require_classifier(), "classifier", dtype)
        self._positive = checkpoint.positive_output

    def score(self, pairs: Sequence[tuple[str, str]], max_tokens: int | None = None) -> NDArray[np.float64]:
        """The log-odds that each (fragment, paragraph) pair entails. A long paragraph gets its best window's."""
        distinct = list(dict.fromkeys(pairs))
        if not distinct:
            return np.empty(0)
        ids = self.tokenizer.encode(text for pair in distinct for text in pair)
        limit = max_tokens or self.tokenizer.max_tokens
        parts = [self.tokenizer.windowed(ids[fragment], ids[paragraph], limit) for fragment, paragraph in distinct]
        inputs = [window for pieces in parts for windows in pieces for window in windows]
        values = iter(log_odds(self._run(inputs), self._positive).tolist())
        scores = {
            pair: sum(max(islice(values, len(windows))) for windows in pieces) / len(pieces)
            for pair, pieces in zip(distinct, parts, strict=True)
        }
        return np.array([scores[pair] for pair in pairs])


classifier = lru_cache(maxsize=4)(PairClassifier)
"""Each process loads a model once. The bound is for campaigns, whose actors meet every fold's models."""
