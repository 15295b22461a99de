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

from entail_core.encoder.hardware import TokenBudget, best_dtype
from entail_core.encoder.inference import log_odds
from entail_core.encoder.loading import load
from entail_core.encoder.spec import TRAINING_LOG_FILE, FineTuneSpec, Sample
from entail_core.encoder.tokens import Tokens
from entail_core.errors import ModelError
from entail_core.storage.location import Location

# The optimiser's settings are those of BERT's own fine-tuning script.
_WARM_UP_SHARE = 0.1
_WEIGHT_DECAY = 0.01
_ADAM_EPSILON = 1e-6
_MAX_GRADIENT_NORM = 1.0

_CHECKPOINT_STEPS = {"cpu": 100, "cuda": 1_000}
_STATE_FILE = "state.safetensors"
_LONGEST_DOT = 1 << 30
"""CUDA's dot product takes fewer than 2^31 elements."""


@dataclass
class TrainingLog:
    """How far a fine-tuning has come. The fields' names are keys in stored JSON."""

    steps: int = 0
    held_out_loss: list[float] = field(default_factory=list)
    """The loss on the development sample, before training and after each epoch."""
    started: float = field(default_factory=time.time)
    ended: float = 0.0
    workers: list[str] = field(default_factory=list)
    """Where the first worker ran, each time that training started or resumed."""


class _EncodedList(NamedTuple):
    """One of a sample's lists of examples, as the network's inputs."""

    inputs: list[Tokens]
    labels: list[bool]

    @property
    def token_count(self) -> int:
        return sum(len(tokens.ids) for tokens in self.inputs)


class Trainer:
    """Runs one fine-tuning.

    A step's batch and dropout depend only on the seed and the step, so a resumed run ends as an unbroken one does.
    On a GPU that holds only up to rounding, because the backward pass of attention sums in no fixed order.
    """

    def __init__(self, spec: FineTuneSpec, device: torch.device) -> None:
        self.spec = spec
        self.log = TrainingLog()
        torch.manual_seed(spec.tuning.seed)  # A new head must start the same on every worker.
        self.dtype = best_dtype(device)
        self.lora_rank = spec.lora_rank
        # Weights that are trained need fp32 to register small steps. Frozen ones do not.
        frozen_dtype = self.dtype if self.lora_rank else None
        self.tokenizer, self.network = load(
            spec.checkpoint, "classifier", device, frozen_dtype, training=True, lora_rank=self.lora_rank
        )
        if spec.checkpoints_gradients:
            self.network.checkpoint_gradients()
        self.positive_output = spec.checkpoint.positive_output
        self.budget = TokenBudget(device, training=True)
        self.rank, self.world_size = _rank_and_world_size()

        # The batch size is given in pairs, but a step takes whole lists.
        list_count = len(spec.training.lists)
        pair_count = len(spec.training.examples)
        self.lists_per_step = max(1, round(spec.tuning.batch_size * list_count / pair_count))
        self.steps_per_epoch = math.ceil(list_count / self.lists_per_step)
        self.total_steps = self.steps_per_epoch * spec.tuning.epochs

        if spec.listwise:
            self.network.word_vectors.requires_grad_(False)
        parameters = [parameter for parameter in self.network.parameters() if parameter.requires_grad]
        if not spec.checkpoint.has_head:
            self._start_at_the_base_rate(parameters)
        self.gradient = _share_one_gradient_buffer(parameters, device)
        self.optimizer = _make_optimizer(parameters)
        self._saved_parameters = parameters if self.lora_rank else list(self.network.parameters())

    @property
    def is_done(self) -> bool:
        return self.log.steps == self.total_steps

    def run(self, at_checkpoint: Callable[[], None] = lambda: None) -> None:
        """Train to the end. `at_checkpoint` is called after each epoch, and at intervals inside a long one."""
        lists = self._encode(self.spec.training)
        checkpoint_steps = _CHECKPOINT_STEPS[self.network.device.type]
        if self.log.steps == 0:
            self._log_development_loss()
        while not self.is_done:
            epoch, step = divmod(self.log.steps, self.steps_per_epoch)
            order = np.random.default_rng([self.spec.tuning.seed, epoch]).permutation(len(lists))
            batch = order[step * self.lists_per_step : (step + 1) * self.lists_per_step]
            for_this_worker = [lists[index] for index in batch[self.rank :: self.world_size]]
            self._step(for_this_worker, len(batch))
            ends_epoch = step + 1 == self.steps_per_epoch
            if ends_epoch:
                self._log_development_loss()
            if ends_epoch or self.log.steps % checkpoint_steps == 0:
                at_checkpoint()

    def save(self, folder: Path) -> None:
        """Write what `resume` needs or, when training is done, a model that transformers can load."""
        self.log.ended = time.time()
        if self.is_done:
            self.spec.checkpoint.copy_to(Location.of(folder), weights=False)
            self.network.save(folder)
        else:
            self._save_state(folder / _STATE_FILE)
        (folder / TRAINING_LOG_FILE).write_text(json.dumps(vars(self.log)), encoding="utf-8")

    def resume(self, folder: Path) -> None:
        self.log = TrainingLog(**json.loads((folder / TRAINING_LOG_FILE).read_bytes()))
        if not self.is_done:
            self._load_state(folder / _STATE_FILE)

    def _save_state(self, file: Path) -> None:
        state = {}
        for index, moments in self.optimizer.state_dict()["state"].items():
            for name, value in moments.items():
                state[f"{index}/{name}"] = value
        state["weights"] = torch.nn.utils.parameters_to_vector(self._saved_parameters)
        save_file({name: tensor.detach().cpu() for name, tensor in state.items()}, file)

    def _load_state(self, file: Path) -> None:
        state = load_file(file)
        weights = state.pop("weights").to(self.network.device)
        if len(weights) != sum(parameter.numel() for parameter in self._saved_parameters):
            raise ModelError("the interrupted fine-tuning trained other weights than this one: use --overwrite")
        torch.nn.utils.vector_to_parameters(weights, self._saved_parameters)
        moments: dict[int, dict[str, Any]] = {}
        for key, value in state.items():
            index, name = key.split("/")
            moments.setdefault(int(index), {})[name] = value
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})

    def _start_at_the_base_rate(self, parameters: list[torch.nn.Parameter]) -> None:
        """Set a new head's bias to the share of positives.

        A new head gives every pair even odds. The first steps would otherwise bend the whole encoder to lower them.
        """
        sample = self.spec.training
        positives = sum(example.entails for example in sample.examples)
        negatives = len(sample.examples) - positives
        base_log_odds = math.log((positives + 1) / (negatives + 1)) - sample.log_odds_raised
        # Architectures name their heads differently, so the bias is found by its shape: a new head has two outputs.
        biases = [parameter for parameter in parameters if parameter.shape == (2,)]
        if biases:
            biases[-1].data[self.positive_output] = base_log_odds

    def _step(self, lists: list[_EncodedList], batch_size: int) -> None:
        """One update. `lists` is this worker's part of a batch of `batch_size` lists."""
        self.budget.run_within_memory(lambda token_budget: self._compute_gradient(lists, batch_size, token_budget))
        if self.world_size > 1:
            distributed.all_reduce(self.gradient)
        self._clip_gradient()
        learning_rate = self.spec.tuning.learning_rate * _linear_schedule(self.log.steps, self.total_steps)
        for group in self.optimizer.param_groups:
            group["lr"] = learning_rate
        self.optimizer.step()
        self.log.steps += 1

    def _compute_gradient(self, lists: list[_EncodedList], batch_size: int, token_budget: int) -> None:
        seeds = np.random.SeedSequence([self.spec.tuning.seed, self.log.steps, self.rank])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        self.network.train(not self.spec.listwise)
        self.gradient.zero_()
        for micro_batch in _micro_batches(lists, token_budget):
            loss = self._loss(micro_batch, self.spec.training, token_budget) / batch_size
            loss.backward()

    def _clip_gradient(self) -> None:
        norm = float(torch.stack([part.dot(part) for part in self.gradient.split(_LONGEST_DOT)]).sum().sqrt())
        if not math.isfinite(norm):
            raise ModelError(f"fine-tuning {self.spec.checkpoint.name} diverged: try a lower --learning-rate")
        self.gradient.div_(max(norm / _MAX_GRADIENT_NORM, 1.0))

    def _loss(self, lists: Sequence[_EncodedList], sample: Sample, token_budget: int) -> torch.Tensor:
        """The summed loss of some of `sample`'s lists."""
        inputs = [tokens for encoded in lists for tokens in encoded.inputs]
        labels = [label for encoded in lists for label in encoded.labels]
        with torch.autocast(self.network.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16):
            logits = self.network.run(inputs, token_budget)
        scores = log_odds(logits.float(), self.positive_output) + sample.log_odds_raised
        targets = torch.tensor(labels, dtype=scores.dtype, device=scores.device)
        if self.spec.listwise:
            return _listwise_loss(scores, targets, [len(encoded.labels) for encoded in lists])
        return functional.binary_cross_entropy_with_logits(scores, targets, reduction="sum")

    def _log_development_loss(self) -> None:
        sample = self.spec.development
        if not sample.lists or self.rank != 0:
            return
        lists = self._encode(sample)
        self.network.eval()
        with torch.no_grad():
            loss = self.budget.run_within_memory(lambda token_budget: self._loss(lists, sample, token_budget))
        self.log.held_out_loss.append(float(loss) / len(lists))

    def _encode(self, sample: Sample) -> list[_EncodedList]:
        ids = self.tokenizer.encode(text for example in sample.examples for text in (example.fragment, example.text))
        make_input = self.tokenizer.truncated if self.spec.truncates else self.tokenizer.best_window
        lists = []
        for examples in sample.lists:
            inputs = [make_input(ids[fragment], ids[text], self.spec.max_tokens) for fragment, text, _ in examples]
            lists.append(_EncodedList(inputs, [example.entails for example in examples]))
        return lists


def _rank_and_world_size() -> tuple[int, int]:
    if distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


def _share_one_gradient_buffer(parameters: list[torch.nn.Parameter], device: torch.device) -> torch.Tensor:
    """Make every gradient a view of one buffer, so that zeroing, summing over workers and clipping are single calls."""
    sizes = [parameter.numel() for parameter in parameters]
    buffer = torch.zeros(sum(sizes), device=device)
    for parameter, part in zip(parameters, buffer.split(sizes), strict=True):
        parameter.grad = part.view_as(parameter)
    return buffer


def _make_optimizer(parameters: list[torch.nn.Parameter]) -> torch.optim.AdamW:
    matrices = [parameter for parameter in parameters if parameter.ndim > 1]
    biases_and_norms = [parameter for parameter in parameters if parameter.ndim <= 1]
    groups = [{"params": matrices, "weight_decay": _WEIGHT_DECAY}, {"params": biases_and_norms, "weight_decay": 0.0}]
    return torch.optim.AdamW(groups, eps=_ADAM_EPSILON, fused=True)


def _linear_schedule(step: int, total_steps: int) -> float:
    """The share of the learning rate to use: it rises to 1 during the warm-up, and then falls towards 0."""
    warm_up_steps = max(1, round(total_steps * _WARM_UP_SHARE))
    rising = (step + 1) / warm_up_steps
    falling = (total_steps - step) / (total_steps - warm_up_steps + 1)
    return min(rising, falling)


def _listwise_loss(scores: torch.Tensor, labels: torch.Tensor, list_sizes: list[int]) -> torch.Tensor:
    """The cross-entropy of a softmax over each list, whose answers share the target equally."""
    losses = [
        functional.cross_entropy(list_scores, list_labels / list_labels.sum())
        for list_scores, list_labels in zip(scores.split(list_sizes), labels.split(list_sizes), strict=True)
    ]
    return torch.stack(losses).sum()


def _micro_batches(lists: list[_EncodedList], token_budget: int) -> Iterator[list[_EncodedList]]:
    """Groups of whole lists that one backward pass has memory for. Similar lengths go together, to save padding."""
    micro_batch: list[_EncodedList] = []
    used = 0
    for token_count, encoded in sorted((encoded.token_count, encoded) for encoded in lists):
        if micro_batch and used + token_count > token_budget:
            yield micro_batch
            micro_batch = []
            used = 0
        micro_batch.append(encoded)
        used += token_count
    if micro_batch:
        yield micro_batch
