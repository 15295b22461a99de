"""Arguments and options that several commands share."""

from collections.abc import Callable
from math import isfinite
from typing import Any, TypeVar

import click

from entail_core.errors import SettingError

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(readable=False)
"""This type checks nothing, because a path may be a URI. It is used so that a shell completes file names."""


def given(values: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set."""
    return {name: value for name, value in values.items() if value is not None}


def together(*options: Callable[[F], F]) -> Callable[[F], F]:
    """One decorator that adds several options, in this order."""

    def add(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def _check_tag(ctx: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    if value is None:
        return None
    from entail_core.formats.submission import check_tag

    try:
        return check_tag(value)
    except SettingError as error:
        raise click.BadParameter(str(error)) from error


def _check_finite(ctx: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not isfinite(value):
        raise click.BadParameter(f"{value} is not a finite number")
    return value


def out(help_text: str = "Where the result goes.", metavar: str = "DIR") -> Callable[[F], F]:
    return click.option("--out", required=True, type=PATH, metavar=metavar, help=help_text)


submission = click.option(
    "--submission", metavar="TAG", callback=_check_tag, help="Also write COLIEE's submission file, with this tag."
)
rule = together(
    click.option("--top", type=click.IntRange(min=1), help="Select this many; with another test, at most this many."),
    click.option("--threshold", type=float, callback=_check_finite, help="Select the scores at or over this."),
    click.option(
        "--margin", type=click.FloatRange(min=0), callback=_check_finite, help="Select those this near the best."
    ),
    click.option("--at-least", type=click.IntRange(min=0), help="Fewest answers for a case. Default: 1."),
)
depth = click.option("--depth", type=click.IntRange(min=1), help="Candidates of each case that the encoder reads.")
cases = click.argument("cases", type=PATH, nargs=-1, required=True)
labels = click.option(
    "--labels", type=PATH, metavar="FILE", help="COLIEE label file, JSON or XML. Default: the one that fits."
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace what a finished job left in --out.")
model = click.option(
    "--model",
    "--encoder",
    default="default",
    type=PATH,
    metavar="NAME|DIR",
    help="default, bm25 (needs no download), a model folder, or a Hugging Face reranker.",
)
authorities = click.option(
    "--authorities", type=PATH, metavar="FILE", help="More courts and law reports, and other spellings of them."
)
workers = click.option(
    "--workers", type=click.IntRange(min=1), help="Most encoder actors. Default: one a GPU, else one a core."
)
