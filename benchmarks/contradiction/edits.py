"""Small rule-made edits that reverse or keep a statement's meaning, at places where its source has the same words."""

import random
import re
from collections.abc import Iterator
from typing import NamedTuple

from entail_core.signals.source_passage import words_of
from entail_core.text.terms import stem
from entail_core.text.vocabulary import STOP_WORDS

_CONTEXT_WORDS = 5
_LEAST_SHARED_CONTEXT = 2

_Rules = dict[str, list[str]]
"""What may replace each phrase."""


def _one_way(table: str) -> list[tuple[str, str]]:
    """A table's rules end in commas. Each is a phrase and its replacements, with slashes between them."""
    rules = [" ".join(rule.split()).split("/") for rule in table.split(",")]
    return [(phrase, replacement) for phrase, *replacements in rules for replacement in replacements]


def _both_ways(table: str) -> list[tuple[str, str]]:
    pairs = _one_way(table)
    return [*pairs, *((second, first) for first, second in pairs)]


def _rules(*tables: list[tuple[str, str]]) -> _Rules:
    rules: _Rules = {}
    for table in tables:
        for phrase, replacement in table:
            rules.setdefault(phrase, []).append(replacement)
    return rules


_ADJECTIVES = _both_ways(
    """reasonable/unreasonable, admissible/inadmissible, relevant/irrelevant, sufficient/insufficient, fair/unfair,
    necessary/unnecessary, lawful/unlawful, appropriate/inappropriate, proper/improper, consistent/inconsistent,
    likely/unlikely, able/unable, capable/incapable, possible/impossible, reliable/unreliable, valid/invalid,
    available/unavailable, voluntary/involuntary, adequate/inadequate, constitutional/unconstitutional, fit/unfit,
    permissible/impermissible, proportionate/disproportionate, compatible/incompatible, important/unimportant,
    justified/unjustified, acceptable/unacceptable, aware/unaware, clear/unclear, essential/optional,
    required/optional, permitted/forbidden, allowed/prohibited, correct/wrong, applicable/inapplicable"""
)
_OPPOSITES = _both_ways(
    """more/less, high/low, higher/lower, broad/narrow, broader/narrower, broadly/narrowly, before/after, with/without,
    objective/subjective, objectively/subjectively, include/exclude, includes/excludes, included/excluded,
    admitted/excluded, admission/exclusion, admit/exclude, increase/reduce, increases/reduces, increased/reduced,
    accepted/rejected, accept/reject, within/outside, always/never, often/rarely, generally/rarely, usually/seldom,
    greater/lesser, strong/weak, serious/minor/trivial, significant/negligible/slight, substantial/minimal,
    public/private, direct/indirect, directly/indirectly, presence/absence, present/absent, same/different,
    similar/different, general/specific, flexible/rigid, mandatory/discretionary, minimum/maximum, first/last,
    aggravating/mitigating, convict/acquit, conviction/acquittal, convicted/acquitted, guilt/innocence, guilty/innocent,
    permits/prevents/prohibits, permit/prevent, allows/forbids, allow/refuse, protect/undermine, protects/undermines,
    promote/discourage, enhance/diminish, upheld/struck down, rare/common, exceptional/ordinary, limited/unlimited,
    primary/secondary, central/peripheral, fundamental/marginal, actual/hypothetical, positive/negative, best/worst,
    express/implied, expressly/implicitly, at least/at most, difficult/easy, strict/lenient, full/partial,
    liberal/restrictive, generous/narrow, real/remote, recognized/denied, confirmed/doubted, affirmed/rejected,
    satisfied/unconvinced, succeed/fail, benefit/harm, preserve/abolish, procedural/substantive, civil/criminal,
    prior to/after, earlier/later, independent/dependent, individually/collectively, as a whole/in isolation,
    together/separately, distinct/identical, considered/ignored/disregarded, consider/ignore/disregard,
    take into account/disregard, outweighs/is outweighed by, in favour of/against, reasonably/unreasonably"""
)
_ROLES = _both_ways(
    """Crown/accused/defence, prosecution/defence, trial judge/jury/appellate court, judge/jury, state/individual,
    Parliament/the courts, legislature/judiciary, complainant/accused, offender/victim, police/accused,
    appellant/respondent, claimant/defendant, employer/employee, majority/dissent, federal/provincial,
    appellate courts/trial judges, sentencing judge/appellate court, Minister/court, executive/judicial,
    counsel/the judge, trier of fact/trial judge, national court/Commission, Member States/Union institutions"""
)
_DETAILS = _both_ways(
    """of law/of fact, two/three, three/four, second/third, first/second, mens rea/actus reus, both/either,
    beyond a reasonable doubt/on a balance of probabilities, possibility/certainty, suspicion/belief, all/some/none,
    evidential/persuasive, threshold/ultimate, probative value/prejudicial effect, common law/statute, any/no,
    reasonableness/correctness, purpose/effect, intention/negligence, at trial/on appeal, necessary/sufficient"""
)
_MODALITY = _one_way(
    """must/need not/may but need not/must not/may choose to, should/should not/need not/should never,
    may/may not/must always/can never/cannot, can/cannot/can never/must always, cannot/can/may/must,
    need not/must, will/will not/will never, would/would not, could/could not/would necessarily, shall/need not,
    might/must necessarily/could never, only if/even if/whether or not/unless, only where/even where/except where,
    only when/even when/whether or not, even if/only if/unless, even where/only where/except where,
    even when/only when, even though/only because, unless/even if/if/whether or not, if/unless/whether or not,
    where/except where/whether or not, when/except when, regardless of/depending on, so long as/even if,
    requires/does not require/forbids, require/do not require, required to/free not to, entitled to/forbidden to,
    not necessarily/necessarily/always, not always/always, sometimes/never/always, because/although,
    depends on/is independent of, rather than/as well as, not only/only, applies/does not apply"""
)
_NEGATIONS = _one_way(
    """is/is not/is never/is no longer, are/are not, was/was not, were/were not, has a/has no, have a/have no,
    is a/is no, is not/is/is also/is indeed, are not/are, was not/was, were not/were, does not/does, do not/do,
    did not/did, must not/must/may, should not/should, will not/will, would not/would, could not/could,
    may not/may, has not/has, have not/have, no/a/some, never/always, nothing/something"""
)
_SYNONYMS = _both_ways(
    """must/has to/is required to/is bound to, should/ought to, may/can/is free to, cannot/may not/is unable to,
    need not/does not have to/is not required to, requires/demands/calls for, rather than/and not/instead of,
    if/provided that/so long as, where/when, unless/except where, even if/even where, only/solely/exclusively,
    regardless of/irrespective of/without regard to, Crown/prosecution, accused/defendant, important/significant,
    necessary/essential/indispensable, sufficient/enough/adequate, determine/decide, establish/prove/show,
    consider/take into account/not ignore, purpose/aim/object, serious/grave, broad/wide, always/invariably,
    generally/usually/ordinarily, never/at no time, permits/allows/does not prevent, prevents/does not allow,
    rejected/did not accept, excluded/not admitted, without/with no/in the absence of, rare/not common,
    fails to/does not, failed to/did not, remains/does not cease to be, before/prior to, burden/onus,
    element/component, factors/considerations, ensure/make sure, fundamental/basic, risk/danger, test/standard,
    entitled to/permitted to, central/key, different/not the same, outside/not within, trial judge/judge at trial"""
)
_NEGATED_OPPOSITES = [
    rule
    for word, opposite in _ADJECTIVES
    for rule in [
        (f"not {word}", opposite),
        (f"is {word}", f"is not {opposite}"),
        (f"are {word}", f"are not {opposite}"),
    ]
]

REVERSING = [_rules(_ADJECTIVES, _OPPOSITES), *map(_rules, (_OPPOSITES, _ROLES, _DETAILS, _MODALITY, _NEGATIONS))]
KEEPING = [_rules(_SYNONYMS), _rules(_NEGATED_OPPOSITES)]


class Edit(NamedTuple):
    start: int
    phrase: str
    replacement: str

    def applied_to(self, text: str) -> str:
        return text[: self.start] + self.replacement + text[self.start + len(self.phrase) :]


def random_edit(statement: str, source: str, families: list[_Rules], generator: random.Random) -> Edit | None:
    """An edit from one of the `families` of rules, each of which is as likely as the others that apply."""
    choices = [edits for rules in families if (edits := list(_edits(statement, source, rules)))]
    return generator.choice(generator.choice(choices)) if choices else None


def mirrored(edit: Edit, statement: str, source: str) -> str | None:
    """The source with the same edit, so that the two still agree. None unless the place is beyond doubt."""
    before = statement[: edit.start].split()[-1:]
    after = statement[edit.start + len(edit.phrase) :].split()[:1]
    place = " ".join([*before, edit.phrase, *after])
    if source.count(place) != 1:
        return None
    return source.replace(place, " ".join([*before, edit.replacement, *after]))


def _edits(statement: str, source: str, rules: _Rules) -> Iterator[Edit]:
    for phrase in rules:
        if phrase not in statement:
            continue
        pattern = re.compile(rf"(?<![\w-]){phrase}(?![\w-]| not\b| no\b| never\b)")
        contexts = [_context(source, place) for place in pattern.finditer(source)]
        for place in pattern.finditer(statement):
            if any(len(_context(statement, place) & context) >= _LEAST_SHARED_CONTEXT for context in contexts):
                yield from (Edit(place.start(), phrase, replacement) for replacement in rules[phrase])


def _context(text: str, place: re.Match[str]) -> set[str]:
    words = words_of(text[: place.start()])[-_CONTEXT_WORDS:] + words_of(text[place.end() :])[:_CONTEXT_WORDS]
    return {stem(word) for word in words if word not in STOP_WORDS}
