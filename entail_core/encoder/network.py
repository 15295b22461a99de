"""What the rest of the package needs from a transformer, whichever code runs it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import torch

from entail_core.encoder.fused_attention import AttentionShape
from entail_core.encoder.hardware import across_cores
from entail_core.encoder.tokens import Tokens

Head = Literal["classifier", "mean", "first"]
"""What a network returns for each input: its logits, the mean of its token vectors, or its first token's vector."""


class Network(torch.nn.Module, ABC):
    @abstractmethod
    def forward(self, batch: Sequence[Tokens]) -> torch.Tensor:
        """One row for each input."""

    @abstractmethod
    def batches(self, inputs: Sequence[Tokens], token_budget: int) -> Iterator[list[int]]:
        """Group the inputs' indices into batches, such that no input's result depends on the others in its batch."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write config and weights as transformers does."""

    @property
    @abstractmethod
    def word_vectors(self) -> torch.nn.Module: ...

    @abstractmethod
    def stored_weights(self) -> dict[str, torch.Tensor]:
        """The live tensors, under transformers' names."""

    @property
    @abstractmethod
    def blocks(self) -> Sequence[torch.nn.Module]:
        """The transformer's repeated layers."""

    @property
    def attention_shape(self) -> AttentionShape | None:
        """What it asks of the fused attention kernel on a GPU, or None if it does not use that."""
        return None

    def lower_precision(self, dtype: torch.dtype) -> None:
        """Buffers keep their precision. In bf16, rotary frequencies would be off by half a radian at 512 tokens."""
        for parameter in self.parameters():
            parameter.data = parameter.data.to(dtype)

    def add_lora(self, rank: int) -> None:
        raise NotImplementedError(f"{type(self).__name__} takes no adapters")

    def checkpoint_gradients(self) -> None:
        """Keep only each block's input for the backward pass, which then computes the block again.

        transformers' own switch works only in training mode, which listwise training leaves off to have no dropout.
        """
        from torch.utils.checkpoint import checkpoint

        for block in self.blocks:
            block.forward = partial(checkpoint, block.forward, use_reentrant=False)

    def tune_for_inference(self, calibration: Sequence[Tokens]) -> None:
        """Swap in faster layers, which cannot be trained or saved. With `calibration` inputs, some may use int8."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def run(self, inputs: Sequence[Tokens], token_budget: int) -> torch.Tensor:
        """`forward` in batches. The rows come back in the inputs' order."""
        batches = list(self.batches(inputs, token_budget))
        return _in_order([self([inputs[index] for index in batch]) for batch in batches], batches)

    def infer(self, inputs: Sequence[Tokens], token_budget: int) -> torch.Tensor:
        """`run` without gradients, giving fp32 on the CPU."""
        batches = list(self.batches(inputs, token_budget))

        @torch.inference_mode()
        def forward(batch: list[int]) -> torch.Tensor:
            return self([inputs[index] for index in batch])

        rows = across_cores(forward, batches) if self.device.type == "cpu" else list(map(forward, batches))
        return _in_order(rows, batches).float().cpu()


def _in_order(rows: list[torch.Tensor], batches: list[list[int]]) -> torch.Tensor:
    """Join the batches' results, and put them back in the order of the inputs."""
    indices = torch.tensor([index for batch in batches for index in batch])
    return torch.cat(rows)[indices.argsort()]
