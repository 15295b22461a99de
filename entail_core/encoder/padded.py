"""Any architecture that transformers knows, in batches of near-equal length."""

import inspect
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    GenerationConfig,
)
from transformers.modeling_layers import GradientCheckpointingLayer
from transformers.pytorch_utils import Conv1D
from transformers.utils import logging

from entail_core.encoder.model_files import ModelFiles
from entail_core.encoder.network import Head, Network
from entail_core.encoder.tokens import PairTokenizer, Tokens
from entail_core.encoder.weight_files import local_weight_files
from entail_core.errors import ModelError

_LENGTH_STEP = 8
"""Inputs are padded to a multiple of this, so that those of near-equal length can share a batch."""
_IN_A_BLOCK = re.compile(r"(^|\.)(layers?|block|h)\.\d+\.")
_SHARD_SIZE = "4GB"
"""S3 copies at most 5 GiB in one request."""
_LORA_SCALE = 2
"""The usual ratio of LoRA's alpha to its rank."""


class PaddedTransformer(Network):
    def __init__(self, checkpoint: ModelFiles, head: Head, tokenizer: PairTokenizer, dtype: torch.dtype) -> None:
        super().__init__()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self.head = head
        self.max_tokens = checkpoint.max_tokens
        self.is_true_false = head == "classifier" and checkpoint.is_true_false
        self.is_causal = head == "classifier" and checkpoint.is_causal
        self.model, self._new_weights = _load_model(checkpoint, head, dtype)
        self._merge_adapters: Callable[[], object] | None = None
        _ensure_padding_token(self.model.config)
        if head == "classifier":
            *_, last_layer = (module for module in self.model.modules() if isinstance(module, torch.nn.Linear))
            outputs = tokenizer.answer_ids() if checkpoint.answers_in_words else slice(None)
            last_layer.forward = partial(_in_full_precision, last_layer, outputs)  # type: ignore[method-assign]
        arguments = inspect.signature(self.model.forward).parameters
        self._options = {"use_cache": False} if "use_cache" in arguments else {}
        self.has_types = "token_type_ids" in arguments and getattr(self.model.config, "type_vocab_size", 0) > 1

    def forward(self, batch: Sequence[Tokens]) -> torch.Tensor:
        length = max(map(self._padded_length, batch))

        def padded(rows: list[list[int]], filler: int) -> torch.Tensor:
            return torch.tensor([row + [filler] * (length - len(row)) for row in rows], device=self.device)

        mask = padded([[1] * len(tokens.ids) for tokens in batch], 0)
        ids = padded([tokens.ids for tokens in batch], self.model.config.pad_token_id)
        inputs = {"input_ids": ids, "attention_mask": mask}
        if self.has_types and not self.is_causal:
            inputs["token_type_ids"] = padded([tokens.types for tokens in batch], 0)
        if self.is_true_false:
            # T5 starts its answer with the padding token. Older configs do not say so.
            start = getattr(self.model.config, "decoder_start_token_id", None) or self.model.config.pad_token_id
            inputs["decoder_input_ids"] = torch.full_like(ids[:, :1], start)
        result: torch.Tensor = self.model(**inputs, **self._options)[0]
        if self.is_causal:
            return result[torch.arange(len(batch), device=self.device), mask.sum(1) - 1]
        if self.head == "mean":
            return (result.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        if self.head == "first" or self.is_true_false:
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

    @property
    def blocks(self) -> Sequence[torch.nn.Module]:
        return [module for module in self.model.modules() if isinstance(module, GradientCheckpointingLayer)]

    def add_lora(self, rank: int) -> None:
        """Freeze the weights, and train a low-rank change to each matrix instead (Hu et al., 2022).

        The changes are kept in fp32. So is a new head, which is trained in full.
        """
        from peft import LoraConfig, get_peft_model

        new = [parameter for name, parameter in self.model.named_parameters() if name in self._new_weights]
        matrices = [
            name
            for name, module in self.model.named_modules()
            if isinstance(module, torch.nn.Linear | Conv1D) and _IN_A_BLOCK.search(name)
        ]
        if not matrices:
            raise ModelError(f"LoRA finds no layers to adapt in {type(self.model).__name__}: use --lora-rank 0")
        is_transposed = isinstance(self.model.get_submodule(matrices[0]), Conv1D)
        config = LoraConfig(
            r=rank, lora_alpha=_LORA_SCALE * rank, target_modules=matrices, fan_in_fan_out=is_transposed
        )
        self._merge_adapters = get_peft_model(self.model, config).merge_and_unload  # It changes the model in place.
        for parameter in new:
            parameter.data = parameter.data.float()
            parameter.requires_grad_()

    def stored_weights(self) -> dict[str, torch.Tensor]:
        return dict(self.model.state_dict())

    def save(self, folder: Path) -> None:
        if self._merge_adapters:
            self._merge_adapters()
            self._merge_adapters = None
        if self.model.can_generate():
            # transformers refuses to save some settings for sampling that it loads, and a reranker uses none.
            self.model.generation_config = GenerationConfig()
        self.model.save_pretrained(folder, max_shard_size=_SHARD_SIZE)

    def _padded_length(self, tokens: Tokens) -> int:
        return min(self.max_tokens, math.ceil(len(tokens.ids) / _LENGTH_STEP) * _LENGTH_STEP)


def _load_model(checkpoint: ModelFiles, head: Head, dtype: torch.dtype) -> tuple[Any, set[str]]:
    """The model, and the names of the weights that its files lack, such as those of a new head."""
    is_classifying = head == "classifier"
    auto_class: Any
    if not is_classifying:
        auto_class = AutoModel
    elif checkpoint.is_true_false:
        auto_class = AutoModelForSeq2SeqLM
    elif checkpoint.is_causal:
        auto_class = AutoModelForCausalLM
    else:
        auto_class = AutoModelForSequenceClassification
    new_head: dict[str, Any] = {"num_labels": 2} if is_classifying and not checkpoint.has_head else {}
    model, report = auto_class.from_pretrained(
        checkpoint.folder,
        use_safetensors=local_weight_files(checkpoint.folder)[0].endswith(".safetensors"),
        weights_only=True,
        trust_remote_code=False,
        dtype=dtype,
        output_loading_info=True,
        **new_head,
    )
    missing = set(report["missing_keys"])
    needs_all = is_classifying and checkpoint.has_head
    if needed := [name for name in missing if needs_all or _IN_A_BLOCK.search(name)]:
        raise ModelError(f"the weights of {checkpoint.name} do not fit its config, at {min(needed)}")
    return model, missing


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
