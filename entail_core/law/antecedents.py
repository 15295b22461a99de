"""The case that a passage is about, and whether it still is after some more text."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from entail_core.law.full_citations import Citation
from entail_core.law.judges import JUDGE, Judges, surnames
from entail_core.law.ranks import may_have_decided
from entail_core.law.voices import (
    HIGH_COURT,
    REPORTING_VERB,
    Role,
    Voice,
    names_another_source,
    speakers_in,
    unquoted,
    voices_in,
)

_LONGEST_SENTENCE = 600
_LONGEST_INTRODUCTION = 90
_MOST_WORDS_BETWEEN_VERB_AND_IN = 3
_NEAR_A_PINPOINT = 60
_NEXT_SENTENCES = 1
_REPORTED_ROLES = (Role.OTHER, Role.PRONOUN, Role.NARRATOR)
_COURTS = frozenset({"appeal", "court", "judge", "tribunal", "board", "general", "justice", "master", "juge"})

_THE_CASE_OF = r"(?:the (?:\w+ ){0,2}(?:case|decision|judgment) (?:of|in) |the |l[’'](?:arrêt|affaire) )?"
_AFTER_IN = re.compile(rf"\b(?:[Ii]n|[Dd]ans|[Uu]nder|from) {_THE_CASE_OF}$")
_OPENS_A_CLAUSE = re.compile(
    r"(?:^|[,;:)] |\b(?:[Aa]nd|[Bb]ut|Thus|So|Yet|Then|that|[Aa]s|recently) |\bAs (?:was )?\w+ed )$"
)
_SPEAKER_BEFORE_IN = re.compile(
    rf"(?:{JUDGE}|[Cc]ourt|Appeal|House|Lords|Chamber|Rights|majority|reasons|judgment|decision|speech|opinion),? $"
)
_IN_A_COMPARISON = re.compile(r"\b(?:[Aa]s|[Uu]nlike|[Ll]ike|than) in $")
_TREATS_A_CASE = re.compile(
    r"(?i:\b(?:consider|appl[yi]|rel[yi]|refer|cit|quot|follow|distinguish|adopt|endors|(?:dis)?approv|discuss|dr[ae]w"
    r"|(?:re)?affirm|overrul|depart|reject|doubt|summari[sz]|review|explain|analys)"
    r"r?(?:ed|ing)?)(?: (?:on|upon|to|from|with approval))? "
    r"(?:[^,;:]{0,40}?\b(?:decision|judgment|holding|reasoning|approach|dict\w+|principles?|test|analysis|speech"
    r"|passage|observations?|statement|guidance|rule)"
    r"(?: (?:of|from) [^,;:]{1,45}| set out| laid down)? (?:in|of|from) )?$"
)
_OPENS_WITH_A_PERSON = re.compile(r"(?:He|She|[^,]{1,30}, s?he) ")
_REST_OF_A_COURTS_NAME = re.compile(r"(?: (?:of|for|[A-Z]\w+)){0,4},? ")
_ITS_COURT_FOLLOWS = re.compile(rf",? (?:{JUDGE}|{HIGH_COURT})(?:,? \([^()]*\))? {REPORTING_VERB}\b")
_REPORTED_SPEECH = re.compile(r"[^.;]{0,40}? that\b")
_ANOTHER_CLAUSE = re.compile(r"[;:]|\b(?:but|whereas|while|although|however)\b|, and (?!that)")
_SUBJECT_OF_A_VERB = re.compile(rf",? (?:(?:\w+ )?{REPORTING_VERB}|was|is|\w+ed)\b")
_SAYS_THAT = re.compile(rf" {REPORTING_VERB} that\b")
_GOES_ON_WITH_WHERE = re.compile(r"(?: itself)?,? (?:where|in which|où)\b")
_THAT_CASE = r"(?:[Ii]n (?:that|the same) (?:case|judgment|decision)|[Dd]ans cet(?:te)? (?:arrêt|affaire))"
_TAKES_UP_THE_CASE = re.compile(rf"[^.]{{0,60}}\. (?:{_THAT_CASE}|There,|That was a case)")
_BACK_TO_THE_CASE = re.compile(_THAT_CASE)
_APPELLATE_JUDGE = re.compile(r"Lord|Lady|Baroness|LJ|MR")
_SENTENCE_END = re.compile(
    r"[.?!](?:(?<=[a-z]{3}.|..[\d)\]”_].)|(?<= (?:it|so|be|do|is|us|me|to|on|of|up|in).))"
    r"[”\"’')\]]{0,2} (?=[A-Z“\"\[])|\.” (?=[A-Z])|^\)?\. |\n"
)


class Prominence(Enum):
    ASIDE = auto()
    """It backs a statement, as in "... (Birch, at para. 9)"."""
    PASSING = auto()
    """It is named in a sentence about something else, as in "The test is set out in Birch"."""
    CLAUSE = auto()
    """Another voice cites it, and a clause with "where" reports it."""
    TOPIC = auto()
    """The text reports what it says, as in "In Birch, the Court held ..."."""


_REPORTED = (Prominence.CLAUSE, Prominence.TOPIC)


@dataclass
class Antecedent:
    citation: Citation
    prominence: Prominence
    speakers: set[str] = field(default_factory=set)
    """The judges and courts that the text has tied to the case."""
    sentences_read: int = 0
    """How many have ended since it was cited."""
    needs_a_speaker: bool = False
    """The text has turned away, so only its court or its judge can bring the case back."""
    has_a_rival: bool = False
    """Another court has been heard from, so "the Court" may be that one."""
    spoke_last: bool = True
    """No other voice has been heard since one of its own, so "he" or "it" is that one."""
    is_being_reported: bool = False
    """The sentence has come to what its court said, so any other voice in it is one that this court speaks of."""
    speaks_in_this_sentence: bool = False
    is_displaced: bool = False
    """The sentence names another source."""

    @property
    def is_in_its_sentence(self) -> bool:
        return self.sentences_read == 0

    def survives(self, text: str, judges: Judges) -> bool:
        """Read on through `text`. Whether a pinpoint at its end would be into this case."""
        text = unquoted(text)
        if self.is_in_its_sentence and _TAKES_UP_THE_CASE.match(text):
            self.prominence = Prominence.TOPIC
            self.needs_a_speaker = self.has_a_rival = False
            self.spoke_last = True
        start = 0
        for end in _SENTENCE_END.finditer(text):
            self._read(text[start : end.end()], judges)
            self.end_a_sentence()
            start = end.end()
        self._read(text[start:], judges)
        return not self.needs_a_speaker

    def end_a_sentence(self) -> None:
        self.sentences_read += 1
        self.is_being_reported = self.speaks_in_this_sentence = self.is_displaced = False
        if self.prominence is Prominence.CLAUSE:
            self.yield_to_another(is_a_rival=True)

    def leave_its_sentence(self) -> None:
        """Voices are no longer its own just because they come soon after it."""
        self.sentences_read += _NEXT_SENTENCES + 1

    def _read(self, text: str, judges: Judges) -> None:
        """`text` is a sentence, or a part of one."""
        if self.is_displaced or names_another_source(text):
            self.is_displaced = True
            self.yield_to_another(is_a_rival=True)
            return
        position = 0
        for voice in voices_in(text):
            if _ANOTHER_CLAUSE.search(text, position, voice.start + len(", ")):
                self.is_being_reported = False
            position = voice.end
            if self.is_being_reported and voice.role in _REPORTED_ROLES and not voice.names & _COURTS:
                continue
            self._hear(voice, text, judges)
            if not self.needs_a_speaker and voice.role is not Role.NARRATOR:
                self.speaks_in_this_sentence = True
                self.is_being_reported |= bool(_REPORTED_SPEECH.match(text, voice.end))
        if not self.has_a_rival and _BACK_TO_THE_CASE.search(text):
            self.needs_a_speaker = False

    def _hear(self, voice: Voice, text: str, judges: Judges) -> None:
        is_topic = self.prominence is Prominence.TOPIC
        is_local = bool(voice.names & judges.local)
        is_a_colleague = voice.is_present and (is_local or not voice.names & self.speakers)
        if _is_out_of_place(voice, text, self.citation):
            self.yield_to_another(is_a_rival=True)
        elif self.is_in_its_sentence and self.prominence in _REPORTED and not is_a_colleague:
            self.speakers |= voice.names
        elif voice.role is Role.NARRATOR:
            self.needs_a_speaker |= not is_topic
        elif voice.role is Role.IT:
            self.needs_a_speaker &= not (is_topic and self.spoke_last and not self.has_a_rival)
        elif voice.role is Role.PRONOUN:
            self.needs_a_speaker = not (self.speakers and self.spoke_last)
        elif voice.role is Role.HIGH_COURT:
            self.needs_a_speaker = self.has_a_rival or not (is_topic or voice.states_law)
            self.spoke_last = not self.needs_a_speaker
        elif voice.names & self.speakers and not is_a_colleague:
            self._hear_its_own(voice, is_local, is_by_the_pinpoint=len(text) - voice.end < _NEAR_A_PINPOINT)
        elif voice.role is Role.OTHER:
            self.yield_to_another(is_a_rival=bool(voice.names & _COURTS))
        elif is_a_colleague or is_local or not self._takes_a_new_judge(voice, text, judges):
            self.yield_to_another(is_a_rival=True)
        else:
            self.speakers |= voice.names
            self.needs_a_speaker = False

    def _hear_its_own(self, voice: Voice, is_local: bool, is_by_the_pinpoint: bool) -> None:
        """A judge of the case in hand, or "the majority", is this case's only until the text turns to another court."""
        is_unmistakable = voice.role in (Role.JUDGE, Role.NAMED_JUDGE) and not is_local
        if self.has_a_rival and not is_unmistakable:
            self.yield_to_another(is_a_rival=True)
        elif voice.role is not Role.NAMED_JUDGE or (is_by_the_pinpoint and is_unmistakable):
            self.needs_a_speaker = False
            self.spoke_last = True

    def yield_to_another(self, is_a_rival: bool) -> None:
        self.needs_a_speaker = True
        self.spoke_last = False
        self.has_a_rival |= is_a_rival

    def _takes_a_new_judge(self, voice: Voice, text: str, judges: Judges) -> bool:
        """A judge who is named in the account of a case sat in it. After a mere citation, that is seldom shown."""
        if self.has_a_rival or (voice.role is Role.NAMED_JUDGE and voice.names & judges.bench):
            return False
        is_appellate = bool(_APPELLATE_JUDGE.search(text, voice.start, voice.end))
        if self.prominence is Prominence.TOPIC:
            return self.spoke_last or (is_appellate and voice.role is Role.JUDGE and not voice.names & judges.bench)
        return is_appellate and voice.states_law and self.sentences_read <= _NEXT_SENTENCES


def antecedent_of(citation: Citation, text: str, speakers: set[str]) -> Antecedent | None:
    """`speakers` are already tied to the case. None where another voice cites it, as in "The judge applied Birch"."""
    before = unquoted(text[sentence_start(text, citation.start) : citation.start])
    after = text[citation.end : citation.end + _LONGEST_INTRODUCTION]
    nearby = max(0, len(before) - _LONGEST_INTRODUCTION)
    if _IN_A_COMPARISON.search(before, nearby):
        return None
    voices = [voice for voice in voices_in(before) if voice.role not in (Role.NARRATOR, Role.IT)]
    prominence, tied = _introduction(before, after, voices)
    if citation.form == "full" and not citation.name and voices and not before.endswith("”: "):
        # A citation without a name is often the ruling under appeal, whose voices are then its own.
        prominence, tied = Prominence.TOPIC, voices
    elif citation.pinpoint and not citation.signal and before.endswith(("” (", "”: ")):
        # It is the source of the words that a judge has just been quoted for.
        tied = [voice for voice in voices if voice.role is Role.JUDGE and voice.states_law and not voice.is_present]
    if citation.name and prominence is Prominence.TOPIC and after.startswith(")") and "(" in before:
        prominence = Prominence.ASIDE  # It ends a remark in brackets, and the sentence goes on without it.
    speakers = speakers | surnames(text[citation.start : citation.end])
    known = speakers | {name for voice in tied for name in voice.names}
    is_treated = bool(citation.name and _TREATS_A_CASE.search(before, nearby))
    if _OPENS_WITH_A_PERSON.match(before) and not speakers and not any(voice.role is Role.PRONOUN for voice in tied):
        is_treated = True
    if any(_is_out_of_place(voice, before, citation) for voice in tied):
        is_treated = True
    if not is_treated and all(voice in tied or _may_be_its_voice(voice, known, prominence) for voice in voices):
        antecedent = Antecedent(citation, prominence, known)
        is_only_named = prominence is not Prominence.TOPIC or (nearby > 0 and not tied)
        if is_only_named and not citation.pinpoint and _follows_a_lower_court(citation, text):
            antecedent.yield_to_another(is_a_rival=True)
        return antecedent
    # In "The judge applied Birch, where Oak J. said (para. 9)", the next words are about the case.
    return Antecedent(citation, Prominence.CLAUSE, speakers) if _GOES_ON_WITH_WHERE.match(after) else None


def _is_out_of_place(voice: Voice, text: str, citation: Citation) -> bool:
    if voice.role not in (Role.JUDGE, Role.NAMED_JUDGE, Role.HIGH_COURT):
        return False
    return not may_have_decided(text[voice.start : voice.end].partition(",")[0], citation.references)


def _may_be_its_voice(voice: Voice, speakers: set[str], prominence: Prominence) -> bool:
    if voice.role is Role.HIGH_COURT:
        # In "The court turned to the speech of Lord Oak in Birch", it is another court.
        return prominence is not Prominence.TOPIC
    return bool(voice.names & speakers or (voice.role is Role.PRONOUN and speakers))


def _follows_a_lower_court(citation: Citation, text: str) -> bool:
    """A case that is only named in the account of a ruling does not take over from it."""
    earlier = unquoted(text[max(0, citation.start - _LONGEST_SENTENCE) : citation.start])
    return any(voice.role is Role.OTHER and voice.names & _COURTS for voice in speakers_in(earlier))


def sentence_start(text: str, position: int) -> int:
    """Roughly, which is enough to see who speaks."""
    floor = max(0, position - _LONGEST_SENTENCE)
    return max(
        (end.end() for end in _SENTENCE_END.finditer(text, floor, position + 1) if end.end() <= position), default=floor
    )


def _introduction(before: str, after: str, voices: list[Voice]) -> tuple[Prominence, list[Voice]]:
    """How the sentence brings the case in, and which of the voices before it are the case's."""
    introduced = _AFTER_IN.search(before, max(0, len(before) - _LONGEST_INTRODUCTION))
    if introduced is None:
        opens_its_sentence = not before.strip() and _SUBJECT_OF_A_VERB.match(after)
        opens_a_report = before.endswith(", ") and _SAYS_THAT.match(after)
        is_reported = _GOES_ON_WITH_WHERE.match(after) or opens_its_sentence or opens_a_report
        return Prominence.TOPIC if is_reported else Prominence.ASIDE, []
    lead = before[: introduced.start()]
    nearby = max(0, len(lead) - _LONGEST_INTRODUCTION)
    # "As Elm J. explained in Birch", or "the Court of Appeal in Birch".
    is_voiced = bool(voices) and _introduces(voices[-1], lead)
    if is_voiced or _SPEAKER_BEFORE_IN.search(lead, nearby):
        last = voices[-1] if is_voiced else None
        return Prominence.TOPIC, [voice for voice in voices if last and _goes_with(voice, last)]
    opens_a_clause = _OPENS_A_CLAUSE.search(lead, nearby) and not introduced[0].startswith(("Under", "under", "from"))
    is_reported = _GOES_ON_WITH_WHERE.match(after) or (
        introduced[0].startswith("in") and _ITS_COURT_FOLLOWS.match(after)
    )
    if is_reported or (opens_a_clause and not after.startswith(".")):
        return Prominence.TOPIC, []
    return Prominence.PASSING, []


def _introduces(voice: Voice, lead: str) -> bool:
    """Only a court or a judge does. In "the decree considered in Birch", the case is merely named."""
    if voice.role is Role.OTHER:
        return bool(voice.names & _COURTS and _REST_OF_A_COURTS_NAME.fullmatch(lead, voice.end))
    return len(lead[voice.end :].split()) <= _MOST_WORDS_BETWEEN_VERB_AND_IN


def _goes_with(voice: Voice, last: Voice) -> bool:
    """Both are in "Elm J., writing for the Court of Appeal, said", or in "Lord Elm and Lord Oak"."""
    return voice.end > last.start or (voice.role is Role.NAMED_JUDGE and last.start - voice.end < _LONGEST_INTRODUCTION)
