"""`entail report`"""

import click

from entail_core.cli import options
from entail_core.cli.terminal import say


@click.command()
@click.argument("run", type=options.PATH)
@click.option(
    "--export", type=options.PATH, metavar="DIR", help="For a campaign, also write each table and plot there as a file."
)
def report(run: str, export: str | None) -> None:
    """Write RUN/report.html, one file that opens offline.

    RUN is a folder from `link`, `check`, `score`, `fuse` or `crossval`. Its input is no longer needed.
    """
    from entail_core.report.page import write_report

    say(f"Report: {write_report(run, export)}")
