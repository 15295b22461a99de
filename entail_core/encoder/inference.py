"""Score text pairs with a transformer."""

import gc
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray

from entail_core.encoder.calibration import CALIBRATION_PAIRS
from entail_core.encoder.hardware import TokenBudget, best_device, best_dtype, has_fast_int8, reuse_freed_memory
from entail_core.encoder.loading import load
from entail_core.encoder.model_files import ModelFiles
from entail_core.encoder.network import Head
from entail_core.encoder.tokens import Pair, Pieces, Tokens
from entail_core.errors import ModelError

_PAIRS_AT_A_TIME = 1_024
_CALIBRATION_TOKENS = 512


def log_odds(logits: torch.Tensor, positive: int) -> torch.Tensor:
    """One scale for heads of any width: the log-odds of the positive class against all others."""
    if logits.shape[1] == 1:
        return logits[:, 0]
    others = [index for index in range(logits.shape[1]) if index != positive]
    return logits[:, positive] - logits[:, others].logsumexp(1)


class _InferenceModel:
    def __init__(self, checkpoint: ModelFiles, head: Head, dtype: torch.dtype | None) -> None:
        device = best_device()
        self.name = checkpoint.name
        self.budget = TokenBudget(device)
        self.tokenizer, self.network = load(checkpoint, head, device, dtype or best_dtype(device))
        self.network.eval()
        reuse_freed_memory()

    def _run(self, inputs: Sequence[Tokens]) -> torch.Tensor:
        rows = self.budget.run_within_memory(lambda token_budget: self.network.infer(inputs, token_budget))
        if not rows.isfinite().all():
            raise ModelError(f"{self.name} returned NaN or infinity, which cannot be ranked: check its weights")
        return rows


class PairClassifier(_InferenceModel):
    """A cross-encoder, ready to score. Unless a `dtype` is given, it mixes the precisions that are quickest here."""

    def __init__(self, checkpoint: ModelFiles, dtype: torch.dtype | None = None) -> None:
        super().__init__(checkpoint.require_classifier(), "classifier", dtype)
        self._positive_output = checkpoint.positive_output
        calibration = []
        if dtype is None and has_fast_int8(self.network.device):
            calibration = [pieces[0][0] for pieces in self.tokenizer.inputs(CALIBRATION_PAIRS, _CALIBRATION_TOKENS)]
        self.network.tune_for_inference(calibration)

    def score(self, pairs: Sequence[Pair], truncate_to: int | None = None) -> NDArray[np.float64]:
        """The log-odds that each (fragment, paragraph) pair entails.

        A long paragraph gets the score of its best window, unless pairs are to be cut to `truncate_to` tokens.
        """
        distinct = list(dict.fromkeys(pairs))
        chunks = [distinct[start : start + _PAIRS_AT_A_TIME] for start in range(0, len(distinct), _PAIRS_AT_A_TIME)]
        scores: dict[Pair, float] = {}
        for chunk, tokenized in zip(chunks, self._tokenize_ahead(chunks, truncate_to), strict=True):
            scores.update(zip(chunk, self._score_tokenized(tokenized), strict=True))
        return np.array([scores[pair] for pair in pairs])

    def _score_tokenized(self, tokenized: Sequence[Pieces]) -> list[float]:
        """Each piece of a fragment takes its best window's log-odds, and the pair takes the mean over its pieces."""
        inputs = [window for pieces in tokenized for windows in pieces for window in windows]
        window_scores = iter(log_odds(self._run(inputs), self._positive_output).tolist())
        scores = []
        for pieces in tokenized:
            best_scores = [max(islice(window_scores, len(windows))) for windows in pieces]
            scores.append(sum(best_scores) / len(pieces))
        return scores

    def _tokenize_ahead(self, chunks: Sequence[Sequence[Pair]], truncate_to: int | None) -> Iterator[list[Pieces]]:
        """Yield each chunk's tokens. A thread tokenizes the next chunk while the network reads this one."""
        if not chunks:
            return
        with ThreadPoolExecutor(1) as thread:
            pending = thread.submit(self.tokenizer.inputs, chunks[0], truncate_to)
            for next_chunk in chunks[1:]:
                tokenized = pending.result()
                pending = thread.submit(self.tokenizer.inputs, next_chunk, truncate_to)
                yield tokenized
            yield pending.result()


class Embedder(_InferenceModel):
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


@lru_cache(maxsize=4)
def classifier(checkpoint: ModelFiles) -> PairClassifier:
    """Each process loads a model once. The bound is for campaigns, whose actors meet every fold's models."""
    if checkpoint.is_large:  # There may be room for only one.
        classifier.cache_clear()
        gc.collect()
    return PairClassifier(checkpoint)
