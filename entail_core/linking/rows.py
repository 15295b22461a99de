"""A verdict as it stands in a row of `links/`."""

from dataclasses import asdict, replace
from typing import Any

from entail_core.checks.findings import Evidence, Finding
from entail_core.checks.verdict import Status, Verdict
from entail_core.law.decision import Decision
from entail_core.runs.links import relied_on

Row = dict[str, Any]

LLM_COLUMNS = ("llm_model", "llm_verdict", "llm_paragraph", "llm_quote")
UNTRACED_QUOTATION = Evidence(None, "The decision has nothing like the quoted words, which may be another authority's.")
"""It says why a citation is not confirmed, even where an LLM finds its point supported."""


def record_verdict(row: Row, verdict: Verdict) -> None:
    row |= {
        "status": verdict.status,
        "findings": verdict.findings,
        "evidence": [asdict(evidence) for evidence in verdict.evidence],
        "supporting": list(verdict.supporting),
        "confidence": verdict.confidence,
        "contradiction": verdict.contradiction,
    }


def record_opinion(row: Row, cited: Decision | None) -> None:
    numbers = relied_on(row)
    row["opinion"] = cited.opinion_of(numbers[0]).kind if cited and numbers else None


def verdict_of(row: Row) -> Verdict:
    """A doubtful row does not say what it would be without its findings, so that is taken to be `unconfirmed`."""
    evidence = list(map(_as_evidence, row["evidence"] or ()))  # Earlier releases stored none.
    unfaulted = Status.UNCONFIRMED if row["status"] == Status.DOUBTFUL else Status(row["status"])
    return Verdict(unfaulted, evidence, row["supporting"], row["confidence"], row["contradiction"])


def _as_evidence(stored: dict[str, Any]) -> Evidence:
    finding = Finding(stored["finding"]) if stored["finding"] else None
    return replace(Evidence(**stored), finding=finding)
