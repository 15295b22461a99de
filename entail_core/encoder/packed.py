"""BERT over sequences laid end to end, so that no work goes to padding.

It reads and writes transformers' files, but does not import that library, which takes seconds in every worker.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.network import Head, Network
from entail_core.encoder.tokens import Tokens
from entail_core.errors import ModelError

_STORED_NAMES = {
    "words": "bert.embeddings.word_embeddings",
    "positions": "bert.embeddings.position_embeddings",
    "types": "bert.embeddings.token_type_embeddings",
    "norm": "bert.embeddings.LayerNorm",
    "layers": "bert.encoder.layer",
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "narrow_norm": "output.LayerNorm",
    "pooler": "bert.pooler.dense",
}


class PackedBert(Network):
    @staticmethod
    def supports(checkpoint: Checkpoint) -> bool:
        config = checkpoint.config
        return (
            config.get("model_type") == "bert"
            and config.get("hidden_act", "gelu") == "gelu"
            and config.get("position_embedding_type", "absolute") == "absolute"
            and not config.get("is_decoder")
            and (checkpoint.folder / "model.safetensors").exists()
        )

    def __init__(self, checkpoint: Checkpoint, head: Head) -> None:
        super().__init__()
        self.config = config = checkpoint.config
        self.head = head
        width = config["hidden_size"]
        # Sparse, or each batch would allocate a gradient for the whole vocabulary.
        self.words = _embedding(config["vocab_size"], width, sparse=True)
        self.positions = _embedding(config["max_position_embeddings"], width)
        self.types = _embedding(config["type_vocab_size"], width)
        self.norm = _layer_norm(config)
        self.dropout = nn.Dropout(config.get("hidden_dropout_prob", 0.1))
        self.layers = nn.ModuleList(_Layer(config) for _ in range(config["num_hidden_layers"]))
        if head == "classifier":
            self.pooler = nn.Linear(width, width)
            self.classifier = nn.Linear(width, len(checkpoint.labels))
        self._load(checkpoint)

    def forward(self, batch: Sequence[Tokens]) -> Tensor:
        lengths = [len(tokens.ids) for tokens in batch]
        states = self.words(self._flat([tokens.ids for tokens in batch]))
        states = states + self.types(self._flat([tokens.types for tokens in batch]))
        states = self.dropout(self.norm(states + self.positions(self._flat([range(n) for n in lengths]))))
        offsets = torch.tensor([0, *accumulate(lengths)], dtype=torch.int32, device=self.device)
        for layer in self.layers:
            # Only the first token's vector is read, so the last layer need not compute the others.
            states = layer(states, lengths, offsets, first_only=self.head != "mean" and layer is self.layers[-1])
        if self.head == "mean":
            return torch.stack([sequence.float().mean(0) for sequence in states.split(lengths)])
        if self.head == "first":
            return states
        return self.classifier(self.dropout(torch.tanh(self.pooler(states.float()))))

    def batches(self, inputs: Sequence[Tokens], token_budget: int) -> Iterator[list[int]]:
        batch: list[int] = []
        used = 0
        for index, tokens in enumerate(inputs):
            if batch and used + len(tokens.ids) > token_budget:
                yield batch
                batch, used = [], 0
            batch.append(index)
            used += len(tokens.ids)
        yield batch

    def lower_precision(self, dtype: torch.dtype) -> None:
        """The head stays in fp32: bf16 logits are so coarse that candidates would tie."""
        for part in (self.words, self.positions, self.types, self.norm, self.layers):
            part.to(dtype)

    def save(self, folder: Path) -> None:
        weights = {_stored_name(name): tensor.contiguous().cpu() for name, tensor in self.state_dict().items()}
        save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
        config = dict(self.config)
        if config.get("architectures") != ["BertForSequenceClassification"]:
            config.update(architectures=["BertForSequenceClassification"], id2label={0: "LABEL_0", 1: "LABEL_1"})
            config.pop("label2id", None)
        (folder / "config.json").write_text(json.dumps(config, indent=2), encoding="utf-8")

    def _flat(self, sequences: Sequence[Sequence[int]]) -> Tensor:
        return torch.from_numpy(np.fromiter(chain.from_iterable(sequences), np.int64)).to(self.device)

    def _load(self, checkpoint: Checkpoint) -> None:
        # Older files say gamma and beta, and files without a head lack the "bert." prefix.
        stored = {
            name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
            for name, tensor in load_file(checkpoint.folder / "model.safetensors").items()
        }
        weights = {}
        for name, fresh in self.state_dict().items():
            tensor = stored.get(_stored_name(name).removeprefix("bert."))
            if tensor is not None and tensor.shape == fresh.shape:
                weights[name] = tensor.float()
            elif not checkpoint.is_classifier and name.startswith(("classifier", "pooler")):
                weights[name] = fresh.normal_(std=0.02) if fresh.ndim == 2 else fresh.zero_()
            else:
                raise ModelError(f"the weights of {checkpoint.name} do not fit its config, at {_stored_name(name)}")
        self.load_state_dict(weights, assign=True)


class _Layer(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, inner = config["hidden_size"], config["intermediate_size"]
        self.heads = config["num_attention_heads"]
        self.query, self.key, self.value, self.mix = (nn.Linear(width, width, device="meta") for _ in range(4))
        self.widen = nn.Linear(width, inner, device="meta")
        self.narrow = nn.Linear(inner, width, device="meta")
        self.mix_norm, self.narrow_norm = _layer_norm(config), _layer_norm(config)
        self.dropout = nn.Dropout(config.get("hidden_dropout_prob", 0.1))

    def forward(self, states: Tensor, lengths: list[int], offsets: Tensor, first_only: bool) -> Tensor:
        key, value = (part(states).unflatten(1, (self.heads, -1)) for part in (self.key, self.value))
        if first_only:
            states = states[offsets[:-1]]
        query = self.query(states).unflatten(1, (self.heads, -1))
        attended = _attend(query, key, value, lengths, offsets, first_only).flatten(1)
        states = self.mix_norm(states + self.dropout(self.mix(attended)))
        return self.narrow_norm(states + self.dropout(self.narrow(functional.gelu(self.widen(states)))))


def _attend(query: Tensor, key: Tensor, value: Tensor, lengths: list[int], offsets: Tensor, first_only: bool) -> Tensor:
    """Attention within each sequence. Tensors are (token, head, feature)."""
    query_lengths = [1] * len(lengths) if first_only else lengths
    if query.is_cuda and query.dtype == torch.bfloat16:
        from torch.nn.attention.varlen import varlen_attn

        query_offsets = torch.arange(len(offsets), dtype=torch.int32, device=query.device) if first_only else offsets
        attended = varlen_attn(query, key, value, query_offsets, offsets, max(query_lengths), max(lengths))
        assert isinstance(attended, Tensor)
        return attended
    queries, keys, values = (tensor.transpose(0, 1)[None] for tensor in (query, key, value))
    sequences = zip(queries.split(query_lengths, 2), keys.split(lengths, 2), values.split(lengths, 2), strict=True)
    # On a CPU the fused kernel's backward pass is several times slower than that of plain products.
    attention = _plain_attention if query.requires_grad else functional.scaled_dot_product_attention
    return torch.cat([attention(*parts)[0].transpose(0, 1) for parts in sequences])


def _plain_attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    return torch.softmax(query * query.shape[-1] ** -0.5 @ key.transpose(2, 3), dim=-1) @ value


def _embedding(count: int, width: int, sparse: bool = False) -> nn.Embedding:
    return nn.Embedding(count, width, sparse=sparse, _weight=torch.empty(count, width))


def _layer_norm(config: dict[str, Any]) -> nn.LayerNorm:
    return nn.LayerNorm(config["hidden_size"], eps=config.get("layer_norm_eps", 1e-12))


def _stored_name(name: str) -> str:
    return ".".join(_STORED_NAMES.get(part, part) for part in name.split("."))
