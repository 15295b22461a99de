"""Rabelo, Kim and Goebel (2019): phrase similarity and BERT together, and each component alone."""

from collections.abc import Sequence
from itertools import product
from typing import ClassVar

import numpy as np

from entail_core.encoder.checkpoint import Checkpoint
from entail_core.evaluation.metrics import Counts
from entail_core.methods.base import BERT, SENTENCE_MODEL, PaperMethod, Training
from entail_core.methods.model import Model
from entail_core.methods.sampled_pairs import SampledPairs
from entail_core.methods.selection import SimilarityAndBert
from entail_core.signals.base import CaseColumns, Signal
from entail_core.signals.cross_encoder import CrossEncoder, EncoderProbability
from entail_core.signals.phrases import MultiWordTokens, NounPhrases, Similarity
from entail_core.signals.vectors import EmbeddingCosine, SentenceVectors

_THRESHOLDS_TRIED = np.arange(1, 21) / 20
_CONFIDENCES_TRIED = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


class _Component(PaperMethod):
    """One of the system's scores alone, against a bare threshold, as in the paper's Table 4."""

    def signals(self, training: Training) -> Sequence[Signal]:
        return self.fixed_signals()

    def fit(self, training: Training) -> Model:
        signals = self.signals(training)
        column = signals[-1].gives[0]
        return Model.of(self.name, signals, column, self.bare_threshold(training, signals, column))


class MultiWordTokensAlone(_Component):
    paper_threshold: ClassVar[float] = 0.27

    def fixed_signals(self) -> Sequence[Signal]:
        return (MultiWordTokens(),)


class NounPhrasesAlone(_Component):
    paper_threshold: ClassVar[float] = 0.33

    def fixed_signals(self) -> Sequence[Signal]:
        return (NounPhrases(),)


class EmbeddingAlone(_Component):
    paper_threshold: ClassVar[float] = 0.78
    sentence_model: str = SENTENCE_MODEL

    def fixed_signals(self) -> Sequence[Signal]:
        return (SentenceVectors(checkpoint=Checkpoint.find(self.sentence_model)), EmbeddingCosine())


class BertAlone(_Component):
    paper_threshold: ClassVar[float] = 0.5
    default_encoder: ClassVar[str] = BERT

    def recipes(self) -> Sequence[SampledPairs]:
        return (SampledPairs(self.checkpoint, self.tuning, "paragraph"),)

    def signals(self, training: Training) -> Sequence[Signal]:
        (recipe,) = self.recipes()
        return (*self.fixed_signals(), CrossEncoder(checkpoint=training.encoders[recipe]), EncoderProbability())


class Ua(BertAlone):
    paper_threshold: ClassVar[float] = 0.30
    min_bert: float = 0.5

    def fixed_signals(self) -> Sequence[Signal]:
        return (MultiWordTokens(), NounPhrases(), Similarity())

    def fit(self, training: Training) -> Model:
        signals = self.signals(training)
        rule = SimilarityAndBert(threshold=self.fixed_threshold, min_bert=self.min_bert)
        if self.fitted:
            rule = _grid_search(rule, training.development_pairs(signals))
        return Model.of(self.name, signals, "similarity", rule)


def _grid_search(paper_rule: SimilarityAndBert, development: Sequence[CaseColumns]) -> SimilarityAndBert:
    rules = [paper_rule]  # It comes first, so it wins a tie.
    for threshold, min_bert in product(_THRESHOLDS_TRIED.tolist(), _CONFIDENCES_TRIED):
        rules.append(SimilarityAndBert(threshold=threshold, min_bert=min_bert))
    return max(rules, key=lambda rule: _f1(rule, development))


def _f1(rule: SimilarityAndBert, pairs: Sequence[CaseColumns]) -> float:
    selected = np.concatenate([rule.select(columns["similarity"], columns) for _, columns in pairs])
    return Counts.of_flags(selected, np.concatenate([case.labels for case, _ in pairs])).f1
