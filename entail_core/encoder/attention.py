"""Attention over sequences that are laid end to end."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from entail_core.encoder import fused_attention
from entail_core.encoder.fused_attention import Spans

_CPU_SLOT_STEP = 16
"""On a CPU, sequences are padded to a multiple of this so that there are few shapes. oneDNN compiles a kernel for each
shape that it meets, which can cost more than the product itself."""

_SMALLEST_SAFE_TOTAL = 1e-30
_LARGEST_SAFE_TOTAL = 1e34
"""A softmax's denominator between these two is well inside the range that fp32 and bf16 share."""


def slot_size(length: int, device: torch.device) -> int:
    """The room that a sequence takes in a packed batch, with any padding."""
    if device.type == "cuda":
        return length
    return math.ceil(length / _CPU_SLOT_STEP) * _CPU_SLOT_STEP


class Layout:
    """Where each sequence lies in a packed batch. On a GPU there is no gap between them."""

    def __init__(self, lengths: Sequence[int], device: torch.device, dtype: torch.dtype) -> None:
        self.lengths = list(lengths)
        self.device = device
        self.dtype = dtype
        self.slots = [slot_size(length, device) for length in lengths]
        self._starts = [0, *accumulate(self.slots)]
        self.offsets = self._to_device(np.array(self._starts, np.int32))

    def pack(self, sequences: Iterable[Sequence[int] | np.ndarray]) -> Tensor:
        packed = np.zeros(self._starts[-1], np.int32)
        for start, sequence in zip(self._starts, sequences, strict=False):
            packed[start : start + len(sequence)] = sequence
        return self._to_device(packed)

    def _to_device(self, values: np.ndarray) -> Tensor:
        tensor = torch.from_numpy(values)
        if self.device.type != "cuda":
            return tensor
        # A copy from pinned memory does not wait for the GPU to finish the last batch.
        return tensor.pin_memory().to(self.device, non_blocking=True)

    def means(self, states: Tensor) -> Tensor:
        """The mean of each sequence's token vectors, without its padding."""
        slots = zip(states.split(self.slots), self.lengths, strict=True)
        return torch.stack([slot[:length].float().mean(0) for slot, length in slots])

    def attend(self, projected: Tensor, first_only: bool) -> Tensor:
        """Self-attention within each sequence.

        The axes of `projected` are (token, query/key/value, head, feature), and the result's are (token, head,
        feature). With `first_only`, the result has only the first token of each sequence.
        """
        if fused_attention.applies(projected.device, projected.dtype):
            return self._attend_in_one_kernel(projected, first_only)
        return self._attend_by_sequence(projected, first_only)

    def _attend_in_one_kernel(self, projected: Tensor, first_only: bool) -> Tensor:
        query, key, value = projected.unbind(1)
        keys = Spans(self.offsets, max(self.slots))
        if not first_only:
            return fused_attention.attend(query, key, value, keys, keys)
        first_tokens = Spans(torch.arange(len(self.offsets), dtype=torch.int32, device=self.device), 1)
        return fused_attention.attend(query[self.offsets[:-1]], key, value, first_tokens, keys)

    def _attend_by_sequence(self, projected: Tensor, first_only: bool) -> Tensor:
        """On a CPU, plain products take half the time of torch's fused kernel, and far less in the backward pass."""
        sequences = [slot.permute(1, 2, 0, 3).contiguous().unbind() for slot in projected.split(self.slots)]
        attention = _softmax_attention if projected.requires_grad or first_only else _fast_attention
        attended = []
        for (query, key, value), mask in zip(sequences, self._padding_masks, strict=True):
            if first_only:
                query = query[:, :1]
            attended.append(attention(query, key, value, mask).transpose(0, 1))
        return torch.cat(attended)

    @cached_property
    def _padding_masks(self) -> list[Tensor]:
        masks = [torch.zeros(slot, dtype=self.dtype, device=self.device) for slot in self.slots]
        for mask, length in zip(masks, self.lengths, strict=True):
            mask[length:] = -torch.inf
        return masks


def _softmax_attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """Scaled dot-product attention (Vaswani et al., 2017)."""
    return torch.baddbmm(mask, query, key.mT, alpha=query.shape[-1] ** -0.5).softmax(-1) @ value


def _fast_attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """The same attention, without the guard against overflow on which a softmax spends most of its time.

    Overflow is rare and shows in the totals, so the guarded form is used only after it has happened.
    """
    weights = torch.baddbmm(mask, query, key.mT, alpha=query.shape[-1] ** -0.5 / math.log(2)).exp2_()
    totals = weights.sum(-1, keepdim=True)
    smallest, largest = totals.aminmax()
    if _SMALLEST_SAFE_TOTAL < smallest.item() <= largest.item() < _LARGEST_SAFE_TOTAL:
        return (weights @ value).div_(totals)
    return _softmax_attention(query, key, value, mask)
