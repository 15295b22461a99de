"""What every method must do."""

import pytest

from entail_core import EntailError, Tuning, make_case, measure, train
from entail_core.cli.training_options import METHOD_NAMES
from entail_core.methods.registry import METHODS, make_campaign, make_method
from entail_core.plugin.contract import check_method
from tests.invented import many_cases
from tests.models import MINILM

QUICK = Tuning(epochs=1, max_pairs=32)
SPECS = [
    *METHODS,
    "default:frozen,depth=3",
    "ua:fitted",
    "ua-mwt:fitted",
    "ttcl-128:fitted",
    "ttcl-svm:vectors=words,fitted",
]


@pytest.mark.parametrize("spec", SPECS)
def test_a_method_gives_a_portable_model_that_treats_each_case_alone(spec, tiny_encoder):
    encoder = tiny_encoder if METHODS[spec.partition(":")[0]].default_encoder else None
    check_method(spec, many_cases(24), many_cases(4, seed=1), encoder=encoder, tuning=QUICK)


@pytest.mark.parametrize(
    ("spec", "threshold"),
    [("ua", 0.3), ("ua-mwt", 0.27), ("ua-np", 0.33), ("ua-embedding", 0.78), ("ua-bert", 0.5), ("ttcl-vote", 0.5)],
)
def test_the_papers_settings_are_the_defaults(spec, threshold, tiny_encoder):
    method = make_method(spec, tiny_encoder)
    assert method.fixed_threshold == threshold
    assert method.default_encoder in (None, "google-bert/bert-base-uncased")


def test_the_default_method_decides_how_many_answers_each_case_has(tmp_path):
    def with_answers(case, count):
        answer = case.paragraphs[case.labels.index(True)]
        others = [text for text in case.paragraphs if text != answer]
        texts = [*others[:3], *[answer] * count, *others[3:]]
        return make_case(case.case_id, case.fragment, texts, range(4, 4 + count))

    counts = [1, 3, 3, 4] * 15
    model = train(map(with_answers, many_cases(60), counts), tmp_path, "default:frozen")
    unseen = list(map(with_answers, many_cases(12, seed=1), counts))
    assert [len(answers) for answers in model.predict(unseen).values()] == counts[:12]


def test_a_methods_default_tuning_fills_what_is_not_given():
    default, paper = (make_method(name, MINILM, Tuning(negatives=7)).tuning for name in ("default", "ua"))
    assert (default.epochs, default.negatives, paper.epochs, paper.negatives) == (1, 7, 3, 7)


def test_the_svm_learns(tmp_path):
    unseen = many_cases(24, seed=1)
    model = train(many_cases(90), tmp_path, "ttcl-svm:vectors=sentences")
    assert measure(unseen, model.predict(unseen)).f1 > 0.5


def test_methods_share_their_recipes(tiny_encoder):
    methods = make_campaign(["ua", "ua-bert", "ttcl-128", "ttcl-vote", "bm25", "ua"], [tiny_encoder], [QUICK])
    assert [method.name for method in methods] == ["ua", "ua-bert", "ttcl-128", "ttcl-vote", "bm25"]
    assert len({recipe for method in methods for recipe in method.recipes()}) == 4


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("bert", "no method 'bert': choose from default"),
        ("ua-mwt:min_bert=1", "no option 'min_bert'; it has threshold, fitted"),
        ("ua-mwt:threshold=high", "threshold: Input should be a valid number"),
        ("ua-mwt:threshold=1,fitted", "not both"),
    ],
)
def test_a_bad_method_is_explained(spec, message):
    with pytest.raises(EntailError, match=message):
        make_method(spec)


def test_the_help_names_every_method():
    assert list(METHODS) == METHOD_NAMES
