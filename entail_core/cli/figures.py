"""The figures that the commands print."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from entail_core.cli.terminal import say
from entail_core.text.plural import counted

if TYPE_CHECKING:
    from entail_core.runs.output_folder import OutputFolder


def show_selection(run: "OutputFolder", submission: str | None) -> None:
    """Also writes the submission file, where a tag is given."""
    from entail_core.runs.submission import add_submission
    from entail_core.storage.output_names import METRICS

    file = submission and add_submission(run, submission)
    counts = run.record["counts"]
    say(f"Selected {counted(counts['selected'], 'paragraph')}.")
    if metrics := run.read_json(METRICS):
        files = "".join(f", {file}" for file in run.record["label_files"])
        say(
            f"Precision {metrics['precision']:.3f}, recall {metrics['recall']:.3f}, F1 {metrics['f1']:.3f} "
            f"({counted(counts['labelled_cases'], 'labelled case')}{files})."
        )
    say(f"Result: {run.location / 'pairs'}")
    if file:
        say(f"Submission: {file}")


def show_figures(metrics: Mapping[str, Mapping[str, Any]], comparisons: Sequence[Mapping[str, Any]]) -> None:
    """Best first, each with its paired test against the best."""
    names = sorted(metrics, key=lambda name: -metrics[name]["f1"])
    p_values = {frozenset((each["first"], each["second"])): each["p_value"] for each in comparisons}
    rows = [["System", "Cases", "Precision", "Recall", "F1", "95% interval", "Fold SD", "Recall@5", "p against best"]]
    for name in names:
        own = metrics[name]
        p_value = p_values.get(frozenset((name, names[0])))
        rows.append(
            [
                name,
                f"{own['cases']:,}",
                *(_figure(own[key]) for key in ("precision", "recall", "f1")),
                "-".join(map(_figure, own["f1_interval"] or ())),
                _figure(own.get("f1_fold_sd")),
                _figure(own.get("recall_at", {}).get("5")),
                "<0.001" if p_value is not None and p_value < 0.001 else _figure(p_value),
            ]
        )
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    for name, *figures in zip(*columns, strict=True):
        say("  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]).rstrip())
    for name in names:
        if pairs := metrics[name].get("sentence_pairs"):
            figures = [f"{key} {pairs[key]:.3f}" for key in ("precision", "recall")]
            say(f"{name} by sentence pair: {', '.join(figures)}, F1 {pairs['f1']:.3f}")


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
