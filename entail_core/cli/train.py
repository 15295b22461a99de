"""`entail train`"""

from typing import TYPE_CHECKING, Any

import click

from entail_core.cli import llm_options, options, training_options
from entail_core.cli.terminal import describe, progress_bar, report_rejected, say
from entail_core.text.plural import counted

if TYPE_CHECKING:
    from entail_core.llm.settings import Llm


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
@llm_options.llm
@llm_options.cache
@click.option(
    "--model", type=options.PATH, metavar="NAME|DIR", help="With --llm: keep this model, and fit only the LLM's weight."
)
@options.overwrite
def train(
    cases: tuple[str, ...],
    out: str,
    method: str,
    encoder: str | None,
    llm: "Llm | None",
    model: str | None,
    labels: str | None,
    workers: int,
    overwrite: bool,
    **tuning: Any,
) -> None:
    """Fit a method into a self-contained model folder.

    CASES are labelled cases, in any form that `score` reads.
    """
    training_options.require_encoder_is_used((method,), encoder is not None)
    if model is not None:
        if llm is None:
            raise click.UsageError("--model needs --llm. To fine-tune a model further, give it as --encoder")
        if method != "default" or encoder is not None or options.given(tuning):
            raise click.UsageError("--model is kept as it is, so it takes no --method, --encoder or fine-tuning flag")
    with progress_bar() as progress, llm_options.out_folder(out, llm) as (folder, llm):
        from entail_core.encoder.spec import Tuning
        from entail_core.formats.inputs import open_source
        from entail_core.methods.ready import load_model
        from entail_core.methods.registry import make_method
        from entail_core.pipelines import train as job

        progress("Reading cases", 0, None)
        source = open_source(cases, labels)
        chosen = load_model(model) if model else make_method(method, encoder, Tuning(**options.given(tuning)))
        trained = job.train(source, folder, chosen, llm=llm, workers=workers, overwrite=overwrite, progress=progress)
    if llm and llm.dry_run and trained.llm:
        llm_options.show_estimate(trained.llm, "case")
        return
    if model is None:
        say(f"Fitted {method} to {counted(trained.case_count, 'case')}.")
    for history in trained.fine_tuning:
        losses = history["held_out_loss"]
        trend = f"; held-out loss went from {losses[0]:.3f} to {losses[-1]:.3f}" if losses else ""
        pairs = counted(history["pairs"], f"{history['unit']} pair")
        say(f"Fine-tuned on {pairs} in {counted(history['steps'], 'step')}{trend}.")
    llm_options.show_usage(trained.llm, "case", again="Run the command again with --overwrite")
    if trained.llm and not trained.llm["answered"]:
        say("There was no reply to fit the LLM's weight to, so that weight is unchanged.")
    say(f"Model: {folder}")
    reasons = [describe(**rejection.as_json()) for rejection in trained.rejected]
    report_rejected(reasons, folder / job.TRAINING_RECORD)
    llm_options.exit_if_unanswered(trained.llm)
