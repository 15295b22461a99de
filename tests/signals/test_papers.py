from itertools import product

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer
from sklearn.metrics.pairwise import pairwise_kernels

from entail_core import EntailError, make_case
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.methods.base import SENTENCE_MODEL
from entail_core.methods.ttcl_svm import COSTS, KERNELS
from entail_core.signals.base import CaseFeatures, chain, compute
from entail_core.signals.phrases import MultiWordTokens, NounPhrases, Similarity, multi_word_tokens
from entail_core.signals.sentence_pairs import SentencePairCounts, SentencePairs, Vote, sentence_pairs
from entail_core.signals.spacy_models import load_pipeline
from entail_core.signals.svm import svm_features
from entail_core.signals.vectors import EmbeddingCosine, SentenceVectors, WordVectors, cosines
from tests.invented import example_cases

DOG, CAT = "the big dog jumped over the lazy cat", "the big cat jumped over the lazy dog"


def columns_of(case, *signals):
    return compute(chain(signals), [CaseFeatures(case)])[0].columns


def test_the_papers_dog_and_cat():
    assert list(multi_word_tokens(DOG)) == ["big dog jump over", "lazi cat"]
    assert list(multi_word_tokens(CAT)) == ["big cat jump over", "lazi dog"]
    case = make_case("1", DOG, [CAT, DOG, "Lazy cats; big dogs.", ""])
    assert columns_of(case, MultiWordTokens())["multi_word_tokens"] == pytest.approx([0, 1, 0.5, 0])


def test_noun_phrases_come_from_the_parser_and_weigh_a_third():
    case = make_case("1", "The visa officer refused the permit.", ["A visa officer signed the letter.", "It rained."])
    columns = columns_of(case, MultiWordTokens(), NounPhrases(), Similarity())
    assert columns["multi_word_tokens"] == pytest.approx([0, 0])
    assert columns["noun_phrases"] == pytest.approx([0.5, 0])
    assert columns["similarity"] == pytest.approx([0.5 / 3, 0])


def test_a_missing_spacy_model_says_how_to_get_it():
    with pytest.raises(EntailError, match="python -m spacy download xx_not_installed"):
        load_pipeline("xx_not_installed", ())


def test_embedding_cosine_equals_sentence_transformers():
    case = example_cases()[0]
    case = make_case("1", case.fragment, [*case.paragraphs, " ".join(case.paragraphs * 3)])
    checkpoint = Checkpoint.find(SENTENCE_MODEL)
    vectors = SentenceTransformer(SENTENCE_MODEL).encode([case.fragment, *case.paragraphs])
    columns = columns_of(case, SentenceVectors(checkpoint=checkpoint), EmbeddingCosine())
    assert columns["embedding_cosine"] == pytest.approx(cosines(vectors), abs=0.01)


def test_word_vectors_equal_spacys_and_feed_the_svm():
    import spacy

    case = make_case("1", "The ferry sank.", ["A boat went down, qzxqzx.", "Taxes are due.", ""])
    vectors = columns_of(case, WordVectors())["_word_vectors"]
    pipeline = spacy.load("en_core_web_md")
    expected = [pipeline(case.fragment).similarity(pipeline(text)) for text in case.paragraphs[:2]]
    assert svm_features(case, vectors)[:, -3:] == pytest.approx(
        np.array([[expected[0], 0.5, 1 / 3], [expected[1], 0.5, 2 / 3], [0, 0.5, 1]]), abs=1e-5
    )


def test_the_grid_is_table_2_and_its_kernels_are_libsvms():
    assert len(KERNELS) * len(COSTS) == 44
    left, right = np.random.default_rng(0).normal(scale=9, size=(2, 4, 6))
    for kernel in KERNELS:
        settings = {"gamma": kernel.gamma, "degree": kernel.degree, "coef0": 0}
        expected = pairwise_kernels(left, right, metric=kernel.name, filter_params=True, **settings)
        assert kernel.between(left, right) == pytest.approx(expected)


def test_every_sentence_is_paired_with_every_sentence(tiny_encoder):
    first, second = "See Alder v. Birch, 80 F.T.R. 38, at para. 7, per Cedar J.A. in dissent.", "It applies."
    case = make_case("1", "The rule is old. It is sound.", [f"{first} {second} [Emphasis added]", ""])
    expected = list(product(["The rule is old.", "It is sound."], [first, second]))
    assert sentence_pairs(case) == [expected, []]
    reader = SentencePairs(checkpoint=Checkpoint.find(tiny_encoder), max_tokens=128)
    table = columns_of(case, reader)["_pairs_128"]
    columns = columns_of(case, reader, SentencePairCounts(of="_pairs_128", threshold=table[0].max()))
    assert columns["best_pair_128"].tolist() == [table[0].max(), 0]
    assert (columns["sentence_pairs"].tolist(), columns["selected_sentence_pairs"].tolist()) == ([4, 0], [1, 0])


def test_the_vote_is_by_majority():
    voters = {"a": np.array([0.99, 0.6]), "b": np.array([0.4, 0.6]), "c": np.array([0.4, 0.0])}
    assert (Vote(voters=tuple(voters)).compute_case(None, voters)["vote"] >= 0.5).tolist() == [False, True]
