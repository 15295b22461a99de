"""`entail train`"""

from typing import Any

import click

from entail_core.cli import options, training_options
from entail_core.cli.terminal import describe, progress_bar, report_rejected, say
from entail_core.text.plural import counted


@click.command()
@options.cases
@options.out("The model folder to write.", "MODEL")
@click.option(
    "--method",
    default="default",
    callback=training_options.known_methods,
    shell_complete=training_options.complete_method,
    help=training_options.METHOD_HELP,
)
@click.option(
    "--encoder", type=options.PATH, metavar="NAME|DIR", help="A Hugging Face model in place of the method's own."
)
@options.labels
@click.option("--seed", type=click.IntRange(min=0), help="For sampling, order and dropout. Default: 0.")
@training_options.tuning
@options.overwrite
def train(
    cases: tuple[str, ...],
    out: str,
    method: str,
    encoder: str | None,
    labels: str | None,
    workers: int,
    overwrite: bool,
    **tuning: Any,
) -> None:
    """Fit a method into a self-contained model folder.

    CASES are labelled cases, in any form that `score` reads.
    """
    training_options.require_encoder_is_used((method,), encoder is not None)
    with progress_bar() as progress:
        from entail_core.encoder.spec import Tuning
        from entail_core.formats.inputs import open_source
        from entail_core.methods.registry import make_method
        from entail_core.pipelines import train as job
        from entail_core.storage.location import Location

        progress("Reading cases", 0, None)
        source = open_source(cases, labels)
        chosen = make_method(method, encoder, Tuning(**options.given(tuning)))
        trained = job.train(source, out, chosen, workers=workers, overwrite=overwrite, progress=progress)
    say(f"Fitted {method} to {counted(trained.case_count, 'case')}.")
    for history in trained.fine_tuning:
        losses = history["held_out_loss"]
        trend = f"; held-out loss went from {losses[0]:.3f} to {losses[-1]:.3f}" if losses else ""
        pairs = counted(history["pairs"], f"{history['unit']} pair")
        say(f"Fine-tuned on {pairs} in {counted(history['steps'], 'step')}{trend}.")
    say(f"Model: {Location.of(out)}")
    reasons = [describe(**rejection.as_json()) for rejection in trained.rejected]
    report_rejected(reasons, Location.of(out) / job.TRAINING_RECORD)
