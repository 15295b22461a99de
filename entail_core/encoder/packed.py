"""BERT over sequences laid end to end, so that no work goes to padding.

It reads and writes transformers' files, but does not import that library, which takes seconds in every worker.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from entail_core.encoder.attention import Layout, slot_size
from entail_core.encoder.dropout import Dropout
from entail_core.encoder.hardware import best_dtype, has_onednn
from entail_core.encoder.model_files import ModelFiles
from entail_core.encoder.network import Head, Network
from entail_core.encoder.projections import Int8Projection, OneDnnProjection, Projection
from entail_core.encoder.tokens import Tokens
from entail_core.errors import ModelError

_STORED_NAMES = {
    "words": "bert.embeddings.word_embeddings",
    "positions": "bert.embeddings.position_embeddings",
    "types": "bert.embeddings.token_type_embeddings",
    "norm": "bert.embeddings.LayerNorm",
    "layers": "bert.encoder.layer",
    "attention": "attention.self.{}",
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "narrow_norm": "output.LayerNorm",
    "pooler": "bert.pooler.dense",
}


class PackedBert(Network):
    @staticmethod
    def supports(checkpoint: ModelFiles) -> bool:
        config = checkpoint.config
        return (
            config.get("model_type") == "bert"
            and config.get("hidden_act", "gelu") == "gelu"
            and config.get("position_embedding_type", "absolute") == "absolute"
            and not config.get("is_decoder")
            and (checkpoint.folder / "model.safetensors").exists()
        )

    def __init__(self, checkpoint: ModelFiles, head: Head) -> None:
        super().__init__()
        self.config = config = checkpoint.config
        self.head = head
        width = config["hidden_size"]
        # Sparse, or each batch would allocate a gradient for the whole vocabulary.
        self.words = _embedding(config["vocab_size"], width, sparse=True)
        self.positions = _embedding(config["max_position_embeddings"], width)
        self.types = _embedding(config["type_vocab_size"], width)
        self.norm = _layer_norm(config)
        self.dropout = Dropout(config.get("hidden_dropout_prob", 0.1))
        self.layers: Any = nn.ModuleList(_Layer(config) for _ in range(config["num_hidden_layers"]))
        if head == "classifier":
            self.pooler = nn.Linear(width, width)
            self.classifier = nn.Linear(width, len(checkpoint.labels))
        self._load(checkpoint)

    def forward(self, batch: Sequence[Tokens]) -> Tensor:
        layout = Layout([len(tokens.ids) for tokens in batch], self.device, self.norm.weight.dtype)
        states = self.words(layout.pack(tokens.ids for tokens in batch))
        states = states + self.types(layout.pack(tokens.types for tokens in batch))
        states = self.dropout(self.norm(states + self.positions(layout.pack(map(np.arange, layout.lengths)))))
        for layer in self.layers:
            # Only the first token's vector is read, so the last layer need not compute the others.
            states = layer(states, layout, first_only=self.head != "mean" and layer is self.layers[-1])
        if self.head == "mean":
            return layout.means(states)
        if self.head == "first":
            return states
        return self.classifier(self.dropout(torch.tanh(self.pooler(states.to(self.pooler.weight.dtype)))))

    def batches(self, inputs: Sequence[Tokens], token_budget: int) -> Iterator[list[int]]:
        batch: list[int] = []
        used, device = 0, self.device
        for index, tokens in enumerate(inputs):
            size = slot_size(len(tokens.ids), device)
            if batch and used + size > token_budget:
                yield batch
                batch, used = [], 0
            batch.append(index)
            used += size
        yield batch

    def lower_precision(self, dtype: torch.dtype) -> None:
        """The head works in fp64. In bf16 candidates would tie, and in fp32 the batch's size would break ties."""
        for name, part in self.named_children():
            part.to(torch.float64 if name in ("pooler", "classifier") else dtype)

    def tune_for_inference(self, sample: Sequence[Tokens]) -> None:
        if self.device.type != "cpu" or not has_onednn():
            return
        if next(self.parameters()).dtype not in (torch.float32, best_dtype(self.device)):
            return  # oneDNN refuses a precision that the CPU only emulates.
        # The last layer's own projections see too few tokens to gain, or to be measured.
        normed = [layer.attention for layer in self.layers] + [layer.widen for layer in self.layers[:-1]]
        seen: dict[nn.Module, Tensor] = {}
        if sample:
            hooks = [
                each.register_forward_pre_hook(lambda part, given: seen.update({part: given[0]})) for each in normed
            ]
            with torch.no_grad():
                self(sample)
            for hook in hooks:
                hook.remove()
        for layer in self.layers:
            for name, part in list(layer.named_children()):
                if isinstance(part, Projection):
                    setattr(layer, name, Int8Projection(part, seen[part]) if part in seen else OneDnnProjection(part))

    @property
    def word_vectors(self) -> nn.Module:
        return self.words

    def stored_weights(self) -> dict[str, Tensor]:
        return {
            stored: part
            for name, tensor in self.state_dict().items()
            for stored, part in zip(_stored_names(name), tensor.chunk(len(_stored_names(name))), strict=True)
        }

    def save(self, folder: Path) -> None:
        weights = {name: tensor.cpu().clone() for name, tensor in self.stored_weights().items()}
        save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
        config = dict(self.config)
        if config.get("architectures") != ["BertForSequenceClassification"]:
            config.update(architectures=["BertForSequenceClassification"], id2label={0: "LABEL_0", 1: "LABEL_1"})
            config.pop("label2id", None)
        (folder / "config.json").write_text(json.dumps(config, indent=2), encoding="utf-8")

    def _load(self, checkpoint: ModelFiles) -> None:
        # Older files say gamma and beta, and files without a head lack the "bert." prefix.
        stored = {
            name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
            for name, tensor in load_file(checkpoint.folder / "model.safetensors").items()
        }
        weights = {}
        for name, fresh in self.state_dict().items():
            parts = [stored.get(each.removeprefix("bert."), torch.empty(0)) for each in _stored_names(name)]
            if all(part.shape == (len(fresh) // len(parts), *fresh.shape[1:]) for part in parts):
                weights[name] = (torch.cat(parts) if parts[1:] else parts[0]).float()
            elif not checkpoint.is_classifier and name.startswith(("classifier", "pooler")):
                weights[name] = fresh.normal_(std=0.02) if fresh.ndim == 2 else fresh.zero_()
            else:
                raise ModelError(f"the weights of {checkpoint.name} do not fit its config, at {_stored_names(name)[0]}")
        self.load_state_dict(weights, assign=True)


class _Layer(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, inner = config["hidden_size"], config["intermediate_size"]
        self.heads = config["num_attention_heads"]
        self.attention = Projection(width, 3 * width)
        self.mix = Projection(width, width)
        self.widen = Projection(width, inner, gelu=True)
        self.narrow = Projection(inner, width)
        self.mix_norm, self.narrow_norm = _layer_norm(config), _layer_norm(config)
        self.dropout = Dropout(config.get("hidden_dropout_prob", 0.1))

    def forward(self, states: Tensor, layout: Layout, first_only: bool) -> Tensor:
        attended = layout.attend(self.attention(states).unflatten(1, (3, self.heads, -1)), first_only).flatten(1)
        if first_only:
            states = states[layout.offsets[:-1]]
        states = self.mix_norm(states + self.dropout(self.mix(attended)))
        return self.narrow_norm(states + self.dropout(self.narrow(self.widen(states))))


def _embedding(count: int, width: int, sparse: bool = False) -> nn.Embedding:
    return nn.Embedding(count, width, sparse=sparse, _weight=torch.empty(count, width))


def _layer_norm(config: dict[str, Any]) -> nn.LayerNorm:
    return nn.LayerNorm(config["hidden_size"], eps=config.get("layer_norm_eps", 1e-12))


def _stored_names(name: str) -> list[str]:
    """transformers keeps the query's, the key's and the value's projections apart."""
    stored = ".".join(_STORED_NAMES.get(part, part) for part in name.split("."))
    return list(map(stored.format, ("query", "key", "value"))) if "{}" in stored else [stored]
