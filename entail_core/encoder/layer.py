"""The weights of a transformer layer, which BERT and DeBERTa have in common. They differ in how they attend."""

from typing import Any

from torch import nn

from entail_core.encoder.projections import Projection

_DEFAULT_LAYER_NORM_EPSILON = 1e-12


class LayerWeights(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width = config["hidden_size"]
        inner = config["intermediate_size"]
        self.heads = config["num_attention_heads"]
        self.query_key_value = Projection(width, 3 * width)
        self.attention_output = Projection(width, width)
        self.intermediate = Projection(width, inner, gelu=True)
        self.output = Projection(inner, width)
        self.attention_norm = layer_norm(config)
        self.output_norm = layer_norm(config)


def layer_norm(config: dict[str, Any]) -> nn.LayerNorm:
    return nn.LayerNorm(config["hidden_size"], eps=config.get("layer_norm_eps", _DEFAULT_LAYER_NORM_EPSILON))
