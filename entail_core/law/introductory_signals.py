"""The words before a citation that say how it bears on the statement, such as "see also" or "citing"."""

import re

from entail_core.law.judges import JUDGE

_LONGEST_SIGNAL = 80
_SIGNALS = {
    "but see": r"but,? (?:see|cf\.?)|see,? (?:however|to the contrary|contra)|mais voir|voir (?:toutefois|cependant)",
    "contra": r"contra|a contrario|(?:but )?contrast",
    "see by analogy": r"(?:see|voir),? (?:also,? )?(?:by analogy|par analogie)",
    "see also": r"(?:and )?see,? also|also see|and see|see,? (?:too|further|similarly)|voir (?:aussi|également)",
    "see generally": r"see,? generally|voir généralement",
    "see": r"see|voir|e\.g\.|eg",
    "cf": r"cf\.?|compare|comparer",
    "cited in": r"(?:as )?cited (?:with approval )?(?:in|by)|citée? dans",
    "quoted in": r"(?:as )?quoted (?:with approval )?(?:in|by)",
    "citing": r"citing|referring to|relying on|citant",
    "quoting": r"quoting(?: from)?",
    "applying": r"applying|following|adopting|approving|appliquant",
    "affirmed": r"aff[’']?d\.?|affirmed|conf\. par|confirmée? par",
    "affirming": r"aff[’']?g\.?|affirming|confirmant",
    "reversed": r"rev[’']?d\.?|reversed|inf\. par|infirmée? par",
    "reversing": r"rev[’']?g\.?|reversing|infirmant",
    "overruled": r"overruled",
    "leave refused": r"leave (?:to appeal )?(?:to [\w.]{2,8} )?(?:refused|denied|dismissed)",
}
_FILLER = (
    r"e\.g\.|eg|for (?:example|instance)|in particular|inter alia|to (?:that|this) effect|in (?:this|that) regard"
    r"|with approval|on other grounds|in part|generally|also|in|by|the|notamment|par exemple|p\. ex\.|en ce sens"
)
_GROUPS = "|".join(f"({pattern})" for pattern in _SIGNALS.values())
_SIGNAL = re.compile(rf"(?i)\b(?:{_GROUPS})(?:,? (?:{_FILLER})){{0,4}}(?-i:,? (?:per )?{JUDGE} in)?[,:]? $")
_NEXT_IN_A_LIST = re.compile(r"(?:[;,]|[;,]? (?:and|et)) ")

NESTING = frozenset(
    {"citing", "quoting", "applying", "affirmed", "affirming", "reversed", "reversing", "overruled", "leave refused"}
)
"""A citation with one of these hangs on what stands before it, which stays the subject."""


def signal_before(text: str, floor: int, start: int, previous: str) -> str:
    """In one spelling, and in English. A list shares the `previous` citation's signal, which ended at `floor`."""
    if found := _SIGNAL.search(text, max(floor, start - _LONGEST_SIGNAL), start):
        return list(_SIGNALS)[(found.lastindex or 1) - 1]
    joint = _NEXT_IN_A_LIST.fullmatch(text, floor, start)
    # A semicolon ends what "citing" or "aff'd" governs.
    if joint and not (";" in joint[0] and (previous in NESTING or previous.endswith(" in"))):
        return previous
    return ""
