"""`entail fuse`"""

from typing import TYPE_CHECKING, Any

import click

from entail_core.cli import options
from entail_core.cli.evaluate import labels_option
from entail_core.cli.figures import show_selection
from entail_core.cli.terminal import say
from entail_core.text.plural import counted

if TYPE_CHECKING:
    from entail_core.runs.output_folder import OutputFolder

_WAYS = {"weights": "fitted weights", "rank": "reciprocal rank", "vote": "vote", "mean": "their mean score"}


@click.command()
@click.argument("runs", type=options.PATH, nargs=-1, required=True)
@options.out()
@click.option(
    "--by", type=click.Choice(list(_WAYS)), help="How to combine. Default: weights if there are labels, else rank."
)
@labels_option
@click.option(
    "--system", "systems", multiple=True, metavar="NAME", help="Use only these systems. A * stands for any text."
)
@click.option("--folds", type=click.IntRange(min=2), default=10, help="Most folds for fitting weights. Default: 10.")
@click.option("--weights", type=options.PATH, metavar="DIR", help="Use the weights that an earlier `fuse` fitted.")
@options.rule
@options.submission
@options.overwrite
def fuse(
    runs: tuple[str, ...],
    out: str,
    by: str | None,
    labels: str | None,
    systems: tuple[str, ...],
    folds: int,
    weights: str | None,
    submission: str | None,
    overwrite: bool,
    **rule_options: Any,
) -> None:
    """Combine several systems' scores into one run.

    RUNS are folders from `score`, `crossval` or `fuse`, TREC runs, tables with the columns case_id, paragraph_id and
    score, or COLIEE submission files. They are left as they are.
    """
    if weights and by not in (None, "weights"):
        raise click.UsageError(f"--by {by} uses no weights: leave out --by or --weights")
    from entail_core.runs.fuse import Recipe
    from entail_core.runs.fuse import fuse as fuse_runs
    from entail_core.runs.systems import open_labels_or_qrels

    recipe = Recipe(by, systems, folds, weights, options.given(rule_options))
    result = fuse_runs(runs, out, recipe, open_labels_or_qrels(labels), overwrite)
    _show_fusion(result)
    show_selection(result, submission)


def _show_fusion(run: "OutputFolder") -> None:
    settings = run.record["settings"]
    cases = counted(run.record["counts"]["cases"], "case")
    say(f"Fused {', '.join(settings['systems'])} on {cases}, by {_WAYS[settings['by']]}.")
    if folds := [trial for trial in run.record["trials"] if trial["fold"]]:
        say(f"Each labelled case was scored by weights that were fitted without it, in {len(folds)} folds.")
    for note in run.record["notes"]:
        say(note)
