"""Mine and train on the training years, then score the three test splits. Run it again to go on from its model."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.pinpoints import TRACKS, data_argument, mine_training_years, read_split
from benchmarks.timing import clocked, header, row, timed
from entail_core import Model, load_model, read_cases
from entail_core.checks.verdict import Status, judge
from entail_core.evaluation.metrics import Counts
from entail_core.evaluation.outcomes import Outcome
from entail_core.evaluation.statistics import compare, summarise, total_counts
from entail_core.methods.results import Scored
from entail_core.signals.support import with_wrong_decisions


def outcomes(scored: Sequence[Scored]) -> list[Outcome]:
    return [Outcome(each.case.case_id, tuple(each.answers), each.case.entailing, each.case.citing) for each in scored]


def calibration_error(probabilities: np.ndarray, right: np.ndarray) -> float:
    """In ten bins of equal width."""
    bins = np.minimum(probabilities * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, probabilities - right)).sum() / len(right))


def show_f1(results: dict[tuple[str, str], list[Scored]], seen: set[str | None]) -> None:
    header("Track", "Model", "Precision", "Recall", "F1", "95% interval", "p against `bm25`", "F1, unseen decisions")
    for (track, name), scored in results.items():
        summary, test = summarise(outcomes(scored)), compare(outcomes(scored), outcomes(results[track, "bm25"]))
        unseen = outcomes([each for each in scored if each.case.cited not in seen])
        assert test
        row(
            *(f"`{track}`", name, summary["precision"], summary["recall"], summary["f1"]),
            "-".join(f"{bound:.3f}" for bound in summary["f1_interval"]),
            "" if name == "bm25" else "<0.001" if test["p_value"] < 0.001 else test["p_value"],
            f"{total_counts(unseen).f1:.3f} ({len(unseen)} cases)",
        )


def show_confidence(models: dict[str, Model], results: dict[tuple[str, str], list[Scored]]) -> None:
    names = ("ECE of `score`", "ECE of `confidence`", "AUROC of `support`", "AUROC of `confidence`")
    header("Track", "Model", *names, "`no_support`, right", "`no_support`, wrong")
    for (track, name), right in results.items():
        if not models[name].is_calibrated:
            continue
        wrong = list(models[name].pipe(with_wrong_decisions([each.case for each in right])))
        is_right, both = [True] * len(right) + [False] * len(wrong), right + wrong
        best = np.array([(each.scores.max(), each.case.labels[each.scores.argmax()]) for each in right])
        row(
            *(f"`{track}`", name),
            calibration_error(
                np.concatenate([e.scores for e in right]), np.concatenate([e.case.labels for e in right])
            ),
            calibration_error(*best.T),
            float(roc_auc_score(is_right, [each.signals["support"][0] for each in both])),
            float(roc_auc_score(is_right, [each.scores.max() for each in both])),
            *(
                f"{np.mean([judge(e, (), True).status == Status.NO_SUPPORT for e in own]):.1%}"
                for own in (right, wrong)
            ),
        )


def show_rules(model: Model, scored: Sequence[Scored]) -> None:
    by_answers = defaultdict(list)
    for each in scored:
        by_answers[min(len(each.case.entailing or ()), 2)].append(each)
    header("Rule", "F1", "Selected, one answer", "F1, one answer", "Selected, several", "F1, several")
    rules: dict[str, dict[str, float]] = {"Fitted": {}, "`--top 1`": {"top": 1}, "`--at-least 0`": {"at_least": 0}}
    for name, choices in rules.items():
        rule = model.with_rule(**choices).rule
        one, several = (
            sum(
                (Counts.of_flags(rule.select(e.scores, {}), np.array(e.case.labels)) for e in by_answers[count]),
                Counts(),
            )
            for count in (1, 2)
        )
        row(
            name,
            (one + several).f1,
            one.given / len(by_answers[1]),
            one.f1,
            several.given / len(by_answers[2]),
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
