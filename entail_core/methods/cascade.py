"""The default: a ranker sees every pair, and a fine-tuned cross-encoder reads only those still in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from entail_core.cases import Case
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.spec import Example, FineTuneSpec, Sample, Tuning
from entail_core.methods.base import Method, Recipe, Training
from entail_core.methods.model import Model
from entail_core.methods.selection import Threshold
from entail_core.signals.base import CaseColumns, CaseFeatures, Signal, chain
from entail_core.signals.bm25 import Bm25
from entail_core.signals.context import Context
from entail_core.signals.cross_encoder import CrossEncoder
from entail_core.signals.fusion import Fusion
from entail_core.signals.history import History
from entail_core.signals.lexicon import Lexicon
from entail_core.signals.overlap import Overlap
from entail_core.signals.profile import Profile
from entail_core.signals.ranker import Ranker
from entail_core.signals.registry import signal_class
from entail_core.signals.shortlist import Shortlist, passage
from entail_core.signals.support import Support, support_training_cases

CHEAP_SIGNALS = (Profile(), Overlap(), Bm25(), Context())

_DEFAULT_DEPTH = 8
_DEFAULT_MARGIN = 3.0
"""In logits. A candidate this far behind has about a twentieth of the best one's share."""
_MAX_SUPPORT_CASES = 1_200
"""Bounds the time that `Support` takes to fit, as each case is scored again with wrong decisions."""
_MAX_DEVELOPMENT_LISTS = 48
"""A small sample is enough to show the trend of the loss."""

_EXTRA_CANDIDATES = 4
"""Training looks this much further down the ranking than it must, so that there are negatives to choose among."""
_MAX_POSITIVES = 3
"""Keeps the list short for a case that has many answers."""
_SAMPLING_TEMPERATURE = 0.7
"""Negatives are drawn from the ranker's softmax at this temperature. Under 1, it favours the hardest ones."""


class Cascade(Method):
    default_encoder: ClassVar[str] = "cross-encoder/ms-marco-MiniLM-L6-v2"
    default_tuning: ClassVar[Tuning] = Tuning(epochs=1, learning_rate=6e-5, batch_size=40, negatives=4)

    depth: PositiveInt | None = None
    """How many candidates the encoder reads. Unless it is given, only those in doubt are read."""
    margin: NonNegativeFloat | None = None
    """The encoder reads only the candidates within this many logits of the ranker's best."""
    words: PositiveInt = 70
    """The length of the passage that the encoder reads in each candidate."""
    frozen: bool = False
    """Whether the encoder is used as it is, without fine-tuning."""
    history: bool = True
    lexicon: bool = True
    signals: str = Field("", exclude_if=lambda kinds: not kinds)
    """The kinds of further signals for the ranker to weigh, with `+` between them."""

    @model_validator(mode="after")
    def _can_score(self) -> Self:
        if self.frozen:
            self.checkpoint.require_classifier()
        chain(self.fixed_signals())  # A missing plugin or column must fail before any work.
        return self

    def fixed_signals(self) -> Sequence[Signal]:
        return (*CHEAP_SIGNALS, *self._further_signals)

    def recipes(self) -> Sequence[Recipe]:
        if self.frozen:
            return ()
        return (HardNegatives(self.checkpoint, self.tuning, self._depth, self.words),)

    @property
    def uses_development(self) -> bool:
        return not self.frozen

    def fit(self, training: Training) -> Model:
        ranking = self._fit_ranking(training)
        without_encoder = (*ranking, _fit_support(training, ranking))
        with_encoder = (
            *without_encoder,
            Shortlist(depth=self._depth, margin=self._margin, words=self.words),
            CrossEncoder(checkpoint=self._final_encoder(training), shortlisted=True),
        )
        if self.frozen:
            read = training.pairs(with_encoder)
            everything = read
        else:
            # An encoder is too sure of the cases that it was trained on, so it reads only the development cases.
            read = training.development_pairs(with_encoder)
            everything = read + training.core_pairs(without_encoder)
        fusion = Fusion.fit(read, everything)
        probabilities = [fusion.compute_case(case, columns)["probability"] for case, columns in everything]
        return Model.of(self.name, (*with_encoder, fusion), "probability", Threshold.for_expected_f1(probabilities))

    def _fit_ranking(self, training: Training) -> list[Signal]:
        """The ranker's input signals, and then the ranker."""
        inputs = list(self.fixed_signals())
        if self.lexicon:
            inputs.append(Lexicon.fit(training.cases))
        if self.history:
            inputs.append(History.fit(training.cases))
        further_columns = [
            name for signal in self._further_signals for name in signal.gives if not name.startswith("_")
        ]
        return [*inputs, Ranker.fit(training.pairs(inputs), further_columns)]

    def _final_encoder(self, training: Training) -> Checkpoint:
        if self.frozen:
            return self.checkpoint
        (recipe,) = self.recipes()
        return training.encoders[recipe]

    @property
    def _further_signals(self) -> list[Signal]:
        kinds = [kind.strip() for kind in self.signals.split("+")]
        return [signal_class(kind).model_validate({}) for kind in kinds if kind]

    @property
    def _depth(self) -> int:
        return self.depth or _DEFAULT_DEPTH

    @property
    def _margin(self) -> float | None:
        """A depth that is given alone means that every candidate down to it is read."""
        if self.margin is None and self.depth is None:
            return _DEFAULT_MARGIN
        return self.margin


@dataclass(frozen=True)
class HardNegatives(Recipe):
    """Each case is a list: its answers, and wrong paragraphs that a ranker takes for answers."""

    depth: int
    words: int

    @property
    def description(self) -> dict[str, object]:
        return {"unit": "passage"}

    def fine_tune_spec(self, training: Training) -> FineTuneSpec:
        signals = (*CHEAP_SIGNALS, Ranker.fit(training.core_pairs(CHEAP_SIGNALS)))
        max_lists = None
        if self.tuning.max_pairs is not None:
            pairs_per_list = self.tuning.negatives + 1
            max_lists = max(1, self.tuning.max_pairs // pairs_per_list)
        return FineTuneSpec(
            self.checkpoint,
            self.tuning,
            training=self._sample(training.core_pairs(signals), max_lists),
            development=self._sample(training.development_pairs(signals), _MAX_DEVELOPMENT_LISTS),
            listwise=True,
        )

    def _sample(self, cases: Sequence[CaseColumns], max_lists: int | None) -> Sample:
        generator = np.random.default_rng(self.tuning.seed)
        usable = []
        for case, columns in cases:
            if indices := self._choose_paragraphs(case.labels, columns["ranker"], generator):
                usable.append((case, indices))
        kept = [usable[index] for index in generator.permutation(len(usable))[:max_lists]]
        kept.sort(key=lambda item: (item[0].decision_digest, item[0].fragment))
        return Sample([[self._example(case, index) for index in indices] for case, indices in kept])

    def _choose_paragraphs(self, labels: list[bool], ranker: np.ndarray, generator: np.random.Generator) -> list[int]:
        """The indices of a case's list. It is empty if the ranker misses the answers, which are often wrong then."""
        candidate_count = max(self.depth, self.tuning.negatives) + _EXTRA_CANDIDATES
        candidates = np.argsort(-ranker, kind="stable")[:candidate_count].tolist()
        positives = [index for index in candidates if labels[index]]
        negatives = [index for index in candidates if not labels[index]]
        # To sort by score plus Gumbel noise is to sample from the softmax without replacement.
        negatives.sort(key=lambda index: -ranker[index] - _SAMPLING_TEMPERATURE * generator.gumbel())
        if not positives or not negatives:
            return []
        return positives[:_MAX_POSITIVES] + negatives[: self.tuning.negatives]

    def _example(self, case: Case, index: int) -> Example:
        start, end = passage(case, index, self.words)
        return Example(case.fragment, case.paragraphs[index][start:end], case.labels[index])


def _fit_support(training: Training, ranking: Sequence[Signal]) -> Support:
    # Sorting by digest gives an arbitrary sample that does not depend on the cases' order.
    sample = sorted(training.cases, key=lambda case: case.text_digest)[:_MAX_SUPPORT_CASES]
    features = [CaseFeatures(case) for case in support_training_cases(sample)]
    return Support.fit(Training(features).pairs(ranking))
