"""The case that a passage is about, and whether it still is after some more text."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from entail_core.law.full_citations import Citation
from entail_core.law.judges import JUDGE, surnames
from entail_core.law.voices import REPORTING_VERB, Role, Voice, names_another_source, unquoted, voices_in

_LONGEST_SENTENCE = 600
_LONGEST_INTRODUCTION = 90
_MOST_WORDS_BETWEEN_VERB_AND_IN = 3
_COURTS = frozenset({"appeal", "court", "judge", "tribunal", "board", "general", "justice", "master", "juge"})

_THE_CASE_OF = r"(?:the (?:\w+ ){0,2}(?:case|decision|judgment) (?:of|in) |the |l[’'](?:arrêt|affaire) )?"
_AFTER_IN = re.compile(rf"\b(?:[Ii]n|[Dd]ans|[Uu]nder|from) {_THE_CASE_OF}$")
_OPENS_A_CLAUSE = re.compile(r"(?:^|[,;:)] |\b(?:[Aa]nd|[Bb]ut|Thus|So|Yet|Then|that|[Aa]s|recently) )$")
_SPEAKER_BEFORE_IN = re.compile(
    rf"(?:{JUDGE}|[Cc]ourt|Appeal|House|Lords|Chamber|Rights|majority|reasons|judgment|decision|speech|opinion),? $"
)
_IN_A_COMPARISON = re.compile(r"\b(?:[Aa]s|[Uu]nlike|[Ll]ike|than) in $")
_SUBJECT_OF_A_VERB = re.compile(rf",? (?:(?:\w+ )?{REPORTING_VERB}|was|is|\w+ed)\b")
_GOES_ON_WITH_WHERE = re.compile(r"(?: itself)?,? (?:where|in which|où)\b")
_THAT_CASE = r"(?:[Ii]n that (?:case|judgment|decision)|[Dd]ans cet(?:te)? (?:arrêt|affaire))"
_TAKES_UP_THE_CASE = re.compile(rf"[^.]{{0,60}}\. (?:{_THAT_CASE}|There,|That was a case)")
_BACK_TO_THE_CASE = re.compile(_THAT_CASE)
_APPELLATE_JUDGE = re.compile(r"Lord|Lady|Baroness|LJ|MR")
_SENTENCE_END = re.compile(r"[.?!](?<=[a-z]{3}.|..[\d)\]”_].)[”\"’')\]]{0,2} (?=[A-Z“\"\[])|\.” (?=[A-Z])|^\)?\. |\n")


class Prominence(Enum):
    ASIDE = auto()
    """It backs a statement, as in "... (Birch, at para. 9)"."""
    PASSING = auto()
    """It is named in a sentence about something else, as in "The test is set out in Birch"."""
    TOPIC = auto()
    """The text reports what it says, as in "In Birch, the Court held ..."."""


@dataclass
class Antecedent:
    citation: Citation
    prominence: Prominence
    speakers: set[str] = field(default_factory=set)
    """The judges and courts that the text has tied to the case."""
    is_in_its_sentence: bool = True
    needs_a_speaker: bool = False
    """The text has turned away, so only its court or its judge can bring the case back."""
    has_a_rival: bool = False
    """Another court has been heard from, so "the Court" may be that one."""

    def survives(self, text: str, local_judges: frozenset[str]) -> bool:
        """Read on through `text`. Whether a pinpoint at its end would be into this case."""
        text = unquoted(text)
        if names_another_source(text):
            self.needs_a_speaker = self.has_a_rival = True
            return False
        first_end = _SENTENCE_END.search(text)
        sentence_end = 0
        if self.is_in_its_sentence:
            sentence_end = first_end.end() if first_end else len(text)
            if _TAKES_UP_THE_CASE.match(text):
                self.prominence = Prominence.TOPIC
                self.needs_a_speaker = self.has_a_rival = False
        for voice in voices_in(text):
            self._hear(voice, text, voice.end <= sentence_end, local_judges)
        if not self.has_a_rival and _BACK_TO_THE_CASE.search(text, sentence_start(text, len(text))):
            self.needs_a_speaker = False
        if first_end:
            self.is_in_its_sentence = False
        return not self.needs_a_speaker

    def _hear(self, voice: Voice, text: str, is_in_its_sentence: bool, local_judges: frozenset[str]) -> None:
        is_topic = self.prominence is Prominence.TOPIC
        is_a_colleague = voice.is_present and (bool(voice.names & local_judges) or not voice.names & self.speakers)
        if is_in_its_sentence and is_topic and not is_a_colleague:
            self.speakers |= voice.names
        elif voice.role is Role.NARRATOR:
            self.needs_a_speaker |= not is_topic
        elif voice.role is Role.PRONOUN:
            self.needs_a_speaker |= not self.speakers
        elif voice.role is Role.HIGH_COURT:
            self.needs_a_speaker = self.has_a_rival or not (is_topic or voice.states_law)
        elif voice.names & self.speakers and not is_a_colleague:
            self.needs_a_speaker &= voice.role is Role.NAMED_JUDGE
        elif voice.role is Role.OTHER:
            self.needs_a_speaker = True
            self.has_a_rival |= bool(voice.names & _COURTS)
        elif is_a_colleague or voice.names & local_judges or not self._takes_a_new_judge(voice, text):
            self.needs_a_speaker = self.has_a_rival = True
        else:
            self.speakers |= voice.names
            self.needs_a_speaker = False

    def _takes_a_new_judge(self, voice: Voice, text: str) -> bool:
        """A judge who is named in the account of a case sat in it. After a mere citation, that is seldom shown."""
        if self.has_a_rival:
            return False
        if self.prominence is Prominence.TOPIC:
            return not self.needs_a_speaker
        is_appellate = bool(_APPELLATE_JUDGE.search(text, voice.start, voice.end))
        return is_appellate and voice.states_law and self.is_in_its_sentence


def antecedent_of(citation: Citation, text: str, speakers: set[str]) -> Antecedent | None:
    """`speakers` are already tied to the case. None where another voice cites it, as in "The judge applied Birch"."""
    before = unquoted(text[sentence_start(text, citation.start) : citation.start])
    if _IN_A_COMPARISON.search(before, max(0, len(before) - _LONGEST_INTRODUCTION)):
        return None
    voices = [voice for voice in voices_in(before) if voice.role is not Role.NARRATOR]
    prominence, tied = _introduction(before, text[citation.end : citation.end + _LONGEST_INTRODUCTION], voices)
    if citation.form == "full" and not citation.name and voices:
        # A citation without a name is often the ruling under appeal, whose voices are then its own.
        prominence, tied = Prominence.TOPIC, voices
    elif citation.pinpoint and not citation.signal and before.endswith(("” (", "”: ")):
        # It is the source of the words that a judge has just been quoted for.
        tied = [voice for voice in voices if voice.role is Role.JUDGE and voice.states_law and not voice.is_present]
    if citation.name and prominence is Prominence.TOPIC and text.startswith(")", citation.end) and "(" in before:
        prominence = Prominence.ASIDE  # It ends a remark in brackets, and the sentence goes on without it.
    speakers = speakers | surnames(text[citation.start : citation.end])
    speakers.update(name for voice in tied for name in voice.names)
    for voice in voices:
        is_its_voice = voice in tied or voice.role is Role.HIGH_COURT or voice.names & speakers
        if not (is_its_voice or (voice.role is Role.PRONOUN and speakers)):
            return None
    return Antecedent(citation, prominence, speakers)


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
        is_reported = _GOES_ON_WITH_WHERE.match(after) or (not before.strip() and _SUBJECT_OF_A_VERB.match(after))
        return Prominence.TOPIC if is_reported else Prominence.ASIDE, []
    lead = before[: introduced.start()]
    nearby = max(0, len(lead) - _LONGEST_INTRODUCTION)
    # "As Elm J. explained in Birch", or "the Court of Appeal in Birch".
    is_voiced = bool(voices) and len(lead[voices[-1].end :].split()) <= _MOST_WORDS_BETWEEN_VERB_AND_IN
    if is_voiced or _SPEAKER_BEFORE_IN.search(lead, nearby):
        last = voices[-1] if is_voiced else None
        return Prominence.TOPIC, [voice for voice in voices if last and _goes_with(voice, last)]
    opens_a_clause = _OPENS_A_CLAUSE.search(lead, nearby) and not introduced[0].startswith(("Under", "under", "from"))
    if _GOES_ON_WITH_WHERE.match(after) or (opens_a_clause and not after.startswith(".")):
        return Prominence.TOPIC, []
    return Prominence.PASSING, []


def _goes_with(voice: Voice, last: Voice) -> bool:
    """Both are in "Elm J., writing for the Court of Appeal, said", or in "Lord Elm and Lord Oak"."""
    return voice.end > last.start or (voice.role is Role.NAMED_JUDGE and last.start - voice.end < _LONGEST_INTRODUCTION)
