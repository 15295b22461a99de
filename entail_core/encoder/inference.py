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

    def score(self, pairs: Sequence[tuple[str, str]], truncate_to: int | None = None) -> NDArray[np.float64]:
        """The log-odds that each (fragment, paragraph) pair entails.

        A long paragraph gets its best window's, unless pairs are to be cut to `truncate_to` tokens.
        """
        distinct = list(dict.fromkeys(pairs))
        if not distinct:
            return np.empty(0)
        tokenizer = self.tokenizer
        ids = tokenizer.encode(text for pair in distinct for text in pair)
        parts = [
            [[tokenizer.truncated(ids[fragment], ids[paragraph], truncate_to)]]
            if truncate_to
            else tokenizer.windowed(ids[fragment], ids[paragraph], tokenizer.max_tokens)
            for fragment, paragraph in distinct
        ]
        inputs = [window for pieces in parts for windows in pieces for window in windows]
        values = iter(log_odds(self._run(inputs), self._positive).tolist())
        scores = {
            pair: sum(max(islice(values, len(windows))) for windows in pieces) / len(pieces)
            for pair, pieces in zip(distinct, parts, strict=True)
        }
        return np.array([scores[pair] for pair in pairs])


class Embedder(_Loaded):
    """A sentence-embedding model, pooled and cut to length as its sentence-transformers files say."""

    def __init__(self, checkpoint: Checkpoint, dtype: torch.dtype | None = None) -> None:
        pooling = checkpoint.read_json("1_Pooling/config.json")
        by_first_token = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
        super().__init__(checkpoint, "first" if by_first_token else "mean", dtype)
        limit = checkpoint.read_json("sentence_bert_config.json").get("max_seq_length")
        self._max_tokens = limit or checkpoint.max_tokens

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        ids = self.tokenizer.encode(texts)
        return self._run([self.tokenizer.single(ids[text], self._max_tokens) for text in texts]).numpy()


embedder = lru_cache(maxsize=2)(Embedder)
classifier = lru_cache(maxsize=4)(PairClassifier)
"""Each process loads a model once. The bound is for campaigns, whose actors meet every fold's models."""
