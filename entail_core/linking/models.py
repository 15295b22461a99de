"""The two models that read a link: one finds the paragraph, and one asks whether it says so."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from entail_core.cases import Case
from entail_core.checks.contradicted import ELIGIBLE, Eligible, LikelySources
from entail_core.checks.examination import Examination
from entail_core.checks.verdict import Standard, Verdict, judge
from entail_core.errors import ModelError
from entail_core.methods.model import Model
from entail_core.signals.base import CaseFeatures, Step, chain, compute
from entail_core.signals.contradiction import hub_model, shipped_contradiction


@dataclass(frozen=True)
class LinkModels:
    ranking: Model
    standard: Standard
    problem: str | None = None
    """What to tell the user, if the model of entailment is missing."""

    @classmethod
    def around(cls, ranking: Model) -> "LinkModels":
        """A ranking model that needs no download gets no model of entailment.

        A failed download does not stop the work, as a machine without a network may hold only the ranking model.
        """
        standard = Standard(ranking.is_calibrated)
        if not ranking.uses_encoder:
            return cls(ranking, standard)
        entailment = shipped_contradiction()
        try:
            _ = hub_model(entailment.hub_name, entailment.revision).folder
        except ModelError as error:
            problem = (
                f"No citation was confirmed or checked for contradiction: {error}. "
                "Once the model is there, run again with --overwrite."
            )
            return cls(ranking, replace(standard, lacks_entailment=True), problem)
        return cls(ranking, replace(standard, entailment=entailment))

    @cached_property
    def steps(self) -> list[Step]:
        if self.standard.entailment is None:
            return self.ranking.steps
        sources = LikelySources(by=self.ranking.score_column)
        return chain([*self.ranking.signals, Eligible(), sources, self.standard.entailment])

    def features(self, case: Case, examined: Examination) -> CaseFeatures:
        features = CaseFeatures(case)
        for step in self.steps:
            if isinstance(step.signal, Eligible):
                features.results[step.key] = {ELIGIBLE: _eligible(case, examined)}
        return features

    def judge(self, examined: Sequence[Examination], features: Sequence[CaseFeatures]) -> list[Verdict]:
        computed = compute(self.steps, features)
        return [
            judge(examination, replace(scored, signals=columns), self.standard)
            for examination, scored, (_, columns) in zip(examined, self.ranking.decide(features), computed, strict=True)
        ]


def _eligible(case: Case, examined: Examination) -> np.ndarray:
    """The paragraphs that the citation names, or without a pinpoint all that speak for the court."""
    if not examined.claims_support:
        return np.zeros(len(case.paragraphs), bool)
    if examined.pinpoint:
        return np.isin(case.paragraph_ids, examined.named)
    return np.isin(case.paragraph_ids, list(examined.unmarked_dissents), invert=True)
