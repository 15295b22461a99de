"""`entail mine`"""

import click

from entail_core.cli import options
from entail_core.cli.terminal import progress_bar, report_run_rejected, say
from entail_core.text.plural import counted


@click.command()
@click.argument("corpus", type=options.PATH, nargs=-1, required=True)
@options.out("Where the cases go. Give this folder to train or crossval.")
@click.option("--until", type=int, metavar="YEAR", help="Use only decisions of this year and earlier.")
@options.authorities
@options.overwrite
def mine(corpus: tuple[str, ...], out: str, until: int | None, authorities: str | None, overwrite: bool) -> None:
    """Turn judges' pinpoints into labelled cases.

    CORPUS is decisions, in any form that `link` reads.
    """
    with progress_bar() as progress:
        from entail_core.pipelines.mine import UNUSED
        from entail_core.pipelines.mine import mine as job

        run = job(corpus, out, until=until, authorities_file=authorities, overwrite=overwrite, progress=progress)
    counts = run.record["counts"]
    say(f"Mined {counted(counts['cases'], 'labelled case')} from {counted(counts['decisions'], 'decision')}.")
    if unused := counts.get("unused"):
        say(f"{run.location / UNUSED} lists {counted(unused, 'text')} that could be read but not used.")
    say(f"Result: {run.location}")
    report_run_rejected(run)
