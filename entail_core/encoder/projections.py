"""A BERT layer's matrix products: the plain one, and two that are quicker for inference on a CPU."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_HEADROOM = 1.25
"""Over the widest range that the sample showed."""


class Projection(nn.Linear):
    def __init__(self, inputs: int, outputs: int, gelu: bool = False) -> None:
        super().__init__(inputs, outputs, device="meta")
        self.gelu = gelu

    def forward(self, input: Tensor) -> Tensor:
        projected = super().forward(input)
        return functional.gelu(projected) if self.gelu else projected


class OneDnnProjection(nn.Module):
    """Its weights are laid out for the kernel once. In fp32 it is also twice as fast as torch's own on AMD CPUs."""

    def __init__(self, plain: Projection) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(plain.weight.detach(), 1_024)
        self._bias, self._after = plain.bias.detach(), _after(plain)

    def forward(self, states: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(states, self._weight, self._bias, *self._after)


class Int8Projection(nn.Module):
    """For a layer norm's output, whose range hardly depends on the text. So the scales are fixed, from a `sample`, and
    no score depends on its batch. Inputs and weights share them as in SmoothQuant (Xiao et al., 2023).
    """

    def __init__(self, plain: Projection, sample: Tensor) -> None:
        super().__init__()
        # Sums in fp32 would differ with the number of threads, and the rounding would carry that into the scores.
        sample, weight = sample.double(), plain.weight.detach().double()
        lowest, highest = sample.aminmax(dim=0)
        middle, reach = (highest + lowest) / 2, (highest - lowest) / 2
        reach = reach.clamp(min=max(float(reach.median()), 1e-6))
        step = (reach * reach.max()).sqrt() * _HEADROOM / 127
        self._scale, self._shift = (1 / step).float(), (128.5 - middle / step).float()  # The half makes it round.
        weight_step = (weight * step).abs().amax(1).clamp(min=1e-12) / 127
        levels = (weight * (step / weight_step[:, None])).round_()
        # The bias takes up the rounding's error at the sample's mean.
        mean = sample.mean(0)
        bias = plain.bias.detach() + weight @ mean - levels @ ((mean - middle) / step) * weight_step
        self._weight_step, self._bias = weight_step.float(), bias.float()
        self._weight = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), [1_024, len(step)])
        self._zeros, self._after = torch.zeros(len(weight), dtype=torch.int64), _after(plain)

    def forward(self, states: Tensor) -> Tensor:
        levels = states.to(torch.float32, copy=True).mul_(self._scale).add_(self._shift).clamp_(0, 255).to(torch.uint8)
        weights = (self._weight, self._weight_step, self._zeros, self._bias)
        return torch.ops.onednn.qlinear_pointwise(levels, 1.0, 128, *weights, 1.0, 0, states.dtype, *self._after)


def _after(plain: Projection) -> tuple[str, list[float], str]:
    """What oneDNN applies to the product while it is still in registers."""
    return ("gelu", [], "none") if plain.gelu else ("none", [], "")
