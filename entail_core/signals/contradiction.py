"""Whether a statement's source says the opposite of it."""

import json
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from entail_core.cases import Case
from entail_core.encoder.checkpoint import SHIPPED, Checkpoint
from entail_core.signals.base import CaseColumns, CaseSignal, Columns, Signal
from entail_core.signals.listwise import sigmoid
from entail_core.signals.source_passage import Passage, find_passage
from entail_core.signals.stored import ModelFolder, StoredArrays
from entail_core.storage.digest import digest
from entail_core.storage.location import Location
from entail_core.text.terms import Floats

if TYPE_CHECKING:
    from entail_core.encoder.nli import NliReader

TO_VERIFY = "_to_verify"
"""A mask of the paragraphs that are given as the statement's source."""
CONTRADICTION = "contradiction"
CONTRADICTION_PASSAGE = "_contradiction_passage"
"""The paragraph's index, start and end of the source's closest sentence. It is empty where nothing was judged."""
SHIPPED_FILE = SHIPPED / "contradiction" / "signal.json"

_readers: dict[str, "NliReader"] = {}
"""Each process loads a model once."""


class Contradiction(Signal):
    """Gives one probability to all the masked paragraphs, which are judged together, and NaN to the others.

    It is NaN throughout if the statement or the masked paragraphs have no words.
    """

    kind: Literal["contradiction"] = "contradiction"
    uses_encoder: ClassVar[bool] = True
    hub_name: str
    revision: str
    delta: StoredArrays
    """The tuning, as a change to the hub's weights."""
    weights: tuple[float, float, float]
    """One for each column of `features`."""
    bias: float
    contradicts: float
    """From this probability on, the source is said to contradict the statement."""
    objects: float
    """From this lower one on, the statement is not confirmed."""

    @property
    def needs(self) -> tuple[str, ...]:
        return (TO_VERIFY,)

    @property
    def gives(self) -> tuple[str, ...]:
        return (CONTRADICTION, CONTRADICTION_PASSAGE)

    def compute(self, batch: Sequence[CaseColumns]) -> list[Columns]:
        passages = [_passage(case, columns[TO_VERIFY]) for case, columns in batch]
        probabilities = iter(self.probabilities([passage for passage in passages if passage]))
        results = []
        for (case, columns), passage in zip(batch, passages, strict=True):
            contradiction = np.full(len(case.paragraphs), np.nan)
            place = []
            if passage:
                contradiction[columns[TO_VERIFY]] = next(probabilities)
                place = [passage.closest.paragraph, passage.closest.start, passage.closest.end]
            results.append({CONTRADICTION: contradiction, CONTRADICTION_PASSAGE: np.array(place, dtype=np.int64)})
        return results

    def probabilities(self, passages: Sequence[Passage]) -> Floats:
        probabilities = np.zeros(len(passages))
        to_read = [index for index, passage in enumerate(passages) if not passage.is_verbatim]
        if to_read:
            features = self.features([passages[index] for index in to_read])
            probabilities[to_read] = sigmoid((features * self.weights).sum(1) + self.bias)
        return probabilities

    def features(self, passages: Sequence[Passage]) -> Floats:
        """The NLI model's two log-odds, and how close the paraphrase is."""
        log_odds = self._reader().read([(passage.statement, passage.text) for passage in passages])
        return np.column_stack([log_odds, [passage.closeness for passage in passages]])

    def _reader(self) -> "NliReader":
        from entail_core.encoder.nli import NliReader

        key = digest(self.model_dump_json(include={"hub_name", "revision", "delta"}))
        if key not in _readers:
            _readers[key] = NliReader(hub_model(self.hub_name, self.revision), self.delta).for_inference()
        return _readers[key]


class BestParagraph(CaseSignal):
    """Masks a case's best paragraph as the source to verify."""

    kind: Literal["best_paragraph"] = "best_paragraph"
    by: str
    """The column that ranks the paragraphs."""

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.by,)

    @property
    def gives(self) -> tuple[str, ...]:
        return (TO_VERIFY,)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        return {TO_VERIFY: np.arange(len(case.paragraphs)) == columns[self.by].argmax()}


@cache
def shipped_contradiction() -> Contradiction:
    """It downloads its model when it first has a statement to read."""
    folder = ModelFolder(Location.of(SHIPPED_FILE.parent))
    return Contradiction.model_validate(json.loads(SHIPPED_FILE.read_bytes()), context=folder)


def hub_model(name: str, revision: str) -> Checkpoint:
    """The revision names the files' content, so they need not be fetched and hashed for a digest."""
    return Checkpoint(name, digest(name, revision), revision=revision)


def _passage(case: Case, mask: np.ndarray) -> Passage | None:
    return find_passage(case.fragment, {index: case.paragraphs[index] for index in np.flatnonzero(mask).tolist()})
