"""Options that `train` and `crossval` share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from entail_core.errors import SettingError

F = TypeVar("F", bound=Callable[..., Any])

METHOD_HELP = (
    "default, bm25, ua, ua-mwt, ua-np, ua-embedding, ua-bert, ttcl-128, ttcl-256, ttcl-512, ttcl-vote or ttcl-svm. "
    "Options follow a colon, as in ua:fitted or ua:threshold=0.25."
)
_COUNT = click.IntRange(min=1)


def known_methods(ctx: click.Context, parameter: click.Parameter, value: Any) -> Any:
    from entail_core.methods.catalog import method_class

    try:
        for spec in [value] if isinstance(value, str) else value:
            method_class(spec)
    except SettingError as error:
        raise click.BadParameter(str(error)) from error
    return value


def _rate(ctx: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 < value <= 1:  # click's own range lets NaN through.
        raise click.BadParameter(f"{value} is not between 0 and 1")
    return value


def tuning(command: F) -> F:
    """Each but --workers is a field of `Tuning`, which holds the defaults."""
    options = (
        click.option("--epochs", type=_COUNT, help="Passes of fine-tuning. Default: 3."),
        click.option("--learning-rate", type=float, callback=_rate, help="At its peak. Default: 2e-5."),
        click.option("--batch-size", type=_COUNT, help="Pairs a step, over all workers. Default: 32."),
        click.option("--negatives", type=_COUNT, help="Negative pairs sampled for each positive one. Default: 10."),
        click.option("--max-pairs", type=_COUNT, help="Most pairs sampled for one encoder or SVM."),
        click.option("--workers", type=_COUNT, default=1, help="Data-parallel workers for each encoder. Default: 1."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def require_taker(methods: tuple[str, ...], encoder_given: bool) -> None:
    from entail_core.methods.catalog import method_class

    if encoder_given and not any(method_class(spec).default_encoder for spec in methods):
        raise click.UsageError(f"--encoder has no effect on {', '.join(methods)}")
