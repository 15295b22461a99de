"""Attention over sequences that are laid end to end."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

_CPU_SLOT_STEP = 16
"""oneDNN compiles a kernel for each shape that it meets, which can cost more than the product. So shapes are few."""


def slot_size(length: int, device: torch.device) -> int:
    return length if device.type == "cuda" else -(-length // _CPU_SLOT_STEP) * _CPU_SLOT_STEP


class Layout:
    """Where each sequence lies in a packed batch. On a GPU there is no gap between them."""

    def __init__(self, lengths: Sequence[int], device: torch.device, dtype: torch.dtype) -> None:
        self.lengths, self.device, self.dtype = list(lengths), device, dtype
        self.slots = [slot_size(length, device) for length in lengths]
        self._starts = [0, *accumulate(self.slots)]
        self.offsets = self._sent(np.array(self._starts, np.int32))

    def pack(self, sequences: Iterable[Sequence[int] | np.ndarray]) -> Tensor:
        packed = np.zeros(self._starts[-1], np.int32)
        for start, sequence in zip(self._starts, sequences, strict=False):
            packed[start : start + len(sequence)] = sequence
        return self._sent(packed)

    def _sent(self, values: np.ndarray) -> Tensor:
        """From pinned memory the copy does not wait for the GPU to finish the last batch."""
        tensor = torch.from_numpy(values)
        return tensor.pin_memory().to(self.device, non_blocking=True) if self.device.type == "cuda" else tensor

    def means(self, states: Tensor) -> Tensor:
        slots = zip(states.split(self.slots), self.lengths, strict=True)
        return torch.stack([slot[:length].float().mean(0) for slot, length in slots])

    def attend(self, projected: Tensor, first_only: bool) -> Tensor:
        """From (token, query/key/value, head, feature) to (token, head, feature), or each sequence's first token's."""
        if projected.is_cuda and projected.dtype == torch.bfloat16:
            from torch.nn.attention.varlen import varlen_attn

            query, key, value = projected.unbind(1)
            offsets, longest = self.offsets, max(self.slots)
            if first_only:
                query, offsets = query[offsets[:-1]], torch.arange(len(offsets), dtype=torch.int32, device=self.device)
            attended = varlen_attn(query, key, value, offsets, self.offsets, 1 if first_only else longest, longest)
            assert isinstance(attended, Tensor)
            return attended
        # On a CPU plain products take half the time of torch's fused kernel, and far less in the backward pass.
        sequences = [slot.permute(1, 2, 0, 3).contiguous().unbind() for slot in projected.split(self.slots)]
        attend = _exactly if projected.requires_grad or first_only else _quickly
        parts = [
            attend(query[:, :1] if first_only else query, key, value, mask).transpose(0, 1)
            for (query, key, value), mask in zip(sequences, self._masks, strict=True)
        ]
        return torch.cat(parts)

    @cached_property
    def _masks(self) -> list[Tensor]:
        masks = [torch.zeros(slot, dtype=self.dtype, device=self.device) for slot in self.slots]
        for mask, length in zip(masks, self.lengths, strict=True):
            mask[length:] = -torch.inf
        return masks


def _exactly(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    return torch.baddbmm(mask, query, key.mT, alpha=query.shape[-1] ** -0.5).softmax(-1) @ value


def _quickly(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """A softmax spends most of its time guarding against overflow, which is rare and can be seen afterwards."""
    weights = torch.baddbmm(mask, query, key.mT, alpha=query.shape[-1] ** -0.5 / math.log(2)).exp2_()
    totals = weights.sum(-1, keepdim=True)
    least, most = totals.aminmax()
    return (
        (weights @ value).div_(totals)
        if 1e-30 < least.item() <= most.item() < 1e34
        else _exactly(query, key, value, mask)
    )
