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


# Saved models were fitted with the next two values, so changing one needs a new `kind`.
_LENGTH_DAMPING = 20
"""Added to a paragraph's length before dividing by it, because one cue in a five-word paragraph says little."""
_RELATIVE_LENGTH_FLOOR = 0.1
"""Keeps the logarithm finite for an empty paragraph."""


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
    damped_length = words.lengths + _LENGTH_DAMPING
    relative_length = words.content.lengths / max(words.content.lengths.mean(), 1)

    def share_of_words(is_counted: np.ndarray) -> np.ndarray:
        return np.bincount(words.paragraph, is_counted, count) / damped_length

    values = {
        "position": index / count,
        "log_from_start": np.log1p(index),
        "log_from_end": np.log1p(index[::-1]),
        "log_words": np.log1p(words.lengths),
        "log_relative_length": np.log(relative_length + _RELATIVE_LENGTH_FLOOR),
        "capitalised_words": share_of_words(words.has(Trait.CAPITALISED)),
        "numeric_words": share_of_words(words.has(Trait.NUMERIC)),
        "quoted_words": share_of_words(words.quoted),
    }
    # Column 0 counts the words that are no cue.
    cue_counts = count_matrix(words.paragraph, words.cue, (count, len(ROLE_CUES) + 1))[:, 1:]
    for role, cue_share in zip(ROLE_CUES, np.sqrt(cue_counts.T / damped_length), strict=True):
        values[f"cue_{role}"] = cue_share
    return {name: values[name].astype(np.float32) for name in PROFILE}
