"""`entail evaluate`"""

import json
from typing import TYPE_CHECKING

import click

from entail_core.cli import options
from entail_core.cli.figures import show_figures
from entail_core.cli.terminal import say
from entail_core.errors import OutputError

if TYPE_CHECKING:
    from entail_core.evaluation.outcomes import Systems


@click.command()
@click.argument("runs", type=options.PATH, nargs=-1, required=True)
@click.option(
    "--labels", type=options.PATH, metavar="FILE", help="COLIEE label file, JSON or XML. Default: the runs' own labels."
)
@click.option("--json", "as_json", is_flag=True, help="Print every figure and every paired test as JSON.")
@click.option(
    "--trec",
    type=options.PATH,
    metavar="DIR",
    help="Write each ranking there as a TREC run, and the labels as qrels.txt.",
)
def evaluate(runs: tuple[str, ...], labels: str | None, as_json: bool, trec: str | None) -> None:
    """Metrics, intervals and paired tests for stored results.

    RUNS are folders from `score` or `crossval`, or COLIEE submission files.
    """
    from entail_core.evaluation.statistics import compare_all, summarise
    from entail_core.formats.inputs import open_labels
    from entail_core.runs.systems import load_systems, only_labelled

    systems = load_systems(runs, open_labels(labels))
    if trec:
        _export_trec(systems, trec)
        if not any(outcome.entailing for outcomes in systems.values() for outcome in outcomes):
            say("Wrote the TREC runs. There are no labels to evaluate against.")
            return
    systems = only_labelled(systems)
    metrics = {name: summarise(outcomes) for name, outcomes in systems.items()}
    comparisons = compare_all(systems)
    if as_json:
        click.echo(json.dumps({"metrics": metrics, "comparisons": comparisons}, indent=1))
    else:
        show_figures(metrics, comparisons)


def _export_trec(systems: "Systems", folder: str) -> None:
    from entail_core.formats.trec import format_qrels, format_run, run_tag
    from entail_core.storage.location import Location

    ranked = {name: outcomes for name, outcomes in systems.items() if outcomes[0].ranking}
    files = {f"{run_tag(name)}.run": format_run(outcomes, run_tag(name)) for name, outcomes in ranked.items()}
    if not files:
        raise OutputError("a submission file holds no ranking")
    if len(files) < len(ranked):
        raise OutputError("two runs' names give one file name")
    if qrels := format_qrels([outcome for outcomes in ranked.values() for outcome in outcomes]):
        files["qrels.txt"] = qrels
    Location.of(folder).write_new(files)
