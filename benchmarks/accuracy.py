"""Mine and train on the training years, then score the three test splits. Run it again to go on from its model."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.pinpoints import TRACKS, data_argument, mine_training_years, read_split
from benchmarks.timing import clocked, header, row, timed
from entail_core import Model, load_model, read_cases
from entail_core.checks.examination import Examination
from entail_core.checks.verdict import Standard, Status, judge
from entail_core.evaluation.metrics import Counts
from entail_core.evaluation.outcomes import Outcome
from entail_core.evaluation.statistics import compare, summarise, total_counts
from entail_core.methods.results import Scored
from entail_core.methods.selection import Rule
from entail_core.signals.support import with_wrong_decisions

_CALIBRATION_BINS = 10
_SMALLEST_P_SHOWN = 0.001

_Results = dict[tuple[str, str], list[Scored]]
"""The scored cases, by track and model name."""


def outcomes(scored: Sequence[Scored]) -> list[Outcome]:
    return [
        Outcome(result.case.case_id, tuple(result.answers), result.case.entailing, result.case.citing)
        for result in scored
    ]


def calibration_error(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """The expected calibration error (ECE), in bins of equal width."""
    bins = np.minimum(probabilities * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, probabilities - labels)).sum() / len(labels))


def p_value_cell(scored: Sequence[Scored], baseline: Sequence[Scored]) -> str | float:
    test = compare(outcomes(scored), outcomes(baseline))
    assert test
    if test["p_value"] < _SMALLEST_P_SHOWN:
        return f"<{_SMALLEST_P_SHOWN}"
    return test["p_value"]


def show_f1(results: _Results, cited_in_training: set[str | None]) -> None:
    header("Track", "Model", "Precision", "Recall", "F1", "95% interval", "p against `bm25`", "F1, unseen decisions")
    for (track, name), scored in results.items():
        summary = summarise(outcomes(scored))
        unseen = outcomes([result for result in scored if result.case.cited not in cited_in_training])
        row(
            f"`{track}`",
            name,
            summary["precision"],
            summary["recall"],
            summary["f1"],
            "-".join(f"{bound:.3f}" for bound in summary["f1_interval"]),
            "" if name == "bm25" else p_value_cell(scored, results[track, "bm25"]),
            f"{total_counts(unseen).f1:.3f} ({len(unseen)} cases)",
        )


def no_support_share(scored: Sequence[Scored]) -> str:
    statuses = [judge(Examination(), result, Standard(is_calibrated=True)).status for result in scored]
    return f"{statuses.count(Status.NO_SUPPORT) / len(statuses):.1%}"


def show_confidence(models: dict[str, Model], results: _Results) -> None:
    """How well the probabilities are calibrated, and how well they tell the right decision from a wrong one."""
    names = ("ECE of `score`", "ECE of `confidence`", "AUROC of `support`", "AUROC of `confidence`")
    header("Track", "Model", *names, "`no_support`, right", "`no_support`, wrong")
    for (track, name), right in results.items():
        if not models[name].is_calibrated:
            continue
        scores = np.concatenate([result.scores for result in right])
        labels = np.concatenate([result.case.labels for result in right])
        confidences = np.array([result.scores.max() for result in right])
        best_is_right = np.array([result.case.labels[result.scores.argmax()] for result in right])

        wrong = list(models[name].pipe(with_wrong_decisions([result.case for result in right])))
        both = right + wrong
        is_right_decision = [True] * len(right) + [False] * len(wrong)
        row(
            f"`{track}`",
            name,
            calibration_error(scores, labels),
            calibration_error(confidences, best_is_right),
            float(roc_auc_score(is_right_decision, [result.signals["support"][0] for result in both])),
            float(roc_auc_score(is_right_decision, [result.scores.max() for result in both])),
            no_support_share(right),
            no_support_share(wrong),
        )


def counts_under(rule: Rule, scored: Sequence[Scored]) -> Counts:
    counts = Counts()
    for result in scored:
        counts += Counts.of_flags(rule.select(result.scores, {}), np.array(result.case.labels))
    return counts


def show_rules(model: Model, scored: Sequence[Scored]) -> None:
    with_one_answer = [result for result in scored if len(result.case.entailing or ()) == 1]
    with_several = [result for result in scored if len(result.case.entailing or ()) > 1]
    header("Rule", "F1", "Selected, one answer", "F1, one answer", "Selected, several", "F1, several")
    rules: dict[str, dict[str, float]] = {"Fitted": {}, "`--top 1`": {"top": 1}, "`--at-least 0`": {"at_least": 0}}
    for name, choices in rules.items():
        rule = model.with_rule(**choices).rule
        one = counts_under(rule, with_one_answer)
        several = counts_under(rule, with_several)
        row(
            name,
            (one + several).f1,
            one.given / len(with_one_answer),
            one.f1,
            several.given / len(with_several),
            several.f1,
        )


@click.command(help=__doc__)
@data_argument
@click.argument("out", type=Path)
def main(data: Path, out: Path) -> None:
    mining, mined = clocked(lambda: mine_training_years(data, out))
    if not (out / "model/model.json").exists():
        training, _ = timed("entail_core", "train", *mined, "--out", out / "model")
        click.echo(f"Mining took {mining:.0f} seconds, and training {training:.0f}.")
    models = {"trained": load_model(out / "model"), "default": load_model(), "bm25": load_model("bm25")}
    tests = {track: read_split(data, track, "test") for track in TRACKS}
    results = {(track, name): list(model.pipe(tests[track])) for track in TRACKS for name, model in models.items()}
    show_f1(results, {case.cited for case in read_cases(*mined)})
    show_confidence(models, results)
    show_rules(models["trained"], results["scc", "trained"])


if __name__ == "__main__":
    main()
