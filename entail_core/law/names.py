"""The name of a case before its reference, and the short forms that may stand for it later."""

import re
from collections.abc import Iterator

from entail_core.law.references import DASH

_WINDOW = 240
_TOKEN = re.compile(r"[^\s]+")
_VERSUS = re.compile(r" (?:v|vs|c)\.? ")
_JOINERS = frozenset(
    "v v. vs vs. c. of the and for & de du la le des van von der re ex p p. parte on application to t/a plc "
    "another others anor ors - — –".split()
)
_SIGNALS = frozenset("In See Cf Cf. Also And But As Thus Both Since Although While Unlike From Following Per".split())
_ABBREVIATIONS = frozenset("Ltd Inc Corp Co Assn St Ste Bros No Dr Mr Mrs Ms Comm Dept Ins Int Mfg Ry Cie Ltée".split())
_JUDGES_TITLES = ("J", "JA", "LJ", "CJ", "C.J", "J.A")
_GOES_ON_AFTER_A_COMMA = re.compile(r"Ex p|ex p|Re\b|In re|Inc|Ltd|Local|s\.? ?\d")
_EU_NAME = re.compile(
    r"(?:(?:\b[Tt]he |\bits )?\b(?:[Jj]udge?ments?|[Oo]rders?)(?: of the [A-Z][\w ]{3,40}?)? )?"
    r"\bof \d{1,2} [A-Z][a-z]{2,8} \d{4}(?:,| in)? (?P<name>[^;]{0,170}?),? ?\(?$"
)
_DATE = re.compile(r"\d{1,2} [A-Z][a-z]{2,8} \d{4}")
# Parties to so many cases that their names point to none.
_COMMON_PARTY = re.compile(
    r"(?:The )?(?:R|Rex|Regina|Reg|Queen|King|Her Majesty.*|His Majesty.*|Canada|Quebec|Québec|Ontario|Alberta"
    r"|British Columbia|Manitoba|Saskatchewan|Nova Scotia|New Brunswick|Attorney.General.*|Minister.*|Secretary.*"
    r"|Director.*|Commissioners?.*|Chief Constable.*|HM .*|United|United (?:States|Kingdom).*|Commission|Council"
    r"|Parliament|Court|Re|Reference|State|Government.*|Crown|Police|Law|Human|Criminal|National|Canadian|British"
    r"|Revenue|Inland|European|Public|Lord|Lady|Mr|New|Home|Case|Act|Article|Section|Charter|Code|It|I|A|An)"
)


def name_before(text: str, end: int, floor: int, european: bool) -> tuple[int, str]:
    """Where the citation begins, and the case's name. Nothing before `floor` belongs to it."""
    floor = max(floor, end - _WINDOW)
    if european:
        dates = [date.start() for date in _DATE.finditer(text, floor, end)]
        if dates and (found := _EU_NAME.search(text, max(floor, dates[-1] - 70), end)):
            return found.start(), found["name"]
    start = _name_start(text, floor, end)
    return start, text[start:end].strip(" ,(").removesuffix(" at")


def _name_start(text: str, floor: int, end: int) -> int:
    """Walk back over capitalised words, the small words that join them, and anything in brackets."""
    start, depth, has_versus = end, 0, False
    for back, token in enumerate(reversed(list(_TOKEN.finditer(text, floor, end)))):
        word = token[0]
        if back == 0 and word in ("(", "at", "[", ","):
            continue
        bare, plain = word.strip("()[],.“”\"‘’'"), word.strip("(,")
        if depth == 0 and back and _ends_a_clause(word, bare, has_versus, text[token.end() + 1 : end]):
            break
        is_name = bare[:1].isupper() or (bare[:1].isdigit() and (has_versus or depth > 0 or ")" in word))
        depth += word.count(")") - word.count("(")
        is_bracketed = depth > 0 or ")" in word or ("(" in word and depth == 0)
        if plain in _SIGNALS or word[-1] in ";:" or not (is_name or is_bracketed or plain in _JOINERS):
            break
        has_versus |= word in ("v", "v.", "vs.", "c.")
        if is_name and depth <= 0:
            start = token.start() + (depth < 0 and word[0] == "(")
        if depth < 0:  # The bracket that the whole citation stands in.
            break
    return start


def short_forms(name: str) -> Iterator[str]:
    """The whole name, and the leading words of each party that is not a common one."""
    if not is_a_case_name(name) and len(name.split()) > 4:
        return
    parties = _VERSUS.split(name, maxsplit=1)
    if len(parties) > 1:
        yield name
    for party in parties:
        inner = re.fullmatch(r"(?:R|Regina) \((?:on the application of )?(.+)\)", party)
        party = re.sub(r"^(?:In re|Re|Reference re|The) ", "", inner[1] if inner else party)
        if re.fullmatch(r"(?:[A-Z]\. ?){1,4}\((?:[A-Z]\.[ -]?){1,4}\)|(?:[A-Z]\.[ -]?){2,5}|[A-Z]{2,4}", party):
            yield party
            continue
        words = re.split(r" \(|,", party)[0].split()
        if _COMMON_PARTY.fullmatch(" ".join(words).rstrip(".")):
            continue
        for count in range(1, min(len(words), 6) + 1):
            form = " ".join(words[:count])
            if len(form) > 1 and words[count - 1][0].isupper() and not _COMMON_PARTY.fullmatch(form.rstrip(".")):
                yield form


def form_key(form: str) -> str:
    """Equal for `M. (C.A.)` and `M (CA)`."""
    return re.sub(rf"[.\s'’]|{DASH}", "", form)


def is_a_case_name(name: str) -> bool:
    return bool(_VERSUS.search(name)) or name.startswith(("Re ", "In re ", "Reference "))


def _ends_a_clause(word: str, bare: str, has_versus: bool, following: str) -> bool:
    if word[-1] == ",":
        if bare in _JUDGES_TITLES:
            return True
        if _GOES_ON_AFTER_A_COMMA.match(following):
            return False
        is_long_enough = len(following) > 60 and not following.startswith(("and ", "& "))
        return has_versus or is_long_enough or bare[:1].islower()
    closed = word.rstrip(")]”\"’'")
    if closed[-1:] in ("?", "!") or word[-1] in '”"':
        return True
    return (
        closed[-1:] == "."
        and bare not in _ABBREVIATIONS
        and word not in _JOINERS
        and (len(bare.rpartition(".")[2]) > 2 or bare[-1:].isdigit() or word.endswith(")."))
    )
