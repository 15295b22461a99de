"""`entail evaluate`"""

import json
from typing import TYPE_CHECKING, Any

import click

from entail_core.cli import options
from entail_core.cli.breakdown import show_breakdown
from entail_core.cli.figures import show_figures
from entail_core.cli.terminal import say
from entail_core.errors import OutputError

if TYPE_CHECKING:
    from entail_core.evaluation.outcomes import Systems
    from entail_core.runs.loading import Loaded

labels_option = click.option(
    "--labels",
    type=options.PATH,
    metavar="FILE",
    help="COLIEE label file, JSON or XML, or TREC qrels. Default: the runs' own labels.",
)


@click.command()
@click.argument("runs", type=options.PATH, nargs=-1, required=True)
@labels_option
@click.option("--json", "as_json", is_flag=True, help="Print every figure and every paired test as JSON.")
@click.option(
    "--trec",
    type=options.PATH,
    metavar="DIR",
    help="Write each ranking there as a TREC run, and the labels as qrels.txt.",
)
@options.rule
def evaluate(runs: tuple[str, ...], labels: str | None, as_json: bool, trec: str | None, **rule_options: Any) -> None:
    """Metrics, intervals, paired tests and an error analysis.

    RUNS are folders from `score`, `crossval` or `fuse`, TREC runs, tables with the columns case_id, paragraph_id and
    score, or COLIEE submission files. From a TREC run or a table, each case's best paragraph is selected, unless the
    flags set another rule.
    """
    from entail_core.methods.selection import chosen_rule
    from entail_core.runs.loading import load
    from entail_core.runs.systems import open_labels_or_qrels

    choices = options.given(rule_options)
    loaded = load(runs, open_labels_or_qrels(labels), chosen_rule(None, choices))
    if choices and not any(loaded.systems[name][0].ranking for name in loaded.files):
        raise click.UsageError("a rule applies only to TREC runs and tables: for a stored run, use `entail select`")
    if trec:
        _export_trec(loaded.systems, trec)
        if not any(loaded.labels.values()):
            say("Wrote the TREC runs. There are no labels to evaluate against.")
            return
    figures = _figures(loaded)
    if as_json:
        click.echo(json.dumps(figures, indent=1))
        return
    metrics = figures["metrics"]
    show_figures(metrics, figures["comparisons"])
    for note in figures["notes"]:
        say(note)
    show_breakdown(figures["breakdown"], sorted(metrics, key=lambda name: -metrics[name]["f1"]))


def _figures(loaded: "Loaded") -> dict[str, Any]:
    from entail_core.evaluation.breakdown import break_down
    from entail_core.evaluation.statistics import compare_all, summarise
    from entail_core.runs.systems import only_labelled

    systems, notes = only_labelled(loaded)
    answers = {outcome.case_id: outcome.entailing or () for outcomes in systems.values() for outcome in outcomes}
    traits = {case_id: loaded.details[case_id].traits(entailing) for case_id, entailing in answers.items()}
    return {
        "metrics": {name: summarise(outcomes) for name, outcomes in systems.items()},
        "comparisons": compare_all(systems),
        "breakdown": {name: break_down(outcomes, traits) for name, outcomes in systems.items()},
        "notes": [*loaded.notes, *notes],
    }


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
