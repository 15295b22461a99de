"""Tune the NLI model with low-rank changes (LoRA), on one CPU core if need be."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.contradiction.examples import Example
from entail_core.encoder.deberta import MARKED_LAYER, MarkedDeberta
from entail_core.encoder.delta import DOWN, UP
from entail_core.encoder.nli import MarkedPair, NliReader
from entail_core.encoder.projections import Projection

_RANK = 16
_BATCH_EXAMPLES = 12
_EXAMPLES_AT_A_TIME = 4
_LEARNING_RATE = 6e-4
_MARK_LEARNING_RATE = 3e-3
_WARM_UP_STEPS = 20
_AVERAGED_SHARE = 0.25
"""The result is a moving average of the weights, over about this share of the steps so far."""
_STEPS_BETWEEN_SAVES = 25


class _LowRank(nn.Module):
    """A frozen projection and a change to it."""

    def __init__(self, frozen: Projection) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(torch.randn(_RANK, frozen.in_features) / frozen.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, _RANK))

    def forward(self, states: Tensor) -> Tensor:
        projected = functional.linear(states, self.frozen.weight, self.frozen.bias)
        projected = projected.addmm_(states @ self.down.T, self.up.T)
        return functional.gelu(projected) if self.frozen.gelu else projected


def tune(reader: NliReader, examples: Iterator[Example], steps: int, progress_file: Path) -> dict[str, np.ndarray]:
    """The change to the reader's weights after `steps`. A run that was stopped goes on from `progress_file`."""
    torch.manual_seed(0)
    factors = _add_factors(reader.network)
    marks = reader.network.marks.requires_grad_()
    trained = {**factors, "marks": marks}
    groups: Any = [{"params": list(factors.values())}, {"params": [marks], "lr": _MARK_LEARNING_RATE}]
    optimizer = torch.optim.AdamW(groups, _LEARNING_RATE, betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1 / _WARM_UP_STEPS, total_iters=_WARM_UP_STEPS)
    averages = {name: weights.detach().clone() for name, weights in trained.items()}
    if progress_file.exists():
        progress = torch.load(progress_file)
        optimizer.load_state_dict(progress["optimizer"])
        schedule.load_state_dict(progress["schedule"])
        averages = progress["averages"]
        for name, weights in trained.items():
            weights.data.copy_(progress["trained"][name])

    losses = []
    examples = islice(examples, schedule.last_epoch * _BATCH_EXAMPLES, None)
    for step in range(schedule.last_epoch + 1, steps + 1):
        losses.append(_add_gradients(reader, list(islice(examples, _BATCH_EXAMPLES))))
        nn.utils.clip_grad_norm_(trained.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        for name, weights in trained.items():
            averages[name].lerp_(weights.detach(), min(1, 1 / (_AVERAGED_SHARE * step)))
        if step % _STEPS_BETWEEN_SAVES == 0:
            states = {"optimizer": optimizer.state_dict(), "schedule": schedule.state_dict()}
            unfinished = progress_file.with_suffix(".unfinished")
            torch.save({**states, "trained": trained, "averages": averages}, unfinished)
            unfinished.replace(progress_file)
            click.echo(f"Step {step} of {steps}: loss {np.mean(losses[-_STEPS_BETWEEN_SAVES:]):.3f}")
    return {name: weights.half().numpy() for name, weights in averages.items()}


def _add_factors(network: MarkedDeberta) -> dict[str, nn.Parameter]:
    factors = {}
    for index, layer in islice(enumerate(network.layers), MARKED_LAYER, None):
        for name, module in list(layer.named_children()):
            if isinstance(module, Projection):
                low_rank = _LowRank(module)
                setattr(layer, name, low_rank)
                factors[f"layers.{index}.{name}.weight{UP}"] = low_rank.up
                factors[f"layers.{index}.{name}.weight{DOWN}"] = low_rank.down
    return factors


def _add_gradients(reader: NliReader, batch: Sequence[Example]) -> float:
    total = 0.0
    for start in range(0, len(batch), _EXAMPLES_AT_A_TIME):
        examples = batch[start : start + _EXAMPLES_AT_A_TIME]
        pairs = [reader.marked(example.statement, example.source) for example in examples]
        results = zip(examples, pairs, reader.token_log_odds(pairs), strict=True)
        loss = torch.stack([_loss(reader, *result) for result in results]).sum() / len(batch)
        torch.autograd.backward(loss)
        total += loss.item()
    return total


def _loss(reader: NliReader, example: Example, pair: MarkedPair, log_odds: Tensor) -> Tensor:
    """The pair must be judged rightly, and a wrong one must be blamed on an edited word."""
    words = log_odds[pair.statement]
    if example.original is None:
        return functional.softplus(log_odds[0]) + functional.softplus(words.logsumexp(0))
    edited = _edited_tokens(reader.marked(example.original, example.source), pair)
    return functional.softplus(-log_odds[0]) + functional.softplus(-words[edited].logsumexp(0))


def _edited_tokens(original: MarkedPair, wrong: MarkedPair) -> list[int]:
    """The changed tokens of the wrong statement with their neighbours, which also stand for a word that was cut."""
    before, after = (pair.tokens.ids[pair.statement] for pair in (original, wrong))
    edited: set[int] = set()
    for change, _, _, start, end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if change != "equal":
            edited.update(range(max(start - 1, 0), min(end + 1, len(after))))
    return sorted(edited or range(len(after)))
