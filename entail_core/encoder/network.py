"""What the rest of the package needs from a transformer, whichever code runs it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import torch

from entail_core.encoder.tokens import Tokens

Head = Literal["classifier", "mean", "first"]
"""What a network returns for each input: its logits, the mean of its token vectors, or its first token's vector."""


class Network(torch.nn.Module, ABC):
    @abstractmethod
    def forward(self, batch: Sequence[Tokens]) -> torch.Tensor:
        """One row for each input."""

    @abstractmethod
    def batches(self, inputs: Sequence[Tokens], token_budget: int) -> Iterator[list[int]]:
        """Group the inputs' indices, such that no input's result depends on its companions."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write config and weights as transformers does."""

    def lower_precision(self, dtype: torch.dtype) -> None:
        self.to(dtype)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @torch.inference_mode()
    def infer(self, inputs: Sequence[Tokens], token_budget: int) -> torch.Tensor:
        """`forward` in batches. The rows come back in the inputs' order, in fp32 on the CPU."""
        batches = list(self.batches(inputs, token_budget))
        rows = torch.cat([self([inputs[index] for index in batch]) for batch in batches]).float().cpu()
        return rows[torch.tensor([index for batch in batches for index in batch]).argsort()]
