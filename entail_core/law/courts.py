"""The court that a citation names."""

import re

from entail_core.law.references import find_references


def court_of(citation: str) -> str | None:
    """As the citation abbreviates it. A decision that is known only by a report goes under that report."""
    for reference in find_references(citation):
        if reference.kind == "docket" or reference.text.startswith("EU:"):
            return "CJEU"
        return reference.series or " ".join(re.findall(r"[^\W\d]+", reference.text.partition("(")[0]))
    return None
