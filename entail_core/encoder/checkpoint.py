"""Find and copy a transformer's files. This module does not import torch, so the driver can use it cheaply."""

import hashlib
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from entail_core.encoder.model_files import DELTA_FILE, ModelFiles
from entail_core.errors import ModelError, first_line
from entail_core.storage.digest import digest
from entail_core.storage.location import Location, PathLike

SHIPPED = Path(__file__).parent.parent / "weights"
# Pickled weights and Python files are never fetched or copied.
_SAFE_FILES = ("*.json", "*.txt", "*.model", "model*.safetensors", DELTA_FILE)
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_POOLING_FILE = "1_Pooling/config.json"
_HASH_BLOCK_BYTES = 1 << 22


@dataclass(frozen=True)
class Checkpoint(ModelFiles):
    """A transformer on the Hugging Face hub or in a folder. Any worker can get its files from this."""

    digest: str
    """The digest of the files' content, so that a changed model is never taken for the old one."""
    location: Location | None = None
    """The model's folder, or None for a model on the hub."""
    revision: str | None = None
    has_shipped_delta: bool = False
    """Whether this package's own fine-tuning is added to the weights."""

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
    def from_hub(cls, name: str, revision: str | None = None, has_shipped_delta: bool = False) -> "Checkpoint":
        folder = _hub_folder(name, revision)
        deltas = [Location.of(SHIPPED / DELTA_FILE)] if has_shipped_delta else []
        files_digest = _files_digest(Location.of(folder), *deltas)
        return cls(name, files_digest, revision=folder.name, has_shipped_delta=has_shipped_delta)._checked()

    def _checked(self) -> "Checkpoint":
        if not _has_config_and_weights(self.folder):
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

    @property
    def delta_file(self) -> Path | None:
        return SHIPPED / DELTA_FILE if self.has_shipped_delta else super().delta_file

    def copy_to(self, target: Location, weights: bool = True) -> None:
        _copy_model(Location.of(self.folder), target, weights)
        if weights and self.has_shipped_delta:
            Location.of(SHIPPED / DELTA_FILE).copy_to(target / DELTA_FILE)


def _model_files(folder: Location) -> list[str]:
    """The names of the files that are safe to copy."""
    names = [entry.name for entry in folder.children() if not entry.is_folder]
    safe = sorted(name for name in names if any(Path(name).match(pattern) for pattern in _SAFE_FILES))
    if (folder / _POOLING_FILE).exists():
        safe.append(_POOLING_FILE)
    return safe


def _copy_model(source: Location, target: Location, weights: bool = True) -> None:
    for name in _model_files(source):
        if weights or ".safetensors" not in name:
            (source / name).copy_to(target / name)


def _files_digest(folder: Location, *others: Location) -> str:
    files = [folder / name for name in _model_files(folder)]
    return digest(*sorted(_sha256(file) for file in [*files, *others]))


def _sha256(file: Location) -> str:
    hashed = hashlib.sha256()
    with file.open() as stream:
        while block := stream.read(_HASH_BLOCK_BYTES):
            hashed.update(block)
    return hashed.hexdigest()


def _has_config_and_weights(folder: Path) -> bool:
    return (folder / "config.json").exists() and any(folder.glob("model*.safetensors"))


def _has_tokenizer(folder: Path) -> bool:
    return any(any(folder.glob(name)) for name in ("tokenizer.json", "vocab.*", "*.model"))


@cache
def _hub_folder(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils.tqdm import disable_progress_bars

    cached = try_to_load_from_cache(name, "config.json", revision=revision)
    if isinstance(cached, str):
        folder = Path(cached).parent
        if _has_config_and_weights(folder) and _has_tokenizer(folder):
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
    """Copy a model from an object store into this machine's cache, unless it is already there."""
    from huggingface_hub import cached_assets_path

    folder = Path(cached_assets_path("entail", subfolder=files_digest))
    if _files_digest(Location.of(folder)) != files_digest:
        _copy_model(location, Location.of(folder))
    return folder
