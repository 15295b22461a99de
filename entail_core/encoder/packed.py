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
from entail_core.encoder.fused_attention import AttentionShape
from entail_core.encoder.layer import LayerWeights, layer_norm
from entail_core.encoder.model_files import ModelFiles
from entail_core.encoder.network import Head, Network
from entail_core.encoder.projections import Int8Projection, OneDnnProjection, Projection, can_use_onednn
from entail_core.encoder.tokens import Tokens
from entail_core.encoder.weight_files import single_weight_file
from entail_core.errors import ModelError

_STORED_NAMES = {
    "words": "bert.embeddings.word_embeddings",
    "positions": "bert.embeddings.position_embeddings",
    "types": "bert.embeddings.token_type_embeddings",
    "norm": "bert.embeddings.LayerNorm",
    "layers": "bert.encoder.layer",
    "query_key_value": "attention.self.{}",
    "attention_output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "intermediate": "intermediate.dense",
    "output": "output.dense",
    "output_norm": "output.LayerNorm",
    "pooler": "bert.pooler.dense",
}
"""What transformers calls each part of this module's parameter names."""
_HEAD_LAYERS = ("pooler", "classifier")

# These are the defaults of transformers' BertConfig.
_DEFAULT_DROPOUT = 0.1
_NEW_WEIGHT_DEVIATION = 0.02


class PackedBert(Network):
    @staticmethod
    def supports(checkpoint: ModelFiles) -> bool:
        config = checkpoint.config
        return (
            config.get("model_type") == "bert"
            and config.get("hidden_act", "gelu") == "gelu"
            and config.get("position_embedding_type", "absolute") == "absolute"
            and not config.get("is_decoder")
            and single_weight_file(checkpoint.folder) is not None
        )

    def __init__(self, checkpoint: ModelFiles, head: Head) -> None:
        super().__init__()
        config = checkpoint.config
        self.config = config
        self.head = head
        width = config["hidden_size"]
        # Sparse, or each batch would allocate a gradient for the whole vocabulary.
        self.words = _embedding(config["vocab_size"], width, sparse=True)
        self.positions = _embedding(config["max_position_embeddings"], width)
        self.types = _embedding(config["type_vocab_size"], width)
        self.norm = layer_norm(config)
        self.dropout = Dropout(config.get("hidden_dropout_prob", _DEFAULT_DROPOUT))
        self.layers: Any = nn.ModuleList(_Layer(config) for _ in range(config["num_hidden_layers"]))
        if head == "classifier":
            self.pooler = nn.Linear(width, width)
            self.classifier = nn.Linear(width, len(checkpoint.labels))
        self._load(checkpoint)

    def forward(self, batch: Sequence[Tokens]) -> Tensor:
        layout = Layout([len(tokens.ids) for tokens in batch], self.device, self.norm.weight.dtype)
        states = self.words(layout.pack(tokens.ids for tokens in batch))
        states = states + self.types(layout.pack(tokens.types for tokens in batch))
        states = states + self.positions(layout.pack(np.arange(length) for length in layout.lengths))
        states = self.dropout(self.norm(states))
        for layer in self.layers:
            # Only the first token's vector is read, so the last layer need not compute the others.
            states = layer(states, layout, first_only=self.head != "mean" and layer is self.layers[-1])
        if self.head == "mean":
            return layout.means(states)
        if self.head == "first":
            return states
        pooled = torch.tanh(self.pooler(states.to(self.pooler.weight.dtype)))
        return self.classifier(self.dropout(pooled))

    def batches(self, inputs: Sequence[Tokens], token_budget: int) -> Iterator[list[int]]:
        batch: list[int] = []
        used = 0
        device = self.device
        for index, tokens in enumerate(inputs):
            size = slot_size(len(tokens.ids), device)
            if batch and used + size > token_budget:
                yield batch
                batch = []
                used = 0
            batch.append(index)
            used += size
        yield batch

    def lower_precision(self, dtype: torch.dtype) -> None:
        """The head works in fp64. In bf16 candidates would tie, and in fp32 the batch's size would break ties."""
        for name, part in self.named_children():
            part.to(torch.float64 if name in _HEAD_LAYERS else dtype)

    def tune_for_inference(self, calibration: Sequence[Tokens]) -> None:
        dtype = next(self.parameters()).dtype
        if not can_use_onednn(self.device, dtype):
            return
        uses_int8 = calibration and can_use_onednn(self.device, dtype, int8=True)
        int8_inputs = self._inputs_of_int8_projections(calibration) if uses_int8 else {}
        for layer in self.layers:
            for name, module in list(layer.named_children()):
                if module in int8_inputs:
                    setattr(layer, name, Int8Projection(module, int8_inputs[module]))
                elif isinstance(module, Projection):
                    setattr(layer, name, OneDnnProjection(module))

    def _inputs_of_int8_projections(self, calibration: Sequence[Tokens]) -> dict[nn.Module, Tensor]:
        """Run the calibration inputs, and record what reaches each projection that follows a layer norm."""
        projections = [layer.query_key_value for layer in self.layers]
        # The last layer's feed-forward block reads only first tokens: too few to gain from int8, or to calibrate it.
        projections += [layer.intermediate for layer in self.layers[:-1]]
        inputs: dict[nn.Module, Tensor] = {}

        def record(projection: nn.Module, arguments: tuple[Tensor, ...]) -> None:
            inputs[projection] = arguments[0]

        hooks = [projection.register_forward_pre_hook(record) for projection in projections]
        with torch.no_grad():
            self(calibration)
        for hook in hooks:
            hook.remove()
        return inputs

    @property
    def word_vectors(self) -> nn.Module:
        return self.words

    @property
    def blocks(self) -> Sequence[nn.Module]:
        return self.layers

    @property
    def attention_shape(self) -> AttentionShape:
        heads = self.config["num_attention_heads"]
        return AttentionShape(heads, heads, self.config["hidden_size"] // heads)

    def stored_weights(self) -> dict[str, Tensor]:
        weights: dict[str, Tensor] = {}
        for name, tensor in self.state_dict().items():
            stored_names = _stored_names(name)
            weights.update(zip(stored_names, tensor.chunk(len(stored_names)), strict=True))
        return weights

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
            for name, tensor in _read_weights(checkpoint.folder).items()
        }
        weights = {}
        for name, blank in self.state_dict().items():
            stored_names = _stored_names(name)
            parts = [stored.get(stored_name.removeprefix("bert."), torch.empty(0)) for stored_name in stored_names]
            part_shape = (len(blank) // len(parts), *blank.shape[1:])
            if all(part.shape == part_shape for part in parts):
                joined = torch.cat(parts) if len(parts) > 1 else parts[0]
                weights[name] = joined.float()
            elif not checkpoint.is_classifier and name.startswith(_HEAD_LAYERS):
                weights[name] = _initialised(blank)
            else:
                raise ModelError(f"the weights of {checkpoint.name} do not fit its config, at {stored_names[0]}")
        self.load_state_dict(weights, assign=True)


class _Layer(LayerWeights):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(config)
        self.dropout = Dropout(config.get("hidden_dropout_prob", _DEFAULT_DROPOUT))

    def forward(self, states: Tensor, layout: Layout, first_only: bool) -> Tensor:
        projected = self.query_key_value(states).unflatten(1, (3, self.heads, -1))
        attended = layout.attend(projected, first_only).flatten(1)
        if first_only:
            states = states[layout.offsets[:-1]]
        states = self.attention_norm(states + self.dropout(self.attention_output(attended)))
        return self.output_norm(states + self.dropout(self.output(self.intermediate(states))))


def _read_weights(folder: Path) -> dict[str, Tensor]:
    file = single_weight_file(folder)
    assert file, "`supports` has seen it"
    if file.suffix == ".safetensors":
        return load_file(file)
    return torch.load(file, map_location="cpu", weights_only=True)


def _initialised(parameter: Tensor) -> Tensor:
    """Fill a new head's parameter as BERT does: a matrix with small random weights, and a bias with zeros."""
    if parameter.ndim == 2:
        return parameter.normal_(std=_NEW_WEIGHT_DEVIATION)
    return parameter.zero_()


def _embedding(count: int, width: int, sparse: bool = False) -> nn.Embedding:
    return nn.Embedding(count, width, sparse=sparse, _weight=torch.empty(count, width))


def _stored_names(name: str) -> list[str]:
    """A parameter's names in transformers, which keeps the query's, the key's and the value's projections apart."""
    stored = ".".join(_STORED_NAMES.get(part, part) for part in name.split("."))
    if "{}" in stored:
        return [stored.format(role) for role in ("query", "key", "value")]
    return [stored]
