"""The words that open a judge's reasons, such as `LORD ASHGROVE (dissenting):`."""

import re
from typing import NamedTuple

from entail_core.law.headings import may_be_a_heading
from entail_core.law.judges import TITLE

REACH = 900
"""How many characters may lie between the start of a byline and its first paragraph."""

# A list of names can be matched in only one way, which keeps the patterns quick.
_NO_NAME = r"(?i:the|judgment|decision|reasons|opinion|appeal)\b"
_WORD = rf"(?!{_NO_NAME})[A-ZÀ-Ý](?:[\w‐.-]|[’'](?![Ss]\b)){{0,24}}+"
_NAMES = rf"(?:(?:de|van|von) )?{_WORD}(?:,? (?:(?:and|et|&|of|de|van|von) ){{0,2}}{_WORD}){{0,30}}?"
_OFFICE = r"(?:(?:A\.? ?)?C\.? ?J(?:\.?[A-Z]){0,3}|L?JJ?(?:\.? ?A|\.?S\.?C)?|AJA|FCJ|P|MR)\b\.?"
_TITLE = rf"(?i:(?:the )?(?:(?:right |rt\.? )?hon(?:ourable|orable|\.)? )?{TITLE})"
_BENCH = r"(?i:(?:by )?the court|per curiam|the chief justice|la cour|l[ea] juge en chef)"
_BY_TITLE = rf"{_TITLE} (?:{_NAMES}|[a-z]{{3,20}}(?=: \())"
_BY_OFFICE = rf"(?:{_BENCH},? (?i:and |et )?)?{_NAMES},? {_OFFICE}"
_JUDGES = rf"(?P<author>{_BENCH}|{_BY_TITLE}|{_BY_OFFICE})"
_ASIDES = (
    r"(?P<asides>(?: ?:? ?\([^()]{3,260}\)|,? (?i:dissenting|concurring)(?: in part)?|,? with whom [^:]{3,200}){0,3})"
)
_DASH = r"(?:--|[-–—―‐_]{1,2})"
_REASONS_OF = (
    r"(?P<lead>(?i:(?:(?:joint|partly|partially|dissenting|concurring|separate) ){0,3}"
    r"(?:reasons(?: for (?:judgment|decision))?|judgment|opinion) (?:of|by):? ))?"
)
_ON_A_LINE = re.compile(rf"{_REASONS_OF}{_JUDGES}{_ASIDES}(?P<close> ?(?::-?|{_DASH}))?\.?")
# "Lord Tarn - with whom I agree - said" is a sentence.
_RUN_IN = re.compile(rf"{_JUDGES}{_ASIDES}(?P<close> ?:| {_DASH}|[–—]|(?<=[A-Z]\.)|(?<=\))\.) (?![a-z])")
_TITLED = re.compile(
    r"(?i)(?:(?:joint|partly|partially) ){0,2}(?:dissenting|concurring) (?:reasons|judgments?|opinions?)"
    r"(?: for judgment)?:?|motifs (?:dissidents|concordants)"
)
_DELIVERED = re.compile(
    r"(?:The (?:following (?:is|are) the )?|English version of the )"
    r"(?P<what>reasons for judgment|judgment|reasons|order)"
    r"(?: (?:of|to) (?:(?!The ).){3,220}?)? (?:(?:was|were) )?delivered (?:orally )?by:?(?= |$)"
    r"|(?:Version française d(?:u|es)|Les?) (?P<quoi>jugement|motifs)(?: (?:(?!Les? [jm]).){3,220}?)?"
    r" rendus? (?:oralement )?par(?= |$)"
)
# Far quicker than the patterns above, and most lines fail it.
_A_JUDGE_IS_NAMED = re.compile(r"(?i:lord|lady|baroness|sir|dame|justice|jug|judg|cour|curiam)|JA?\b| P\b| MR\b")
_GIVES_A_KIND = re.compile(r"(?i)dissent|concur|dissident|with whom")
_AS_A_TITLE = re.compile(r"(?im)^(?:\w+ )?(?:judgment|reasons)[a-z ]{0,20} (?:of|by) .{3,120}$")
_ODD_HEADING = re.compile(r"My Lords,|[A-Z“\"][^.]{0,40}(?:[”\"’]|\.\.\.)")
_MOST_HEADINGS = 6
_LONGEST_BYLINE = 330
_LONGEST_RUN_IN = 150
_FIRST_WORDS = 8


class Byline(NamedTuple):
    length: int
    """How many characters before the paragraph's number it starts."""
    author: str | None
    remarks: str
    """What it says of the reasons, such as "dissenting" or "with whom ... agree"."""
    delivered: str | None = None
    """What a formula says was delivered: "judgment" or "reasons"."""


def find_byline(before: str, after: str, is_first: bool) -> Byline | None:
    """`before` and `after` are the text on either side of a paragraph's number."""
    before = before[-REACH:]
    if formula := _formula(before):
        following = before[formula.end() :].strip()
        named = _run_in(f"{following} ") or _run_in(after) or _named_on(following.partition("\n")[0])
        is_judgment = "judgment" in (formula["what"] or "") or formula["quoi"] == "jugement"
        author, remarks = (named.author, named.remarks) if named else (None, f"{following} {after}"[:_LONGEST_RUN_IN])
        return Byline(len(before) - formula.start(), author, remarks, "judgment" if is_judgment else "reasons")
    return _on_lines(before, after, is_first) or _run_in(after)


def byline_in_head(head: str) -> Byline | None:
    """A title such as "JUDGMENT OF TARN J", which may stand well above the first paragraph."""
    titles = [byline for title in _AS_A_TITLE.finditer(head) if (byline := _named_on(title[0]))]
    return titles[0] if len(titles) == 1 else None


def surname(author: str) -> str:
    """In lower case."""
    words = re.findall(r"\w{3,}", author.casefold().partition(" of ")[0])
    return words[-1] if words else ""


def _formula(before: str) -> re.Match[str] | None:
    """Canada's "The reasons of ... were delivered by"."""
    if "delivered" not in before and "rendu" not in before:
        return None
    for found in reversed(list(_DELIVERED.finditer(before.replace("\n", " ")))):
        rest = before[found.end() :].strip()
        # "The judgment of the court was delivered by Tarn J., who held" tells of another case.
        if not rest or _run_in(f"{rest} "):
            return found
        is_a_line = before[found.start() - 1 : found.start()] in ("", "\n") and before[found.end()] == "\n"
        if is_a_line and _named_on(rest.partition("\n")[0]):
            return found
    return None


def _named_on(line: str) -> Byline | None:
    found = _ON_A_LINE.fullmatch(line.strip("/")) if len(line) <= _LONGEST_BYLINE else None
    return found and Byline(0, found["author"], f"{found['lead'] or ''}{found['asides']}")


def _on_lines(before: str, after: str, is_first: bool) -> Byline | None:
    """A byline on a line of its own. Only headings may follow it."""
    lines = before.rstrip().split("\n")
    length = len(before) - len(before.rstrip()) - 1
    byline: Byline | None = None
    for place in range(len(lines) - 1, max(-1, len(lines) - 1 - _MOST_HEADINGS), -1):
        line = lines[place]
        # The first line is the start of the paragraph before.
        if len(line) > _LONGEST_BYLINE or (place == 0 and not is_first):
            break
        length += len(line) + 1
        if _TITLED.fullmatch(line):
            return Byline(length, byline.author if byline else None, f"{line} {byline.remarks if byline else ''}")
        if byline:
            break
        found = _ON_A_LINE.fullmatch(line) if _A_JUDGE_IS_NAMED.search(line) else None
        if found is None and place > 0 and line.count(")") > line.count("("):
            # A long "(with whom ... agree)" breaks over two lines.
            found = _ON_A_LINE.fullmatch(f"{lines[place - 1]} {line}"[:_LONGEST_BYLINE])
            length += len(lines[place - 1]) + 1 if found else 0
        if found and _stands_out(found, after, is_first):
            byline = Byline(length, found["author"], f"{found['lead'] or ''}{found['asides']}")
        elif not _may_follow_a_byline(line):
            break
    return byline


def _may_follow_a_byline(line: str) -> bool:
    if line.endswith(":") or line.startswith("(para"):
        return False
    return may_be_a_heading(line) or bool(_ODD_HEADING.fullmatch(line))


def _stands_out(byline: re.Match[str], after: str, is_first: bool) -> bool:
    """A plain "Tarn J" may be a signature, or the heading over an account of the judgment below."""
    if byline["close"] or (is_first and byline["lead"]):
        return True
    author = byline["author"]
    if not is_first and surname(author) in re.findall(r"\w+", after[:_LONGEST_BYLINE].casefold())[:_FIRST_WORDS]:
        return False
    if _GIVES_A_KIND.search(f"{byline['lead']} {byline['asides']}"):
        return True
    return not byline["lead"] and re.sub(r"Ma?c| and ", "", author).isupper()


def _run_in(text: str) -> Byline | None:
    """A byline that starts its paragraph, as in "12 Tarn J. (dissenting) — I cannot agree"."""
    start = text[:_LONGEST_RUN_IN].replace("\n", " ")
    if not _A_JUDGE_IS_NAMED.search(start[:80]) or not (found := _RUN_IN.match(start)):
        return None
    # Australia's High Court closes a byline with a full stop, and sets it in capitals.
    if found["close"] in ("", ".") and not re.search(r"[A-Z]{3}", found["author"]):
        return None
    return Byline(0, found["author"], found["asides"])
