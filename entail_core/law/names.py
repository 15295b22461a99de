"""The name of a case before its reference, and the short forms that may stand for it later."""

import re
from collections.abc import Iterator

from entail_core.law.judges import JUDGE

_WINDOW = 240
_LONGEST_EU_PREAMBLE = 70
_MOST_WORDS_IN_A_FORM = 6
_MOST_WORDS_WITHOUT_PARTIES = 4
_LONGEST_NAME_AFTER_A_COMMA = 60
_TOKEN = re.compile(r"[^\s]+")
_VERSUS = re.compile(r" (?:v|vs|c)\.? ")
_JOINERS = frozenset(
    "v v. vs vs. c c. of the and for & de du la le des van von der re ex p p. parte on application to t/a plc "
    "della del di et für das e y und voor en upon another others anor ors et al. inc. ltée - — –".split()
)
_PREPOSITIONS = ("at", "with", "against")
_SECOND_PARTY = re.compile(r" v\.? (?:[A-Z][\w’'-]+ (?:(?:of|for|the|and) ){0,2}){1,6}$")
_ELIDED_ARTICLE = re.compile(r"^d(?:ell)?[’']")
_SIGNALS = frozenset(
    """In See Cf Cf. Also And But As Thus Both Since Although While Unlike From Following Per Contra Compare
    Citing Applying Under Like However Similarly Accordingly Moreover Indeed Finally First Second Third
    Further Again Recently Then Voir Dans Selon""".split()
)
_ABBREVIATIONS = frozenset("Ltd Inc Corp Co Assn St Ste Bros No Dr Mr Mrs Ms Comm Dept Ins Int Mfg Ry Cie Ltée".split())
_JUDGES_TITLES = ("J", "JA", "LJ", "CJ", "C.J", "J.A")
_GOES_ON_AFTER_A_COMMA = re.compile(r"Ex p|ex p|Re\b|In re|Inc|Ltd|Local|s\.? ?\d")
# The rest of a party's name, as in "Birch, Alder and Elm v Ash".
_ENDS_A_LIST = re.compile(r"[A-Z][\w’'-]+(?:, [A-Z][\w’'-]+){0,3} (?:and|&) (?:[A-Z][\w’'-]+ ){1,3}v\.? ")
_DATE = re.compile(r"\d{1,2}(?:er)? [A-Za-zéû]{3,9} \d{4}")
_EU_NAME = re.compile(
    r"(?:(?:\b[Tt]he |\bits |\b[Ll][’'])?\b(?:[Jj]udge?ments?|[Oo]rders?|[Aa]rrêts?|[Oo]rdonnances?)"
    r"(?: of the [A-Z][\w ]{3,40}?)? )?"
    rf"\b(?:of|du) {_DATE.pattern}(?:,| in)? (?P<name>(?:(?!{_DATE.pattern})[^;]){{0,170}}?)"
    r"(?:,? \(?\d{1,3}/\d\d)?,? ?\(?$"
)
# As in "Re S (Children: Contact)".
_SUBTITLE = re.compile(r" [A-Z][A-Za-z’' :-]{0,80}\)")
_COURT_OR_JUDGE = re.compile(
    rf"(?:The )?(?:{JUDGE}"
    r"|(?:[A-Z]\w+ ){0,3}(?:Court|Tribunal|Chamber|House|Board|Division)(?: (?:of|for)(?: [A-Z]\w+){1,3}){0,2})"
    r"(?: \([^()]{0,80}\))?,?"
)
# What may stand before a name and look like a part of it: a number, a date, "Relying on", or another case.
_BEFORE_THE_NAME = re.compile(
    r".* (?<![A-Z]\. )(?<![A-Z] )(?<! v )(?<! v\. )(?=(?:R|Regina)\.? (?:[vc]\.? |\([^()]+\) v))"
    r"|.* \[(?=R\.? v)|.* v\.? .* and (?=[A-Z].* v\.? )"
    r"|(?:(?! v\.? ).)*(?:\d\)?|pages\)) (?:and|to) (?=[A-Z].* v\.? )"
    r"|(?:ECtHR|ECJ|CJEU) of |\d+(?:\)|/\d\d) |[A-Z][a-z]+ing (?:to|on) |[\[“\"]+(?:In )?(?=[^\]”\"]+$)"
)
_BEFORE_A_FRENCH_NAME = re.compile(
    r"(?:[:;,]|[a-zé)]{3}\.|\b(?:[Vv]oir|aussi|également|[Dd]ans|[Ss]elon|arrêt|affaire|décision|citant"
    r"|[Ss]ee|also|[Ii]n|citing|quoting|from|by|with|that|que|(?:a|ont) [a-zé]+)) (?:le (?=Renvoi))?|\("
)
_FRENCH_WORDS = r"(?:[^\s()]{1,30} |\([^()]{1,60}\) ){1,12}"
_FRENCH_NAME = re.compile(
    r"(?![Vv]oir |Dans |Selon |See |In )"
    rf"(?:(?=[A-ZÀ-Ý\d])(?![^;:,]*[;:,].* c\.? ){_FRENCH_WORDS}c\.? (?=[A-ZÀ-Ý\d])|Renvoi )"
    r"(?:(?![a-zé]{4}\. [A-Z]| (?:was|is|held|est|a|ont) )[^;:]){1,120}"
)
_ENDS_A_PINPOINT = re.compile(r"\S{0,12}\d[\])]? (?:of|in|de) ")
_STATUTE = re.compile(r"\b(?:Act|Code|Regulations?|Rules|Order|Directive|Convention|Treaty|Loi|Règlement)\b[^a-z]*$")
_WITHOUT_PARTIES = re.compile(r"(?:Re|In re|Reference|Renvoi|Ex parte|Ex p|In the [Mm]atter of) |.*(?:\(Re\)|, Re)$")
_ON_THE_APPLICATION_OF = re.compile(r"(?:R|Regina) \((?:on the application of )?(.+)\)")
_OPENING_WORDS = re.compile(r"^(?:In re|Re|Reference re|The) ")
_INITIALS = re.compile(r"(?:[A-Z]\. ?){1,4}\((?:[A-Z]\.[ -]?){1,4}\)|(?:[A-Z]\.[ ‐-]?){2,5}|[A-Z]{2,4}")
_NO_PART_OF_A_KEY = str.maketrans("", "", ".'’ \n-‐‑‒–—−")
# Parties to so many cases that their names point to none.
_COMMON_PARTY = re.compile(
    r"(?:The )?(?:R|Rex|Regina|Reg|Queen|King|Her Majesty.*|His Majesty.*|Canada|Quebec|Québec|Ontario|Alberta"
    r"|British Columbia|Manitoba|Saskatchewan|Nova Scotia|New Brunswick|Attorney.General.*|Minister.*|Secretary.*"
    r"|Director.*|Commissioners?.*|Chief Constable.*|HM .*|United|United (?:States|Kingdom).*|Commission|Council"
    r"|Parliament|Court|Re|Reference|State|Government.*|Crown|Police|Human|Criminal|National|Canadian|British"
    r"|England|Scotland|Wales|Ireland|Northern|Australia|Europe|France|Germany|Italy|London|Strasbourg|The"
    r"|Revenue|Inland|European|Public|Lord|Lady|Mr|New|Home|Case|Act|Article|Section|Charter|Code|Directive|It|I|A|An)"
)


def name_before(text: str, end: int, floor: int, european: bool) -> tuple[int, str]:
    """Where the citation begins, and the case's name. Nothing before `floor` belongs to it."""
    floor = max(floor, end - _WINDOW)
    if european:
        dates = [date.start() for date in _DATE.finditer(text, floor, end)]
        if dates and (found := _EU_NAME.search(text, max(floor, dates[-1] - _LONGEST_EU_PREAMBLE), end)):
            return found.start(), found["name"].removeprefix("(")
    if (start := _french_name_start(text, floor, end)) is None:
        start = _name_start(text, floor, end)
    # "In" is a signal, except where the name itself begins with it.
    if text.startswith("In re ", max(floor, start - len("In re ")), start):
        start -= len("In re ")
    if stray := _BEFORE_THE_NAME.match(text[start:end]):
        start += stray.end()
    name = text[start:end].strip(" ,(").removesuffix(" at")
    # As in "the Court of Appeal [2001] EWCA Civ 1".
    return (end, "") if _COURT_OR_JUDGE.fullmatch(name) else (start, name)


def _french_name_start(text: str, floor: int, end: int) -> int | None:
    """A French name capitalises only the first word of each party, so it starts where its clause or signal ends."""
    if not any(text.find(word, floor, end) >= 0 for word in (" c. ", " c ", "Renvoi ")):
        return None
    starts = [opening.end() for opening in _BEFORE_A_FRENCH_NAME.finditer(text, floor, end)]
    return next((start for start in [*reversed(starts), floor] if _FRENCH_NAME.fullmatch(text, start, end)), None)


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
        if depth == 0 and _ENDS_A_PINPOINT.match(text, token.start()):
            break
        is_name = _ELIDED_ARTICLE.sub("", bare)[:1].isupper()
        is_name = is_name or (bare[:1].isdigit() and (has_versus or depth > 0 or ")" in word))
        depth += word.count(")") - word.count("(")
        is_bracketed = depth > 0 or ")" in word or ("(" in word and depth == 0)
        ends_a_phrase = word[-1] == ";" or (word[-1] == ":" and not _SUBTITLE.match(text, token.end(), end))
        is_a_joiner = plain in _JOINERS or (plain in _PREPOSITIONS and _is_in_the_second_party(text, floor, token, end))
        if plain in _SIGNALS or ends_a_phrase or not (is_name or is_bracketed or is_a_joiner):
            break
        has_versus |= word in ("v", "v.", "vs.", "c.", "c")
        if is_name and depth <= 0:
            start = token.start() + (depth < 0 and word[0] == "(")
        if depth < 0:  # The bracket that the whole citation stands in.
            break
    return start


def _is_in_the_second_party(text: str, floor: int, word: re.Match[str], end: int) -> bool:
    """As "at" is in "Birch v Officer at Alder Airport"."""
    return not _VERSUS.search(text, word.end(), end) and bool(_SECOND_PARTY.search(text, floor, word.start()))


def short_forms(name: str, is_against_a_state: bool = False) -> Iterator[str]:
    """The whole name, the leading words of each party that is not a common one, and those of both with "v"."""
    if not is_a_case_name(name) and len(name.split()) > _MOST_WORDS_WITHOUT_PARTIES:
        return
    parties = _VERSUS.split(name, maxsplit=1)
    forms = [list(_forms_of(party)) for party in parties]
    for forms_of_a_party in forms[:1] if is_against_a_state else forms:
        yield from forms_of_a_party
    if len(parties) > 1:
        yield name
        opponents = [*_leading_words(parties[1]), *(["UK"] if parties[1] == "United Kingdom" else [])]
        yield from (f"{first} v {second}" for first in forms[0] for second in opponents)


def _forms_of(party: str) -> Iterator[str]:
    inner = _ON_THE_APPLICATION_OF.fullmatch(party)
    party = _OPENING_WORDS.sub("", inner[1] if inner else party)
    if _INITIALS.fullmatch(party):
        yield party
    elif _COURT_OR_JUDGE.fullmatch(party):
        return
    elif (forms := _leading_words(party)) and not _COMMON_PARTY.fullmatch(forms[-1].rstrip(".")):
        yield from (form for form in forms if not _COMMON_PARTY.fullmatch(form.rstrip(".")))


def _leading_words(party: str) -> list[str]:
    """ "Birch and Sons Ltd" gives "Birch", "Birch and Sons" and itself."""
    words = party.partition(" (")[0].partition(",")[0].split()[:_MOST_WORDS_IN_A_FORM]
    forms = [" ".join(words[:count]) for count, word in enumerate(words, 1) if word[0].isupper()]
    return [form for form in forms if len(form.rstrip(".")) > 1]


def form_key(form: str) -> str:
    """Equal for `M. (C.A.)` and `M (CA)`."""
    return form.translate(_NO_PART_OF_A_KEY)


def is_a_case_name(name: str) -> bool:
    return bool(_VERSUS.search(name) or _WITHOUT_PARTIES.match(name))


def names_a_statute(name: str) -> bool:
    return bool(_STATUTE.search(name))


def _ends_a_clause(word: str, bare: str, has_versus: bool, following: str) -> bool:
    if word[-1] == ",":
        if bare in _JUDGES_TITLES:
            return True
        if _GOES_ON_AFTER_A_COMMA.match(following) or (bare.istitle() and _ENDS_A_LIST.match(following)):
            return False
        is_long_enough = len(following) > _LONGEST_NAME_AFTER_A_COMMA and not following.startswith(("and ", "& "))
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
