"""One of each thing that a plugin can add. pyproject.toml declares them."""

import email
import email.policy
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import PositiveInt

from entail_core.plugin import (
    Case,
    CaseSignal,
    Columns,
    InputError,
    Method,
    Model,
    Published,
    Signal,
    Threshold,
    Training,
)


class LetterRuns(CaseSignal):
    """The share of the fragment's runs of letters that a paragraph has too. It forgives a scanner's misspellings."""

    kind: Literal["letter_runs"] = "letter_runs"
    length: PositiveInt = 5

    @property
    def gives(self) -> tuple[str, ...]:
        return ("letter_runs",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        wanted = self._runs(case.fragment)
        shared = [len(wanted & self._runs(paragraph)) for paragraph in case.paragraphs]
        return {"letter_runs": np.array(shared) / max(len(wanted), 1)}

    def _runs(self, text: str) -> set[str]:
        text = text.lower()
        return {text[start : start + self.length] for start in range(len(text) - self.length + 1)}


class LetterRunsAlone(Method):
    """Selects by the threshold that gives the best F1 on the training cases."""

    length: PositiveInt = 5
    """A field is an option, as in `--method letter-runs:length=4`."""

    def fixed_signals(self) -> Sequence[Signal]:
        return [LetterRuns(length=self.length)]

    def fit(self, training: Training) -> Model:
        computed = training.pairs(self.fixed_signals())
        scores = [columns["letter_runs"] for _, columns in computed]
        labels = [case.labels for case, _ in computed]
        return Model.of(self.name, self.fixed_signals(), "letter_runs", Threshold.for_best_f1(scores, labels))


def read_email(content: bytes) -> Published:
    """A decision that a registry sent as a message, with its name and citation as the subject."""
    message = email.message_from_bytes(content, policy=email.policy.default)
    body = message.get_body(["plain"])
    if body is None or not message["subject"]:
        raise InputError("the message needs a subject and a body in plain text")
    return Published(f"{message['subject']}\n{body.get_content()}")
