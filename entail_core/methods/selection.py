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
    """The best `at_least` candidates, and any other that passes every test that is set. With no test, no other."""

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
        """A candidate raises the expected micro F1 just when its probability is over half of that F1 at its best
        (Lipton, Elkan and Naryanaswamy, 2014). Every case keeps its best."""
        rule, flat = cls(at_least=1), np.concatenate(probabilities)
        forced = np.concatenate([rule.select(own, {}) for own in probabilities])
        free = -np.sort(-flat[~forced])
        hits = flat[forced].sum() + np.append(0, np.cumsum(free))
        return cls(threshold=float((hits / (forced.sum() + np.arange(len(hits)) + flat.sum())).max()), at_least=1)

    def select(self, scores: Floats, columns: Columns) -> Mask:
        rank = ranks(scores)
        passing = np.full(len(scores), self.has_a_test)
        if self.threshold is not None:
            passing &= scores >= self.threshold
        if self.margin is not None:
            passing &= scores >= scores.max() - self.margin
        return (rank <= self.at_least) | (passing & (rank <= (self.at_most or len(scores))))

    @classmethod
    def for_best_f1(cls, scores: Sequence[Floats], labels: Sequence[Sequence[bool]]) -> "Threshold":
        """The bare threshold that gives the best micro F1 on these cases."""
        order = np.argsort(-np.concatenate(scores), kind="stable")
        score, right = np.concatenate(scores)[order], np.concatenate(labels)[order]
        # Entry k is for admitting the best k candidates. No threshold can part equal scores.
        f1 = 2 * np.append(0, np.cumsum(right)) / np.maximum(np.arange(len(score) + 1) + right.sum(), 1)
        f1[1:-1][score[:-1] == score[1:]] = -1
        count = int(np.argmax(f1))
        return cls(threshold=float(score[count - 1 : count + 1].mean()) if count else None)


class SimilarityAndBert(Rule):
    """Algorithm 1 of Rabelo, Kim and Goebel (2019)."""

    kind: Literal["similarity_and_bert"] = "similarity_and_bert"
    needs: ClassVar[tuple[str, ...]] = ("confidence",)
    threshold: float
    min_bert: float
    at_most: PositiveInt = 2
    at_least: NonNegativeInt = Field(1, exclude_if=lambda count: count == 1)
    """Made up from the best of the rest. The paper's value is not stored, so models keep their fingerprints."""

    def select(self, scores: Floats, columns: Columns) -> Mask:
        best_first = np.argsort(-scores, kind="stable")
        chosen = [index for index in best_first[: self.at_most] if scores[index] >= self.threshold]
        favourite = np.argmax(columns["confidence"])
        if columns["confidence"][favourite] >= self.min_bert and favourite not in chosen:
            chosen = [*chosen[: self.at_most - 1], favourite]
        selected = np.zeros(len(scores), dtype=bool)
        rest = [index for index in best_first if index not in chosen]
        selected[chosen + rest[: max(self.at_least - len(chosen), 0)]] = True
        return selected


AnyRule = Annotated[Threshold | SimilarityAndBert, Field(discriminator="kind")]


def chosen_rule(own: AnyRule | None, choices: Mapping[str, Any]) -> AnyRule:
    """The rule that a user's flags set. `at_least` alone changes only that in the model's `own` rule."""
    settings = {"at_most" if name == "top" else name: value for name, value in choices.items()}
    if own is None or set(settings) != {"at_least"}:
        own = Threshold(at_least=1)
    elif isinstance(own, Threshold) and not own.has_a_test and own.at_least and not settings["at_least"]:
        settings["at_most"] = own.at_least  # Its best N are all that this rule selects.
    try:
        rule = type(own)(**own.model_dump() | settings)
    except ValidationError as error:
        raise SettingError(f"the rule's {first_problem(error)}") from error
    if rule.at_least > (rule.at_most or rule.at_least):
        raise SettingError(f"no rule can select at least {rule.at_least} and at most {rule.at_most}")
    return rule
