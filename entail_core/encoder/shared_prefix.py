"""A causal reranker that reads the prefix of a case's prompts once, and has no padding.

The model is transformers' own. Only its attention is replaced, by that of `prefix_attention`.
"""

import math
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from entail_core.encoder.fused_attention import AttentionShape
from entail_core.encoder.hardware import has_avx512
from entail_core.encoder.model_files import ModelFiles
from entail_core.encoder.padded import PaddedTransformer
from entail_core.encoder.prefix_attention import PrefixCache, Row, Run, by_prefix, runs_of
from entail_core.encoder.projections import OneDnnProjection, can_use_onednn
from entail_core.encoder.tokens import PairTokenizer, Tokens

_MODEL_TYPES = ("gemma", "gemma3_text", "llama", "mistral", "qwen2", "qwen3")
"""Architectures in which tokens meet only in plain causal attention. The tests compare each with transformers."""
_ATTENTION_NAME = "entail_shared_prefix"
_CPU_ROW_TOKENS = 512
"""A CPU reads a batch in rows of about this many tokens, whose activations stay in its cache."""

_row: ContextVar[Row] = ContextVar("row")
"""The row that this thread is reading. transformers passes our arguments only to a layer's attention."""


class SharedPrefixReranker(PaddedTransformer):
    @staticmethod
    def supports(checkpoint: ModelFiles) -> bool:
        config = checkpoint.config
        is_one_way = config.get("is_causal", True) and not config.get("use_bidirectional_attention")
        return checkpoint.is_causal and config.get("model_type") in _MODEL_TYPES and is_one_way

    def __init__(self, checkpoint: ModelFiles, tokenizer: PairTokenizer, dtype: torch.dtype) -> None:
        super().__init__(checkpoint, "classifier", tokenizer, dtype)
        AttentionInterface.register(_ATTENTION_NAME, _attention)
        self.model.set_attn_implementation(_ATTENTION_NAME)

    @property
    def attention_shape(self) -> AttentionShape:
        config = self.model.config
        head_size = self.model.base_model.layers[0].self_attn.head_dim
        window = getattr(config, "sliding_window", None)
        return AttentionShape(config.num_attention_heads, config.num_key_value_heads, head_size, True, window)

    def forward(self, batch: Sequence[Tokens]) -> Tensor:
        runs = list(runs_of(batch))
        if self.device.type == "cpu" and not torch.is_grad_enabled():
            cache: PrefixCache = {}
            logits = torch.cat([self._read(Row(part, self.device, cache)) for part in _in_short_rows(runs)])
        else:
            logits = self._read(Row(runs, self.device))
        indices = torch.tensor([run.input_index for run in runs if run.input_index is not None])
        return logits[indices.argsort()]

    def _read(self, row: Row) -> Tensor:
        _row.set(row)
        inputs = {"input_ids": row.ids[None], "position_ids": row.positions[None], "logits_to_keep": row.last_tokens}
        return self.model(**inputs, use_cache=False, row=row).logits[0]

    def batches(self, inputs: Sequence[Tokens], token_budget: int) -> Iterator[list[int]]:
        # A CPU's budget is about its cache and not its memory, so it never splits a case.
        cases = _cases(inputs, math.inf if self.device.type == "cpu" else token_budget)
        batch: list[int] = []
        used = 0
        # The largest come first, so that a CPU's cores finish together.
        for indices, size in sorted(cases, key=lambda case: -case[1]):
            if batch and used + size > token_budget:
                yield batch
                batch = []
                used = 0
            batch += indices
            used += size
        yield batch

    def tune_for_inference(self, calibration: Sequence[Tokens]) -> None:
        """No int8: a decoder's activations have outliers that fixed scales would cut off."""
        layers = self.model.base_model.layers
        # With AVX2 alone, torch's own products are the quicker ones.
        if has_avx512() and can_use_onednn(self.device, self.model.dtype):
            for parent in list(layers.modules()):
                for name, module in list(parent.named_children()):
                    if isinstance(module, nn.Linear):
                        setattr(parent, name, OneDnnProjection(module))
        layers[-1].mlp = _ForLastTokens(layers[-1].mlp)


class _ForLastTokens(nn.Module):
    """After the last layer's attention, nothing reads any token but the last of each prompt."""

    def __init__(self, block: nn.Module) -> None:
        super().__init__()
        self.block = block

    def forward(self, states: Tensor) -> Tensor:
        places = _row.get().last_tokens
        return torch.zeros_like(states).index_copy_(1, places, self.block(states[:, places]))


def _in_short_rows(runs: Sequence[Run]) -> Iterator[list[Run]]:
    """Each ends with a whole prompt."""
    row: list[Run] = []
    used = 0
    for run in runs:
        row.append(run)
        used += len(run.ids)
        if used >= _CPU_ROW_TOKENS and run.input_index is not None:
            yield row
            row = []
            used = 0
    if row:
        yield row


def _cases(inputs: Sequence[Tokens], token_budget: float) -> Iterator[tuple[list[int], int]]:
    """The indices of inputs that share a prefix, with their count of tokens. A case over the budget comes in parts."""
    for prefix, indices in by_prefix(inputs).items():
        part: list[int] = []
        used = len(prefix)
        for index in indices:
            size = len(inputs[index].ids) - len(prefix)
            if part and used + size > token_budget:
                yield part, used
                part = []
                used = len(prefix)
            part.append(index)
            used += size
        yield part, used


def _attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    row: Row,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **unused: Any,
) -> tuple[Tensor, None]:
    """transformers gives the axes (batch, head, token, feature), and takes (batch, token, head, feature) back."""
    by_token = (tensor[0].transpose(0, 1) for tensor in (query, key, value))
    return row.attend(module, *by_token, scale=scaling, window=sliding_window)[None], None
