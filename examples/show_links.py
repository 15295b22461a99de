"""Print the links of a `link` run."""

import sys

import pyarrow.parquet as pq
from rich.console import Console
from rich.table import Table
from rich.text import Text

table = Table("Statement", "Cites", "Pinpoint", "Support", "Status", show_lines=True)
table.columns[-1].overflow = "fold"
for link in pq.read_table(f"{sys.argv[1]}/links").to_pylist():
    cells = (
        link["fragment"],
        link["cited"],
        ", ".join(link["pinpoint"]),
        ", ".join(link["supporting"]),
        link["status"],
    )
    table.add_row(*map(Text, cells))
Console().print(table)
