"""`entail link`"""

import click

from entail_core.cli import options
from entail_core.cli.terminal import describe, progress_bar, report_rejected, say
from entail_core.plural import counted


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
@click.option(
    "--out",
    required=True,
    type=options.PATH,
    metavar="DIR",
    help="Where the links and the index are kept, night after night.",
)
@options.model
@options.depth
@click.option("--withdraw", multiple=True, metavar="CITATION", help="Remove this decision and keep it out. Repeatable.")
@click.option("--reinstate", multiple=True, metavar="CITATION", help="Undo a withdrawal. Repeatable.")
@options.actors
@click.option("--overwrite", is_flag=True, help="Score every link afresh, as a change of model needs.")
def link(
    new: tuple[str, ...],
    corpus: tuple[str, ...],
    out: str,
    model: str,
    depth: int | None,
    withdraw: tuple[str, ...],
    reinstate: tuple[str, ...],
    workers: int | None,
    overwrite: bool,
) -> None:
    """Find each citation in new decisions, and the paragraphs behind it.

    NEW and CORPUS are tables of decisions, or text, HTML, Akoma Ntoso or PDF files, or folders or zips of them.
    Run it again with the same --out: it works only on what is new or changed.
    """
    with progress_bar() as progress:
        from entail_core.linking.verdict import Status
        from entail_core.pipelines.link import link as job
        from entail_core.run_folder import LINKS, REJECTED

        run = job(
            new,
            corpus,
            out,
            model,
            depth=depth,
            withdraw=withdraw,
            reinstate=reinstate,
            overwrite=overwrite,
            workers=workers,
            progress=progress,
        )
    counts, statuses = run.record["counts"], run.record["statuses"]
    if counts["withdrawn"]:
        say(f"Withdrew {counted(counts['withdrawn'], 'decision')}.")
    rows = counted(sum(statuses.values()), "new or changed link") if statuses else "No new links"
    say(f"{rows}. The index holds {counted(counts['decisions'], 'decision')}.")
    for status in Status:
        if status in statuses:
            say(f"{statuses[status]:>9,}  {status}")
    say(f"Result: {run.location / LINKS}")
    report_rejected([describe(**each) for each in run.record["rejected_tonight"]], run.location / REJECTED)
