"""COLIEE's metric: precision, recall and F1, micro-averaged over all cases."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from entail_core.cases import Case


@dataclass(frozen=True)
class Counts:
    right: int = 0
    """Paragraphs that were selected and do entail: the true positives."""
    given: int = 0
    """Paragraphs that were selected."""
    wanted: int = 0
    """Paragraphs that are labelled as entailing."""

    @classmethod
    def of(cls, selected: Collection[str], entailing: Collection[str]) -> "Counts":
        return cls(len(set(selected) & set(entailing)), len(set(selected)), len(set(entailing)))

    @classmethod
    def of_flags(cls, selected: np.ndarray, entailing: np.ndarray) -> "Counts":
        """From a flag for each pair."""
        return cls(int((selected & entailing).sum()), int(selected.sum()), int(entailing.sum()))

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.right + other.right, self.given + other.given, self.wanted + other.wanted)

    @property
    def precision(self) -> float:
        return self.right / max(self.given, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.wanted, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.given + self.wanted, 1)

    def as_metrics(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, **vars(self)}


def measure(cases: Iterable[Case], answers: Mapping[str, Collection[str]]) -> Counts:
    """Count `answers`, as `Model.predict` gives them, against the cases that have labels."""
    labelled = ((case.case_id, case.entailing) for case in cases if case.entailing is not None)
    return sum((Counts.of(answers.get(case_id, ()), entailing) for case_id, entailing in labelled), Counts())
