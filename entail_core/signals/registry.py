"""Find a signal's class by its kind. A model folder names only kinds, so it cannot bring code of its own."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from entail_core import entry_points
from entail_core.errors import PluginError
from entail_core.signals.base import Signal
from entail_core.signals.bm25 import Bm25
from entail_core.signals.context import Context
from entail_core.signals.contradiction import BestParagraph, Contradiction
from entail_core.signals.cross_encoder import CrossEncoder, EncoderProbability
from entail_core.signals.fusion import EncoderVerdict, Fusion
from entail_core.signals.history import History
from entail_core.signals.lexicon import Lexicon
from entail_core.signals.llm_choice import LlmChoice
from entail_core.signals.llm_fusion import LlmFusion, RelativeScore
from entail_core.signals.overlap import Overlap
from entail_core.signals.phrases import MultiWordTokens, NounPhrases, Similarity
from entail_core.signals.profile import Profile
from entail_core.signals.ranker import Ranker
from entail_core.signals.sentence_pairs import SentencePairCounts, SentencePairs, Vote
from entail_core.signals.shortlist import Shortlist
from entail_core.signals.support import Support
from entail_core.signals.svm import Svm
from entail_core.signals.vectors import EmbeddingCosine, SentenceVectors, WordVectors

_BUILT_IN: tuple[type[Signal], ...] = (
    BestParagraph,
    Bm25,
    Context,
    Contradiction,
    CrossEncoder,
    EmbeddingCosine,
    EncoderProbability,
    EncoderVerdict,
    Fusion,
    History,
    Lexicon,
    LlmChoice,
    LlmFusion,
    MultiWordTokens,
    NounPhrases,
    Overlap,
    Profile,
    Ranker,
    RelativeScore,
    SentencePairCounts,
    SentencePairs,
    SentenceVectors,
    Shortlist,
    Similarity,
    Support,
    Svm,
    Vote,
    WordVectors,
)


def _kind_of(signal_class: type[Signal]) -> Any:
    return signal_class.model_fields["kind"].default


_BY_KIND = {_kind_of(signal_class): signal_class for signal_class in _BUILT_IN}


def signal_class(kind: str) -> type[Signal]:
    found = entry_points.find("signals", kind, _BY_KIND)
    if found is None:
        raise PluginError(
            f"no installed package has a signal of the kind {kind!r}: install the plugin that declares it "
            "in the entry-point group entail.signals, or upgrade entail"
        )
    if not (isinstance(found, type) and issubclass(found, Signal) and _kind_of(found) == kind):
        raise PluginError(f"the entry point {kind!r} in entail.signals must name a Signal whose kind is {kind!r}")
    return found


def _by_its_kind(value: Any, info: ValidationInfo) -> Signal:
    if isinstance(value, Signal):
        # Otherwise the saved model would not load, or would load as another signal.
        if type(value) is not signal_class(value.kind):
            raise PluginError(f"{type(value).__name__} needs a kind of its own: {value.kind!r} is another signal's")
        return value
    if not (isinstance(value, dict) and isinstance(value.get("kind"), str)):
        raise ValueError("a signal needs a kind")
    return signal_class(value["kind"]).model_validate(value, context=info.context)


AnySignal = Annotated[SerializeAsAny[Signal], BeforeValidator(_by_its_kind)]
