"""The per-case rules that turn scores into answers."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, ValidationError

from entail_core.errors import SettingError
from entail_core.settings import Settings, first_problem
from entail_core.signals.base import Columns
from entail_core.text.terms import Floats, Ints

Mask = NDArray[np.bool_]


def ranks(scores: Floats) -> Ints:
    """1 for the best. A tie goes to the earlier paragraph."""
    return np.argsort(np.argsort(-scores, kind="stable")) + 1


class Rule(Settings):
    needs: ClassVar[tuple[str, ...]] = ()
    """The columns that it reads beside the score."""

    @abstractmethod
    def select(self, scores: Floats, columns: Columns) -> Mask: ...


class Threshold(Rule):
    """Selects the best `at_least` candidates, and any other that passes all of `threshold`, `margin` and `at_most`.

    If none of those three tests is set, it selects only the best `at_least`.
    """

    kind: Literal["threshold"] = "threshold"
    threshold: float | None = None
    margin: NonNegativeFloat | None = None
    """How far a score may lie below the case's best."""
    at_least: NonNegativeInt = 0
    at_most: PositiveInt | None = None

    @property
    def has_a_test(self) -> bool:
        return (self.threshold, self.margin, self.at_most) != (None, None, None)

    @classmethod
    def for_expected_f1(cls, probabilities: Sequence[Floats]) -> "Threshold":
        """The rule with the best expected micro F1, in which every case keeps its best candidate.

        A candidate raises the expected F1 just when its probability is over half of the best F1 that can be had
        (Lipton, Elkan and Naryanaswamy, 2014).
        """
        everything = np.concatenate(probabilities)
        is_case_best = np.concatenate([ranks(case_probabilities) == 1 for case_probabilities in probabilities])
        others_best_first = -np.sort(-everything[~is_case_best])
        # Entry k is for selecting each case's best, and the best k of the others.
        expected_hits = everything[is_case_best].sum() + np.append(0, np.cumsum(others_best_first))
        selected_count = is_case_best.sum() + np.arange(len(expected_hits))
        half_of_f1 = expected_hits / (selected_count + everything.sum())
        return cls(threshold=float(half_of_f1.max()), at_least=1)

    def select(self, scores: Floats, columns: Columns) -> Mask:
        rank = ranks(scores)
        passing = np.full(len(scores), self.has_a_test)
        if self.threshold is not None:
            passing &= scores >= self.threshold
        if self.margin is not None:
            passing &= scores >= scores.max() - self.margin
        if self.at_most is not None:
            passing &= rank <= self.at_most
        return passing | (rank <= self.at_least)

    @classmethod
    def for_best_f1(cls, scores: Sequence[Floats], labels: Sequence[Sequence[bool]]) -> "Threshold":
        """The bare threshold that gives the best micro F1 on these cases."""
        all_scores = np.concatenate(scores)
        order = np.argsort(-all_scores, kind="stable")
        sorted_scores = all_scores[order]
        sorted_labels = np.concatenate(labels)[order]
        # Entry k is for selecting the best k candidates.
        hits = np.append(0, np.cumsum(sorted_labels))
        f1 = 2 * hits / np.maximum(np.arange(len(hits)) + sorted_labels.sum(), 1)
        # No threshold can part equal scores.
        ties_with_next = sorted_scores[:-1] == sorted_scores[1:]
        f1[1:-1][ties_with_next] = -1
        count = int(np.argmax(f1))
        if count == 0:
            return cls(threshold=None)
        # Halfway between the last score that is selected and the first that is not.
        return cls(threshold=float(sorted_scores[count - 1 : count + 1].mean()))


class SimilarityAndBert(Rule):
    """Algorithm 1 of Rabelo, Kim and Goebel (2019)."""

    kind: Literal["similarity_and_bert"] = "similarity_and_bert"
    needs: ClassVar[tuple[str, ...]] = ("confidence",)
    threshold: float
    min_bert: float
    at_most: PositiveInt = 2
    at_least: NonNegativeInt = Field(1, exclude_if=lambda count: count == 1)
    """The best of the rest fill any shortfall. The paper's 1 is not stored, so models keep their fingerprints."""

    def select(self, scores: Floats, columns: Columns) -> Mask:
        best_first = np.argsort(-scores, kind="stable")
        chosen = [index for index in best_first[: self.at_most] if scores[index] >= self.threshold]
        favourite = np.argmax(columns["confidence"])
        if columns["confidence"][favourite] >= self.min_bert and favourite not in chosen:
            chosen = [*chosen[: self.at_most - 1], favourite]
        shortfall = max(self.at_least - len(chosen), 0)
        rest = [index for index in best_first if index not in chosen]
        selected = np.zeros(len(scores), dtype=bool)
        selected[chosen + rest[:shortfall]] = True
        return selected


AnyRule = Annotated[Threshold | SimilarityAndBert, Field(discriminator="kind")]


def chosen_rule(model_rule: AnyRule | None, choices: Mapping[str, Any]) -> AnyRule:
    """The rule that a user's flags set. `at_least` alone adjusts the model's rule, and any other flag replaces it."""
    settings = {("at_most" if name == "top" else name): value for name, value in choices.items()}
    base: AnyRule = Threshold(at_least=1)
    if model_rule is not None and set(settings) == {"at_least"}:
        base = model_rule
        selects_only_its_best = isinstance(base, Threshold) and not base.has_a_test and base.at_least > 0
        if selects_only_its_best and not settings["at_least"]:
            settings["at_most"] = base.at_least  # Otherwise it would select nothing at all.
    try:
        rule = type(base)(**base.model_dump() | settings)
    except ValidationError as error:
        raise SettingError(f"the rule's {first_problem(error)}") from error
    if rule.at_most is not None and rule.at_least > rule.at_most:
        raise SettingError(f"no rule can select at least {rule.at_least} and at most {rule.at_most}")
    return rule
