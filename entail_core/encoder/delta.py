"""A fine-tuning kept as its change to the weights, in four bits each. So the package can ship one."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

_STEPS_A_DEVIATION = 3
"""Sixteen even levels lose least of a normal distribution at about this spacing (Max, 1960)."""


def write_delta(base: Mapping[str, torch.Tensor], tuned: Mapping[str, torch.Tensor], file: Path) -> None:
    stored = {}
    for name, weights in base.items():
        change = tuned[name] - weights
        if not change.any():
            continue
        if change.ndim == 1 or change.shape[1] % 2:
            stored[name] = change
            continue
        step = (change.square().mean(1, keepdim=True).sqrt() / _STEPS_A_DEVIATION).clamp(min=1e-12)
        levels = (change / step + 7.5).round().clamp(0, 15).to(torch.uint8)
        stored |= {name: levels[:, ::2] << 4 | levels[:, 1::2], f"{name}/step": step}
    save_file(stored, file)


def add_delta(weights: Mapping[str, torch.Tensor], file: Path) -> None:
    """Changes `weights` in place."""
    stored = load_file(file)
    for name in stored.keys() - {f"{name}/step" for name in stored}:
        change = stored[name]
        if change.dtype == torch.uint8:
            change = (torch.stack([change >> 4, change & 15], -1).flatten(1) - 7.5) * stored[f"{name}/step"]
        weights[name].add_(change)
