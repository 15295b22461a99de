"""Store a fine-tuning as its change to the weights, small enough to ship: at four bits a weight, or at low rank."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

_STEPS_PER_DEVIATION = 3
"""Sixteen even levels lose least of a normal distribution at about this spacing (Max, 1960)."""
_BITS = 4
_HIGHEST_LEVEL = (1 << _BITS) - 1
_ZERO_LEVEL = _HIGHEST_LEVEL / 2
_SMALLEST_STEP = 1e-12
"""Keeps a row that did not change from dividing by zero."""
UP = "/up"
DOWN = "/down"
"""After a matrix's name, these name the two factors of its change."""


def write_delta(base: Mapping[str, torch.Tensor], tuned: Mapping[str, torch.Tensor], file: Path) -> None:
    stored = {}
    for name, weights in base.items():
        change = tuned[name] - weights
        if not change.any():
            continue
        has_paired_columns = change.ndim > 1 and change.shape[1] % 2 == 0
        if has_paired_columns:
            stored[name], stored[_step_name(name)] = _quantise(change)
        else:
            stored[name] = change
    save_file(stored, file)


def add_delta(weights: Mapping[str, torch.Tensor], file: Path) -> None:
    """Add the stored change to `weights`, in place."""
    stored = load_file(file)
    step_names = {_step_name(name) for name in stored}
    for name in stored.keys() - step_names:
        change = stored[name]
        if change.dtype == torch.uint8:
            change = _dequantise(change, stored[_step_name(name)])
        weights[name].add_(change)


def add_low_rank_delta(weights: Mapping[str, torch.Tensor], delta: Mapping[str, np.ndarray]) -> None:
    """Add changes to `weights`, in place. Each is given whole, or as two factors as in LoRA (Hu et al., 2022)."""
    changes = {name: torch.tensor(change, dtype=torch.float32) for name, change in delta.items()}
    for name, change in changes.items():
        if name.endswith(UP):
            matrix = name.removesuffix(UP)
            weights[matrix].addmm_(change, changes[matrix + DOWN])
        elif not name.endswith(DOWN):
            weights[name].add_(change)


def _quantise(change: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The matrix as levels, two to a byte, and each row's step between levels."""
    deviation = change.square().mean(1, keepdim=True).sqrt()
    step = (deviation / _STEPS_PER_DEVIATION).clamp(min=_SMALLEST_STEP)
    levels = (change / step + _ZERO_LEVEL).round().clamp(0, _HIGHEST_LEVEL).to(torch.uint8)
    return levels[:, ::2] << _BITS | levels[:, 1::2], step


def _dequantise(packed: torch.Tensor, step: torch.Tensor) -> torch.Tensor:
    levels = torch.stack([packed >> _BITS, packed & _HIGHEST_LEVEL], -1).flatten(1)
    return (levels - _ZERO_LEVEL) * step


def _step_name(name: str) -> str:
    return f"{name}/step"
