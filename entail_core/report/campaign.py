"""The report of a `crossval` folder, for someone who is writing a paper."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from entail_core.cases import id_key
from entail_core.evaluation.metrics import Counts
from entail_core.evaluation.outcomes import (
    CAMPAIGN_COLUMNS,
    COLUMNS_READ,
    Outcome,
    SystemKey,
    read_outcomes,
    system_name,
)
from entail_core.report import plots
from entail_core.report.exhibits import Cell, Plot, Section, Table
from entail_core.report.reader import set_aside_notes
from entail_core.runs.output_folder import OutputFolder
from entail_core.storage.output_names import COMPARISONS, METRICS
from entail_core.text.plural import counted

_THRESHOLDS = np.arange(101) / 100
_SIMILARITIES = {
    "multi_word_tokens": "Multi-word tokens",
    "noun_phrases": "Noun phrases",
    "embedding_cosine": "Sentence embeddings",
    "similarity": "Combined similarity",
    "terms_idf": "Shared terms",
}
_HIGHEST_BOUNDED_SCORE = 1 + 1e-6
"""Scores between 0 and 1, allowing for rounding, get a curve against the thresholds."""
_GRID_ROWS = 320
_FEWEST_GRID_CASES = 3
_HARD_CASES_SHOWN = 100

ByCase = Mapping[str, Mapping[str, Outcome]]
"""Outcomes by system and then by case id. The best system comes first, and only cases that all have are included."""


def campaign_view(run: OutputFolder) -> dict[str, Any]:
    """The values that `assets/campaign.html` is rendered with."""
    metrics = dict(sorted(run.read_json(METRICS).items(), key=lambda item: -item[1]["f1"]))
    systems = _shared_outcomes(run, list(metrics))
    hard_cases = _hard_cases(run, systems)
    sections = [
        _methods(metrics, run.read_json(COMPARISONS)),
        _folds(metrics),
        _thresholds(run),
        _answers_found(systems),
        _predictions(systems),
        _hard_cases_section(hard_cases, case_count=len(_best(systems))),
    ]
    counts = run.record["counts"]
    folds = counted(counts["folds"], "fold")
    return {
        "title": "Cross-validation",
        "lead": f"{counted(len(metrics), 'system')} on {counted(counts['cases'], 'case')} in {folds}",
        "notes": set_aside_notes(run),
        "sections": [section for section in sections if section.exhibits],
        "hard_cases": hard_cases[:_HARD_CASES_SHOWN],
    }


def _shared_outcomes(run: OutputFolder, best_first: list[str]) -> ByCase:
    parts = zip(run.read_parts("cases", COLUMNS_READ), run.read_parts("pairs", COLUMNS_READ), strict=True)
    by_case = {}
    for name, outcomes in read_outcomes(parts, default_name="").items():
        by_case[name] = {outcome.case_id: outcome for outcome in outcomes}
    shared_ids = sorted(set.intersection(*map(set, by_case.values())), key=id_key)
    return {name: {case_id: by_case[name][case_id] for case_id in shared_ids} for name in best_first}


def _best(systems: ByCase) -> Mapping[str, Outcome]:
    return next(iter(systems.values()))


def _methods(metrics: Mapping[str, Any], comparisons: list[dict[str, Any]]) -> Section:
    rows = []
    for name, figures in metrics.items():
        low, high = figures["f1_interval"] or (None, None)
        recall_at_5 = figures["recall_at"]["5"]
        rows.append([name, figures["precision"], figures["recall"], figures["f1"], low, high, recall_at_5])
    f1 = {name: figures["f1"] for name, figures in metrics.items()}
    intervals = {name: figures["f1_interval"] for name, figures in metrics.items()}
    exhibits: list[Table | Plot] = [
        Table("methods", "Results", ("System", "Precision", "Recall", "F1", "Low", "High", "Recall at 5"), rows),
        Plot("methods", "F1 with its interval", plots.intervals(f1, intervals)),
    ]
    if comparisons:
        exhibits.append(_paired_tests(comparisons, best_first=list(metrics)))
    return Section(
        "Methods",
        "Figures are pooled over the folds. Intervals are 95% bootstrap intervals that resample citing decisions. "
        "The p-values are two-sided, from a paired permutation test, and are not corrected for their number.",
        exhibits,
    )


def _paired_tests(comparisons: list[dict[str, Any]], best_first: list[str]) -> Table:
    """Each comparison is turned so that the better system comes first."""
    rows: list[list[Cell]] = []
    for comparison in comparisons:
        better, other = sorted((comparison["first"], comparison["second"]), key=best_first.index)
        sign = 1 if better == comparison["first"] else -1
        low, high = sorted(sign * bound for bound in comparison["interval"])
        rows.append([better, other, sign * comparison["f1_difference"], low, high, comparison["p_value"]])
    rows.sort(key=lambda row: (best_first.index(str(row[0])), best_first.index(str(row[1]))))
    return Table("paired-tests", "Paired tests", ("System", "Against", "Lead in F1", "Low", "High", "p"), rows)


def _folds(metrics: Mapping[str, Any]) -> Section:
    folds = sorted({fold for figures in metrics.values() for fold in figures["f1_by_fold"]}, key=int)
    rows = [[name, *map(figures["f1_by_fold"].get, folds), figures["f1_fold_sd"]] for name, figures in metrics.items()]
    chart = plots.by_fold({name: list(figures["f1_by_fold"].values()) for name, figures in metrics.items()})
    table = Table("f1-by-fold", "F1 by fold", ("System", *folds, "SD"), rows)
    return Section("Folds", "Every system has the same folds.", [Plot("f1-by-fold", "F1 by fold", chart), table])


def _thresholds(run: OutputFolder) -> Section:
    """The section has no exhibits if no system has a similarity, or scores between 0 and 1."""
    curves, systems, unbounded = _threshold_curves(run)
    # A similarity is the same in every system that has it, so any one system's curve serves.
    similarity_curves = {
        _SIMILARITIES[column]: f1 for (column, _), f1 in sorted(curves.items(), key=str) if column != "score"
    }
    score_curves = {
        system_name(*system, systems): curves["score", system] for system in sorted(systems - unbounded, key=str)
    }
    return Section(
        "Thresholds",
        "Every paragraph at or over the threshold is selected, as in Figure 1 of Rabelo, Kim and Goebel. The curves "
        "are on the held-out cases, so a threshold that is read off them is no longer a held-out result.",
        [*_curve_exhibits("similarity", similarity_curves), *_curve_exhibits("score", score_curves)],
    )


class _ThresholdCurves(NamedTuple):
    f1: dict[tuple[str, SystemKey], list[float]]
    """F1 at each threshold, by column and system."""
    systems: set[SystemKey]
    unbounded: set[SystemKey]
    """The systems whose scores do not lie between 0 and 1."""


def _threshold_curves(run: OutputFolder) -> _ThresholdCurves:
    """Counts are summed file by file, so that memory does not grow with the run."""
    counts: dict[tuple[str, SystemKey], np.ndarray] = defaultdict(lambda: np.zeros((3, len(_THRESHOLDS))))
    systems, unbounded = set(), set()
    for part in run.read_parts("pairs", [*CAMPAIGN_COLUMNS.names, "label", "score", *_SIMILARITIES]):
        for group in part.group_by(["method", "encoder", "seed"]).aggregate([]).to_pylist():
            system = (group["method"], group["encoder"], group["seed"])
            systems.add(system)
            pairs = part.filter(pc.field("method") == group["method"])
            labels = pairs["label"].to_numpy()
            for column in ("score", *_SIMILARITIES):
                if column not in pairs.column_names or pairs[column].null_count:
                    continue
                values = pairs[column].to_numpy()
                if column == "score" and not 0 <= values.min() <= values.max() <= _HIGHEST_BOUNDED_SCORE:
                    unbounded.add(system)
                counts[column, system] += _counts_by_threshold(values, labels)
    f1 = {key: (2 * right / np.maximum(given + wanted, 1)).tolist() for key, (right, given, wanted) in counts.items()}
    return _ThresholdCurves(f1, systems, unbounded)


def _counts_by_threshold(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A row for each field of `Counts`, and a column for each threshold."""
    is_selected = values >= _THRESHOLDS[:, None]
    right = (is_selected & labels).sum(1)
    given = is_selected.sum(1)
    wanted = np.full(len(_THRESHOLDS), labels.sum())
    return np.array([right, given, wanted])


def _curve_exhibits(subject: str, curves: Mapping[str, list[float]]) -> list[Table | Plot]:
    if not curves:
        return []
    name = f"f1-by-threshold-{subject}"
    thresholds = _THRESHOLDS.tolist()
    rows = list(zip(thresholds, *curves.values(), strict=True))
    return [
        Plot(name, f"F1 against a threshold on each {subject}", plots.by_threshold(thresholds, curves)),
        Table(name, "Its values", ("Threshold", *curves), rows, rows_shown=0),
    ]


def _answers_found(systems: ByCase) -> Section:
    answers = [(case_id, name) for case_id, outcome in _best(systems).items() for name in outcome.entailing or ()]
    found = np.zeros((len(answers), len(systems)), bool)
    rows = []
    for index, (case_id, name) in enumerate(answers):
        found[index] = [name in outcomes[case_id].selected for outcomes in systems.values()]
        rows.append([case_id, name, *("yes" if was_found else "no" for was_found in found[index])])
    found_by_no_other = found & (found.sum(1) == 1)[:, None]
    totals = list(zip(systems, found.sum(0).tolist(), found_by_no_other.sum(0).tolist(), strict=True))
    return Section(
        "Which system found which answer",
        f"Of {len(answers):,} answers, {found.any(1).sum():,} were found by some system and {found.all(1).sum():,} by "
        "all. With the ua-* components as methods, this is Table 5 of Rabelo, Kim and Goebel.",
        [
            Table("answers-found", "Answers found", ("System", "Found", "Found by no other"), totals),
            Table("answers", "Each answer", ("Case", "Paragraph", *systems), rows),
        ],
    )


def _predictions(systems: ByCase) -> Section:
    return Section(
        "Predictions",
        "By paragraph, as in Table 5 and Figure 4 of Yamada and Tokunaga.",
        [_confusion_matrices(systems), _prediction_grid(systems)],
    )


def _confusion_matrices(systems: ByCase) -> Table:
    rows: list[list[Cell]] = []
    for name, outcomes in systems.items():
        counts = sum((outcome.counts for outcome in outcomes.values()), Counts())
        pairs = sum(len(outcome.ranking) for outcome in outcomes.values())
        false_negatives = counts.wanted - counts.right
        false_positives = counts.given - counts.right
        true_negatives = pairs - counts.right - false_negatives - false_positives
        rows.append([name, counts.right, false_negatives, false_positives, true_negatives])
    header = ("System", "True positives", "False negatives", "False positives", "True negatives")
    return Table("confusion", "Confusion matrices", header, rows)


def _prediction_grid(systems: ByCase) -> Plot:
    rows_per_case = len(systems) + 1  # A blank row separates the cases.
    case_count = max(_FEWEST_GRID_CASES, _GRID_ROWS // rows_per_case)
    cells = {}
    for case_id, outcome in list(_best(systems).items())[:case_count]:
        paragraph_ids = sorted(outcome.ranking, key=id_key)
        is_answer = np.isin(paragraph_ids, outcome.entailing or ())
        is_selected = np.array([np.isin(paragraph_ids, outcomes[case_id].selected) for outcomes in systems.values()])
        cells[case_id] = plots.confusion_codes(is_selected, is_answer)
    caption = f"Predictions for the first {len(cells)} cases. Within a case, from the top: {', '.join(systems)}"
    return Plot("predictions", caption, plots.grid(list(systems), cells))


def _hard_cases(run: OutputFolder, systems: ByCase) -> list[dict[str, Any]]:
    """The cases in which every system missed every answer, with their texts and the best system's choice."""
    cases: dict[str, dict[str, Any]] = {}
    for case_id, best in _best(systems).items():
        if best.entailing and not any(outcomes[case_id].counts.right for outcomes in systems.values()):
            cases[case_id] = {"texts": {}, "selected": best.selected}
    if not cases:
        return []
    # A case has a row for each system, and each row keeps the texts of only some paragraphs.
    for part in run.read_parts("cases", ["case_id", "fragment", "entailing", "paragraphs"]):
        for row in part.filter(pc.field("case_id").isin(list(cases))).to_pylist():
            case = cases[row["case_id"]]
            case["texts"] |= {paragraph["id"]: paragraph["text"] for paragraph in row.pop("paragraphs")}
            case.update(row)
    return list(cases.values())


def _hard_cases_section(hard_cases: list[dict[str, Any]], case_count: int) -> Section:
    text = f"Every system missed every answer of {len(hard_cases):,} of the {case_count:,} cases."
    if len(hard_cases) > _HARD_CASES_SHOWN:
        text += f" The first {_HARD_CASES_SHOWN} are shown."
    header = ("Case", "Fragment", "Answers", "Best system's choice")
    rows = [
        (case["case_id"], case["fragment"], ", ".join(case["entailing"]), ", ".join(case["selected"]))
        for case in hard_cases
    ]
    return Section("Hard cases", text, [Table("hard-cases", "Hard cases", header, rows, rows_shown=0)])
