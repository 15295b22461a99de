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
    def best_column(self) -> str:
        return f"best_pair_{self.max_tokens}"

    @property
    def table_column(self) -> str:
        """The column that holds the probability of every sentence pair."""
        return f"_pairs_{self.max_tokens}"

    @property
    def gives(self) -> tuple[str, ...]:
        return (self.best_column, self.table_column)

    def compute(self, batch: Sequence[CaseColumns]) -> list[Columns]:
        from entail_core.encoder.inference import classifier

        pairs_by_case = [sentence_pairs(case) for case, _ in batch]
        all_pairs = [pair for paragraphs in pairs_by_case for pairs in paragraphs for pair in pairs]
        probabilities = iter(sigmoid(classifier(self.checkpoint).score(all_pairs, truncate_to=self.max_tokens)))
        results = []
        for paragraphs in pairs_by_case:
            # A row for each paragraph, padded with NaN. An empty paragraph has no pairs, and a best of 0.
            table = np.full((len(paragraphs), max(map(len, paragraphs))), np.nan)
            for row, pairs in zip(table, paragraphs, strict=True):
                row[: len(pairs)] = list(islice(probabilities, len(pairs)))
            results.append({self.best_column: np.nan_to_num(table).max(1), self.table_column: table})
        return results


class SentencePairCounts(CaseSignal):
    """For metrics by sentence pair: how many pairs a paragraph has, and how many of them pass."""

    kind: Literal["sentence_pair_counts"] = "sentence_pair_counts"
    of: str
    """The `table_column` of a `SentencePairs` signal."""
    threshold: float

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.of,)

    @property
    def gives(self) -> tuple[str, ...]:
        return ("sentence_pairs", "selected_sentence_pairs")

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        table = columns[self.of]
        return {
            "sentence_pairs": (~np.isnan(table)).sum(1),
            "selected_sentence_pairs": (table >= self.threshold).sum(1),
        }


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
