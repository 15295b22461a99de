"""Causal attention over prompts that lie in one row of tokens, where a prefix that several share stands only once."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from entail_core.encoder import fused_attention
from entail_core.encoder.fused_attention import Spans
from entail_core.encoder.tokens import Tokens

_QUERY_BLOCK = 64
"""Without the fused kernel, queries are taken in blocks, so that later keys are skipped and not just masked."""

Ids = tuple[int, ...]
PrefixCache = dict[Hashable, dict[Ids, tuple[Tensor, Tensor]]]
"""For each layer, the keys and values of the prefixes that have been read."""


class Run(NamedTuple):
    """A prefix, or the rest of a prompt."""

    ids: Ids
    prefix: Ids = ()
    """The tokens that come before it in its prompt."""
    input_index: int | None = None
    """The input that it ends, or None for a prefix."""


def by_prefix(inputs: Sequence[Tokens]) -> dict[Ids, list[int]]:
    indices = defaultdict(list)
    for index, tokens in enumerate(inputs):
        indices[tuple(tokens.ids[: tokens.types.count(0)])].append(index)
    return indices


def runs_of(inputs: Sequence[Tokens]) -> Iterator[Run]:
    """Each prefix, followed by the rest of each prompt that starts with it."""
    for prefix, indices in by_prefix(inputs).items():
        if prefix:
            yield Run(prefix)
        for index in indices:
            yield Run(tuple(inputs[index].ids[len(prefix) :]), prefix, index)


class Row:
    """Runs laid end to end. With a `cache`, a run's prefix may lie in an earlier row."""

    def __init__(self, runs: Sequence[Run], device: torch.device, cache: PrefixCache | None = None) -> None:
        self._runs = runs
        self._device = device
        self._cache = cache
        self._lengths = [len(run.ids) for run in runs]
        self.ids = self._to_device([run.ids for run in runs])
        self.positions = self._to_device([len(run.prefix) + np.arange(len(run.ids)) for run in runs])
        ends = zip(runs, accumulate(self._lengths), strict=True)
        self.last_tokens = torch.tensor([end - 1 for run, end in ends if run.input_index is not None], device=device)

    def attend(self, layer: Hashable, query: Tensor, key: Tensor, value: Tensor, **options: Any) -> Tensor:
        """Each token sees the earlier ones of its own prompt. The axes are (token, head, feature)."""
        # The values have the precision of the products. Under autocast, norms and rotations leave the others in fp32.
        query, key = query.to(value.dtype), key.to(value.dtype)
        if self._cache is None and fused_attention.applies(value.device, value.dtype):
            visible, queries, keys = self._kernel_arguments
            key, value = key.index_select(0, visible), value.index_select(0, visible)
            return fused_attention.attend(query, key, value, queries, keys, is_causal=True, **options)
        return torch.cat(list(self._attend_by_run(layer, query, key, value, **options)))

    def _attend_by_run(
        self, layer: Hashable, query: Tensor, key: Tensor, value: Tensor, **options: Any
    ) -> Iterator[Tensor]:
        prefixes = {} if self._cache is None else self._cache.setdefault(layer, {})
        by_run = (tensor.split(self._lengths) for tensor in (query, key, value))
        for run, queries, keys, values in zip(self._runs, *by_run, strict=True):
            if run.input_index is None:
                prefixes[run.ids] = (keys.clone(), values.clone())  # A view would keep the whole row's alive.
            elif run.prefix:
                prefix_keys, prefix_values = prefixes[run.prefix]
                keys, values = torch.cat([prefix_keys, keys]), torch.cat([prefix_values, values])
            seen = len(run.prefix)
            for block in queries.split(_QUERY_BLOCK):
                seen += len(block)
                yield fused_attention.attend_to_one_sequence(
                    block, keys[:seen], values[:seen], is_causal=True, **options
                )

    @cached_property
    def _kernel_arguments(self) -> tuple[Tensor, Spans, Spans]:
        """The places of the tokens that each run sees, run after run, and the spans of the runs' queries and keys."""
        prefix_places: dict[Ids, np.ndarray] = {(): np.arange(0)}
        visible = []
        for run, end in zip(self._runs, accumulate(self._lengths), strict=True):
            places = np.arange(end - len(run.ids), end)
            if run.input_index is None:
                prefix_places[run.ids] = places
            visible.append(np.concatenate([prefix_places[run.prefix], places]))
        key_counts = list(map(len, visible))
        return self._to_device(visible), Spans.of(self._lengths, self._device), Spans.of(key_counts, self._device)

    def _to_device(self, parts: Sequence[Ids | np.ndarray]) -> Tensor:
        return torch.from_numpy(np.concatenate(parts)).to(self._device)
