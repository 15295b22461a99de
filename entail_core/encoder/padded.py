"""Any architecture that transformers knows, in batches of near-equal length."""

import inspect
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


class PaddedTransformer(Network):
    def __init__(self, checkpoint: ModelFiles, head: Head) -> None:
        super().__init__()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self.head = head
        self.max_tokens = checkpoint.max_tokens
        classifying = head == "classifier"
        self.is_generative = classifying and checkpoint.is_true_false
        kind: Any = AutoModelForSequenceClassification if classifying else AutoModel
        new_head: dict[str, Any] = {"num_labels": 2} if classifying and not checkpoint.has_head else {}
        self.model, report = (AutoModelForSeq2SeqLM if self.is_generative else kind).from_pretrained(
            checkpoint.folder,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
            **new_head,
        )
        if classifying and checkpoint.has_head and report["missing_keys"]:
            raise ModelError(
                f"the weights of {checkpoint.name} do not fit its config, at {min(report['missing_keys'])}"
            )
        config = self.model.config
        if getattr(config, "pad_token_id", None) is None:
            # A decoder finds a text's last token by it.
            ends = getattr(config, "eos_token_id", None) or 0
            config.pad_token_id = ends[0] if isinstance(ends, list) else ends
        if classifying:
            *_, last = (module for module in self.model.modules() if isinstance(module, torch.nn.Linear))
            outputs = PairTokenizer(checkpoint).verdict_ids() if self.is_generative else slice(None)
            last.forward = partial(_in_full_precision, last, outputs)  # type: ignore[method-assign]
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
            return self.model(input_ids=ids, attention_mask=mask, decoder_input_ids=start, use_cache=False)[0][:, 0]
        result: torch.Tensor = self.model(input_ids=ids, attention_mask=mask, **types)[0]
        if self.head == "mean":
            return (result.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return result[:, 0] if self.head == "first" else result

    def batches(self, inputs: Sequence[Tokens], token_budget: int) -> Iterator[list[int]]:
        # An input is padded by its own length alone, as padding changes the rounding.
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
        return min(self.max_tokens, -(-len(tokens.ids) // _LENGTH_STEP) * _LENGTH_STEP)


def _in_full_precision(layer: torch.nn.Linear, outputs: list[int] | slice, states: torch.Tensor) -> torch.Tensor:
    """bf16 logits are so coarse that candidates would tie."""
    bias = None if layer.bias is None else layer.bias[outputs].float()
    with torch.autocast(states.device.type, enabled=False):
        return torch.nn.functional.linear(states.float(), layer.weight[outputs].float(), bias)
