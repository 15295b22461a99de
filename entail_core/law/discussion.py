"""The case that a passage is discussing. It outlasts asides, quotations and the ends of paragraphs."""

from entail_core.law.antecedents import Antecedent, Prominence
from entail_core.law.full_citations import Citation
from entail_core.law.judges import Judges

MOST_IDLE_PARAGRAPHS = 2
"""A discussion ends when more paragraphs than this have neither named its case nor pointed into it."""


class Discussion:
    """After any interruption, only the case's own court or judge takes it up again."""

    def __init__(self, judges: Judges) -> None:
        self.topic: Antecedent | None = None
        self._judges = judges
        # A judge of this bench may have sat in the topic too, but a new paragraph may turn to their reasons here.
        self._judges_later = Judges(judges.local | judges.bench, judges.bench)
        self._idle_paragraphs = 0

    @property
    def is_in_this_paragraph(self) -> bool:
        return self.topic is not None and self._idle_paragraphs == 0

    def current(self) -> Antecedent | None:
        """The topic, if a pinpoint here would be into it."""
        return None if self.topic is None or self.topic.needs_a_speaker else self.topic

    def start_a_paragraph(self) -> None:
        self._idle_paragraphs += 1
        if self._idle_paragraphs > MOST_IDLE_PARAGRAPHS:
            self.topic = None
        if self.topic:
            self.topic.end_a_sentence()
            if self._idle_paragraphs > 1:
                self.topic.yield_to_another(is_a_rival=True)
            self.interrupt()

    def read(self, text: str) -> None:
        if self.topic:
            self.topic.survives(text, self._judges if self.is_in_this_paragraph else self._judges_later)

    def interrupt(self) -> None:
        if self.topic:
            self.topic.needs_a_speaker = True
            self.topic.leave_its_sentence()

    def cite(self, citation: Citation, antecedent: Antecedent | None, is_an_aside: bool) -> None:
        """Another case ends the discussion, unless the account of the topic cites it."""
        if antecedent and antecedent.prominence is Prominence.TOPIC:
            self._take_up(antecedent)
        elif self.topic and self.topic.citation.is_of_the_same_case(citation):
            self._idle_paragraphs = 0
        elif (topic := self.current()) and (is_an_aside or (topic.speaks_in_this_sentence and not citation.pinpoint)):
            self.interrupt()
        else:
            self.topic = None

    def point_into(self, antecedent: Antecedent) -> None:
        """A bare pinpoint has been given to `antecedent`. If its judge is being reported, it is now the topic."""
        if antecedent.prominence is Prominence.CLAUSE:
            return
        if antecedent is self.topic or (antecedent.speakers and antecedent.speaks_in_this_sentence):
            antecedent.prominence = Prominence.TOPIC
            self._take_up(antecedent)
        else:
            self.topic = None

    def _take_up(self, antecedent: Antecedent) -> None:
        self.topic = antecedent
        self._idle_paragraphs = 0
