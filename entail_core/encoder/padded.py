"""Any architecture that transformers knows, in batches of near-equal length."""

import inspect
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoModelForSequenceClassification
from transformers.utils import logging

from entail_core.encoder.model_files import ModelFiles
from entail_core.encoder.network import Head, Network
from entail_core.encoder.tokens import PairTokenizer, Tokens
from entail_core.errors import ModelError

_LENGTH_STEP = 8
"""Inputs are padded to a multiple of this, so that those of near-equal length can share a batch."""


class PaddedTransformer(Network):
    def __init__(self, checkpoint: ModelFiles, head: Head) -> None:
        super().__init__()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self.head = head
        self.max_tokens = checkpoint.max_tokens
        self.is_generative = head == "classifier" and checkpoint.is_true_false
        self.model = _load_model(checkpoint, head)
        _ensure_padding_token(self.model.config)
        if head == "classifier":
            *_, last_layer = (module for module in self.model.modules() if isinstance(module, torch.nn.Linear))
            outputs = PairTokenizer(checkpoint).false_and_true_ids() if self.is_generative else slice(None)
            last_layer.forward = partial(_in_full_precision, last_layer, outputs)  # type: ignore[method-assign]
        takes_types = "token_type_ids" in inspect.signature(self.model.forward).parameters
        self.has_types = takes_types and getattr(self.model.config, "type_vocab_size", 0) > 1

    def forward(self, batch: Sequence[Tokens]) -> torch.Tensor:
        length = max(map(self._padded_length, batch))

        def padded(rows: list[list[int]], filler: int) -> torch.Tensor:
            return torch.tensor([row + [filler] * (length - len(row)) for row in rows], device=self.device)

        mask = padded([[1] * len(tokens.ids) for tokens in batch], 0)
        ids = padded([tokens.ids for tokens in batch], self.model.config.pad_token_id)
        types = {"token_type_ids": padded([tokens.types for tokens in batch], 0)} if self.has_types else {}
        if self.is_generative:
            start = torch.full_like(ids[:, :1], self.model.config.decoder_start_token_id)
            logits = self.model(input_ids=ids, attention_mask=mask, decoder_input_ids=start, use_cache=False)[0]
            return logits[:, 0]
        result: torch.Tensor = self.model(input_ids=ids, attention_mask=mask, **types)[0]
        if self.head == "mean":
            return (result.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        if self.head == "first":
            return result[:, 0]
        return result

    def batches(self, inputs: Sequence[Tokens], token_budget: int) -> Iterator[list[int]]:
        # Padding changes the rounding, so an input's padding must depend on its own length alone.
        by_length = defaultdict(list)
        for index, tokens in enumerate(inputs):
            by_length[self._padded_length(tokens)].append(index)
        for length, indices in by_length.items():
            size = max(1, token_budget // length)
            yield from (indices[start : start + size] for start in range(0, len(indices), size))

    @property
    def word_vectors(self) -> torch.nn.Module:
        return self.model.get_input_embeddings()

    def stored_weights(self) -> dict[str, torch.Tensor]:
        return dict(self.model.state_dict())

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)

    def _padded_length(self, tokens: Tokens) -> int:
        return min(self.max_tokens, math.ceil(len(tokens.ids) / _LENGTH_STEP) * _LENGTH_STEP)


def _load_model(checkpoint: ModelFiles, head: Head) -> Any:
    is_classifying = head == "classifier"
    auto_class: Any
    if not is_classifying:
        auto_class = AutoModel
    elif checkpoint.is_true_false:
        auto_class = AutoModelForSeq2SeqLM
    else:
        auto_class = AutoModelForSequenceClassification
    new_head: dict[str, Any] = {"num_labels": 2} if is_classifying and not checkpoint.has_head else {}
    model, report = auto_class.from_pretrained(
        checkpoint.folder,
        use_safetensors=True,
        trust_remote_code=False,
        dtype=torch.float32,
        output_loading_info=True,
        **new_head,
    )
    if is_classifying and checkpoint.has_head and report["missing_keys"]:
        raise ModelError(f"the weights of {checkpoint.name} do not fit its config, at {min(report['missing_keys'])}")
    return model


def _ensure_padding_token(config: Any) -> None:
    """A decoder finds a text's last token by the padding after it. One without a padding token gets its end token."""
    if getattr(config, "pad_token_id", None) is not None:
        return
    end_token = getattr(config, "eos_token_id", None) or 0
    config.pad_token_id = end_token[0] if isinstance(end_token, list) else end_token


def _in_full_precision(layer: torch.nn.Linear, outputs: list[int] | slice, states: torch.Tensor) -> torch.Tensor:
    """Compute the last layer's `outputs` in fp32, because bf16 logits are so coarse that candidates would tie."""
    bias = None if layer.bias is None else layer.bias[outputs].float()
    with torch.autocast(states.device.type, enabled=False):
        return torch.nn.functional.linear(states.float(), layer.weight[outputs].float(), bias)
