"""Which of a model's files hold its weights, and whether they are all there."""

import json
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

SAFETENSORS = "model*.safetensors"
PICKLED = "pytorch_model*.bin"
"""Read only by torch's restricted unpickler, which builds tensors and runs no code of the file's."""
_SINGLE_FILES = ("model.safetensors", "pytorch_model.bin")
_SHARD = re.compile(r"-\d+-of-\d+\.")


def weight_files(names: Iterable[str]) -> list[str]:
    """The weights among a folder's files. Pickled ones count only where there are no safetensors."""
    ordered = sorted(names)
    safetensors = [name for name in ordered if fnmatchcase(name, SAFETENSORS)]
    return safetensors or [name for name in ordered if fnmatchcase(name, PICKLED)]


def local_weight_files(folder: Path) -> list[str]:
    # In the hub's cache a file is a link, which may outlive its content.
    return weight_files(file.name for file in folder.iterdir() if file.is_file())


def single_weight_file(folder: Path) -> Path | None:
    """The one file with all the weights, or None if they are in shards."""
    return next((folder / name for name in local_weight_files(folder) if name in _SINGLE_FILES), None)


def missing_weight_file(folder: Path) -> str | None:
    """The name of a file without which the weights are not whole, if there is one."""
    if single_weight_file(folder):
        return None
    present = local_weight_files(folder)
    indexes = [f"{name}.index.json" for name in _SINGLE_FILES]
    if present:
        indexes = [index for index in indexes if Path(present[0]).suffix in index]
    index = next((folder / name for name in indexes if (folder / name).exists()), None)
    if index is None:
        has_shards = any(_SHARD.search(name) for name in present)
        return indexes[0] if has_shards else " or ".join(_SINGLE_FILES)
    try:
        shards = set(json.loads(index.read_bytes())["weight_map"].values())
    except (AttributeError, KeyError, TypeError, ValueError):
        return f"a readable {index.name}"
    return min(map(str, shards.difference(present)), default=None)


def is_weights_or_index(name: str) -> bool:
    return ".safetensors" in name or fnmatchcase(name, PICKLED + "*")
