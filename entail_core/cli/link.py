"""`entail link`"""

from typing import TYPE_CHECKING

import click

from entail_core.cli import llm_options, options
from entail_core.cli.terminal import EXIT_SET_ASIDE, describe, progress_bar, report_rejected, say
from entail_core.text.plural import counted

if TYPE_CHECKING:
    from entail_core.llm.settings import Llm
    from entail_core.runs.output_folder import OutputFolder

_EVENTS_SHOWN = 20


@click.command()
@click.argument("new", type=options.PATH, nargs=-1, required=True)
@click.option(
    "--corpus",
    required=True,
    multiple=True,
    type=options.PATH,
    metavar="CORPUS",
    help="The decisions to cite. Repeatable.",
)
@options.out("Where the links and the index are kept, night after night.")
@options.model
@options.depth
@click.option("--withdraw", multiple=True, metavar="CITATION", help="Remove this decision and keep it out. Repeatable.")
@click.option("--reinstate", multiple=True, metavar="CITATION", help="Undo a withdrawal. Repeatable.")
@click.option("--undo", multiple=True, metavar="CITATION", help="Go back to this decision's last version. Repeatable.")
@click.option(
    "--prefer",
    multiple=True,
    type=options.PATH,
    metavar="FILE|VERSION",
    help="Let this text stand, though it was set aside or replaced. Repeatable.",
)
@click.option(
    "--marks",
    multiple=True,
    type=options.PATH,
    metavar="FILE",
    help="Store the marks that were exported from the report. Repeatable.",
)
@click.option("--night", metavar="NAME", help="Runs with one name are one night. Default: today's date in UTC.")
@options.authorities
@llm_options.llm
@llm_options.read_all
@options.workers
@click.option("--exit-zero", is_flag=True, help="End with status 0, not 3, for inputs set aside or missing replies.")
@click.option("--overwrite", is_flag=True, help="Judge every link afresh, as a change of model needs.")
def link(
    new: tuple[str, ...],
    corpus: tuple[str, ...],
    out: str,
    model: str,
    depth: int | None,
    withdraw: tuple[str, ...],
    reinstate: tuple[str, ...],
    undo: tuple[str, ...],
    prefer: tuple[str, ...],
    marks: tuple[str, ...],
    night: str | None,
    authorities: str | None,
    llm: "Llm | None",
    llm_all: bool,
    workers: int | None,
    exit_zero: bool,
    overwrite: bool,
) -> None:
    """Find each citation in new decisions, and the paragraphs behind it.

    NEW and CORPUS are tables of decisions, or Word, PDF, HTML, Akoma Ntoso or text files, or folders or zips of them.
    Run it again with the same --out: it works only on what is new or changed.
    """
    with progress_bar() as progress, llm_options.out_folder(out, llm) as (folder, llm):
        from entail_core.checks.findings import Finding
        from entail_core.checks.verdict import Status
        from entail_core.corpus.requests import Requests
        from entail_core.pipelines.link import link as job
        from entail_core.runs.link_folder import LinkFolder
        from entail_core.storage.output_names import LINKS, REJECTED

        if llm and llm.dry_run:
            LinkFolder(out).copy_to(folder)
        run = job(
            new,
            corpus,
            folder,
            model,
            depth=depth,
            night=night,
            authorities_file=authorities,
            requests=Requests(withdraw, reinstate, undo, prefer),
            marks_files=marks,
            llm=llm,
            llm_reads_all=llm_all,
            overwrite=overwrite,
            workers=workers,
            progress=progress,
        )
    if llm and llm.dry_run:
        llm_options.show_estimate(run.record["llm"], "link")
        return
    counts, statuses = run.record["counts"], run.record["statuses"]
    if counts["withdrawn"]:
        say(f"Withdrew {counted(counts['withdrawn'], 'decision')}.")
    rows = counted(sum(statuses.values()), "new or changed link") if statuses else "No new links"
    say(f"{rows}. The index holds {counted(counts['decisions'], 'decision')}.")
    for status in Status:
        if status in statuses:
            say(f"{statuses[status]:>9,}  {status}")
    if findings := run.record["findings"]:
        say("Findings: " + ", ".join(f"{finding} {findings[finding]:,}" for finding in Finding if finding in findings))
    for note in run.record["notes"]:
        say(note)
    llm_options.show_usage(run.record["llm"], "link")
    if marks:
        _show_marks(**run.record["marks"])
    say(f"Result: {run.location / LINKS}")
    _show_ledger(run)
    reasons = [describe(**rejected) for rejected in run.record["rejected_tonight"]]
    report_rejected(reasons, run.location / REJECTED, status=0 if exit_zero else EXIT_SET_ASIDE)
    if not exit_zero:
        llm_options.exit_if_unanswered(run.record["llm"])


def _show_marks(stored: int, unmatched: int) -> None:
    say(f"Stored {counted(stored, 'mark')}.")
    if unmatched:
        say(f"Passed over {counted(unmatched, 'mark')} whose flag has changed or gone, or is in another folder.")


def _show_ledger(run: "OutputFolder") -> None:
    """All of tonight's runs. What changes a known decision comes first, as a long night is cut short."""
    from entail_core.corpus.ledger import Action, Ledger
    from entail_core.storage.output_names import LEDGER

    ledger, night, counts = Ledger(run.location / LEDGER), run.record["night_name"], run.record["ledger"]
    if not counts:
        return
    say(f"Night {night}: " + ", ".join(f"{action} {counts[action]:,}" for action in Action if action in counts))
    rank = {action: number for number, action in enumerate(Action)}
    events = [event for event in ledger.read(night) if event.decision]
    events.sort(key=lambda event: rank[event.action])
    for event in events[:_EVENTS_SHOWN]:
        source = f" from {event.source}" if event.source else ""
        detail = f": {event.detail}" if event.detail else ""
        say(f"  {event.action} {event.decision}{source}{detail}")
    say(f"Ledger: {ledger.file(night)}")
