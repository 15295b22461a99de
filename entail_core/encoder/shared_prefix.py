"""A causal reranker that reads the prefix of a case's prompts once, and has no padding.

A batch is one row of tokens, in which each prefix is followed by the rest of each prompt that starts with it. The model
is transformers' own. Only its attention is replaced, so that a token sees just the earlier ones of its own prompt.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from entail_core.encoder import fused_attention
from entail_core.encoder.fused_attention import AttentionShape, Spans
from entail_core.encoder.model_files import ModelFiles
from entail_core.encoder.padded import PaddedTransformer
from entail_core.encoder.projections import OneDnnProjection, can_use_onednn
from entail_core.encoder.tokens import PairTokenizer, Tokens

_MODEL_TYPES = ("gemma", "gemma3_text", "llama", "mistral", "qwen2", "qwen3")
"""Architectures in which tokens meet only in plain causal attention. The tests compare each with transformers."""
_ATTENTION_NAME = "entail_shared_prefix"
_CPU_CASE_MULTIPLE = 8
"""A CPU's budget is about its cache, not its memory. A case may take this many budgets to keep its prefix shared."""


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
        layout = _Layout(batch, self.device)
        logits = self.model(
            input_ids=layout.ids[None],
            position_ids=layout.positions[None],
            logits_to_keep=layout.last_tokens,
            use_cache=False,
            layout=layout,
        ).logits
        return logits[0]

    def batches(self, inputs: Sequence[Tokens], token_budget: int) -> Iterator[list[int]]:
        case_budget = token_budget * _CPU_CASE_MULTIPLE if self.device.type == "cpu" else token_budget
        batch: list[int] = []
        used = 0
        for indices, size in _cases(inputs, case_budget):
            if batch and used + size > token_budget:
                yield batch
                batch = []
                used = 0
            batch += indices
            used += size
        yield batch

    def tune_for_inference(self, calibration: Sequence[Tokens]) -> None:
        """No int8: a decoder's activations have outliers that fixed scales would cut off."""
        if not can_use_onednn(self.device, self.model.dtype):
            return
        for parent in list(self.model.base_model.layers.modules()):
            for name, module in list(parent.named_children()):
                if isinstance(module, nn.Linear):
                    setattr(parent, name, OneDnnProjection(module))


def _by_prefix(inputs: Sequence[Tokens]) -> dict[tuple[int, ...], list[int]]:
    indices = defaultdict(list)
    for index, tokens in enumerate(inputs):
        indices[tuple(tokens.ids[: tokens.types.count(0)])].append(index)
    return indices


def _cases(inputs: Sequence[Tokens], token_budget: int) -> Iterator[tuple[list[int], int]]:
    """The indices of inputs that share a prefix, with their count of tokens. A case over the budget comes in parts."""
    for prefix, indices in _by_prefix(inputs).items():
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


class _Run(NamedTuple):
    """A stretch of the row, which is a prefix or the rest of a prompt, and the prefix that comes before it."""

    tokens: slice
    prefix: slice


class _Layout:
    """Where each prefix, and the rest of each prompt, lies in a batch's row."""

    def __init__(self, batch: Sequence[Tokens], device: torch.device) -> None:
        self._device = device
        self._runs: list[_Run] = []
        ids: list[int] = []
        positions: list[int] = []
        last_tokens = [0] * len(batch)

        def append(run_ids: Sequence[int], prefix: slice) -> slice:
            place = slice(len(ids), len(ids) + len(run_ids))
            if run_ids:
                self._runs.append(_Run(place, prefix))
            ids.extend(run_ids)
            positions.extend(range(_length(prefix), _length(prefix) + len(run_ids)))
            return place

        for prefix_ids, indices in _by_prefix(batch).items():
            prefix = append(prefix_ids, slice(0, 0))
            for index in indices:
                last_tokens[index] = append(batch[index].ids[len(prefix_ids) :], prefix).stop - 1
        self.ids = torch.tensor(ids, device=device)
        self.positions = torch.tensor(positions, device=device)
        self.last_tokens = torch.tensor(last_tokens, device=device)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, **options: Any) -> Tensor:
        """Causal attention within each prompt. The axes are (token, head, feature)."""
        visible, queries, keys = self._keys_of_each_run
        key, value = key.index_select(0, visible), value.index_select(0, visible)
        # The values have the precision of the products. Under autocast, norms and rotations leave the others in fp32.
        query, key = query.to(value.dtype), key.to(value.dtype)
        if fused_attention.applies(value.device, value.dtype):
            return fused_attention.attend(query, key, value, queries, keys, is_causal=True, **options)
        runs = zip(
            query.split(self._query_counts), key.split(self._key_counts), value.split(self._key_counts), strict=True
        )
        return torch.cat([fused_attention.attend_to_one_sequence(*run, is_causal=True, **options) for run in runs])

    @cached_property
    def _query_counts(self) -> list[int]:
        return [_length(run.tokens) for run in self._runs]

    @cached_property
    def _key_counts(self) -> list[int]:
        return [_length(run.prefix) + _length(run.tokens) for run in self._runs]

    @cached_property
    def _keys_of_each_run(self) -> tuple[Tensor, Spans, Spans]:
        """The places of the tokens that each run sees, run after run, and the spans of the runs' queries and keys."""
        places = np.concatenate([np.r_[run.prefix, run.tokens] for run in self._runs])
        visible = torch.from_numpy(places).to(self._device)
        return visible, Spans.of(self._query_counts, self._device), Spans.of(self._key_counts, self._device)


def _length(place: slice) -> int:
    return place.stop - place.start


def _attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    layout: _Layout,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **unused: Any,
) -> tuple[Tensor, None]:
    """transformers gives the axes (batch, head, token, feature), and takes (batch, token, head, feature) back."""
    by_token = (tensor[0].transpose(0, 1) for tensor in (query, key, value))
    return layout.attend(*by_token, scale=scaling, window=sliding_window)[None], None
