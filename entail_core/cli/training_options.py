"""Options that `train` and `crossval` share."""

from typing import Any

import click

from entail_core import entry_points
from entail_core.cli.options import together
from entail_core.errors import SettingError

METHOD_NAMES = "default bm25 ua ua-mwt ua-np ua-embedding ua-bert ttcl-128 ttcl-256 ttcl-512 ttcl-vote ttcl-svm".split()
"""Repeated from the registry, which is too slow to import for --help."""
METHOD_HELP = f"{', '.join(METHOD_NAMES)}, or a plugin's. Options follow a colon, as in default:depth=20."
_COUNT = click.IntRange(min=1)


def complete_method(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in (*METHOD_NAMES, *entry_points.offered("methods")) if name.startswith(typed)]


def known_methods(ctx: click.Context, parameter: click.Parameter, value: Any) -> Any:
    if ctx.resilient_parsing:  # A shell is completing, and must not wait for the registry.
        return value
    from entail_core.methods.registry import method_class

    specs = [value] if isinstance(value, str) else value
    try:
        for spec in specs:
            method_class(spec)
    except SettingError as error:
        raise click.BadParameter(str(error)) from error
    return value


def _check_learning_rate(ctx: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 < value <= 1:  # click's own range lets NaN through.
        raise click.BadParameter(f"{value} is not between 0 and 1")
    return value


# Each of these except --workers is a field of `Tuning`. The defaults differ by method, so the methods hold them.
tuning = together(
    click.option("--epochs", type=_COUNT, help="Passes of fine-tuning. Default: 1, or 3 for the papers' methods."),
    click.option(
        "--learning-rate", type=float, callback=_check_learning_rate, help="At its peak. Default: 6e-5, or 2e-5."
    ),
    click.option("--batch-size", type=_COUNT, help="Pairs a step, over all workers. Default: 40, or 32."),
    click.option("--negatives", type=_COUNT, help="Negative pairs for each case or positive pair. Default: 4, or 10."),
    click.option("--max-pairs", type=_COUNT, help="Most pairs sampled for one encoder or SVM."),
    click.option(
        "--lora-rank",
        type=click.IntRange(min=0),
        help="Train adapters of this rank, or with 0 all weights. Default: 16 for large models, else 0.",
    ),
    click.option(
        "--gradient-checkpointing/--no-gradient-checkpointing",
        default=None,
        help="Use less memory and more time. Default: on for large models.",
    ),
    click.option("--workers", type=_COUNT, default=1, help="Data-parallel workers for each encoder. Default: 1."),
)


def require_encoder_is_used(methods: tuple[str, ...], encoder_given: bool) -> None:
    from entail_core.methods.registry import method_class

    if encoder_given and not any(method_class(spec).default_encoder for spec in methods):
        raise click.UsageError(f"--encoder has no effect on {', '.join(methods)}")
