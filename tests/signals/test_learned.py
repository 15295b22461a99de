from dataclasses import replace

import numpy as np
import pytest

from entail_core import make_case
from entail_core.signals.base import CaseColumns
from entail_core.signals.context import Context
from entail_core.signals.history import History
from entail_core.signals.lexicon import Lexicon
from entail_core.signals.support import with_wrong_decisions

RULES = ["The landlord must repair the roof before winter comes.", "The tenant must insure the cargo in writing."]


def citation(fragment, citing, year, answer=2):
    return replace(make_case("1", fragment, RULES, [answer]), citing=citing, year=year)


@pytest.mark.parametrize(
    ("case", "counts"),
    [
        (citation("Cargo needs cover.", "Later", 2031), True),
        (citation("Cargo needs cover.", None, None), True),
        (citation("Cargo needs cover.", "Same year", 2030), False),
        (citation("Cargo needs cover.", "Earlier", 2029), False),
        (citation("Cargo needs cover.", "Alder", None), False),
        (citation("Goods in transit need COVER", None, None), False),
    ],
    ids=["later", "undated", "same year", "earlier", "own decision", "own fragment"],
)
def test_only_older_and_other_decisions_make_a_history(case, counts):
    history = History.fit([citation("Goods in transit need cover.", "Alder", 2030)])
    columns = history.compute_case(case, {})
    citers = 1 if counts else 0
    assert columns["history_citers"].tolist() == pytest.approx([0, np.log1p(citers)])
    assert (columns["history_terms"] > 0).tolist() == [False, counts]


def test_a_paragraph_is_known_under_another_number_and_with_a_heading_after_it():
    long = " ".join(RULES) + " Both duties bind every successor."
    history = History.fit([make_case("1", "Successors are bound.", ["It is late.", long], [2])])
    case = make_case("2", "Duties run with the land.", {"7": f"[7] {long} IV. Costs", "8": "No."})
    assert (history.compute_case(case, {})["history_citers"] > 0).tolist() == [True, False]


def test_the_lexicon_relates_words_that_occur_in_similar_contexts():
    texts = [f"The {word} {rest}." for word in ("vessel", "ship") for rest in ("sails from harbour", "docks at port")]
    texts += [
        f"The {word} {rest}." for word in ("lease", "tenancy") for rest in ("sets monthly rent", "covers premises")
    ]
    lexicon = Lexicon.fit([make_case("1", "x", texts * 8)])
    (columns,) = lexicon.compute([CaseColumns(make_case("1", "ship", ["A tenancy.", "A vessel."]), {})])
    assert columns["lexicon_paragraph"][1] > columns["lexicon_paragraph"][0] + 0.05


def test_context_adds_only_what_the_fragment_lacks_and_never_a_pinpoint():
    case = make_case("1", "The landlord is liable.", RULES, context="The landlord is liable (para. 2). Cargo was lost.")
    assert case.context == "The landlord is liable (para. Cargo was lost."
    assert (Context().compute_case(case, {})["context_terms"] > 0).tolist() == [False, True]


def test_a_wrong_decision_is_the_most_similar_that_is_not_cited_too():
    texts = {
        "own": "roof repair landlord tenant",
        "twin": "roof repair landlord",
        "like": "roof repair",
        "far": "cargo",
    }
    fragments = {"own": "a", "twin": "a", "like": "b", "far": "c"}
    cases = [replace(make_case(name, fragments[name], [text], [1]), cited=name) for name, text in texts.items()]
    wrong = with_wrong_decisions(cases)[0]
    assert (wrong.case_id, wrong.cited, wrong.entailing) == ("own", "like", ())
