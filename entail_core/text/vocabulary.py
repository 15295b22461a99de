"""Word lists. Each is a set of lower-case words without punctuation."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Articles, pronouns, auxiliaries, conjunctions and the commonest prepositions.
STOP_WORDS = _words(
    """a also am an and any are as at be because been being but by can could did do does for from had has have
    having he her here him his how however i if in into is it its itself may me might my no nor not of on or our
    shall she should so some such than that the their them then there therefore these they this those thus to
    upon us was we were what when where whether which while who whom whose why will with would you your"""
)

# Whose voice a paragraph is in, and what it does. Citations go to the court's own statements of law.
ROLE_CUES = {
    "argument": _words(
        """argue argued argues argument arguments submit submits submitted submission submissions contend contends
        contended contention asserts claims maintains counsel alleges alleged"""
    ),
    "party": _words("appellant appellants respondent respondents applicant applicants plaintiff defendant mr ms mrs"),
    "court_below": _words("held found concluded noted stated dismissed convicted acquitted erred decided ruled"),
    "past": _words("was were had did"),
    "present": _words("is are has does"),
    "norm": _words("must should cannot requires required ought"),
    "possibility": _words("may can will"),
    "author": _words("i my me"),
    "dissent": _words("colleague colleagues dissent dissenting disagree respectfully majority"),
    "summary": _words("summary summarize summarise sum conclusion short accordingly therefore thus follows"),
    "doctrine": _words("principle principles test rule factors approach purpose standard framework generally"),
    "authority": _words("v scr para paras paragraph p pp supra see ac wlr"),
    "statute": _words("s ss section subsection article act code directive regulation"),
    "disposition": _words("appeal allow dismiss costs order answer"),
}
