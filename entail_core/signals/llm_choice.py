"""A large language model chooses among the best candidates of each case that is still in doubt."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Literal

import numpy as np
from pydantic import Field, PositiveInt, PrivateAttr

from entail_core.cases import Case
from entail_core.llm.asker import Asks
from entail_core.llm.choice import Choice, WhichParagraph
from entail_core.llm.question import MOST_PARAGRAPHS, Paragraph
from entail_core.llm.usage import ANSWERED, UNANSWERED
from entail_core.signals.base import CaseColumns, Columns, Signal
from entail_core.signals.shortlist import passage
from entail_core.text.terms import Floats

GRADE = "llm_choice"
_NO_REPLY = "llm_unanswered"

_FEWEST_CANDIDATES = 3
_LEAST_SHARE = 0.005
"""A candidate with less of its case's probability is not worth its words."""
_FOCUS_WORDS = 70


class Grade(IntEnum):
    """What the LLM made of a paragraph that it was shown."""

    PASSED_OVER = 0
    POSSIBLE = 1
    ALSO_CITED = 2
    FIRST = 3
    SURE = 4
    """Its first choice, where it named no other as possible."""


class LlmChoice(Signal):
    """Gives each shown paragraph its `Grade`, or a 1 in `llm_unanswered` if there was no usable reply.

    It asks only after `asking`. What a model folder holds can therefore never make it send a text anywhere.
    """

    kind: Literal["llm_choice"] = "llm_choice"
    column: str
    """The local probability."""
    doubt: float = 0.8
    """A case is in doubt if its best paragraph's probability is under this."""
    depth: int = Field(12, ge=1, le=MOST_PARAGRAPHS)
    words: PositiveInt = 220
    """The most that are shown of one paragraph."""
    llm: str | None = None
    """The name of the model that is asked."""

    _asker: Asks | None = PrivateAttr(None)

    def asking(self, llm: str, asker: Asks) -> "LlmChoice":
        signal = self.model_copy(update={"llm": llm})
        signal._asker = asker
        return signal

    @property
    def asker(self) -> Asks | None:
        return self._asker

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def gives(self) -> tuple[str, ...]:
        return (GRADE, _NO_REPLY)

    def compute(self, batch: Sequence[CaseColumns]) -> list[Columns]:
        results = [{name: np.full(len(case.paragraphs), np.nan) for name in self.gives} for case, _ in batch]
        if self._asker is None:
            return results
        questions = [self.question(case, columns[self.column]) for case, columns in batch]
        asked = [(question, result) for question, result in zip(questions, results, strict=True) if question]
        choices = self._asker.ask_all([question for question, _ in asked])
        for (question, result), choice in zip(asked, choices, strict=True):
            shown = [paragraph.position for paragraph in question.paragraphs]
            if choice is None:
                result[_NO_REPLY][shown] = 1
            else:
                result[GRADE][shown] = _grades(choice, len(shown))
        return results

    def question(self, case: Case, probabilities: Floats) -> WhichParagraph | None:
        """None for a case that is not in doubt."""
        if probabilities.max() >= self.doubt:
            return None
        best_first = [index for index in np.argsort(-probabilities, kind="stable").tolist() if case.paragraphs[index]]
        least = _LEAST_SHARE * probabilities.sum()
        others = [index for index in best_first[_FEWEST_CANDIDATES : self.depth] if probabilities[index] >= least]
        shown = sorted([*best_first[:_FEWEST_CANDIDATES], *others][: self.depth])
        return WhichParagraph(case.fragment, shown_paragraphs(case, shown), self.words)


def shown_paragraphs(case: Case, indices: Sequence[int]) -> tuple[Paragraph, ...]:
    """If one has to be cut, the passage that is most like the statement stays in its middle."""
    paragraphs = []
    for index in indices:
        start, end = passage(case, index, _FOCUS_WORDS)
        paragraphs.append(Paragraph(case.paragraphs[index], index, focus=(start + end) // 2))
    return tuple(paragraphs)


def reply_state(columns: Columns) -> str | None:
    """None for a case that no LLM was asked about."""
    if np.isfinite(columns.get(_NO_REPLY, [])).any():
        return UNANSWERED
    if np.isfinite(columns.get(GRADE, [])).any():
        return ANSWERED
    return None


def count_replies(cases: Iterable[Columns]) -> dict[str, int]:
    """How many of the cases are in each `reply_state`."""
    return dict(Counter(filter(None, map(reply_state, cases))))


def _grades(choice: Choice, count: int) -> Floats:
    grades = np.full(count, float(Grade.PASSED_OVER))
    grades[choice.possible] = Grade.POSSIBLE
    grades[choice.cited] = Grade.ALSO_CITED
    grades[choice.cited[:1]] = Grade.FIRST if choice.possible else Grade.SURE
    return grades
