"""Rankings and labels as trec_eval reads them."""

import re
from collections.abc import Sequence

from entail_core.evaluation.outcomes import Outcome
from entail_core.formats.submission import format_fields


def run_tag(name: str) -> str:
    """A system's name in a form that can be both a field of a TREC run and a file name."""
    return re.sub(r"[^A-Za-z0-9.=-]+", "_", name).strip("_.") or "run"


def format_run(outcomes: Sequence[Outcome], tag: str) -> bytes:
    """trec_eval ignores ranks and breaks ties its own way, so the score that it gets is the negated rank."""
    lines = [
        (outcome.case_id, "Q0", name, str(rank), str(-rank), tag)
        for outcome in outcomes
        for rank, name in enumerate(outcome.ranking, 1)
    ]
    return format_fields(lines, "a TREC run")


def format_qrels(outcomes: Sequence[Outcome]) -> bytes:
    lines = {(outcome.case_id, "0", name, "1") for outcome in outcomes for name in outcome.entailing or ()}
    return format_fields(sorted(lines), "a TREC qrels file")
