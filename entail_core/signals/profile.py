"""What kind of paragraph this is, whatever the fragment: its place, length and voice."""

from functools import lru_cache
from typing import Literal

import numpy as np

from entail_core.cases import Case
from entail_core.signals.base import CaseSignal, Columns
from entail_core.text.terms import Trait, count_matrix, decision_terms
from entail_core.text.vocabulary import ROLE_CUES

PROFILE = (
    *("position", "log_from_start", "log_from_end", "log_words", "log_relative_length"),
    *("capitalised_words", "numeric_words", "quoted_words"),
    *(f"cue_{role}" for role in ROLE_CUES),
)


class Profile(CaseSignal):
    kind: Literal["profile"] = "profile"

    @property
    def gives(self) -> tuple[str, ...]:
        return PROFILE

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        return _profile(case.paragraphs)


@lru_cache(maxsize=128)
def _profile(paragraphs: tuple[str, ...]) -> Columns:
    words = decision_terms(paragraphs)
    count = len(paragraphs)
    index = np.arange(count)
    damped_length = words.lengths + 20  # One cue in a five-word paragraph says little.
    cues = count_matrix(words.paragraph, words.cue, (count, len(ROLE_CUES) + 1))[:, 1:]
    traits = (words.has(Trait.CAPITALISED), words.has(Trait.NUMERIC), words.quoted)
    values = (
        index / count,
        np.log1p(index),
        np.log1p(index[::-1]),
        np.log1p(words.lengths),
        np.log(words.content.lengths / max(words.content.lengths.mean(), 1) + 0.1),
        *(np.bincount(words.paragraph, trait, count) / damped_length for trait in traits),
        *np.sqrt(cues.T / damped_length),
    )
    return {name: value.astype(np.float32) for name, value in zip(PROFILE, values, strict=True)}
