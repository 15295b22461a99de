"""Find and copy a transformer's files. This module does not import torch, so the driver can use it cheaply."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from entail_core.encoder.model_files import DELTA_FILE, ModelFiles
from entail_core.encoder.prompts import ANSWERS_FILE, PROMPT_FILE, prompt_from_file, prompt_implied_by_name
from entail_core.encoder.weight_files import (
    PICKLED,
    SAFETENSORS,
    is_weights_or_index,
    missing_weight_file,
    weight_files,
)
from entail_core.errors import ModelError, first_line
from entail_core.storage.digest import digest
from entail_core.storage.location import Location, PathLike

SHIPPED = Path(__file__).parent.parent / "weights"
# Python files are never fetched or copied.
_DATA_FILES = ("*.json", "*.txt", "*.model", DELTA_FILE)
_CHAT_TEMPLATES = "*.jinja"
_MORE_CHAT_TEMPLATES = "additional_chat_templates"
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
            return cls(str(location), _files_digest(str(location), location), location)._checked()
        if isinstance(source, str) and _HUB_NAME.fullmatch(source):
            return cls.from_hub(source)
        raise ModelError(f"no model at {location}: give a folder, or a hub name such as owner/model")

    @classmethod
    def from_hub(cls, name: str, revision: str | None = None, has_shipped_delta: bool = False) -> "Checkpoint":
        folder = _hub_folder(name, revision)
        deltas = [Location.of(SHIPPED / DELTA_FILE)] if has_shipped_delta else []
        files_digest = _files_digest(name, Location.of(folder), *deltas)
        return cls(name, files_digest, revision=folder.name, has_shipped_delta=has_shipped_delta)._checked()

    def _checked(self) -> "Checkpoint":
        if fault := _incompleteness(self.folder):
            raise ModelError(f"{self.name} {fault}")
        if self.is_causal:
            prompt_from_file(self)  # A faulty file must fail here, on the driver.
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
        if prompt := prompt_implied_by_name(self):  # The copy has another name.
            (target / PROMPT_FILE).write(prompt.as_file())


@dataclass(frozen=True)
class _Unfetched(ModelFiles):
    """Reads a model's JSON files where they are, which may be on an object store."""

    location: Location

    def read_file(self, name: str) -> bytes | None:
        file = self.location / name
        return file.read() if file.exists() else None


def _model_files(folder: Location) -> list[str]:
    """The names of the files that make up the model."""
    names = [entry.name for entry in folder.children() if not entry.is_folder]
    files = [name for name in names if any(Path(name).match(pattern) for pattern in _DATA_FILES)]
    nested = [_POOLING_FILE]
    # Other models have no use for a chat template, so it stays out of their digests.
    if _Unfetched(str(folder), folder).is_causal:
        more = [f"{_MORE_CHAT_TEMPLATES}/{entry.name}" for entry in (folder / _MORE_CHAT_TEMPLATES).children()]
        files += [name for name in names + more if Path(name).match(_CHAT_TEMPLATES)]
        nested.append(ANSWERS_FILE)
    return files + weight_files(names) + [name for name in nested if (folder / name).exists()]


def _copy_model(source: Location, target: Location, weights: bool = True) -> None:
    for name in _model_files(source):
        if weights or not is_weights_or_index(name):
            (source / name).copy_to(target / name)


def _files_digest(model_name: str, folder: Location, *others: Location) -> str:
    """It covers what `Checkpoint.copy_to` writes, so a copy has the same digest."""
    files = [folder / name for name in _model_files(folder)]
    hashes = [_sha256(file) for file in [*files, *others]]
    if prompt := prompt_implied_by_name(_Unfetched(model_name, folder)):
        hashes.append(hashlib.sha256(prompt.as_file()).hexdigest())
    return digest(*sorted(hashes))


def _sha256(file: Location) -> str:
    hashed = hashlib.sha256()
    with file.open() as stream:
        while block := stream.read(_HASH_BLOCK_BYTES):
            hashed.update(block)
    return hashed.hexdigest()


def _incompleteness(folder: Path) -> str | None:
    """What the model lacks, as the rest of a sentence about it."""
    if not (folder / "config.json").exists():
        if (folder / "adapter_config.json").exists():
            return "is only an adapter: merge it into its base model with peft's merge_and_unload, and give that"
        return "is no model: it has no config.json"
    if missing := missing_weight_file(folder):
        return f"is not whole: it lacks {missing}. If its download or copy was interrupted, repeat that"
    if not any(any(folder.glob(name)) for name in ("tokenizer.json", "vocab.*", "*.model")):
        return "has no tokenizer files"
    return None


@cache
def _hub_folder(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils.tqdm import disable_progress_bars

    def download(*more_patterns: str, offline: bool = False) -> Path:
        patterns = [*_DATA_FILES, _CHAT_TEMPLATES, *more_patterns]
        return Path(snapshot_download(name, revision=revision, allow_patterns=patterns, local_files_only=offline))

    cached = try_to_load_from_cache(name, "config.json", revision=revision)
    if isinstance(cached, str) and not _incompleteness(folder := Path(cached).parent):
        if not ModelFiles(str(folder)).is_causal:
            return folder
        # Only the hub's list of files, which its client keeps, shows whether a chat template is still to come.
        with suppress(FileNotFoundError):
            return download(offline=True)
    try:
        with disable_progress_bars():
            folder = download(SAFETENSORS)
            return download(PICKLED) if missing_weight_file(folder) else folder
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
    if _files_digest(str(location), Location.of(folder)) != files_digest:
        _copy_model(location, Location.of(folder))
    return folder
