"""Real architectures, small and with random weights."""

import json
import shutil
from functools import cache

import pytest
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PreTrainedTokenizerFast,
)

from entail_core.encoder.checkpoint import Checkpoint
from tests.invented import example_cases

MINILM = "cross-encoder/ms-marco-MiniLM-L6-v2"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FLAN_T5 = "google/flan-t5-small"
CHATML = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@cache
def tokenizer_of(name):
    return AutoTokenizer.from_pretrained(Checkpoint.find(name).folder)


def tiny_model(folder, kind="bert", labels=("LABEL_0", "LABEL_1"), head=True, **settings):
    tokenizer = tokenizer_of(MINILM)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.2}
    sizes |= {"hidden_dim": 64} if kind == "distilbert" else {"intermediate_size": 64}
    config = AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), id2label=dict(enumerate(labels)), **{"pad_token_id": 0} | sizes | settings
    )
    torch.manual_seed(0)
    (AutoModelForSequenceClassification if head else AutoModel).from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@cache
def _chat_tokenizer():
    """Byte-level BPE with ChatML. As in Qwen's, a full stop and the line break after it make one token."""
    tokenizer = Tokenizer(models.BPE())
    words = pre_tokenizers.Split(Regex(r" ?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+\n*|\s"), "isolated")
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([words, as_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    texts = [f"{text}\n" for case in example_cases() for text in case.paragraphs] + ["yes", "no", "Yes"] * 50
    special = ["<pad>", "<bos>", "<|im_start|>", "<|im_end|>"]
    trainer = trainers.BpeTrainer(
        special_tokens=special, initial_alphabet=as_bytes.alphabet(), vocab_size=1_500, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", bos_token="<bos>", eos_token="<|im_end|>", chat_template=CHATML
    )


def tiny_causal_model(folder, kind="qwen3", **settings):
    tokenizer = _chat_tokenizer()
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "initializer_range": 0.2}
    sizes |= {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 12}
    tokens = {"vocab_size": len(tokenizer) + 1, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 3}
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **tokens | sizes | settings)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def plain_answers(folder, prompts, yes="yes", no="no"):
    """transformers in fp32, one prompt at a time. A prompt is a list of parts, which are tokenized one by one."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    scores = []
    for parts in prompts:
        ids = [token for part in parts for token in tokenizer.encode(part, add_special_tokens=False)]
        with torch.no_grad():
            logits = model(torch.tensor([ids]), logits_to_keep=1).logits[0, -1]
        against = logits[tokenizer.convert_tokens_to_ids(no)] if no else 0
        scores.append(float(logits[tokenizer.convert_tokens_to_ids(yes)] - against))
    return scores


def tiny_t5(folder):
    """As monoT5 is published: pickled weights, and a tokenizer that is only spiece.model."""
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 2, "decoder_start_token_id": 0}
    torch.manual_seed(0)
    AutoModelForSeq2SeqLM.from_config(AutoConfig.for_model("t5", **sizes)).save_pretrained(folder)
    shutil.copy(Checkpoint.find(FLAN_T5).folder / "spiece.model", folder)
    return pickled(folder)


def pickled(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    return folder


def edit_config(folder, **changes):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))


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
