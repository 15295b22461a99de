"""A layer's matrix products: the plain one, and two that are quicker for inference on a CPU.

The quicker ones call operators that are private to torch, so each is tried against the plain one before it is used.
"""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from entail_core.encoder.hardware import best_dtype, has_onednn, warn_once
from entail_core.errors import first_line

_HEADROOM = 1.25
"""The int8 range is this many times the widest that calibration showed, for texts that go beyond it."""
_MAX_LEVEL = 127
_ZERO_POINT = 128
"""Inputs are unsigned bytes, in which this level stands for zero."""
_SMALLEST_RADIUS = 1e-6
_SMALLEST_WEIGHT_STEP = 1e-12
"""This and the smallest radius keep constant inputs and all-zero weights from dividing by zero."""
_EXPECTED_TOKENS = 1_024
"""The size of batch for which oneDNN lays the weights out."""
_TRIAL_WIDTH = 64
_TRIAL_TOLERANCE = 0.1
"""Of the result's norm. Rounding to int8 gives about a fifth of this."""


class Projection(nn.Linear):
    def __init__(self, inputs: int, outputs: int, gelu: bool = False) -> None:
        super().__init__(inputs, outputs, device="meta")
        self.gelu = gelu

    def forward(self, input: Tensor) -> Tensor:
        projected = super().forward(input)
        return functional.gelu(projected) if self.gelu else projected


class OneDnnProjection(nn.Module):
    """Its weights are laid out for the kernel once. In fp32 it is also twice as fast as torch's own on AMD CPUs."""

    def __init__(self, plain: nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(plain.weight.detach(), _EXPECTED_TOKENS)
        self._bias = None if plain.bias is None else plain.bias.detach()
        self._activation = _fused_activation(plain)

    def forward(self, states: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(states, self._weight, self._bias, *self._activation)


class Int8Projection(nn.Module):
    """A projection of a layer norm's output, whose range hardly depends on the text.

    The scales can therefore be fixed from `calibration` inputs, so that no score depends on its batch. Inputs and
    weights share the scales as in SmoothQuant (Xiao et al., 2023).
    """

    def __init__(self, plain: Projection, calibration: Tensor) -> None:
        super().__init__()
        # Sums in fp32 would differ with the number of threads, and the rounding would carry that into the scores.
        calibration = calibration.double()
        weight = plain.weight.detach().double()

        middle, step = _input_middle_and_step(calibration)
        self._scale = (1 / step).float()
        self._shift = (_ZERO_POINT + 0.5 - middle / step).float()  # The half makes the cast round, not truncate.

        weight_step = (weight * step).abs().amax(1).clamp(min=_SMALLEST_WEIGHT_STEP) / _MAX_LEVEL
        levels = (weight * (step / weight_step[:, None])).round_()
        self._weight = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), [_EXPECTED_TOKENS, len(step)])
        self._weight_step = weight_step.float()
        self._weight_zero_points = torch.zeros(len(weight), dtype=torch.int64)

        # The bias cancels the error that rounding the weights makes at the mean input.
        mean = calibration.mean(0)
        exact_at_mean = plain.bias.detach() + weight @ mean
        rounded_at_mean = levels @ ((mean - middle) / step) * weight_step
        self._bias = (exact_at_mean - rounded_at_mean).float()
        self._activation = _fused_activation(plain)

    def forward(self, states: Tensor) -> Tensor:
        scaled = states.to(torch.float32, copy=True).mul_(self._scale).add_(self._shift)
        levels = scaled.clamp_(0, _ZERO_POINT + _MAX_LEVEL).to(torch.uint8)
        # oneDNN takes the input and the output each with a scale and a zero point. Ours are already in the weights.
        inputs = (levels, 1.0, _ZERO_POINT)
        weights = (self._weight, self._weight_step, self._weight_zero_points, self._bias)
        output = (1.0, 0, states.dtype)
        return torch.ops.onednn.qlinear_pointwise(*inputs, *weights, *output, *self._activation)


def can_use_onednn(device: torch.device, dtype: torch.dtype, int8: bool = False) -> bool:
    if device.type != "cpu" or not has_onednn():
        return False
    if dtype not in (torch.float32, best_dtype(device)):
        return False  # oneDNN refuses a precision that the CPU only emulates.
    fault = _trial_fault(dtype, int8)
    if fault:
        kernels = "int8 kernels" if int8 else "oneDNN kernels"
        warn_once(f"The {kernels} of torch {torch.__version__} failed a check ({fault}). Slower ones are used.")
    return fault is None


@cache
@torch.no_grad()
def _trial_fault(dtype: torch.dtype, int8: bool) -> str | None:
    generator = torch.Generator().manual_seed(0)
    states, weight = torch.randn(2, _TRIAL_WIDTH, _TRIAL_WIDTH, generator=generator).to(dtype)
    for gelu in (False, True):
        plain = Projection(_TRIAL_WIDTH, _TRIAL_WIDTH, gelu)
        plain.load_state_dict({"weight": weight / _TRIAL_WIDTH**0.5, "bias": weight[0]}, assign=True)
        expected = plain(states).float()
        try:
            quick = Int8Projection(plain, states) if int8 else OneDnnProjection(plain)
            distance = torch.dist(quick(states).float(), expected)
        except (AttributeError, RuntimeError, TypeError) as error:
            return first_line(error)
        if not distance < _TRIAL_TOLERANCE * expected.norm():
            return "their results differ from the plain ones"
    return None


def _input_middle_and_step(calibration: Tensor) -> tuple[Tensor, Tensor]:
    """For each input feature, the middle of its range and the step between its int8 levels."""
    lowest, highest = calibration.aminmax(dim=0)
    middle = (highest + lowest) / 2
    radius = (highest - lowest) / 2
    radius = radius.clamp(min=max(float(radius.median()), _SMALLEST_RADIUS))
    return middle, (radius * radius.max()).sqrt() * _HEADROOM / _MAX_LEVEL


def _fused_activation(plain: nn.Linear) -> tuple[str, list[float], str]:
    """The activation that oneDNN applies to the product while it is still in registers."""
    if isinstance(plain, Projection) and plain.gelu:
        return ("gelu", [], "none")
    return ("none", [], "")
