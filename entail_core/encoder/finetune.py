"""Fine-tune a pair classifier, alone or as one of several data-parallel workers."""

import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import distributed
from torch.nn import functional

from entail_core.encoder.hardware import Budget, best_dtype, token_budget
from entail_core.encoder.inference import load, log_odds
from entail_core.encoder.spec import HISTORY_FILE, FineTuneSpec, Sample
from entail_core.encoder.tokens import Tokens
from entail_core.errors import ModelError
from entail_core.storage.location import Location

_WARM_UP_SHARE = 0.1
_WEIGHT_DECAY = 0.01
_CHECKPOINT_STEPS = {"cpu": 100, "cuda": 1_000}
_STATE_FILE = "state.safetensors"


@dataclass
class History:
    steps: int = 0
    held_out_loss: list[float] = field(default_factory=list)
    """Before training, and after each epoch."""
    started: float = field(default_factory=time.time)
    ended: float = 0.0
    workers: list[str] = field(default_factory=list)
    """Where the first worker ran, at each start."""


class _List(NamedTuple):
    inputs: list[Tokens]
    labels: list[bool]


class Trainer:
    """A step's batch and dropout depend only on the seed and the step, so a resumed run ends as an unbroken one."""

    def __init__(self, lesson: FineTuneSpec, device: torch.device) -> None:
        self.lesson = lesson
        torch.manual_seed(lesson.tuning.seed)  # A new head must start the same on every worker.
        self.tokenizer, self.network = load(lesson.checkpoint, "classifier", device)
        self.positive = lesson.checkpoint.positive_output
        self.dtype, self.budget = best_dtype(device), Budget(token_budget(device, training=True))
        parallel = distributed.is_initialized()
        self.rank, self.workers = (distributed.get_rank(), distributed.get_world_size()) if parallel else (0, 1)
        self.history = History()
        lists, pairs = len(lesson.taught.lists), len(lesson.taught.examples)
        self.lists_a_step = max(1, round(lesson.tuning.batch_size * lists / pairs))
        self.steps_an_epoch = math.ceil(lists / self.lists_a_step)
        self.total_steps = self.steps_an_epoch * lesson.tuning.epochs

        self.network.word_vectors.requires_grad_(not lesson.listwise)
        parameters = [parameter for parameter in self.network.parameters() if parameter.requires_grad]
        if not lesson.checkpoint.has_head:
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
        lists = self._encode(self.lesson.taught)
        if not self.history.steps:
            self._measure_held_out()
        while not self.is_done:
            epoch, step = divmod(self.history.steps, self.steps_an_epoch)
            order = np.random.default_rng([tuning.seed, epoch]).permutation(len(lists))
            batch = order[step * self.lists_a_step : (step + 1) * self.lists_a_step]
            self._step([lists[index] for index in batch[self.rank :: self.workers]], len(batch))
            if ends_epoch := step + 1 == self.steps_an_epoch:
                self._measure_held_out()
            if ends_epoch or self.history.steps % _CHECKPOINT_STEPS[self.network.device.type] == 0:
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

    def _step(self, lists: list[_List], batch_size: int) -> None:
        step, tuning = self.history.steps, self.lesson.tuning

        def find_gradient(budget: int) -> None:
            torch.manual_seed(int(np.random.SeedSequence([tuning.seed, step, self.rank]).generate_state(1)[0]))
            self.network.train(not self.lesson.listwise)
            self.gradient.zero_()
            for part in _parts(lists, budget):
                (self._loss(part, self.lesson.taught, budget) / batch_size).backward()

        self.budget.fitted(find_gradient)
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

    def _loss(self, lists: Sequence[_List], sample: Sample, budget: int) -> torch.Tensor:
        with torch.autocast(self.network.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16):
            logits = self.network.run([tokens for each in lists for tokens in each.inputs], budget)
        odds = log_odds(logits.float(), self.positive) + sample.log_odds_raised
        labels = torch.tensor([label for each in lists for label in each.labels], dtype=odds.dtype, device=odds.device)
        if not self.lesson.listwise:
            return functional.binary_cross_entropy_with_logits(odds, labels, reduction="sum")
        sizes = [len(each.labels) for each in lists]
        pairs = zip(odds.split(sizes), labels.split(sizes), strict=True)
        return torch.stack([functional.cross_entropy(own, right / right.sum()) for own, right in pairs]).sum()

    def _measure_held_out(self) -> None:
        held_out = self.lesson.held_out
        if held_out.lists and self.rank == 0:
            lists = self._encode(held_out)
            self.network.eval()
            with torch.no_grad():
                loss = self.budget.fitted(lambda budget: self._loss(lists, held_out, budget))
            self.history.held_out_loss.append(float(loss) / len(lists))

    def _encode(self, sample: Sample) -> list[_List]:
        ids = self.tokenizer.encode(text for example in sample.examples for text in (example.fragment, example.text))
        fit = self.tokenizer.truncated if self.lesson.truncates else self.tokenizer.best_window
        return [
            _List([fit(ids[e.fragment], ids[e.text], self.lesson.max_tokens) for e in own], [e.entails for e in own])
            for own in sample.lists
        ]


def _parts(lists: list[_List], budget: int) -> Iterator[list[_List]]:
    """Whole lists, as many as one backward pass has memory for. Like lengths go together, to save padding."""
    part: list[_List] = []
    used = 0
    for size, each in sorted((sum(len(tokens.ids) for tokens in each.inputs), each) for each in lists):
        if part and used + size > budget:
            yield part
            part, used = [], 0
        part.append(each)
        used += size
    if part:
        yield part
