"""Who speaks in a stretch of reasons: a cited court, or someone else whose words have paragraph numbers too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from entail_core.law.judges import JUDGE, judges_in, surnames

_SAID = (
    r"said|stated|wrote|explained|observed|noted|added|continued|remarked|commented|put|emphasi[sz]ed|stressed"
    r"|recogni[sz]ed|held|confirmed|(?:re)?affirmed|reiterated|summari[sz]ed|described|pointed out|set out|went on"
    r"|made|asked|cautioned|warned|expressed|acknowledged|indicated"
    r"|clarified|identified|defined|formulated"
    r"|articulated|outlined|discussed|addressed|suggested|declared|spoke|repeated|recorded|recalled|opined|underlined"
    r"|(?:a|ont) (?:dit|écrit|déclaré|expliqué|affirmé|précisé|souligné|rappelé|jugé|statué|indiqué|ajouté)"
)
_DECIDED = (
    r"found|determined|concluded|decided|ruled|reasoned|accepted|rejected|dismissed|allowed|considered|thought|erred"
    r"|applied|relied|referred|cited|quoted|followed|distinguished|adopted|endorsed|approved|agreed|disagreed|took"
    r"|refused|declined|granted|ordered|upheld|dissented|convicted|acquitted|imposed|treated|regarded|dealt|gave|saw"
    r"|reviewed|examined|analysed|proceeded|began|turned|listed|drew|doubted|assumed|reached|answered"
    r"|was (?:not )?(?:satisfied(?= that)|persuaded|of the (?:view|opinion))|did not|would have"
    r"|(?:a|ont) (?:conclu|estimé|décidé|rejeté|accueilli|appliqué)"
)
_CLAIMED = r"argued|submitted|contended|pleaded|alleged|asserted|claimed|testified|deposed|swore|conceded|admitted"
_PRESENT = (
    r"says|states|writes|explains|observes|notes|adds|puts|holds|finds|concludes|points out|sets out|suggests|accepts"
    r"|acknowledges|describes|refers|relies|cites|quotes|agrees|considers|reasons that|deals|provides|reads|recites"
    r"|(?:argue|submit|contend|plead|allege|assert|depose|concede)s?|claims that|maintains|(?:dis)?agree|say|note"
    r"|soutient|prétend|affirme|fait valoir|prévoit"
)
REPORTING_VERB = rf"(?:{_SAID}|{_DECIDED}|{_CLAIMED}|{_PRESENT})"
HIGH_COURT = (
    r"(?:(?:[Tt]his|[Tt]he|[Tt]hat|[Oo]ur) (?:Supreme |Strasbourg |European |Full |High )?[Cc]ourt"
    r"(?: of (?:Canada|Justice|Human Rights))?(?! of| below)|[Tt]heir Lordships|[Tt]he House(?: of Lords)?"
    r"|[Tt]he (?:Grand Chamber|Privy Council|ECJ|CJEU)|(?:[Tt]he )?ECt?HR|[Ll]a Cour(?: suprême)?(?! d| féd)|[Ww]e)"
)
_SPEECH = re.compile(
    rf"(?<![\w’'])(?:(?P<court>{HIGH_COURT})|(?P<judge>{JUDGE})"
    r"|(?P<pronoun>[Ss]?[Hh]e|[Tt]hey|H(?:is|er) L\w+ship|H(?:is|er) Honour|[Ii]l|[Ee]lle)|(?P<it>[Ii]t)"
    r"|(?P<other>I|Je|(?:Mr|Mrs|Ms|Dr|Professor|M|Mme)\.? [A-Z][\w’'-]{1,20}|[Cc]ounsel"
    r"|(?:[Tt]he|[Tt]hat|[Mm]y|H(?:is|er)|L[ea]s?) "
    r"(?:(?!(?:that|which|who|and|is|was|be|as|to|in)\b)[\w’'-]{1,20} ){0,3}?"
    r"(?!(?:is|are|was|were|be|been|being|as|to|not|the|an?|\w{4,}ly)\b)[\w’'-]{1,20}(?<![’']s)))"
    r"(?:,? \([^()]{0,60}\),?|, [^,.]{0,80},| (?:in|for) (?:that case|dissent|the (?:majority|[Cc]ourt)))?"
    r"(?: (?P<perfect>has)| (?:had|have|also|then|there|further|thus|first|later|already"
    r"|therefore|however|again|next|nevertheless|itself|\w{3,14}ly)){0,3}"
    rf" (?:(?P<said>{_SAID})|(?P<present>{_PRESENT})|{_DECIDED}|{_CLAIMED})\b"
)
_THE_CASE_ITSELF = re.compile(
    r"(?i)(?:that|the) (?:case|decision|authority|test|law|rule|principle|approach|passage|conclusion)"
)
_PART_OF_A_BENCH = re.compile(r"(?i)\b(?:majority|minority|dissent|plurality|majorité)")
_VERB = re.compile(rf" {REPORTING_VERB}\b")
_LONGEST_SUBJECT = 140
_QUOTED = re.compile(r"“[^“”]{0,1500}”|«[^«»]{0,1500}»|\"(?<!\w.)[^\"]{0,1500}\"")

DOCUMENT = (
    r"(?i:leases?|contracts?|agreements?|deeds?|policy|pleadings?|statements? of \w+|particulars(?: of claim)?|petition"
    r"|notice of \w+|counterclaim|affidavits?|witness statements?|factums?|memorandum|skeleton|submissions|transcript"
    r"|reports?|letters?|guidelines|guidance|manual|handbook|textbook|treatise|book|exhibits?|schedule|annex|appendix"
    r"|indictment|award|bail|contrat|mémoire|rapport)"
)
_RECORD = r"[AR]\.[FR]\.|I\.F\.|[Ff]actum|[Tt]ranscript|[Aa]ffidavit|Exhibit|Record\b|Statement of [A-Z]|mémoire"
_STATUTE = r"R\.?S\.?[A-Z]\.?(?=,? \d)|S\.[A-Z]\. \d|SOR/|Schedule|Annex"
_PUBLICATION = r"Report\b|Guidance|Guidelines|(?:\d\w\w|rev\.) [eé]dn?\b|Explanatory|Practice Direction"
_THIS_CASE = (
    r"(?:this|present|instant) (?:case|appeal|judgment|application)|at bar|before (?:us|me)|Here,|these reasons"
    r"|under (?:appeal|review)|(?:courts?|judge|decision|judgment|reasons) below|at first instance|reasons,"
    r"|colleagues?\b|learned friend|(?:I|We) (?:\w+ ){0,2}(?:dis)?agree"
    r"|[Ww]ith respect,|In my (?:opinion|judgment)|I would"
    r"|en l[’']espèce|collègues?\b|première instance"
)
_ANOTHER_SOURCE = re.compile(rf"\b(?:{_RECORD}|{_STATUTE}|{_PUBLICATION}|{_THIS_CASE})| v\.? [A-Z]")
_ANY_REFERENCE = re.compile(
    r"\bat pp?\.? ?\d|"
    r"\b(?:Act,? \d{4}|Act,|Code,|Regulations?\b|of the (?:[A-Z]\w+ ){0,5}(?:Act|Code|Directive)\b)"
)
_PARTY = r"(?:[Aa]ppellant|[Rr]espondent|[Aa]pplicant|[Pp]laintiff|[Dd]efendant|[Cc]laimant|[Pp]etitioner)s?"
_ADJUDICATOR = r"(?i:judge|tribunal|board|panel|arbitrator|adjudicator|officer|member|master|magistrate|inspector)"
# With a modal verb, these are any such person in a statement of law.
_NO_MODAL = r"(?! (?:must|may|bears|need|can|cannot|should|will|is|has)\b)"
_PERSON = rf"(?:{_PARTY}|{_ADJUDICATOR}){_NO_MODAL}"
_LOWER_COURT = (
    r"Court of Appeal|(?:Divisional|General|Superior|Federal) Court|Advocate General|Chief Justice"
    r"|(?:[Tt]rial|[Ss]entencing|[Aa]pplication|[Mm]otions?|[Cc]hambers|learned) judge[’']s (?:\w+ )?"
    r"(?:reasons|view|finding|conclusion|analysis|decision)"
)
# These turn to the facts or to another court without a reporting verb.
_CHANGE_OF_SUBJECT = re.compile(
    rf"(?:^|[.,] )(?:(?:The|This|His|Her|Their|Its) (?:\w+ )?(?:{DOCUMENT}|{_PERSON})\b"
    r"|(?:Mr|Mrs|Ms|Dr|Professor)\.? [A-Z]|(?:Applying|Relying on|Following) (?:it|th(?:is|at|ese|ose))\b"
    rf"|(?:According to|In (?:his|her|my) view|For|Selon) (?!example|instance|th(?:is|at|ese))(?:the |[A-Z]))"
    rf"|\b(?P<court>{_LOWER_COURT})|(?:,|\bby) the (?:\w+ )?{_ADJUDICATOR}\b{_NO_MODAL}"
)

_NARRATION = re.compile(
    r"(?:^|(?<=\. ))(?:The|No|An?|His|Her) (?!(?:\w+ )?(?:[Cc]ourt|House|Chamber|majority|case|point|principle|test))"
    r"(?:\w+ ){1,2}(?:was|were|had|never|\w{2,14}[^e]ed(?! (?:by|in|to|under|above|is|are|must|may)\b))\b"
)


class Role(Enum):
    HIGH_COURT = auto()
    """As in "this Court" or "the Grand Chamber"."""
    JUDGE = auto()
    NAMED_JUDGE = auto()
    """Without a reporting verb, as in "Lord Elm at para 9"."""
    PRONOUN = auto()
    IT = auto()
    """As in "It held", which may be a court. "It is" and "it provides" are no voices."""
    PART_OF_A_BENCH = auto()
    NARRATOR = auto()
    """Events in the past tense, which may be the facts of a cited case or of the case in hand."""
    OTHER = auto()
    """A lower court, a party, a document or the writer."""


@dataclass(frozen=True, slots=True)
class Voice:
    start: int
    end: int
    role: Role
    names: frozenset[str]
    states_law: bool = False
    """It said or held something, which a cited court does. The court below more often found or decided."""
    is_present: bool = False
    """Judges write of their colleagues and the parties in the present tense."""


def voices_in(text: str) -> list[Voice]:
    """In order. Blank out quotations first, with `unquoted`."""
    changes = [
        Voice(change.start(), change.end(), Role.OTHER, frozenset({_name(change["court"] or change[0])}))
        for change in _CHANGE_OF_SUBJECT.finditer(text)
    ]
    speakers = list(speakers_in(text))
    named = [
        Voice(*judge.span(), Role.NAMED_JUDGE, frozenset(surnames(judge[0])))
        for judge in judges_in(text)
        if not any(speaker.start <= judge.start() < speaker.end for speaker in speakers)
    ]
    stories = [Voice(*story.span(), Role.NARRATOR, frozenset()) for story in _NARRATION.finditer(text)]
    return sorted([*stories, *speakers, *named, *changes], key=lambda voice: voice.end)


def unquoted(text: str) -> str:
    """Of the same length. What a quotation says of judges and parties is not the writer's turning to them."""
    return _QUOTED.sub(lambda quoted: f"“{'_' * (len(quoted[0]) - 2)}”", text)


def names_another_source(text: str) -> bool:
    """Such as the record, a publication, a colleague or the case in hand."""
    return bool(_ANOTHER_SOURCE.search(text))


def cites_anything(text: str) -> bool:
    """A statute, or a page of a book. An `ibid` after that means it."""
    return bool(_ANY_REFERENCE.search(text))


def speakers_in(text: str) -> Iterator[Voice]:
    """Only the voices that are the subject of a reporting verb."""
    position = 0
    # Verbs are far quicker to find than subjects.
    for verb in _VERB.finditer(text):
        speech = _SPEECH.search(text, max(position, verb.start() - _LONGEST_SUBJECT), verb.end())
        if speech is None:
            continue
        position = speech.end()
        if (speech["it"] and speech["present"]) or _THE_CASE_ITSELF.fullmatch(speech["other"] or ""):
            continue
        names = surnames(speech["judge"]) if speech["judge"] else {_name(speech["other"] or "")}
        is_present = bool(speech["present"] or speech["perfect"])
        yield Voice(*speech.span(), _role(speech), frozenset(names - {""}), bool(speech["said"]), is_present)


def _role(speech: re.Match[str]) -> Role:
    if speech["court"]:
        return Role.HIGH_COURT
    if speech["judge"]:
        return Role.JUDGE
    if speech["pronoun"]:
        return Role.PRONOUN
    if speech["it"]:
        return Role.IT
    return Role.PART_OF_A_BENCH if _PART_OF_A_BENCH.search(speech["other"]) else Role.OTHER


def _name(subject: str) -> str:
    """The last word, so that "the Ontario Court of Appeal" is later known as "the Court of Appeal"."""
    return subject.rpartition(" ")[2].lower()
