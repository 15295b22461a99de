"""Real architectures, small and with random weights."""

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from entail_core.encoder.checkpoint import Checkpoint

MINILM = "cross-encoder/ms-marco-MiniLM-L6-v2"


def tiny_model(folder, kind="bert", labels=("LABEL_0", "LABEL_1"), head=True, **settings):
    tokenizer = AutoTokenizer.from_pretrained(Checkpoint.find(MINILM).folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.2}
    sizes |= {"hidden_dim": 64} if kind == "distilbert" else {"intermediate_size": 64}
    config = AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), id2label=dict(enumerate(labels)), **{"pad_token_id": 0} | sizes | settings
    )
    torch.manual_seed(0)
    (AutoModelForSequenceClassification if head else AutoModel).from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def plain_logits(folder, pairs):
    """transformers in fp32, one pair at a time."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32).eval()
    names = ["input_ids", *["token_type_ids"] * (getattr(model.config, "type_vocab_size", 0) > 1)]
    with torch.no_grad():
        encoded = [tokenizer(*pair, return_tensors="pt") for pair in pairs]
        return torch.cat([model(**{name: each[name] for name in names}).logits for each in encoded])


def edit_weights(folder, edit):
    weights = load_file(folder / "model.safetensors")
    edit(weights)
    save_file(
        {name: tensor.clone() for name, tensor in weights.items()}, folder / "model.safetensors", {"format": "pt"}
    )
