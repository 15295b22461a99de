"""The `entail` command. Each subcommand imports its libraries when it runs, so that `--help` is quick."""

import errno
from typing import Any

import click

from entail_core import __version__
from entail_core.cli.check import check
from entail_core.cli.crossval import crossval
from entail_core.cli.evaluate import evaluate
from entail_core.cli.fuse import fuse
from entail_core.cli.inspect import inspect
from entail_core.cli.link import link
from entail_core.cli.mine import mine
from entail_core.cli.report import report
from entail_core.cli.score import score
from entail_core.cli.select import select
from entail_core.cli.train import train
from entail_core.errors import EntailError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (EntailError, OSError) as error:
            if isinstance(error, OSError) and error.errno == errno.EPIPE:
                raise  # click ends quietly when the reader of its output has gone.
            raise click.ClickException(" ".join(str(error).split())) from error


@click.group(
    cls=_Commands,
    commands=[score, select, link, check, inspect, mine, train, crossval, evaluate, fuse, report],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="entail")
def main() -> None:
    """Find the paragraphs of a cited decision that support a statement in a later one.

    Jobs run on the Ray cluster that they were submitted to, or else on a private Ray on this machine.
    Paths may be local or URIs such as s3://bucket/folder.

    Exit status: 0 done, 1 failed, 2 wrong usage, 3 done with some inputs set aside, or left unanswered by an LLM.
    """
