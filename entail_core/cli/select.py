"""`entail select`"""

from typing import Any

import click

from entail_core.cli import options
from entail_core.cli.figures import show_figures, show_selection
from entail_core.cli.terminal import say


@click.command()
@click.argument("run", type=options.PATH)
@options.out()
@options.rule
@options.submission
@options.overwrite
def select(run: str, out: str, submission: str | None, overwrite: bool, **rule_options: Any) -> None:
    """Apply another rule to a stored run, without scoring again.

    RUN is a folder from `score`, `crossval` or `fuse`. It is left as it is.
    """
    if not options.given(rule_options):
        raise click.UsageError("give a rule: --top, --threshold, --margin or --at-least")
    from entail_core.runs.output_folder import OutputFolder
    from entail_core.runs.reselect import reselect
    from entail_core.storage.output_names import COMPARISONS, METRICS

    if submission and OutputFolder(run).record.get("job") == "crossval":
        raise click.UsageError("a campaign has several systems, so --submission needs a run from `score` or `fuse`")
    result = reselect(run, out, options.given(rule_options), overwrite)
    if result.record["job"] == "crossval":
        show_figures(result.read_json(METRICS), result.read_json(COMPARISONS))
        say(f"Result: {result.location}")
    else:
        show_selection(result, submission)
