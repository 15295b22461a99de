"""Invented cases, and the files that users would bring them in."""

import csv
import io
import json
import random
from dataclasses import replace
from pathlib import Path

from entail_core import make_case, read_cases

EXAMPLES = Path(__file__).parent.parent / "examples" / "invented-cases.jsonl"
FAULTS = Path(__file__).parent / "inputs"

_PARTIES = "landlord tenant carrier insurer builder surveyor trustee auditor lender broker council employer".split()
_VERBS = "inspect repair disclose return register insure value deliver record publish".split()
_THINGS = "roof ledger cargo permit boundary deposit vehicle harvest contract drain invoice bridge licence".split()
_TIMES = ["before the sale", "within a month", "on demand", "after notice", "at its own cost", "in writing"]


def example_cases():
    return read_cases(EXAMPLES)


def many_cases(count, paragraphs=8, seed=0):
    """Two cases come from each citing decision, and three cite each decision."""
    generator = random.Random(seed)
    cases = []
    for number in range(count):
        if number % 3 == 0:
            rules = [[generator.choice(w) for w in (_PARTIES, _VERBS, _THINGS, _TIMES)] for _ in range(paragraphs)]
            texts = [f"The {p} must {v} the {t} {when}. Nothing more was argued." for p, v, t, when in rules]
        answer = generator.randrange(paragraphs)
        party, verb, thing, _ = rules[answer]
        fragment = f"In appeal {number} it was held that a {party} has to {verb} the {thing}."
        case = make_case(f"{number + 1:03}", fragment, texts, [answer + 1])
        cases.append(replace(case, citing=f"Invented {number // 2}", year=2000 + number // 4))
    return cases


def many_decisions(count):
    """Table rows. Each decision after the first cites the three before it, with true pinpoints."""
    cases = many_cases(3 * count, paragraphs=12)
    rows = []
    for number in range(count):
        texts = list(cases[3 * number].paragraphs)
        for cited in range(max(0, number - 3), number):
            case = cases[3 * cited + number - cited - 1]
            statement = case.fragment.partition("that a")[2].rstrip(".")
            texts.append(
                f"Every{statement}: Alder v. Birch, {2030 + cited} FC {cited + 1} at para {case.entailing[0]}."
            )
        text = "\n".join(f"[{place}] {paragraph}" for place, paragraph in enumerate(texts, 1))
        rows.append({"citation": f"{2030 + number} FC {number + 1}", "text": text})
    return rows


def write_folders(cases, folder, encoding="utf-8", newline="\n"):
    for case in cases:
        (folder / case.case_id / "paragraphs").mkdir(parents=True)
        (folder / case.case_id / "entailed_fragment.txt").write_text(case.fragment, encoding, newline=newline)
        for name, text in zip(case.paragraph_ids, case.paragraphs, strict=True):
            file = folder / case.case_id / "paragraphs" / f"{name}.txt"
            file.write_text(f"[{int(name)}]\n{text}\n", encoding, newline=newline)
    return folder


def write_labels(cases, file):
    file.write_text(json.dumps({case.case_id: [f"{name}.txt" for name in case.entailing] for case in cases}))
    return file


def case_rows(cases):
    return [
        {
            **{name: getattr(case, name) for name in ("case_id", "fragment", "entailing", "citing", "year")},
            "paragraphs": [{"id": i, "text": t} for i, t in zip(case.paragraph_ids, case.paragraphs, strict=True)],
        }
        for case in cases
    ]


def pair_rows(cases):
    return [
        {"case_id": case.case_id, "fragment": case.fragment, "paragraph_id": i, "paragraph": text, "label": int(label)}
        for case in cases
        for i, text, label in zip(case.paragraph_ids, case.paragraphs, case.labels, strict=True)
    ]


def write_jsonl(rows, file):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def csv_text(rows, delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def essence(cases):
    """What every format carries."""
    return [(c.case_id, c.fragment, c.paragraph_ids, c.paragraphs, c.entailing) for c in cases]
