"""What a decision cites, and for which statements."""

import re
from dataclasses import dataclass, replace

from entail_core.law.citations import find_citations
from entail_core.law.decision import Decision
from entail_core.law.footnotes import notes_in_brackets
from entail_core.law.references import same_decision
from entail_core.law.statements import statements
from entail_core.law.trimming import is_wrapped

_OPINION = re.compile(r"(?i)\b(?:opinion|advocate general|order of)\b[^;]{0,150}$")


@dataclass(frozen=True)
class Use:
    """One use of a citation."""

    citing_paragraph: str | None
    fragment: str
    """Empty where the citation backs no statement."""
    cited: str
    """The bare citation: the neutral one if there is one."""
    keys: tuple[str, ...]
    pinpoint: tuple[str, ...]


def find_uses(decision: Decision) -> list[Use]:
    numbered: list[tuple[str | None, str]] = list(decision.paragraphs)
    if text := decision.unnumbered:
        numbered = [(None, line) for line in ([text.replace("\n", " ")] if is_wrapped(text) else text.split("\n"))]
    uses: dict[tuple[str | None, str, str], Use] = {}
    for (number, _), found in zip(numbered, find_citations([notes_in_brackets(t) for _, t in numbered]), strict=True):
        for citation, fragment in statements(found):
            references = sorted(citation.references, key=lambda r: (r.kind != "neutral", "CanLII" in r.text))
            keys = citation.keys
            # A case number alone names the judgment, not the opinion or an order in the same case.
            if _OPINION.search(found.text[max(0, citation.start - 60) : references[0].start][-200:]):
                keys = [reference.key for reference in references if reference.kind != "docket"]
            if same_decision(keys, decision.keys):
                continue
            use = Use(number, fragment, references[0].text, tuple(keys), citation.pinpoint)
            # "In Birch, 2016 FC 1207, the Court held ... (para. 9)" is one use.
            twin = uses.setdefault((number, fragment, use.cited), use)
            uses[number, fragment, use.cited] = replace(
                twin, pinpoint=tuple(dict.fromkeys(twin.pinpoint + use.pinpoint))
            )
    return list(uses.values())
