"""The names of what entail writes into an output folder. Readers of input need them too, to skip them."""

from collections.abc import Mapping
from typing import Any

PRODUCT = "entail"

RECORD = "run.json"
LOG = "ray.log"
METRICS = "metrics.json"
COMPARISONS = "comparisons.json"
REJECTED = "rejected.jsonl"
WEIGHTS = "weights.json"
REPORT = "report.html"
WORK = ".entail-work"
LLM_CACHE = "llm-cache"

TABLES = ("pairs", "cases")
MINED = "mined"

CHECK = "check"
LINK = "link"
LINKS = "links"
INDEX = "index"
LEDGER = "ledger"


def written_names(record: Mapping[str, Any]) -> set[str]:
    """The top-level names that a run wrote, given its run.json. Mined cases are left out, because they are input."""
    if record.get("product") != PRODUCT:
        return set()
    names = {RECORD, LLM_CACHE, *(name.partition("/")[0] for name in record["files"])}
    if record["job"] == LINK:
        names |= {LINKS, INDEX, LEDGER, REJECTED}
    return names - {MINED}
