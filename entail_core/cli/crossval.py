"""`entail crossval`"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from entail_core.cli import llm_options, options, training_options
from entail_core.cli.campaign_file import load_campaign
from entail_core.cli.figures import show_figures
from entail_core.cli.terminal import progress_bar, report_run_rejected, say
from entail_core.text.plural import counted

if TYPE_CHECKING:
    from entail_core.cases import Case
    from entail_core.evaluation.folds import Fold
    from entail_core.llm.settings import Llm

_DEFAULT_FOLDS = 10


@click.command()
@options.cases
@options.out()
@click.option(
    "--campaign",
    type=options.PATH,
    metavar="FILE",
    is_eager=True,
    expose_value=False,
    callback=load_campaign,
    help="A TOML file of these options. Flags override it.",
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    default=("default", "bm25"),
    callback=training_options.known_methods,
    shell_complete=training_options.complete_method,
    help=f"Repeatable. {training_options.METHOD_HELP} Default: default and bm25.",
)
@click.option(
    "--encoder",
    "encoders",
    multiple=True,
    type=options.PATH,
    metavar="NAME|DIR",
    help="Repeatable. Replaces a method's own.",
)
@click.option(
    "--seed", "seeds", multiple=True, type=click.IntRange(min=0), default=(0,), help="Repeatable. Default: 0."
)
@click.option("--folds", type=click.IntRange(min=2), help=f"Default: {_DEFAULT_FOLDS}.")
@click.option(
    "--test-from", type=int, metavar="YEAR", help="In place of folds: train on earlier years, test on the rest."
)
@click.option("--splits", type=options.PATH, metavar="FILE", help="In place of folds: a table of case_id and fold.")
@llm_options.llm
@llm_options.cache
@options.labels
@training_options.tuning
@options.overwrite
def crossval(
    cases: tuple[str, ...],
    out: str,
    methods: tuple[str, ...],
    encoders: tuple[str, ...],
    seeds: tuple[int, ...],
    folds: int | None,
    test_from: int | None,
    splits: str | None,
    llm: "Llm | None",
    labels: str | None,
    workers: int,
    overwrite: bool,
    **tuning: Any,
) -> None:
    """Cross-validate and compare methods, with folds in parallel.

    CASES are labelled cases, in any form that `score` reads. Every method runs with every encoder and seed, on the
    same folds. Run the same command again to go on after an interruption. With --llm, each method is scored both
    with and without the LLM.
    """
    if sum(choice is not None for choice in (folds, test_from, splits)) > 1:
        raise click.UsageError("give only one of --folds, --test-from and --splits")
    training_options.require_encoder_is_used(methods, bool(encoders))
    with progress_bar() as progress, llm_options.out_folder(out, llm) as (folder, llm):
        from entail_core.encoder.spec import Tuning
        from entail_core.formats.inputs import open_source
        from entail_core.methods.registry import make_campaign
        from entail_core.pipelines.crossval import crossval as crossval_job
        from entail_core.storage.output_names import COMPARISONS, METRICS

        progress("Reading cases", 0, None)
        source = open_source(cases, labels)
        split = _splitter(folds, test_from, splits)
        tunings = [Tuning(seed=seed, **options.given(tuning)) for seed in seeds]
        campaign = make_campaign(methods, encoders, tunings)
        run = crossval_job(
            source, folder, campaign, split, llm=llm, workers=workers, overwrite=overwrite, progress=progress
        )
    if llm and llm.dry_run:
        llm_options.show_estimate(run.record["llm"], "case")
        return
    counts = run.record["counts"]
    say(f"Cross-validated {counted(counts['cases'], 'case')} in {counted(counts['folds'], 'fold')}.")
    if leaks := max(fold["left_out_as_leaks"] for fold in run.record["folds"]):
        say(f"Up to {counted(leaks, 'case')} a fold did not train, for sharing a citing decision or fragment.")
    llm_options.show_usage(run.record.get("llm"), "case")
    show_figures(run.read_json(METRICS), run.read_json(COMPARISONS))
    say(f"Result: {run.location}")
    report_run_rejected(run)
    llm_options.exit_if_unanswered(run.record.get("llm"))


def _splitter(count: int | None, year: int | None, file: str | None) -> "Callable[[Sequence[Case]], list[Fold]]":
    from entail_core.evaluation.folds import k_folds, listed_folds, year_split
    from entail_core.formats.splits import read_splits

    if file is not None:
        return partial(listed_folds, roles=read_splits(file))
    if year is not None:
        return partial(year_split, first_test_year=year)
    return partial(k_folds, count=count or _DEFAULT_FOLDS)
