"""The report of a `crossval` folder, for someone who is writing a paper."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow.compute as pc

from entail_core.cases import id_key
from entail_core.evaluation.outcomes import CAMPAIGN_COLUMNS, COLUMNS_READ, Outcome, read_outcomes, system_name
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
_GRID_ROWS = 320
_HARD_CASES_SHOWN = 100

ByCase = Mapping[str, Mapping[str, Outcome]]
"""For each system, its outcome for each case that all of them have."""


def campaign_view(run: OutputFolder) -> dict[str, Any]:
    metrics = dict(sorted(run.read_json(METRICS).items(), key=lambda item: -item[1]["f1"]))
    parts = zip(run.read_parts("cases", COLUMNS_READ), run.read_parts("pairs", COLUMNS_READ), strict=True)
    outcomes = {name: {each.case_id: each for each in own} for name, own in read_outcomes(parts, "").items()}
    shared = sorted(set.intersection(*map(set, outcomes.values())), key=id_key)
    systems = {name: {case: outcomes[name][case] for case in shared} for name in metrics}
    hard = [
        c
        for c in shared
        if outcomes[next(iter(metrics))][c].entailing and not any(s[c].counts.right for s in systems.values())
    ]
    counts = run.record["counts"]
    folds = counted(counts["folds"], "fold")
    sections = [
        _methods(metrics, run.read_json(COMPARISONS)),
        _folds(metrics),
        *_thresholds(run),
        _components(systems),
        _predictions(systems),
    ]
    hard_cases = _hard_cases(run, hard, next(iter(systems.values())))
    rows = [(c["case_id"], c["fragment"], ", ".join(c["entailing"]), ", ".join(c["selected"])) for c in hard_cases]
    table = Table("hard-cases", "Hard cases", ("Case", "Fragment", "Answers", "Best system's choice"), rows, 0)
    text = f"Every system missed every answer of {len(hard):,} of the {len(shared):,} cases."
    text += f" The first {_HARD_CASES_SHOWN} are shown." * (len(hard) > _HARD_CASES_SHOWN)
    return {
        "title": "Cross-validation",
        "lead": f"{counted(len(metrics), 'system')} on {counted(counts['cases'], 'case')} in {folds}",
        "notes": set_aside_notes(run),
        "sections": [*sections, Section("Hard cases", text, [table])],
        "hard_cases": hard_cases[:_HARD_CASES_SHOWN],
    }


def _methods(metrics: Mapping[str, Any], comparisons: list[dict[str, Any]]) -> Section:
    order = list(metrics)
    tests: list[list[Cell]] = []
    for each in comparisons:
        better, other = sorted((each["first"], each["second"]), key=order.index)
        sign = 1 if better == each["first"] else -1
        low, high = sorted(sign * bound for bound in each["interval"])
        tests.append([better, other, sign * each["f1_difference"], low, high, each["p_value"]])
    tests.sort(key=lambda row: (order.index(str(row[0])), order.index(str(row[1]))))
    rows = [
        [name, own["precision"], own["recall"], own["f1"], *(own["f1_interval"] or (None, None)), own["recall_at"]["5"]]
        for name, own in metrics.items()
    ]
    chart = plots.intervals(
        {n: own["f1"] for n, own in metrics.items()}, {n: own["f1_interval"] for n, own in metrics.items()}
    )
    paired = Table("paired-tests", "Paired tests", ("System", "Against", "Lead in F1", "Low", "High", "p"), tests)
    return Section(
        "Methods",
        "Figures are pooled over the folds. Intervals are 95% bootstrap intervals that resample citing decisions. "
        "The p-values are two-sided, from a paired permutation test, and are not corrected for their number.",
        [
            Table("methods", "Results", ("System", "Precision", "Recall", "F1", "Low", "High", "Recall at 5"), rows),
            Plot("methods", "F1 with its interval", chart),
            *[paired] * bool(tests),
        ],
    )


def _folds(metrics: Mapping[str, Any]) -> Section:
    folds = sorted({fold for own in metrics.values() for fold in own["f1_by_fold"]}, key=int)
    rows = [[name, *map(own["f1_by_fold"].get, folds), own["f1_fold_sd"]] for name, own in metrics.items()]
    chart = plots.by_fold({name: list(own["f1_by_fold"].values()) for name, own in metrics.items()})
    table = Table("f1-by-fold", "F1 by fold", ("System", *folds, "SD"), rows)
    return Section("Folds", "Every system has the same folds.", [Plot("f1-by-fold", "F1 by fold", chart), table])


def _thresholds(run: OutputFolder) -> Iterator[Section]:
    """Counts are summed file by file. A similarity is the same in every system that has it, so one system's serves."""
    passing: dict[tuple[str, tuple[str, str, int]], np.ndarray] = defaultdict(lambda: np.zeros((3, len(_THRESHOLDS))))
    keys, unbounded = set(), set()
    for part in run.read_parts("pairs", [*CAMPAIGN_COLUMNS.names, "label", "score", *_SIMILARITIES]):
        for system in part.group_by(["method", "encoder", "seed"]).aggregate([]).to_pylist():
            pairs, key = (
                part.filter(pc.field("method") == system["method"]),
                (system["method"], system["encoder"], system["seed"]),
            )
            keys.add(key)
            right = pairs["label"].to_numpy()
            for column in {"score", *_SIMILARITIES} & {n for n in pairs.column_names if not pairs[n].null_count}:
                values = pairs[column].to_numpy()
                if column == "score" and not 0 <= values.min() <= values.max() <= 1 + 1e-6:
                    unbounded.add(key)
                passed = values >= _THRESHOLDS[:, None]
                passing[column, key] += [(passed & right).sum(1), passed.sum(1), np.full(len(passed), right.sum())]
    curves = {
        key: (2 * hits / np.maximum(given + wanted, 1)).tolist() for key, (hits, given, wanted) in passing.items()
    }
    families = {
        "similarity": {
            _SIMILARITIES[column]: f1 for (column, _), f1 in sorted(curves.items(), key=str) if column != "score"
        },
        "score": {system_name(*key, keys): curves["score", key] for key in sorted(keys - unbounded, key=str)},
    }
    exhibits: list[Table | Plot] = []
    for family, f1 in families.items():
        if f1:
            name, caption = f"f1-by-threshold-{family}", f"F1 against a threshold on each {family}"
            exhibits.append(Plot(name, caption, plots.by_threshold(_THRESHOLDS.tolist(), f1)))
            exhibits.append(
                Table(
                    name,
                    "Its values",
                    ("Threshold", *f1),
                    list(zip(_THRESHOLDS.tolist(), *f1.values(), strict=True)),
                    0,
                )
            )
    text = (
        "Every paragraph at or over the threshold is selected, as in Figure 1 of Rabelo, Kim and Goebel. The curves "
        "are on the held-out cases, so a threshold that is read off them is no longer a held-out result."
    )
    yield from [Section("Thresholds", text, exhibits)] * bool(exhibits)


def _components(systems: ByCase) -> Section:
    first = next(iter(systems.values()))
    answers = [(case, name) for case, outcome in first.items() for name in outcome.entailing or ()]
    found = np.array([[name in own[case].selected for own in systems.values()] for case, name in answers], bool)
    found = found.reshape(len(answers), len(systems))
    alone = found & (found.sum(1) == 1)[:, None]
    totals = list(zip(systems, found.sum(0).tolist(), alone.sum(0).tolist(), strict=True))
    rows = [[*answer, *("yes" if each else "no" for each in own)] for answer, own in zip(answers, found, strict=True)]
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
    rows = []
    for name, own in systems.items():
        counts = [outcome.counts for outcome in own.values()]
        right, given, wanted = (sum(getattr(each, field) for each in counts) for field in ("right", "given", "wanted"))
        pairs = sum(len(outcome.ranking) for outcome in own.values())
        rows.append([name, right, wanted - right, given - right, pairs - given - wanted + right])
    first = next(iter(systems.values()))
    cases = {}
    for case in list(first)[: max(3, _GRID_ROWS // (len(systems) + 1))]:
        names, answers = sorted(first[case].ranking, key=id_key), first[case].entailing or ()
        cases[case] = np.array(
            [np.isin(names, own[case].selected) + 2 * np.isin(names, answers) for own in systems.values()]
        )
    caption = f"Predictions for the first {len(cases)} cases. Within a case, from the top: {', '.join(systems)}"
    header = ("System", "True positives", "False negatives", "False positives", "True negatives")
    return Section(
        "Predictions",
        "By paragraph, as in Table 5 and Figure 4 of Yamada and Tokunaga.",
        [
            Table("confusion", "Confusion matrices", header, rows),
            Plot("predictions", caption, plots.grid(list(systems), cases)),
        ],
    )


def _hard_cases(run: OutputFolder, hard: list[str], best: Mapping[str, Outcome]) -> list[dict[str, Any]]:
    cases: dict[str, dict[str, Any]] = {name: {"texts": {}, "selected": best[name].selected} for name in hard}
    for part in run.read_parts("cases", ["case_id", "fragment", "entailing", "paragraphs"]):
        for row in part.filter(pc.field("case_id").isin(hard)).to_pylist() if hard else ():
            cases[row["case_id"]]["texts"] |= {each["id"]: each["text"] for each in row.pop("paragraphs")}
            cases[row["case_id"]] |= row
    return list(cases.values())
