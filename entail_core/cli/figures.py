"""The figures that the commands print."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from entail_core.cli.terminal import say
from entail_core.text.plural import counted

if TYPE_CHECKING:
    from entail_core.runs.output_folder import OutputFolder

_HEADER = ("System", "Cases", "Precision", "Recall", "F1", "95% interval", "Fold SD", "Recall@5", "p against best")
_SMALLEST_P_VALUE_SHOWN = 0.001


def show_selection(run: "OutputFolder", submission: str | None) -> None:
    """Print what a run selected. If `submission` gives a tag, also write the submission file."""
    from entail_core.runs.submission import add_submission
    from entail_core.storage.output_names import METRICS

    submission_file = add_submission(run, submission) if submission else None
    counts = run.record["counts"]
    say(f"Selected {counted(counts['selected'], 'paragraph')}.")
    if metrics := run.read_json(METRICS):
        label_files = "".join(f", {file}" for file in run.record["label_files"])
        say(
            f"Precision {metrics['precision']:.3f}, recall {metrics['recall']:.3f}, F1 {metrics['f1']:.3f} "
            f"({counted(counts['labelled_cases'], 'labelled case')}{label_files})."
        )
    say(f"Result: {run.location / 'pairs'}")
    if submission_file:
        say(f"Submission: {submission_file}")


def show_figures(metrics: Mapping[str, Mapping[str, Any]], comparisons: Sequence[Mapping[str, Any]]) -> None:
    """Print a table of the systems, best first, each with its paired test against the best."""
    names = sorted(metrics, key=lambda name: -metrics[name]["f1"])
    p_values = {frozenset((test["first"], test["second"])): test["p_value"] for test in comparisons}
    rows = [_system_row(name, metrics[name], p_values.get(frozenset((name, names[0])))) for name in names]
    show_table(_HEADER, rows)
    for name in names:
        if figures := metrics[name].get("sentence_pairs"):
            say(
                f"{name} by sentence pair: "
                f"precision {figures['precision']:.3f}, recall {figures['recall']:.3f}, F1 {figures['f1']:.3f}"
            )


def _system_row(name: str, figures: Mapping[str, Any], p_value: float | None) -> list[str]:
    return [
        name,
        f"{figures['cases']:,}",
        _figure(figures["precision"]),
        _figure(figures["recall"]),
        _figure(figures["f1"]),
        "-".join(map(_figure, figures["f1_interval"] or ())),
        _figure(figures.get("f1_fold_sd")),
        _figure(figures.get("recall_at", {}).get("5")),
        _p_value(p_value),
    ]


def show_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """The first column is aligned to the left, and the others to the right. Empty columns are left out."""
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    for name, *figures in zip(*columns, strict=True):
        cells = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
        say("  ".join(cells).rstrip())


def _p_value(value: float | None) -> str:
    if value is not None and value < _SMALLEST_P_VALUE_SHOWN:
        return f"<{_SMALLEST_P_VALUE_SHOWN}"
    return _figure(value)


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
