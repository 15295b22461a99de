"""Matrix products in int8 with a scale for each token, which suits any input and any CPU with AVX2."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from entail_core.encoder.hardware import warn_once
from entail_core.encoder.projections import Projection
from entail_core.errors import first_line

_MAX_INPUT_LEVEL = 127
_MAX_WEIGHT_LEVEL = 63
"""Weights get seven bits, so that the 16-bit sums of a CPU without VNNI cannot overflow."""
_ZERO_POINT = 128
_SMALLEST_SCALE = 1e-8
_EXPECTED_TOKENS = 128
_TOLERANCE = 0.25
"""Of the result's norm. It is there to catch a broken kernel, and is far above what rounding gives."""


class TokenInt8Projection(nn.Module):
    """Inputs are centred, and share their features' scales with the weights as in SmoothQuant (Xiao et al., 2023)."""

    def __init__(self, plain: Projection, calibration: Tensor) -> None:
        super().__init__()
        mean = calibration.mean(0)
        smoothing = (calibration.std(0) / plain.weight.std(0)).sqrt().clamp(min=_SMALLEST_SCALE)
        self._scale = 1 / smoothing
        self._shift = -mean / smoothing
        self._bias = plain.bias + plain.weight @ mean
        self._gelu = plain.gelu

        weight = plain.weight * smoothing
        self._weight_step = weight.abs().amax(1).clamp(min=_SMALLEST_SCALE) / _MAX_WEIGHT_LEVEL
        levels = (weight / self._weight_step[:, None]).round().to(torch.int8)
        self._weight = torch.ops.onednn.qlinear_prepack(levels, [_EXPECTED_TOKENS, plain.in_features])
        self._weight_zero_points = torch.zeros(plain.out_features, dtype=torch.int64)

    def forward(self, states: Tensor) -> Tensor:
        smoothed = torch.addcmul(self._shift, states, self._scale)
        step = smoothed.abs().amax(1, keepdim=True).clamp_(min=_SMALLEST_SCALE) / _MAX_INPUT_LEVEL
        levels = smoothed.div_(step).add_(_ZERO_POINT + 0.5).to(torch.uint8)  # The half makes the cast round.
        inputs = (levels, 1.0, _ZERO_POINT)
        weights = (self._weight, self._weight_step, self._weight_zero_points, None)
        product = torch.ops.onednn.qlinear_pointwise(*inputs, *weights, 1.0, 0, torch.float32, "none", [], "")
        projected = torch.addcmul(self._bias, product, step, out=product)
        return functional.gelu(projected) if self._gelu else projected


@torch.no_grad()
def lower_to_int8(network: nn.Module, run_calibration: Callable[[], object]) -> None:
    """Replace the network's projections, unless the operators, which are private to torch, fail a check."""
    projections = {name: module for name, module in network.named_modules() if isinstance(module, Projection)}
    seen: dict[nn.Module, tuple[Tensor, Tensor]] = {}

    def record(projection: nn.Module, arguments: tuple[Tensor, ...], result: Tensor) -> None:
        seen[projection] = (arguments[0], result)

    hooks = [projection.register_forward_hook(record) for projection in projections.values()]
    run_calibration()
    for hook in hooks:
        hook.remove()
    try:
        lowered = {name: _checked(projection, *seen[projection]) for name, projection in projections.items()}
    except (AttributeError, RuntimeError, TypeError) as error:
        warn_once(f"The int8 kernels of torch failed a check ({first_line(error)}). Slower ones are used.")
        return
    for name, projection in lowered.items():
        network.set_submodule(name, projection)


def _checked(plain: Projection, inputs: Tensor, expected: Tensor) -> TokenInt8Projection:
    lowered = TokenInt8Projection(plain, inputs)
    if not torch.dist(lowered(inputs), expected) < _TOLERANCE * expected.norm():
        raise RuntimeError("their results differ from the plain ones")
    return lowered
