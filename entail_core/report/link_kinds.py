"""The words in which the page gives a link's status and findings."""

from entail_core.checks.findings import Finding
from entail_core.checks.verdict import FLAGS, Status
from entail_core.report.reader import Kind

UNVERIFIED = "unverified"
FLAG = "flag"
UNCHECKED = "unchecked"

KINDS: dict[str, Kind] = {
    UNVERIFIED: Kind("Unverified", "alert", "Not in the corpus. Make sure that the authority exists."),
    FLAG: Kind("Flagged", "alert", "A fault was found, or no support."),
    UNCHECKED: Kind("Could not be checked", "unknown", "Nothing is known about these, either way."),
    Status.UNCONFIRMED: Kind("Unconfirmed", "unknown", "The pinpoint could be neither confirmed nor faulted."),
    Status.SUPPORTED: Kind("Supported", "fair", "A paragraph supports it, though the citation does not name it."),
    Status.CONFIRMED: Kind("Confirmed", "good", "A paragraph that the citation names supports it."),
}
"""The most urgent first."""

FINDING_LABELS: dict[str, str] = {
    Finding.WRONG_PINPOINT: "Wrong pinpoint",
    Finding.NO_SUCH_PARAGRAPH: "No such paragraph",
    Finding.MISQUOTED: "Misquoted",
    Finding.CONTRADICTED: "Contradicted",
    Finding.WRONG_NAME: "Wrong name",
    Finding.PARALLEL_MISMATCH: "Parallel citations differ",
    Finding.DISSENT: "Cites a dissent",
    Status.NO_SUPPORT: "No support found",
}
"""To an editor, a lack of support is one more reason for a flag."""

WHY_UNCHECKED: dict[str, str] = {
    Status.NOT_IN_CORPUS: "The cited decision is not in the corpus, or the citation fits several.",
    Status.NO_PARAGRAPHS: "The cited decision has no numbered paragraphs.",
    Status.NO_STATEMENT: "The citation backs no statement.",
    Status.LANGUAGE: "One of the decisions is not in English.",
    Status.FAILED: "Scoring failed for this citation.",
}


def kind_of(status: str, is_draft: bool) -> str:
    """A published decision's authorities are real. One that a draft cites and the corpus lacks may be invented."""
    if is_draft and status == Status.NOT_IN_CORPUS:
        return UNVERIFIED
    if status in FLAGS:
        return FLAG
    return UNCHECKED if status in WHY_UNCHECKED else status
