"""Print each fragment of a `score` run beside the paragraphs that were selected for it."""

import sys

import pyarrow.parquet as pq
from rich.console import Console
from rich.table import Table
from rich.text import Text

run = sys.argv[1]
selected = pq.read_table(f"{run}/pairs", filters=[("selected", "=", True)]).to_pylist()
pairs = {(pair["case_id"], pair["paragraph_id"]): pair for pair in selected}

table = Table("Case", "Fragment", "Supporting paragraph", "Score", "Right", show_lines=True)
for case in pq.read_table(f"{run}/cases").sort_by("case_id").to_pylist():
    texts = {paragraph["id"]: paragraph["text"] for paragraph in case["paragraphs"]}
    for name in case["selected"]:
        pair = pairs[case["case_id"], name]
        paragraph = Text.assemble((f"{case['cited'] or ''} [{name}]\n", "bold"), texts[name])
        verdict = {True: "yes", False: "no", None: ""}[pair["label"]]
        table.add_row(Text(case["case_id"]), Text(case["fragment"]), paragraph, f"{pair['score']:.2f}", verdict)
Console().print(table)
