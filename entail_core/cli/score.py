"""`entail score`"""

from typing import TYPE_CHECKING, Any

import click

from entail_core.cli import llm_options, options
from entail_core.cli.figures import show_selection
from entail_core.cli.terminal import progress_bar, report_run_rejected, say
from entail_core.text.plural import counted

if TYPE_CHECKING:
    from entail_core.llm.settings import Llm


@click.command()
@options.cases
@options.out()
@options.model
@options.depth
@options.rule
@click.option("--contradiction", is_flag=True, help="Add the chance that the best paragraph contradicts the statement.")
@llm_options.llm
@llm_options.cache
@options.labels
@options.submission
@options.workers
@options.overwrite
def score(
    cases: tuple[str, ...],
    out: str,
    model: str,
    depth: int | None,
    contradiction: bool,
    llm: "Llm | None",
    labels: str | None,
    submission: str | None,
    workers: int | None,
    overwrite: bool,
    **rule_options: Any,
) -> None:
    """Score cases and select the entailing paragraphs.

    CASES is a COLIEE folder, its parent or its zip, or Parquet, JSON Lines or CSV files.
    """
    with progress_bar() as progress, llm_options.out_folder(out, llm) as (folder, llm):
        from entail_core.formats.inputs import open_source
        from entail_core.methods.llm_stage import fusion_of, with_llm_stage
        from entail_core.methods.ready import load_model
        from entail_core.pipelines.score import score as score_job
        from entail_core.storage.location import without_secrets

        progress("Listing cases", 0, None)
        source = open_source(cases, labels)
        progress("Getting the model", 0, None)
        loaded_model = load_model(model, depth=depth)
        if llm:
            loaded_model = with_llm_stage(loaded_model)  # The rule is for the scores that it gives.
        loaded_model = loaded_model.with_rule(**options.given(rule_options))
        if contradiction:
            loaded_model = loaded_model.with_contradiction()
        run = score_job(source, folder, loaded_model, llm=llm, overwrite=overwrite, workers=workers, progress=progress)
    if llm and llm.dry_run:
        llm_options.show_estimate(run.record["llm"], "case")
        return
    counts = run.record["counts"]
    pairs = counted(counts["pairs"], "pair")
    if counts["encoder_pairs"]:
        pairs += f"; the encoder read {counts['encoder_pairs']:,}"
    say(f"Scored {counted(counts['cases'], 'case')} ({pairs}) with {without_secrets(model)}.")
    llm_options.show_usage(run.record.get("llm"), "case")
    fusion = fusion_of(loaded_model)
    if llm and fusion and fusion.fitted_to not in (None, llm.model):
        say(f"The model weighs its LLM as it learned to for {fusion.fitted_to}, not for {llm.model}.")
    show_selection(run, submission)
    report_run_rejected(run)
    llm_options.exit_if_unanswered(run.record.get("llm"))
