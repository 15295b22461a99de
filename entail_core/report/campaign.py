"""The report of a `crossval` folder, for someone who is writing a paper."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow.compute as pc

from entail_core.cases import id_key
from entail_core.evaluation.metrics import Counts
from entail_core.evaluation.outcomes import COLUMNS_READ, Outcome, read_outcomes
from entail_core.report import plots
from entail_core.report.exhibits import Cell, Plot, Section, Table
from entail_core.report.reader import set_aside_notes
from entail_core.report.thresholds import thresholds_section
from entail_core.runs.output_folder import OutputFolder
from entail_core.storage.output_names import COMPARISONS, METRICS
from entail_core.text.plural import counted

_SIGNIFICANCE_LEVEL = 0.05
_GRID_ROWS = 150
"""Over all the systems' panels."""
_FEWEST_GRID_CASES = 10
_MOST_GRID_CASES = 50
_HARD_CASES_SHOWN = 100

ByCase = Mapping[str, Mapping[str, Outcome]]
"""Outcomes by system and then by case id. The best system comes first, and only cases that all have are included."""


def campaign_view(run: OutputFolder) -> dict[str, Any]:
    """The values that `assets/campaign.html` is rendered with."""
    metrics = dict(sorted(run.read_json(METRICS).items(), key=lambda item: -item[1]["f1"]))
    systems = _shared_outcomes(run, list(metrics))
    hard_cases = _hard_cases(run, systems)
    comparisons = run.read_json(COMPARISONS)
    colours = plots.system_colours(list(metrics))
    sections = [
        _methods(metrics, comparisons, colours),
        _folds(metrics, colours),
        thresholds_section(run, colours),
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
        "verdict": verdict({name: figures["f1"] for name, figures in metrics.items()}, comparisons),
        "colours": colours,
        "sections": [section for section in sections if section.exhibits],
        "hard_cases": hard_cases[:_HARD_CASES_SHOWN],
    }


def verdict(f1: Mapping[str, float], comparisons: list[dict[str, Any]]) -> str:
    """Which system is best, and whether its lead over the next is significant. `f1` has the best system first."""
    best, *others = f1
    if not others:
        return f"{best} is the only system, with F1 {f1[best]:.3f}."
    tied = [name for name in others if f1[name] == f1[best]]
    if tied:
        return f"No system leads: {best} ties with {' and '.join(tied)} at F1 {f1[best]:.3f}."
    second = others[0]
    opening = (
        f"{best} is best, with F1 {f1[best]:.3f}, and its lead of {Table.text(f1[best] - f1[second])} over {second}"
    )
    for comparison in comparisons:
        if {comparison["first"], comparison["second"]} == {best, second}:
            p_value = comparison["p_value"]
            finding = "is significant" if p_value < _SIGNIFICANCE_LEVEL else "is not significant"
            return f"{opening} {finding} at the {_SIGNIFICANCE_LEVEL:.0%} level (p = {Table.text(p_value)})."
    return f"{opening} cannot be tested, because the cases come from one citing decision."


def _shared_outcomes(run: OutputFolder, best_first: list[str]) -> ByCase:
    parts = zip(run.read_parts("cases", COLUMNS_READ), run.read_parts("pairs", COLUMNS_READ), strict=True)
    by_case = {}
    for name, outcomes in read_outcomes(parts, default_name="").items():
        by_case[name] = {outcome.case_id: outcome for outcome in outcomes}
    shared_ids = sorted(set.intersection(*map(set, by_case.values())), key=id_key)
    return {name: {case_id: by_case[name][case_id] for case_id in shared_ids} for name in best_first}


def _best(systems: ByCase) -> Mapping[str, Outcome]:
    return next(iter(systems.values()))


def _methods(metrics: Mapping[str, Any], comparisons: list[dict[str, Any]], colours: Mapping[str, str]) -> Section:
    rows = []
    for name, figures in metrics.items():
        low, high = figures["f1_interval"] or (None, None)
        recall_at_5 = figures["recall_at"]["5"]
        rows.append([name, figures["precision"], figures["recall"], figures["f1"], low, high, recall_at_5])
    f1 = {name: figures["f1"] for name, figures in metrics.items()}
    intervals = {name: figures["f1_interval"] for name, figures in metrics.items()}
    exhibits: list[Table | Plot] = [
        Table("methods", "Results", ("System", "Precision", "Recall", "F1", "Low", "High", "Recall at 5"), rows),
        Plot("methods", "F1 with its interval", partial(plots.intervals, f1, intervals, colours)),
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


def _folds(metrics: Mapping[str, Any], colours: Mapping[str, str]) -> Section:
    folds = sorted({fold for figures in metrics.values() for fold in figures["f1_by_fold"]}, key=int)
    rows = [[name, *map(figures["f1_by_fold"].get, folds), figures["f1_fold_sd"]] for name, figures in metrics.items()]
    f1 = {name: list(figures["f1_by_fold"].values()) for name, figures in metrics.items()}
    plot = Plot("f1-by-fold", "F1 by fold", partial(plots.by_fold, f1, colours))
    table = Table("f1-by-fold", "F1 by fold", ("System", *folds, "SD"), rows)
    return Section("Folds", "Every system has the same folds.", [plot, table])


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
    case_count = min(max(_GRID_ROWS // len(systems), _FEWEST_GRID_CASES), _MOST_GRID_CASES)
    cases = dict(list(_best(systems).items())[:case_count])
    shape = (len(cases), max(len(outcome.ranking) for outcome in cases.values()))
    codes = {name: np.full(shape, np.nan) for name in systems}
    for row, (case_id, outcome) in enumerate(cases.items()):
        paragraph_ids = sorted(outcome.ranking, key=id_key)
        is_answer = np.isin(paragraph_ids, outcome.entailing or ())
        for name, outcomes in systems.items():
            is_selected = np.isin(paragraph_ids, outcomes[case_id].selected)
            codes[name][row, : len(paragraph_ids)] = plots.confusion_codes(is_selected, is_answer)
    caption = f"Each system's predictions for the first {counted(len(cases), 'case')}"
    return Plot("predictions", caption, partial(plots.grid, list(cases), codes))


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
