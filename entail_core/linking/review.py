"""An LLM reads the links that the small models left in doubt.

It works on finished rows, so it can be added to a folder of any age, and a row without a reply waits for the next run.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from entail_core.cases import Case, make_case
from entail_core.checks.examination import UNSUPPORTIVE_SIGNALS
from entail_core.checks.findings import AGAINST_THE_PINPOINT
from entail_core.checks.verdict import Status
from entail_core.corpus.catalog import Catalog
from entail_core.corpus.texts import Texts
from entail_core.law.decision import Decision
from entail_core.linking.llm_verdict import Read, rests_on_a_model, with_reading
from entail_core.linking.rows import Row, record_opinion, record_verdict, verdict_of
from entail_core.llm.asker import Asker, Asks
from entail_core.llm.settings import Llm
from entail_core.llm.support import DoesItSupport, NotSent, Reading
from entail_core.llm.usage import ANSWERED, UNANSWERED
from entail_core.signals.bm25 import Bm25
from entail_core.signals.contradiction import shipped_contradiction
from entail_core.signals.llm_choice import shown_paragraphs
from entail_core.storage.location import Location

COLUMNS_TO_CHOOSE_BY = (
    "citing",
    "status",
    "findings",
    "evidence",
    "pinpoint",
    "supporting",
    "confidence",
    "contradiction",
    "signal",
    "llm_model",
    "llm_verdict",
)
"""What `is_to_be_read` and `has_failed` look at."""

_MOST_NAMED_PARAGRAPHS = 8
_PARAGRAPHS_WITHOUT_A_PINPOINT = 4
_WORDS_A_PARAGRAPH = 600
_FIRM_CONFIDENCE = 0.5
_FIRM_SHARE_OF_OBJECTION = 0.25
"""A confirmation is weak where the model of entailment came at least this far towards objecting."""


def is_to_be_read(row: Row, reads_all: bool) -> bool:
    if row["llm_verdict"] not in (None, UNANSWERED):
        return False
    if row["findings"] is None:  # An earlier release judged it, and did not say what the texts show.
        return False
    was_scored = row["confidence"] is not None
    if not was_scored or row["signal"] in UNSUPPORTIVE_SIGNALS:
        return False
    verdict = verdict_of(row)
    from_the_texts = {evidence.finding for evidence in verdict.evidence if not rests_on_a_model(evidence)}
    if not AGAINST_THE_PINPOINT.isdisjoint(from_the_texts):
        return False
    if reads_all or row["llm_verdict"] == UNANSWERED or any(map(rests_on_a_model, verdict.evidence)):
        return True
    if verdict.findings:
        return False
    return row["status"] not in (Status.CONFIRMED, Status.SUPPORTED) or _is_weakly_confirmed(row)


def has_failed(row: Row) -> bool:
    """Whether it was sent, and got no usable reply. It then goes last, or it could use up every night's requests."""
    return row["llm_verdict"] == UNANSWERED and row["llm_model"] is not None


@dataclass(frozen=True)
class Review:
    asker: Asks
    llm: str
    """The name of the model that is asked."""
    reads_all: bool = False

    @classmethod
    def in_process(cls, llm: Llm, out: Location, reads_all: bool = False) -> "Review":
        """The replies are cached in `out`. A wrong URL, key or model fails here."""
        return cls(Asker.checked(llm.caching_in(out)), llm.model, reads_all)

    def record(self, llm: Llm, rows: Sequence[Row]) -> dict[str, Any]:
        """The entry `llm` of run.json, for rows that were all made in this run."""
        verdicts = filter(None, (row["llm_verdict"] for row in rows))
        replies = Counter(UNANSWERED if verdict == UNANSWERED else ANSWERED for verdict in verdicts)
        return self.asker.usage().record(llm, [replies])

    def read(self, rows: Sequence[Row], read_decision: Callable[[str], Decision | None]) -> Counter[str]:
        """Put the LLM's verdict into the rows that are to be read. Returns how many got a reply, and how many none."""
        waiting = [row for row in rows if is_to_be_read(row, self.reads_all)]
        waiting.sort(key=lambda row: (has_failed(row), row["cited"]))
        asked = []
        for row in waiting:
            cited = read_decision(row["cited"])
            if found := cited and question_for(row, cited):
                asked.append((row, *found))
        readings = self.asker.ask_all([question for _, question, _ in asked])
        for (row, _, numbers), reading in zip(asked, readings, strict=True):
            row["llm_verdict"] = UNANSWERED
            if not isinstance(reading, NotSent):
                row["llm_model"] = self.llm
            if isinstance(reading, Reading):
                self._record(row, reading, numbers, read_decision(row["cited"]))
        return Counter(ANSWERED if isinstance(reading, Reading) else UNANSWERED for reading in readings)

    def _record(self, row: Row, reading: Reading, numbers: list[str], cited: Decision | None) -> None:
        number = None if reading.paragraph is None else numbers[reading.paragraph]
        read = Read(reading.stance, numbers, number, reading.quote, reading.may_have_missed_it)
        record_verdict(row, with_reading(row, read))
        record_opinion(row, cited)
        row |= {"llm_verdict": reading.stance.value, "llm_paragraph": number, "llm_quote": reading.quote}


def decision_named(catalog: Catalog, texts: Texts, name: str) -> Decision | None:
    listing = catalog.named(name)
    return texts.read(listing.standing.digest) if listing and listing.has_text else None


def question_for(row: Row, cited: Decision) -> tuple[DoesItSupport, list[str]] | None:
    """The question, and the numbers of the paragraphs that it shows. None if there is no paragraph to show."""
    case = make_case("link", row["fragment"], cited.candidates)
    indices = sorted(_paragraphs_to_show(row, case, cited))
    if not indices:
        return None
    concerns = (row["citing"], row["cited"])
    question = DoesItSupport(case.fragment, shown_paragraphs(case, indices), _WORDS_A_PARAGRAPH, concerns)
    return question, [case.paragraph_ids[index] for index in indices]


def _paragraphs_to_show(row: Row, case: Case, cited: Decision) -> list[int]:
    """Those that the pinpoint names. Without one, or if it names too many, those that fit best."""
    numbers = case.paragraph_ids
    is_supporting = np.isin(numbers, row["supporting"])
    bm25 = Bm25().compute_case(case, {})["bm25"]
    best_first = [index for index in np.lexsort((-bm25, ~is_supporting)).tolist() if case.paragraphs[index]]
    if row["pinpoint"]:
        return [index for index in best_first if numbers[index] in row["pinpoint"]][:_MOST_NAMED_PARAGRAPHS]
    if row["opinion"] == "dissent":  # The court's own paragraphs would seem to contradict it.
        return np.flatnonzero(is_supporting).tolist()[:_PARAGRAPHS_WITHOUT_A_PINPOINT]
    of_the_court = [index for index in best_first if cited.opinion_of(numbers[index]).kind != "dissent"]
    return of_the_court[:_PARAGRAPHS_WITHOUT_A_PINPOINT]


def _is_weakly_confirmed(row: Row) -> bool:
    if row["contradiction"] is None:  # Nothing has checked what the paragraph says.
        return True
    is_best_named = not row["pinpoint"] or not set(row["supporting"][:1]).isdisjoint(row["pinpoint"])
    if not is_best_named or row["confidence"] < _FIRM_CONFIDENCE:
        return True
    return row["contradiction"] >= _FIRM_SHARE_OF_OBJECTION * shipped_contradiction().objects
