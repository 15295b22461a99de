"""The default: a ranker sees every pair, and a fine-tuned cross-encoder reads only those still in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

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
from entail_core.signals.support import Support, right_and_wrong

CHEAP_SIGNALS = (Profile(), Overlap(), Bm25(), Context())
_USUAL_DEPTH, _USUAL_MARGIN = 8, 3.0
_SUPPORT_CASES = 1_200
_HELD_OUT_CASES = 48


class Cascade(Method):
    default_encoder: ClassVar[str] = "cross-encoder/ms-marco-MiniLM-L6-v2"
    default_tuning: ClassVar[Tuning] = Tuning(epochs=1, learning_rate=6e-5, batch_size=40, negatives=4)

    depth: PositiveInt | None = None
    """How many candidates the encoder reads. Unless it is given, only those in doubt are read."""
    margin: NonNegativeFloat | None = None
    words: PositiveInt = 70
    frozen: bool = False
    """Whether the encoder is used as it is."""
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
        return () if self.frozen else (HardNegatives(self.checkpoint, self.tuning, self._depth, self.words),)

    @property
    def uses_development(self) -> bool:
        return not self.frozen

    def fit(self, training: Training) -> Model:
        learned = [
            kind.fit(training.cases) for kind, used in ((Lexicon, self.lexicon), (History, self.history)) if used
        ]
        inputs = (*self.fixed_signals(), *learned)
        further = [name for signal in self._further_signals for name in signal.gives if not name.startswith("_")]
        ranking = (*inputs, Ranker.fit(training.pairs(inputs), further))
        judging = (*ranking, _fit_support(training, ranking))
        margin = _USUAL_MARGIN if self.margin is None and self.depth is None else self.margin
        checkpoint = next((training.encoders[recipe] for recipe in self.recipes()), self.checkpoint)
        reading = (
            *judging,
            Shortlist(depth=self._depth, margin=margin, words=self.words),
            CrossEncoder(checkpoint=checkpoint, shortlisted=True),
        )
        # An encoder is too sure of the cases that it was taught, so it is weighed on the others alone.
        read = training.pairs(reading) if self.frozen else training.development_pairs(reading)
        everything = read if self.frozen else read + training.core_pairs(judging)
        fusion = Fusion.fit(read, everything)
        rule = Threshold.for_expected_f1([fusion.compute_case(*pairs)["probability"] for pairs in everything])
        return Model.of(self.name, (*reading, fusion), "probability", rule)

    @property
    def _further_signals(self) -> list[Signal]:
        return [signal_class(kind.strip()).model_validate({}) for kind in self.signals.split("+") if kind.strip()]

    @property
    def _depth(self) -> int:
        return self.depth or _USUAL_DEPTH


@dataclass(frozen=True)
class HardNegatives(Recipe):
    """Each case is a list: its answers, and wrong paragraphs that a ranker takes for answers."""

    depth: int
    words: int

    @property
    def description(self) -> dict[str, object]:
        return {"unit": "passage"}

    def lesson(self, training: Training) -> FineTuneSpec:
        signals = (*CHEAP_SIGNALS, Ranker.fit(training.core_pairs(CHEAP_SIGNALS)))
        most = self.tuning.max_pairs and max(1, self.tuning.max_pairs // (self.tuning.negatives + 1))
        taught = self._sample(training.core_pairs(signals), most)
        held_out = self._sample(training.development_pairs(signals), _HELD_OUT_CASES)
        return FineTuneSpec(self.checkpoint, self.tuning, taught, held_out, listwise=True)

    def _sample(self, cases: Sequence[CaseColumns], most: int | None) -> Sample:
        generator = np.random.default_rng(self.tuning.seed)
        chosen = [
            (case, indices)
            for case, columns in cases
            if (indices := self._choose(case.labels, columns["ranker"], generator))
        ]
        kept = [chosen[index] for index in generator.permutation(len(chosen))[:most]]
        lists = []
        for case, indices in sorted(kept, key=lambda item: (item[0].decision_digest, item[0].fragment)):
            texts = [case.paragraphs[index][slice(*passage(case, index, self.words))] for index in indices]
            lists.append([Example(case.fragment, t, case.labels[i]) for i, t in zip(indices, texts, strict=True)])
        return Sample(lists)

    def _choose(self, labels: list[bool], ranker: np.ndarray, generator: np.random.Generator) -> list[int]:
        """Nothing for a case whose answers the ranker misses: its label is too often wrong."""
        best = np.argsort(-ranker, kind="stable")[: max(self.depth, self.tuning.negatives) + 4].tolist()
        right, wrong = [i for i in best if labels[i]], [i for i in best if not labels[i]]
        wrong.sort(key=lambda index: -ranker[index] - 0.7 * generator.gumbel())
        return right[:3] + wrong[: self.tuning.negatives] if right and wrong else []


def _fit_support(training: Training, ranking: Sequence[Signal]) -> Support:
    cases = sorted(training.cases, key=lambda case: case.text_digest)[:_SUPPORT_CASES]
    return Support.fit(Training(list(map(CaseFeatures, right_and_wrong(cases)))).pairs(ranking))
