"""The contract between a method and the jobs that fit it."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from entail_core.model import Model
from entail_core.selection import Threshold
from entail_core.signals.base import Pairs, Settings, Sheet, Signal, chain, compute


@dataclass(frozen=True)
class Training:
    """All that a method may learn from."""

    sheets: Sequence[Sheet]

    def pairs(self, signals: Sequence[Signal]) -> list[Pairs]:
        return compute(chain(signals), self.sheets)


class Method(Settings):
    @abstractmethod
    def fit(self, training: Training) -> Model: ...


def fitted_rule(rule: Threshold, pairs: Sequence[Pairs], column: str) -> Threshold:
    return rule.fitted([each.columns[column] for each in pairs], [each.case.labels for each in pairs])
