"""Fine-tune a pair classifier, alone or as one of several data-parallel workers."""

import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import distributed
from torch.nn import functional

from entail_core.encoder.hardware import best_dtype, token_budget
from entail_core.encoder.inference import load, log_odds
from entail_core.encoder.lesson import HISTORY_FILE, Example, Lesson, Sample
from entail_core.encoder.tokens import Tokens
from entail_core.errors import ModelError
from entail_core.storage import Location

_WARM_UP_SHARE = 0.1
_WEIGHT_DECAY = 0.01
_CHECKPOINT_STEPS = 500
_STATE_FILE = "state.safetensors"


@dataclass
class History:
    steps: int = 0
    held_out_loss: list[float] = field(default_factory=list)
    """Before training, and after each epoch."""
    started: float = field(default_factory=time.time)
    ended: float = 0.0


class Trainer:
    """A step's batch and dropout depend only on the seed and the step, so a resumed run ends as an unbroken one."""

    def __init__(self, lesson: Lesson, device: torch.device) -> None:
        self.lesson = lesson
        torch.manual_seed(lesson.tuning.seed)  # A new head must start the same on every worker.
        self.tokenizer, self.network = load(lesson.checkpoint, "classifier", device)
        self.positive = lesson.checkpoint.positive_output
        self.dtype = best_dtype(device)
        parallel = distributed.is_initialized()
        self.rank, self.workers = (distributed.get_rank(), distributed.get_world_size()) if parallel else (0, 1)
        self.history = History()
        self.steps_an_epoch = math.ceil(len(lesson.taught.examples) / lesson.tuning.batch_size)
        self.total_steps = self.steps_an_epoch * lesson.tuning.epochs

        parameters = list(self.network.parameters())
        if not lesson.checkpoint.is_classifier:
            self._start_at_the_base_rate(parameters)
        # One buffer behind all gradients makes zeroing, summing over workers and clipping one call each.
        self.gradient = torch.zeros(sum(p.numel() for p in parameters), device=device)
        for parameter, part in zip(parameters, self.gradient.split([p.numel() for p in parameters]), strict=True):
            parameter.grad = part.view_as(parameter)
        groups = [
            {"params": [p for p in parameters if p.ndim > 1], "weight_decay": _WEIGHT_DECAY},
            {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0.0},
        ]
        self.optimizer = torch.optim.AdamW(groups, eps=1e-6, fused=True)

    @property
    def is_done(self) -> bool:
        return self.history.steps == self.total_steps

    def run(self, at_checkpoint: Callable[[], None] = lambda: None) -> None:
        """Train to the end. `at_checkpoint` is called after each epoch, and at intervals inside a long one."""
        tuning = self.lesson.tuning
        inputs, labels = self._encode(self.lesson.taught.examples)
        if not self.history.steps:
            self._measure_held_out()
        while not self.is_done:
            epoch, step = divmod(self.history.steps, self.steps_an_epoch)
            order = np.random.default_rng([tuning.seed, epoch]).permutation(len(inputs))
            batch = order[step * tuning.batch_size : (step + 1) * tuning.batch_size]
            own = batch[self.rank :: self.workers]
            self._step([inputs[index] for index in own], labels[own], len(batch))
            if ends_epoch := step + 1 == self.steps_an_epoch:
                self._measure_held_out()
            if ends_epoch or self.history.steps % _CHECKPOINT_STEPS == 0:
                at_checkpoint()

    def save(self, folder: Path) -> None:
        """When training is done, a model that transformers loads; until then, what `resume` needs."""
        self.history.ended = time.time()
        if self.is_done:
            self.lesson.checkpoint.copy_to(Location.of(folder), weights=False)
            self.network.save(folder)
        else:
            moments = self.optimizer.state_dict()["state"]
            state = {f"{index}/{name}": value for index, own in moments.items() for name, value in own.items()}
            state["weights"] = torch.nn.utils.parameters_to_vector(self.network.parameters())
            save_file({name: tensor.detach().cpu() for name, tensor in state.items()}, folder / _STATE_FILE)
        (folder / HISTORY_FILE).write_text(json.dumps(vars(self.history)), encoding="utf-8")

    def resume(self, folder: Path) -> None:
        self.history = History(**json.loads((folder / HISTORY_FILE).read_bytes()))
        if self.is_done:
            return
        state = load_file(folder / _STATE_FILE)
        torch.nn.utils.vector_to_parameters(state.pop("weights").to(self.network.device), self.network.parameters())
        moments: dict[int, dict[str, Any]] = {}
        for key, value in state.items():
            index, name = key.split("/")
            moments.setdefault(int(index), {})[name] = value
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})

    def _start_at_the_base_rate(self, parameters: list[torch.nn.Parameter]) -> None:
        """A new head says one in two. Left so, the first steps would bend the whole encoder just to say less."""
        taught = self.lesson.taught
        positives = sum(example.entails for example in taught.examples)
        base_rate = math.log((positives + 1) / (len(taught.examples) - positives + 1)) - taught.log_odds_raised
        for bias in [parameter for parameter in parameters if parameter.shape == (2,)][-1:]:
            bias.data[self.positive] = base_rate

    def _step(self, inputs: list[Tokens], labels: torch.Tensor, batch_size: int) -> None:
        step, tuning = self.history.steps, self.lesson.tuning
        torch.manual_seed(int(np.random.SeedSequence([tuning.seed, step, self.rank]).generate_state(1)[0]))
        self.network.train()
        self.gradient.zero_()
        for part in self.network.batches(inputs, token_budget(self.network.device, training=True)) if inputs else ():
            with self._mixed_precision():
                logits = self.network([inputs[index] for index in part])
            (self._loss(logits, labels[part], self.lesson.taught) / batch_size).backward()
        if self.workers > 1:
            distributed.all_reduce(self.gradient)
        norm = float(self.gradient.dot(self.gradient).sqrt())
        if not math.isfinite(norm):
            raise ModelError(f"fine-tuning {self.lesson.checkpoint.name} diverged: try a lower --learning-rate")
        self.gradient.div_(max(norm, 1.0))
        warm_up = max(1, round(self.total_steps * _WARM_UP_SHARE))
        rate = min((step + 1) / warm_up, (self.total_steps - step) / (self.total_steps - warm_up + 1))
        for group in self.optimizer.param_groups:
            group["lr"] = tuning.learning_rate * rate
        self.optimizer.step()
        self.history.steps += 1

    def _loss(self, logits: torch.Tensor, labels: torch.Tensor, sample: Sample) -> torch.Tensor:
        odds = log_odds(logits.float(), self.positive) + sample.log_odds_raised
        return functional.binary_cross_entropy_with_logits(odds, labels.to(odds.device), reduction="sum")

    def _measure_held_out(self) -> None:
        held_out = self.lesson.held_out
        if held_out.examples and self.rank == 0:
            inputs, labels = self._encode(held_out.examples)
            with self._mixed_precision():
                logits = self.network.eval().infer(inputs, token_budget(self.network.device))
            self.history.held_out_loss.append(float(self._loss(logits, labels, held_out)) / len(inputs))

    def _mixed_precision(self) -> torch.autocast:
        return torch.autocast(self.network.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def _encode(self, examples: Sequence[Example]) -> tuple[list[Tokens], torch.Tensor]:
        ids = self.tokenizer.encode(text for example in examples for text in (example.fragment, example.text))
        fit = self.tokenizer.truncated if self.lesson.truncates else self.tokenizer.best_window
        inputs = [fit(ids[example.fragment], ids[example.text], self.lesson.max_tokens) for example in examples]
        return inputs, torch.tensor([float(example.entails) for example in examples])
