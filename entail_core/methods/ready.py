"""Models that need no training by the user."""

import json

from entail_core.encoder.checkpoint import SHIPPED, Checkpoint
from entail_core.errors import ModelError
from entail_core.methods.base import Training
from entail_core.methods.bm25 import Baseline
from entail_core.methods.cascade import CHEAP_SIGNALS
from entail_core.methods.model import MODEL_FILE, Model
from entail_core.methods.selection import Threshold
from entail_core.signals.cross_encoder import CrossEncoder
from entail_core.signals.fusion import EncoderVerdict
from entail_core.signals.ranker import Ranker
from entail_core.signals.shortlist import Shortlist
from entail_core.storage.digest import digest
from entail_core.storage.location import Location, PathLike

RERANKER_DEPTH = 20
"""How many of a case's candidates are read by a reranker that the user brings."""


def load_model(name: PathLike = "default", *, depth: int | None = None) -> Model:
    """`default`, `bm25`, a saved model's folder, or a Hugging Face reranker by hub name or folder.

    With `depth`, the encoder reads that many of each case's candidates.
    """
    model = _load(name)
    if depth is None:
        return model
    if depth < 1 or not any(isinstance(signal, Shortlist) for signal in model.signals):
        raise ModelError(f"{model.method} has no shortlist that could be {depth} deep")
    signals = list(model.signals)
    for index, signal in enumerate(signals):
        if isinstance(signal, Shortlist):
            signals[index] = Shortlist(depth=depth, words=signal.words)
    return Model.of(model.method, signals, model.score_column, model.rule)


def find_encoder(name: PathLike) -> Checkpoint:
    """`default` is the shipped model's own, which has been fine-tuned on case law."""
    if name != "default":
        return Checkpoint.find(name)
    return next(signal.checkpoint for signal in _load(name).signals if isinstance(signal, CrossEncoder))


def _load(name: PathLike) -> Model:
    if name == "default":
        return Model.load(SHIPPED)
    if name == "bm25":
        return Baseline(name="bm25").fit(Training(()))
    location = Location.of(name)
    if (location / MODEL_FILE).exists():
        return Model.load(location)
    if isinstance(name, str) and "/" not in name and not location.exists():
        raise ModelError(f"no model {name!r}: give default, bm25, a model folder, or a hub name such as owner/model")
    return _reranker(Checkpoint.find(name).require_classifier())


def model_identity(name: PathLike) -> str:
    """A digest that changes when the model does, but costs no download and reads no weights."""
    if name == "bm25":
        return digest(name)
    location = Location.of(SHIPPED if name == "default" else name)
    if (location / MODEL_FILE).exists():
        return digest((location / MODEL_FILE).read())
    if location.is_folder():
        return digest(sorted(location.children()))
    return digest(name)


def _reranker(checkpoint: Checkpoint) -> Model:
    """A model in which the given cross-encoder alone orders the shipped ranker's best candidates."""
    shipped = json.loads((SHIPPED / MODEL_FILE).read_bytes())["signals"]
    signals = (
        *CHEAP_SIGNALS,
        Ranker.model_validate(next(signal for signal in shipped if signal["kind"] == "ranker")),
        Shortlist(depth=RERANKER_DEPTH),
        CrossEncoder(checkpoint=checkpoint, shortlisted=True),
        EncoderVerdict(),
    )
    return Model(method=checkpoint.name, signals=signals, score_column="probability", rule=Threshold(at_least=1))
