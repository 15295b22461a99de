"""Every fragment sentence against every paragraph sentence (Yamada and Tokunaga 2019, section 3.2)."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, product
from typing import ClassVar, Literal

import numpy as np
from pydantic import PositiveInt

from entail_core.cases import Case
from entail_core.signals.base import CaseColumns, CaseSignal, Columns, Signal
from entail_core.signals.listwise import sigmoid
from entail_core.signals.stored import StoredCheckpoint
from entail_core.text.sentences import split_sentences


class SentencePairs(Signal):
    """Gives the probability of the paragraph's best sentence pair, as a paragraph entails if any pair does."""

    kind: Literal["sentence_pairs"] = "sentence_pairs"
    uses_encoder: ClassVar[bool] = True
    checkpoint: StoredCheckpoint
    max_tokens: PositiveInt

    @property
    def gives(self) -> tuple[str, ...]:
        return (f"best_pair_{self.max_tokens}", f"_pairs_{self.max_tokens}")

    def compute(self, batch: Sequence[CaseColumns]) -> list[Columns]:
        from entail_core.encoder.inference import classifier

        cases = [sentence_pairs(pairs.case) for pairs in batch]
        texts = [pair for case in cases for paragraph in case for pair in paragraph]
        values = iter(sigmoid(classifier(self.checkpoint).score(texts, truncate_to=self.max_tokens)))
        columns = []
        for case in cases:
            # Ragged lists are padded with NaN. An empty paragraph has no pairs, and a best of 0.
            table = np.full((len(case), max(map(len, case))), np.nan)
            for row, paragraph in zip(table, case, strict=True):
                row[: len(paragraph)] = list(islice(values, len(paragraph)))
            columns.append(dict(zip(self.gives, (np.nan_to_num(table).max(1), table), strict=True)))
        return columns


class SentencePairCounts(CaseSignal):
    """For metrics by sentence pair: how many pairs a paragraph has, and how many of them pass."""

    kind: Literal["sentence_pair_counts"] = "sentence_pair_counts"
    of: str
    threshold: float

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.of,)

    @property
    def gives(self) -> tuple[str, ...]:
        return ("sentence_pairs", "selected_sentence_pairs")

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        table = columns[self.of]
        return dict(zip(self.gives, ((~np.isnan(table)).sum(1), (table >= self.threshold).sum(1)), strict=True))


class Vote(CaseSignal):
    """The median, which passes a threshold just when most of the voters do."""

    kind: Literal["vote"] = "vote"
    voters: tuple[str, ...]

    @property
    def needs(self) -> tuple[str, ...]:
        return self.voters

    @property
    def gives(self) -> tuple[str, ...]:
        return ("vote",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        return {"vote": np.median([columns[name] for name in self.voters], axis=0)}


def sentence_pairs(case: Case) -> list[list[tuple[str, str]]]:
    """Each paragraph's (fragment sentence, paragraph sentence) pairs."""
    (fragment,) = _sentences((case.fragment,))
    return [list(product(fragment, paragraph)) for paragraph in _sentences(case.paragraphs)]


@lru_cache(maxsize=4096)
def _sentences(texts: tuple[str, ...]) -> list[list[str]]:
    return [split_sentences(text) for text in texts]
