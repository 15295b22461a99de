"""DeBERTa-v3 (He et al., 2023) over short sequences laid end to end.

transformers projects all 512 relative positions again for every batch, and takes seconds to import in every worker.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from entail_core.encoder.layer import LayerWeights
from entail_core.encoder.model_files import ModelFiles
from entail_core.encoder.tokens import Tokens

MAX_TOKENS = 224
MARKS = 3
MARKED_LAYER = 3
"""The tokens' marks join the input of this layer, so that tuning needs no gradients from the layers below it."""

_STORED_NAMES = {
    "words": "deberta.embeddings.word_embeddings",
    "norm": "deberta.embeddings.LayerNorm",
    "layers": "deberta.encoder.layer",
    "query_key_value": "attention.self.{}_proj",
    "attention_output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "intermediate": "intermediate.dense",
    "output": "output.dense",
    "output_norm": "output.LayerNorm",
    "pooler": "pooler.dense",
}
"""What transformers calls each part of this module's parameter names."""
_ATTENTION_TERMS = 3
"""Content to content, content to position, and position to content."""


class MarkedDeberta(nn.Module):
    """A classifier that gives logits for every token. A token's type is a mark, whose vector is zero until tuned."""

    def __init__(self, checkpoint: ModelFiles) -> None:
        super().__init__()
        config = checkpoint.config
        width = config["hidden_size"]
        stored = load_file(checkpoint.folder / "model.safetensors")
        with torch.device("meta"):
            self.words = nn.Embedding(config["vocab_size"], width, _weight=torch.empty(config["vocab_size"], width))
            self.norm = nn.LayerNorm(width, config["layer_norm_eps"])
            layers = [_Layer(config) for _ in range(config["num_hidden_layers"])]
            self.layers: Any = nn.ModuleList(layers)
            self.pooler = nn.Linear(width, width)
            self.classifier = nn.Linear(width, len(checkpoint.labels))
        self.load_state_dict({name: _stored_weight(stored, name) for name in self.state_dict()}, assign=True)
        self.marks = nn.Parameter(torch.zeros(MARKS, width))
        self.requires_grad_(False)
        distances = _distance_vectors(stored, config)
        for layer in layers:
            layer.project_distances(distances)

    def forward(self, batch: Sequence[Tokens]) -> list[Tensor]:
        """For each input, a row of logits for each token. The first row is the classifier's usual result."""
        lengths = [len(tokens.ids) for tokens in batch]
        ids = torch.tensor([token for tokens in batch for token in tokens.ids], device=self.marks.device)
        marks = torch.tensor([mark for tokens in batch for mark in tokens.types], device=self.marks.device)
        states = self.norm(self.words(ids))
        for index, layer in enumerate(self.layers):
            if index == MARKED_LAYER:
                states = states + self.marks[marks]
            states = layer(states, lengths)
        return list(self.classifier(functional.gelu(self.pooler(states))).split(lengths))


class _Layer(LayerWeights):
    distance_queries: Tensor
    distance_keys: Tensor

    def project_distances(self, distances: Tensor) -> None:
        """This is done once, with the hub's weights: a tuning changes only how words are projected."""
        queries, keys, _ = self._by_head(self.query_key_value(distances))
        self.register_buffer("distance_queries", queries.contiguous(), persistent=False)
        self.register_buffer("distance_keys", keys.flip(1).contiguous(), persistent=False)

    def forward(self, states: Tensor, lengths: list[int]) -> Tensor:
        attended = torch.cat([self._attend(sequence) for sequence in self.query_key_value(states).split(lengths)])
        states = self.attention_norm(states + self.attention_output(attended))
        return self.output_norm(states + self.output(self.intermediate(states)))

    def _attend(self, projected: Tensor) -> Tensor:
        """Disentangled attention within one sequence (He et al., 2021)."""
        query, key, value = self._by_head(projected)
        in_reach = slice(MAX_TOKENS - len(projected), MAX_TOKENS + len(projected) - 1)
        to_positions = _by_token(query @ self.distance_keys[:, in_reach].mT)
        from_positions = _by_token(key @ self.distance_queries[:, in_reach].mT).mT
        scale = (_ATTENTION_TERMS * query.shape[-1]) ** -0.5
        scores = torch.baddbmm(to_positions + from_positions, query, key.mT, beta=scale, alpha=scale)
        return (scores.softmax(-1) @ value).transpose(0, 1).flatten(1)

    def _by_head(self, projected: Tensor) -> tuple[Tensor, ...]:
        """Queries, keys and values, each with the axes (head, token, feature)."""
        return projected.unflatten(1, (3, self.heads, -1)).permute(1, 2, 0, 3).contiguous().unbind()


def _by_token(by_distance: Tensor) -> Tensor:
    """Turn each token's scores for all distances into its scores for all tokens, by skewing (Huang et al., 2019)."""
    _, length, distances = by_distance.shape
    shifted = by_distance.flatten(1)[:, length - 1 : -1]
    return shifted.unflatten(1, (length, distances - 1))[..., :length]


def _distance_vectors(stored: dict[str, Tensor], config: dict[str, Any]) -> Tensor:
    """A vector for each distance between two tokens, in rising order. Far distances share theirs, on a log scale."""
    buckets = config["position_buckets"]
    exact = buckets // 2
    distances = torch.arange(1 - MAX_TOKENS, MAX_TOKENS)
    farthest = config["max_position_embeddings"] - 1
    log_share = (distances.abs().clamp(min=exact) / exact).log() / math.log(farthest / exact)
    far = (exact + (log_share * (exact - 1)).ceil().long()) * distances.sign()
    vectors = stored["deberta.encoder.rel_embeddings.weight"][buckets + distances.where(distances.abs() <= exact, far)]
    scale, shift = (stored[f"deberta.encoder.LayerNorm.{name}"] for name in ("weight", "bias"))
    return functional.layer_norm(vectors, scale.shape, scale, shift, config["layer_norm_eps"])


def _stored_weight(stored: dict[str, Tensor], name: str) -> Tensor:
    """transformers keeps the query's, the key's and the value's projections apart."""
    stored_name = ".".join(_STORED_NAMES.get(part, part) for part in name.split("."))
    if "{}" in stored_name:
        return torch.cat([stored[stored_name.format(role)] for role in ("query", "key", "value")])
    return stored[stored_name]
