"""`entail check`"""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from entail_core.cli import llm_options, options
from entail_core.cli.terminal import progress_bar, report_run_rejected, say
from entail_core.text.plural import counted

if TYPE_CHECKING:
    from entail_core.drafts.verdicts import Checked
    from entail_core.llm.settings import Llm

_OPENING_WORDS = 8


@click.command()
@click.argument("drafts", type=options.PATH, nargs=-1, required=True, metavar="DRAFT...")
@click.option(
    "--corpus",
    required=True,
    multiple=True,
    type=options.PATH,
    metavar="CORPUS",
    help="A folder from `link`, which is only read. Or else the decisions to cite, and then repeatable.",
)
@options.out("Where the links, the report and the commented copies go. The next check replaces them.")
@options.model
@options.depth
@options.authorities
@llm_options.llm
@llm_options.read_all
def check(
    drafts: tuple[str, ...],
    corpus: tuple[str, ...],
    out: str,
    model: str,
    depth: int | None,
    authorities: str | None,
    llm: "Llm | None",
    llm_all: bool,
) -> None:
    """Check the citations in a draft before it goes out.

    DRAFT is a Word, PDF, HTML, Markdown or text file, or a folder of them. It needs no citation of its own and no
    paragraph numbers. Each Word draft comes back as a copy with comments. Findings do not change the exit status.
    """
    with progress_bar() as progress, llm_options.out_folder(out, llm) as (folder, llm):
        from entail_core.checks.verdict import Status
        from entail_core.drafts.job import check as job
        from entail_core.storage.output_names import REPORT

        run, result = job(
            drafts,
            corpus,
            folder,
            model,
            depth=depth,
            authorities_file=authorities,
            llm=llm,
            llm_reads_all=llm_all,
            progress=progress,
        )
    if llm and llm.dry_run:
        llm_options.show_estimate(run.record["llm"], "citation")
        return
    _show_unverified([citation for citation in result.citations if citation.is_unverified])
    _show_with_reasons("Flagged:", [citation for citation in result.citations if citation.is_flagged])
    _show_with_reasons(
        "Quotations that were not found. Check where they come from:",
        [citation for citation in result.citations if citation.has_untraced_quotation and not citation.is_flagged],
    )
    counts, statuses = run.record["counts"], run.record["statuses"]
    say(f"Checked {counted(counts['links'], 'citation')} in {counted(counts['drafts'], 'draft')}.")
    for status in Status:
        if status in statuses:
            say(f"{statuses[status]:>9,}  {status}")
    for note in run.record["notes"]:
        say(note)
    llm_options.show_usage(run.record["llm"], "citation")
    say(f"Report: {run.location / REPORT}")
    for copy in run.record["copies"].values():
        say(f"Commented copy: {run.location / copy['file']}")
    report_run_rejected(run)
    llm_options.exit_if_unanswered(run.record["llm"])


def _show_unverified(citations: Sequence["Checked"]) -> None:
    if not citations:
        return
    by_authority = defaultdict(list)
    for citation in citations:
        by_authority[citation.link.row["cited"]].append(citation)
    say("Unverified. These authorities are not in the corpus, so check that they exist:")
    for uses in by_authority.values():
        more = f", and {len(uses) - 1:,} more" if len(uses) > 1 else ""
        say(f"  {max((use.authority for use in uses), key=len)} ({_place(uses[0])}{more})")
        for message in dict.fromkeys(message for use in uses for message in use.messages):
            say(f"    {message}")


def _show_with_reasons(title: str, citations: Sequence["Checked"]) -> None:
    if citations:
        say(title)
    for citation in citations:
        row = citation.link.row
        say(f"  {citation.authority} ({_place(citation)}): {', '.join(row['findings']) or row['status']}")
        for message in citation.messages:
            say(f"    {message}")


def _place(citation: "Checked") -> str:
    """Without a paragraph number, the sentence's first words are what an editor can search for."""
    row = citation.link.row
    if row["citing_paragraph"]:
        return f"{row['citing']}, paragraph {row['citing_paragraph']}"
    return f"{row['citing']}, at “{' '.join(row['sentence'].split()[:_OPENING_WORDS])}”"
