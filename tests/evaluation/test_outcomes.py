import pyarrow as pa

from entail_core.evaluation.outcomes import read_outcomes


def test_two_methods_of_one_case_are_read_apart_and_best_first():
    case = {"case_id": "1", "selected": ["b"], "entailing": ["b"], "citing": None}
    cases = pa.Table.from_pylist([case | {"method": "plain"}, case | {"method": "sentences"}])
    pairs = pa.table(
        {
            "case_id": ["1"] * 4,
            "method": ["plain", "plain", "sentences", "sentences"],
            "paragraph_id": ["a", "b", "a", "b"],
            "rank": [1, 2, 2, 1],
            "score": [0.9, 0.8, 0.1, 0.7],
            "sentence_pairs": [None, None, 4.0, 2.0],
            "selected_sentence_pairs": [None, None, 0.0, 1.0],
        }
    )
    (plain,), (sentences,) = read_outcomes([(cases, pairs)], default_name="").values()
    assert (plain.ranking, plain.sentence_pairs) == (("a", "b"), ())
    assert (sentences.ranking, sentences.sentence_pairs) == (("b", "a"), ((2, 1), (4, 0)))
    assert sentences.scores.tolist() == [0.7, 0.1]
