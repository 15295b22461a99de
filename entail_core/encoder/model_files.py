"""What a transformer's files say about it. It imports no other package, so the encoder runs on a bare GPU machine."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from entail_core.encoder.weight_files import local_weight_files
from entail_core.errors import ModelError, first_line

DELTA_FILE = "delta.safetensors"
_POSITIVE_LABELS = {"entailment", "entails", "entailed", "relevant", "supports", "positive", "true", "yes"}
_DEFAULT_POSITIONS = 512
"""BERT's length, for a model whose config gives none."""
_MAX_PROMPT_TOKENS = 8_192
"""Causal rerankers are published for inputs of this length, though their base models have more positions."""
_BYTES_PER_WEIGHT = {"bfloat16": 2, "float16": 2, "float32": 4}
_LARGE_MODEL_WEIGHTS = 1_000_000_000
"""Training all the weights takes 16 bytes for each, so beyond this many a common GPU has no room left for a batch."""


@dataclass(frozen=True)
class ModelFiles:
    name: str

    @property
    def folder(self) -> Path:
        return Path(self.name)

    @property
    def delta_file(self) -> Path | None:
        """The file of a fine-tuning to add to the weights, if there is one."""
        file = self.folder / DELTA_FILE
        return file if file.exists() else None

    def read_file(self, name: str) -> bytes | None:
        path = self.folder / name
        return path.read_bytes() if path.exists() else None

    def read_json(self, name: str) -> dict[str, Any]:
        """One of the model's JSON files; empty where it has none of that name."""
        content = self.read_file(name)
        try:
            return {} if content is None else dict(json.loads(content))
        except (TypeError, ValueError) as error:
            raise ModelError(f"{name} of {self.name} is damaged: {first_line(error)}") from error

    @property
    def config(self) -> dict[str, Any]:
        return self.read_json("config.json")

    @property
    def is_classifier(self) -> bool:
        return self._has_architecture("ForSequenceClassification")

    @property
    def is_true_false(self) -> bool:
        """Whether it is a T5 that is asked for the word "true" or "false", as monoT5 is."""
        return self._has_architecture("T5ForConditionalGeneration", "T5WithLMHeadModel")

    @property
    def is_causal(self) -> bool:
        """Whether it is a causal language model, which is asked for "yes" or "no" as Qwen3-Reranker is."""
        return self._has_architecture("ForCausalLM")

    @property
    def answers_in_words(self) -> bool:
        return self.is_true_false or self.is_causal

    def _has_architecture(self, *suffixes: str) -> bool:
        architectures = self.config.get("architectures") or ()
        return any(name.endswith(suffixes) for name in architectures)

    @property
    def has_head(self) -> bool:
        return self.is_classifier or self.answers_in_words

    @property
    def is_large(self) -> bool:
        config = self.config
        folder = self.folder
        stored_as = config.get("dtype") or config.get("torch_dtype") or "float32"
        size = sum((folder / name).stat().st_size for name in local_weight_files(folder))
        return size // _BYTES_PER_WEIGHT.get(stored_as, 1) > _LARGE_MODEL_WEIGHTS

    @property
    def labels(self) -> list[str]:
        """The head's outputs in order. A model without a head gets two when it is fine-tuned."""
        names = self.config.get("id2label") if self.is_classifier else None
        if not names:
            return ["label_0", "label_1"]
        return [names[key].lower() for key in sorted(names, key=int)]

    @property
    def positive_output(self) -> int:
        """The index of the output that means entailment."""
        labels = self.labels
        named = [index for index, label in enumerate(labels) if label in _POSITIVE_LABELS]
        if len(named) == 1:
            return named[0]
        if len(labels) == 1 or labels in (["label_0", "label_1"], ["0", "1"]):
            return len(labels) - 1
        raise ModelError(
            f"cannot tell which output of {self.name} means entailment ({', '.join(labels)}): "
            "name it 'entailment' under id2label in config.json"
        )

    @property
    def paragraph_first(self) -> bool:
        """An NLI model takes the paragraph first, as its premise; a reranker takes the fragment first."""
        return self.labels[self.positive_output].startswith("entail")

    @property
    def max_tokens(self) -> int:
        config = self.config
        # RoBERTa's family spends its first two positions on padding.
        reserved = 2 if re.search("roberta|camembert|mpnet", config.get("model_type", "")) else 0
        positions = config.get("max_position_embeddings", _DEFAULT_POSITIONS + reserved) - reserved
        if self.is_causal:
            positions = min(positions, _MAX_PROMPT_TOKENS)
        tokenizer_limit = self.read_json("tokenizer_config.json").get("model_max_length", positions)
        return int(min(positions, tokenizer_limit))

    def require_classifier(self) -> Self:
        """Fail now, on the driver, if this model cannot score pairs as it is."""
        if not self.has_head:
            raise ModelError(f"{self.name} has no classification head, so its scores would be random")
        _ = self.positive_output  # This raises an error if no output is known to mean entailment.
        return self
