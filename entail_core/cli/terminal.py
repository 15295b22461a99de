"""What the commands show: a progress bar on a terminal, and plain lines that stay."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from entail_core.cli.progress_lines import ProgressLines
from entail_core.text.plural import counted

if TYPE_CHECKING:
    from entail_core.runs.output_folder import OutputFolder

EXIT_SET_ASIDE = 3
_REASONS_SHOWN = 3


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int | None], None]]:
    if not (sys.stderr and sys.stderr.isatty()):
        if os.environ.get("RAY_ADDRESS"):
            # For `ray job logs`. Like the bar, the lines need a copy of the descriptor.
            with open(os.dup(2), "w", encoding="utf-8") as job_log:
                yield ProgressLines(job_log)
        else:
            yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    # The bar needs its own copy of the descriptor, because standard error is redirected to the log while Ray runs.
    with open(os.dup(2), "w", encoding=sys.stderr.encoding) as terminal:
        columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
        console = Console(file=terminal)
        with Progress(*columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False) as bar:
            task = bar.add_task("Starting", total=None)
            yield lambda doing, done, total: bar.update(task, description=doing, completed=done, total=total)


def say(line: str) -> None:
    """Print a line, with control characters escaped. Ids and paths come from input, and must not steer the terminal."""
    click.echo("".join(map(_printable, line)))


def _printable(character: str) -> str:
    return character if character.isprintable() else character.encode("unicode_escape").decode()


def report_rejected(reasons: Sequence[str], file: object, status: int = EXIT_SET_ASIDE) -> None:
    """If anything was set aside, print the first reasons and exit with `status`."""
    if reasons:
        say(f"Set aside {counted(len(reasons), 'input')}, listed in {file}:")
        for reason in reasons[:_REASONS_SHOWN]:
            say(f"  {reason}")
        sys.exit(status)


def report_run_rejected(run: "OutputFolder") -> None:
    from entail_core.storage.output_names import REJECTED

    file = run.location / REJECTED
    report_rejected([describe(**json.loads(line)) for line in file.read().splitlines()], file)


def describe(path: str, reason: str, case_id: str | None) -> str:
    """One line about an input that was set aside. It takes the fields of a `Rejected`."""
    return reason if path in reason else f"{path}: {reason}"
