"""Score text pairs with a transformer."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray

from entail_core.encoder.delta import add_delta
from entail_core.encoder.hardware import Budget, best_device, best_dtype, has_fast_int8, token_budget
from entail_core.encoder.model_files import ModelFiles
from entail_core.encoder.network import Head, Network
from entail_core.encoder.packed import PackedBert
from entail_core.encoder.sample import SAMPLE_PAIRS
from entail_core.encoder.tokens import PairTokenizer, Tokens
from entail_core.errors import EntailError, ModelError, first_line

_PAIRS_AT_A_TIME = 1_024


def load(checkpoint: ModelFiles, head: Head, device: torch.device) -> tuple[PairTokenizer, Network]:
    """The model in fp32 on `device`, by the fastest code that can run it there."""
    # Packed attention on a GPU needs bf16.
    packed = PackedBert.supports(checkpoint) and (device.type == "cpu" or best_dtype(device) == torch.bfloat16)
    try:
        if packed:
            network: Network = PackedBert(checkpoint, head)
        else:
            from entail_core.encoder.padded import PaddedTransformer

            network = PaddedTransformer(checkpoint, head)
        if checkpoint.delta_file:
            add_delta(network.stored_weights(), checkpoint.delta_file)
        return PairTokenizer(checkpoint), network.to(device)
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
    def __init__(self, checkpoint: ModelFiles, head: Head, dtype: torch.dtype | None) -> None:
        device = best_device()
        self.name, self.budget = checkpoint.name, Budget(token_budget(device))
        self.tokenizer, self.network = load(checkpoint, head, device)
        self.network.eval().lower_precision(dtype or best_dtype(device))

    def _run(self, inputs: Sequence[Tokens]) -> torch.Tensor:
        rows = self.budget.fitted(lambda tokens: self.network.infer(inputs, tokens))
        if not rows.isfinite().all():
            raise ModelError(f"{self.name} returned NaN or infinity, which cannot be ranked: check its weights")
        return rows


class PairClassifier(_Loaded):
    """A cross-encoder, ready to score. Unless a `dtype` is given, it mixes the precisions that are quickest here."""

    def __init__(self, checkpoint: ModelFiles, dtype: torch.dtype | None = None) -> None:
        super().__init__(checkpoint.require_classifier(), "classifier", dtype)
        self._positive = checkpoint.positive_output
        sample = self._parts(SAMPLE_PAIRS, 512) if dtype is None and has_fast_int8(self.network.device) else []
        self.network.tune_for_inference([pieces[0][0] for pieces in sample])

    def score(self, pairs: Sequence[tuple[str, str]], truncate_to: int | None = None) -> NDArray[np.float64]:
        """The log-odds that each (fragment, paragraph) pair entails.

        A long paragraph gets its best window's, unless pairs are to be cut to `truncate_to` tokens.
        """
        distinct = list(dict.fromkeys(pairs))
        chunks = [distinct[start : start + _PAIRS_AT_A_TIME] for start in range(0, len(distinct), _PAIRS_AT_A_TIME)]
        scores = {}
        # The next chunk is tokenized while the network reads this one.
        with ThreadPoolExecutor(1) as ahead:
            coming = [ahead.submit(self._parts, chunk, truncate_to) for chunk in chunks[:1]]
            for number, chunk in enumerate(chunks, 1):
                parts = coming.pop().result()
                coming += [ahead.submit(self._parts, later, truncate_to) for later in chunks[number : number + 1]]
                inputs = [window for pieces in parts for windows in pieces for window in windows]
                values = iter(log_odds(self._run(inputs), self._positive).tolist())
                for pair, pieces in zip(chunk, parts, strict=True):
                    scores[pair] = sum(max(islice(values, len(windows))) for windows in pieces) / len(pieces)
        return np.array([scores[pair] for pair in pairs])

    def _parts(self, pairs: Sequence[tuple[str, str]], truncate_to: int | None) -> list[list[list[Tokens]]]:
        tokenizer = self.tokenizer
        ids = tokenizer.encode(text for pair in pairs for text in pair)
        return [
            [[tokenizer.truncated(ids[fragment], ids[paragraph], truncate_to)]]
            if truncate_to
            else tokenizer.windowed(ids[fragment], ids[paragraph], tokenizer.max_tokens)
            for fragment, paragraph in pairs
        ]


class Embedder(_Loaded):
    """A sentence-embedding model, pooled and cut to length as its sentence-transformers files say."""

    def __init__(self, checkpoint: ModelFiles, dtype: torch.dtype | None = None) -> None:
        pooling = checkpoint.read_json("1_Pooling/config.json")
        by_first_token = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
        super().__init__(checkpoint, "first" if by_first_token else "mean", dtype)
        self.network.tune_for_inference(())
        limit = checkpoint.read_json("sentence_bert_config.json").get("max_seq_length")
        self._max_tokens = limit or checkpoint.max_tokens

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        ids = self.tokenizer.encode(texts)
        return self._run([self.tokenizer.single(ids[text], self._max_tokens) for text in texts]).numpy()


embedder = lru_cache(maxsize=2)(Embedder)
classifier = lru_cache(maxsize=4)(PairClassifier)
"""Each process loads a model once. The bound is for campaigns, whose actors meet every fold's models."""
