"""Why a link has its status, in sentences for an editor."""

from typing import Any

from entail_core.checks.findings import Finding, as_ranges
from entail_core.checks.verdict import Status
from entail_core.law.decision import Decision
from entail_core.report.link_kinds import FINDING_LABELS, WHY_UNCHECKED
from entail_core.report.link_rows import Row
from entail_core.report.passages import differences

Reason = dict[str, Any]
"""A `finding` or None, its `label`, a `message`, and perhaps the `written` and the `source` passages that differ."""


def reasons_for(row: Row, cited: Decision | None) -> list[Reason]:
    """Every flag and every unchecked link has at least one."""
    status = row["status"]
    reasons = [_reason(**entry) for entry in row["evidence"] or ()]
    if status in WHY_UNCHECKED:
        return [_reason(None, WHY_UNCHECKED[status]), *reasons]
    if status == Status.NO_SUPPORT:
        return [_reason(status, "No paragraph of the cited decision seems to support the statement."), *reasons]
    if status == Status.DOUBTFUL and not reasons:
        return [_reason_before_findings(row, cited)]
    return reasons


def _reason(
    finding: str | None,
    message: str,
    paragraph: str | None = None,
    written: str | None = None,
    source: str | None = None,
) -> Reason:
    reason: Reason = {"finding": finding, "label": FINDING_LABELS.get(finding or "", finding), "message": message}
    # A statement that is contradicted may be a paraphrase, in which most words differ.
    if written and source and finding != Finding.CONTRADICTED:
        reason["written"], reason["source"] = differences(written, source)
    return reason


def _reason_before_findings(row: Row, cited: Decision | None) -> Reason:
    """The rows of earlier releases have no findings, and were doubtful for one of two reasons."""
    numbers = [number for number, _ in cited.paragraphs] if cited else []
    if numbers and set(row["pinpoint"]).isdisjoint(numbers):
        return _reason(Finding.NO_SUCH_PARAGRAPH, f"The cited decision has only paragraphs {as_ranges(numbers)}.")
    return _reason(Finding.WRONG_PINPOINT, "Another paragraph fits far better than any that the citation names.")
