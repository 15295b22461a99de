"""Flash attention over sequences that are laid end to end: one kernel call for a whole batch, on a GPU."""

from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from entail_core.errors import first_line

_HEAD_SIZE_STEP = 8
"""The kernel takes only heads whose size is a multiple of this. TinyBERT's have 26 features."""
_UNLIMITED = -1

_CHECK_KEY_LENGTHS = (3, 150, 37, 70)
_CHECK_QUERY_LENGTHS = ((3, 150, 37, 70), (1, 1, 1, 1), (2, 90, 37, 5))
"""As in a BERT layer, in its last layer, and after a shared prefix."""
_CHECK_TOLERANCE = 0.03
"""Of the result's norm. Rounding to bf16 gives under 0.01, and a wrong mask or scale several times this."""


class Spans(NamedTuple):
    """Where each sequence's queries, or its keys, lie in a packed batch."""

    offsets: Tensor
    longest: int

    @classmethod
    def of(cls, lengths: list[int] | tuple[int, ...], device: torch.device) -> "Spans":
        return cls(torch.tensor([0, *accumulate(lengths)], dtype=torch.int32, device=device), max(lengths))


class AttentionShape(NamedTuple):
    heads: int
    key_heads: int
    head_size: int
    is_causal: bool = False
    window: int | None = None


def applies(device: torch.device, dtype: torch.dtype) -> bool:
    return device.type == "cuda" and dtype == torch.bfloat16


def attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    queries: Spans,
    keys: Spans,
    *,
    scale: float | None = None,
    is_causal: bool = False,
    window: int | None = None,
) -> Tensor:
    """The tensors' axes are (token, head, feature).

    In causal attention a sequence's queries are its last tokens, and each sees at most `window` keys.
    """
    from torch.nn.attention.varlen import varlen_attn

    head_size = query.shape[-1]
    if padding := -head_size % _HEAD_SIZE_STEP:
        query, key, value = (functional.pad(tensor, (0, padding)) for tensor in (query, key, value))
    attended = varlen_attn(
        query,
        key,
        value,
        queries.offsets,
        keys.offsets,
        queries.longest,
        keys.longest,
        scale=head_size**-0.5 if scale is None else scale,
        window_size=(window - 1 if window else _UNLIMITED, 0 if is_causal else _UNLIMITED),
        enable_gqa=query.shape[1] != key.shape[1],
    )
    assert isinstance(attended, Tensor)
    return attended[..., :head_size]


def attend_to_one_sequence(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *,
    scale: float | None = None,
    is_causal: bool = False,
    window: int | None = None,
) -> Tensor:
    """What `attend` computes for each sequence, by torch's ordinary attention on any device."""
    mask = None
    if is_causal:
        earlier = len(key) - len(query)
        mask = torch.ones(len(query), len(key), dtype=torch.bool, device=query.device).tril(earlier)
        if window:
            mask = mask.triu(earlier - window + 1)
    query, key, value = (tensor.transpose(0, 1)[None] for tensor in (query, key, value))
    attended = functional.scaled_dot_product_attention(query, key, value, attn_mask=mask, scale=scale, enable_gqa=True)
    return attended[0].transpose(0, 1)


def parity_fault(shape: AttentionShape, device: torch.device, training: bool) -> str | None:
    """Try the kernel on this device. Returns why it cannot be trusted, or None if it agrees with plain attention."""
    try:
        with torch.inference_mode(False), torch.set_grad_enabled(training):
            errors = [_relative_error(shape, lengths, device, training) for lengths in _CHECK_QUERY_LENGTHS]
    except Exception as error:  # A missing kernel raises one of several types, and a changed signature another.
        return first_line(error)
    if all(error < _CHECK_TOLERANCE for error in errors):
        return None
    return "its results differ from those of plain attention"


def _relative_error(shape: AttentionShape, lengths: tuple[int, ...], device: torch.device, training: bool) -> float:
    generator = torch.Generator().manual_seed(0)

    def random(tokens: int, heads: int) -> Tensor:
        values = torch.randn(tokens, heads, shape.head_size, generator=generator)
        return values.to(device, torch.bfloat16).requires_grad_(training)

    query = random(sum(lengths), shape.heads)
    key, value = (random(sum(_CHECK_KEY_LENGTHS), shape.key_heads) for _ in range(2))
    spans = (Spans.of(lengths, device), Spans.of(_CHECK_KEY_LENGTHS, device))
    fused = attend(query, key, value, *spans, is_causal=shape.is_causal, window=shape.window).float()
    keys, values = (tensor.float().split(_CHECK_KEY_LENGTHS) for tensor in (key, value))
    sequences = zip(query.float().split(lengths), keys, values, strict=True)
    plain = torch.cat(
        [attend_to_one_sequence(*sequence, is_causal=shape.is_causal, window=shape.window) for sequence in sequences]
    )

    def with_gradients(result: Tensor) -> Tensor:
        gradients = torch.autograd.grad(result.square().sum(), (query, key, value)) if training else ()
        return torch.cat([tensor.detach().float().flatten() for tensor in (result, *gradients)])

    expected = with_gradients(plain)
    return float(torch.dist(with_gradients(fused), expected) / expected.norm())
