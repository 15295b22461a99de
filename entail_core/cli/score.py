"""`entail score`"""

from typing import Any

import click

from entail_core.cli import options
from entail_core.cli.figures import show_selection
from entail_core.cli.terminal import progress_bar, report_run_rejected, say
from entail_core.text.plural import counted


@click.command()
@options.cases
@options.out()
@options.model
@options.depth
@options.rule
@options.labels
@options.submission
@options.workers
@options.overwrite
def score(
    cases: tuple[str, ...],
    out: str,
    model: str,
    depth: int | None,
    labels: str | None,
    submission: str | None,
    workers: int | None,
    overwrite: bool,
    **rule_options: Any,
) -> None:
    """Score cases and select the entailing paragraphs.

    CASES is a COLIEE folder, its parent or its zip, or Parquet, JSON Lines or CSV files.
    """
    with progress_bar() as progress:
        from entail_core.formats.inputs import open_source
        from entail_core.methods.ready import load_model
        from entail_core.pipelines.score import score as score_job
        from entail_core.storage.location import without_secrets

        progress("Listing cases", 0, None)
        source = open_source(cases, labels)
        progress("Getting the model", 0, None)
        loaded_model = load_model(model, depth=depth).with_rule(**options.given(rule_options))
        run = score_job(source, out, loaded_model, overwrite=overwrite, workers=workers, progress=progress)
    counts = run.record["counts"]
    pairs = counted(counts["pairs"], "pair")
    if counts["encoder_pairs"]:
        pairs += f"; the encoder read {counts['encoder_pairs']:,}"
    say(f"Scored {counted(counts['cases'], 'case')} ({pairs}) with {without_secrets(model)}.")
    show_selection(run, submission)
    report_run_rejected(run)
