"""`entail score`"""

import click

from entail_core.cli import options
from entail_core.cli.terminal import counted, progress_bar, report_run_rejected, say
from entail_core.errors import SettingError


def _tag(ctx: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    from entail_core.formats.submission import check_tag

    try:
        return None if value is None else check_tag(value)
    except SettingError as error:
        raise click.BadParameter(str(error)) from error


@click.command()
@options.cases
@click.option("--out", required=True, metavar="DIR", help="Where the result goes.")
@options.model
@options.labels
@click.option("--submission", metavar="TAG", callback=_tag, help="Also write COLIEE's submission file, with this tag.")
@options.actors
@options.overwrite
def score(
    cases: tuple[str, ...],
    out: str,
    model: str,
    labels: str | None,
    submission: str | None,
    workers: int | None,
    overwrite: bool,
) -> None:
    """Score cases and select the entailing paragraphs.

    CASES is a COLIEE folder, its parent or its zip, or Parquet, JSON Lines or CSV files.
    """
    with progress_bar() as progress:
        from entail_core.formats.inputs import open_source
        from entail_core.methods.ready import load_model
        from entail_core.pipelines.score import score as score_job
        from entail_core.run_folder import METRICS
        from entail_core.storage import without_secrets

        progress("Listing cases", 0, None)
        source = open_source(cases, labels)
        progress("Getting the model", 0, None)
        run = score_job(
            source,
            out,
            load_model(model),
            submission=submission,
            overwrite=overwrite,
            workers=workers,
            progress=progress,
        )
    counts = run.record["counts"]
    read = f"; the encoder read {counts['encoder_pairs']:,}" if counts["encoder_pairs"] else ""
    size = f"{counted(counts['cases'], 'case')} ({counted(counts['pairs'], 'pair')}{read})"
    say(f"Scored {size} with {without_secrets(model)}.")
    say(f"Selected {counted(counts['selected'], 'paragraph')}.")
    if metrics := run.read_json(METRICS):
        files = "".join(f", {file}" for file in run.record["label_files"])
        say(
            f"Precision {metrics['precision']:.3f}, recall {metrics['recall']:.3f}, F1 {metrics['f1']:.3f} "
            f"({counted(counts['labelled_cases'], 'labelled case')}{files})."
        )
    say(f"Result: {run.location / 'pairs'}")
    if submission:
        say(f"Submission: {run.location / f'submission-{submission}.txt'}")
    report_run_rejected(run)
