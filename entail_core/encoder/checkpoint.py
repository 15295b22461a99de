"""Where a transformer's files are, and what its config says. Light enough for the driver: no torch."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from entail_core.digest import digest
from entail_core.errors import ModelError, first_line
from entail_core.storage import Location, PathLike

# Pickled weights and Python files are never fetched or copied.
_SAFE_FILES = ("*.json", "*.txt", "*.model", "model*.safetensors")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_POSITIVE_LABELS = {"entailment", "entails", "entailed", "relevant", "supports", "positive", "true", "yes"}


@dataclass(frozen=True)
class Checkpoint:
    """A transformer on the Hugging Face hub or in a folder. Any worker can get its files from this."""

    name: str
    digest: str
    """Of the files, so that a changed model is never taken for the old one."""
    location: Location | None = None
    revision: str | None = None

    @classmethod
    def find(cls, source: PathLike | Location) -> "Checkpoint":
        """Look `source` up as a folder, then as a hub name. A model in the hub's cache needs no network."""
        location = Location.of(source)
        if location.is_folder():
            return cls(str(location), _files_digest(location), location)._checked()
        if isinstance(source, str) and _HUB_NAME.fullmatch(source):
            return cls.from_hub(source)
        raise ModelError(f"no model at {location}: give a folder, or a hub name such as owner/model")

    @classmethod
    def from_hub(cls, name: str) -> "Checkpoint":
        folder = _hub_folder(name, None)
        return cls(name, _files_digest(Location.of(folder)), revision=folder.name)._checked()

    def _checked(self) -> "Checkpoint":
        if not _is_whole(self.folder):
            raise ModelError(f"{self.name} is no model: it needs config.json and model.safetensors")
        if not _has_tokenizer(self.folder):
            raise ModelError(f"{self.name} has no tokenizer files")
        return self

    @property
    def folder(self) -> Path:
        """The files on this machine, fetched if need be."""
        if self.location is None:
            return _hub_folder(self.name, self.revision)
        if self.location.uri is None:
            return Path(self.location.path)
        return _local_copy(self.location, self.digest)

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
        return any(name.endswith("ForSequenceClassification") for name in self.config.get("architectures") or ())

    @property
    def labels(self) -> list[str]:
        """The head's outputs in order. A model without a head gets two when it is fine-tuned."""
        names = self.config.get("id2label") if self.is_classifier else None
        return [names[key].lower() for key in sorted(names, key=int)] if names else ["label_0", "label_1"]

    @property
    def positive_output(self) -> int:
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
        positions = config.get("max_position_embeddings", 512 + reserved) - reserved
        return int(min(positions, self.read_json("tokenizer_config.json").get("model_max_length", positions)))

    def require_classifier(self) -> "Checkpoint":
        """Fail now, on the driver, if this model cannot score pairs as it is."""
        if not self.is_classifier:
            raise ModelError(f"{self.name} has no classification head, so its scores would be random")
        _ = self.positive_output
        return self

    def copy_to(self, target: Location, weights: bool = True) -> None:
        _copy_model(Location.of(self.folder), target, weights)


def _model_files(folder: Location) -> list[str]:
    names = [entry.name for entry in folder.children() if not entry.is_folder]
    pooling = ["1_Pooling/config.json"] if (folder / "1_Pooling/config.json").exists() else []
    return sorted(name for name in names if any(map(Path(name).match, _SAFE_FILES))) + pooling


def _copy_model(source: Location, target: Location, weights: bool = True) -> None:
    for name in _model_files(source):
        if weights or ".safetensors" not in name:
            (source / name).copy_to(target / name)


def _files_digest(folder: Location) -> str:
    hashes = []
    for name in _model_files(folder):
        with (folder / name).open() as stream:
            hashed = hashlib.sha256()
            while block := stream.read(1 << 22):
                hashed.update(block)
        hashes.append(hashed.hexdigest())
    return digest(*hashes)


def _is_whole(folder: Path) -> bool:
    return (folder / "config.json").exists() and any(folder.glob("model*.safetensors"))


def _has_tokenizer(folder: Path) -> bool:
    return any(any(folder.glob(name)) for name in ("tokenizer.json", "vocab.*", "*.model"))


@cache
def _hub_folder(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils.tqdm import disable_progress_bars

    cached = try_to_load_from_cache(name, "config.json", revision=revision)
    if isinstance(cached, str) and _is_whole(folder := Path(cached).parent) and _has_tokenizer(folder):
        return folder
    try:
        with disable_progress_bars():
            return Path(snapshot_download(name, revision=revision, allow_patterns=list(_SAFE_FILES)))
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        raise ModelError(
            f"cannot get {name} from the Hugging Face hub ({first_line(error)}). "
            "Check the name and the network, or use --model bm25, which needs no download"
        ) from error


@cache
def _local_copy(location: Location, files_digest: str) -> Path:
    from huggingface_hub import cached_assets_path

    folder = Path(cached_assets_path("entail", subfolder=files_digest))
    if _files_digest(Location.of(folder)) != files_digest:
        _copy_model(location, Location.of(folder))
    return folder
