"""What a transformer's files say about it. It imports no other package, so the encoder runs on a bare GPU machine."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from entail_core.errors import ModelError, first_line

DELTA_FILE = "delta.safetensors"
_POSITIVE_LABELS = {"entailment", "entails", "entailed", "relevant", "supports", "positive", "true", "yes"}
_DEFAULT_POSITIONS = 512
"""BERT's length, for a model whose config gives none."""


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

    def read_json(self, name: str) -> dict[str, Any]:
        """One of the model's JSON files; empty where it has none of that name."""
        path = self.folder / name
        try:
            return dict(json.loads(path.read_bytes())) if path.exists() else {}
        except (TypeError, ValueError) as error:
            raise ModelError(f"{path} is damaged: {first_line(error)}") from error

    @property
    def config(self) -> dict[str, Any]:
        return self.read_json("config.json")

    @property
    def is_classifier(self) -> bool:
        return self._has_architecture("ForSequenceClassification")

    @property
    def is_true_false(self) -> bool:
        """Whether it is a T5 that is asked for the word "true" or "false", as monoT5 is."""
        return self._has_architecture("T5ForConditionalGeneration")

    def _has_architecture(self, suffix: str) -> bool:
        architectures = self.config.get("architectures") or ()
        return any(name.endswith(suffix) for name in architectures)

    @property
    def has_head(self) -> bool:
        return self.is_classifier or self.is_true_false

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
        tokenizer_limit = self.read_json("tokenizer_config.json").get("model_max_length", positions)
        return int(min(positions, tokenizer_limit))

    def require_classifier(self) -> Self:
        """Fail now, on the driver, if this model cannot score pairs as it is."""
        if not self.has_head:
            raise ModelError(f"{self.name} has no classification head, so its scores would be random")
        _ = self.positive_output  # This raises an error if no output is known to mean entailment.
        return self
