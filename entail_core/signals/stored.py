"""Fields that a model folder keeps in files of their own, beside model.json.

They are written and read through the `ModelFolder` in pydantic's context. Without one they serialise as digests.
"""

import hashlib
import re
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo
from safetensors import SafetensorError
from safetensors.numpy import load, save

from entail_core.encoder.checkpoint import Checkpoint
from entail_core.storage.location import Location


@dataclass(frozen=True)
class ModelFolder:
    location: Location
    copy_hub_models: bool = True
    """Whether an encoder from the hub is copied into the folder, or only named there."""

    def file(self, name: Any) -> Location:
        """The name may come from someone else's model.json, so it must not lead out of the folder."""
        if not (isinstance(name, str) and re.fullmatch(r"\w[\w.-]*", name)):
            raise ValueError(f"{name!r} is not a name inside the model folder")
        return self.location / name


def _write_checkpoint(checkpoint: Checkpoint, info: SerializationInfo) -> str | dict[str, Any]:
    folder: ModelFolder | None = info.context
    if folder is None:
        return checkpoint.digest
    if checkpoint.location is None and not folder.copy_hub_models:
        return {"hub": checkpoint.name, "revision": checkpoint.revision, "delta": checkpoint.has_shipped_delta}
    name = f"encoder-{checkpoint.digest}"
    checkpoint.copy_to(folder.file(name))
    return {"folder": name}


def _read_checkpoint(value: Any, info: ValidationInfo) -> Checkpoint:
    if isinstance(value, Checkpoint):
        return value
    if not isinstance(value, dict) or info.context is None:
        raise ValueError("expected an encoder's folder or hub name")
    if "hub" in value:
        return Checkpoint.from_hub(str(value["hub"]), value.get("revision"), bool(value.get("delta")))
    return Checkpoint.find(info.context.file(value.get("folder")))


def _write_arrays(arrays: dict[str, np.ndarray], info: SerializationInfo) -> str:
    content = save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
    name = f"array-{hashlib.sha256(content).hexdigest()[:20]}.safetensors"
    if info.context:
        info.context.file(name).write(content)
    return name


def _read_arrays(value: Any, info: ValidationInfo) -> dict[str, np.ndarray]:
    if isinstance(value, dict) and all(isinstance(array, np.ndarray) for array in value.values()):
        return value
    if info.context is None:
        raise ValueError("expected an array")
    try:
        return load(info.context.file(value).read())
    except SafetensorError as error:
        raise ValueError(f"{value} is damaged") from error


def _write_array(array: np.ndarray, info: SerializationInfo) -> str:
    return _write_arrays({"array": array}, info)


def _read_array(value: Any, info: ValidationInfo) -> np.ndarray:
    if isinstance(value, np.ndarray):
        return value
    arrays = _read_arrays(value, info)
    if "array" not in arrays:
        raise ValueError(f"{value} is damaged")
    return arrays["array"]


STORED_NAME = re.compile(r"encoder-[0-9a-f]{20}|array-[0-9a-f]{20}\.safetensors")
StoredArray = Annotated[np.ndarray, PlainValidator(_read_array), PlainSerializer(_write_array)]
StoredArrays = Annotated[dict[str, np.ndarray], PlainValidator(_read_arrays), PlainSerializer(_write_arrays)]
StoredCheckpoint = Annotated[Checkpoint, PlainValidator(_read_checkpoint), PlainSerializer(_write_checkpoint)]
