import random
from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from entail_core import EntailError, make_case
from entail_core.evaluation.folds import k_folds, leak_groups, listed_folds, year_split
from entail_core.formats.splits import read_splits
from tests.invented import many_cases


def ids(cases, indices):
    return {cases[index].case_id for index in indices}


@given(st.lists(st.tuples(st.integers(0, 25), st.none() | st.integers(0, 25)), min_size=3, max_size=30))
def test_nothing_leaks_between_the_parts_of_a_fold(links):
    cases = [
        replace(make_case(str(n), f"{'Rule' if n % 2 else 'rule,'} {fragment}", ["a"]), citing=citing and str(citing))
        for n, (fragment, citing) in enumerate(links)
    ]
    assume(len(set(leak_groups(cases))) >= 3)
    folds = k_folds(cases, 3)
    assert sorted(index for fold in folds for index in fold.held_out) == list(range(len(cases)))
    for fold in folds:
        parts = (fold.core, fold.development, fold.held_out)
        assert sorted(index for part in parts for index in part) == list(range(len(cases)))
        assert fold.core
        for column in (0, 1):
            values = [{links[index][column] for index in part if column == 0 or links[index][1]} for part in parts]
            assert sum(map(len, values)) == len(set.union(*values))


def test_folds_are_even_and_ignore_the_order_of_cases():
    cases = many_cases(60)
    shuffled = random.Random(0).sample(cases, 60)
    for fold, same in zip(k_folds(cases, 10), k_folds(shuffled, 10), strict=True):
        assert (len(fold.core), len(fold.development), len(fold.held_out)) == (48, 6, 6)
        assert ids(cases, fold.held_out) == ids(shuffled, same.held_out)
        assert ids(cases, fold.development) == ids(shuffled, same.development)


def test_a_split_by_year_leaves_out_a_fragment_that_returns():
    cases = many_cases(12)
    cases[0] = replace(cases[0], fragment=cases[11].fragment)
    (fold,) = year_split(cases, 2002)
    assert fold.held_out == [8, 9, 10, 11]
    assert sorted(fold.core + fold.development) == [2, 3, 4, 5, 6, 7]


def test_the_papers_protocols_from_a_file(tmp_path):
    cases = [replace(case, citing=None) for case in many_cases(181)]
    file = tmp_path / "splits.csv"
    file.write_text("Case ID;Fold\n" + "".join(f"{n};{'train' if n <= 164 else 1}\n" for n in range(1, 182)))
    (fold,) = listed_folds(cases, read_splits(file))
    assert (len(fold.core) + len(fold.development), len(fold.held_out)) == (164, 17)
    file.write_text("case_id,fold\n" + "".join(f"{n},{'Development' if n <= 20 else n % 5}\n" for n in range(1, 182)))
    folds = listed_folds(cases, read_splits(file))
    assert [fold.development for fold in folds] == [list(range(20))] * 5
    assert {len(fold.core) + len(fold.held_out) for fold in folds} == {161}


@pytest.mark.parametrize(
    ("split", "message"),
    [
        (lambda cases: k_folds(cases, 4), "4 folds need 4 groups.*there are 3"),
        (lambda cases: year_split(cases, 2050), "no case is from"),
        (lambda cases: year_split([replace(cases[0], year=None)], 2000), "case 001 has none"),
        (lambda cases: listed_folds(cases, {"1": 1}), "no fold for case 002"),
        (lambda cases: listed_folds(cases[:1], {"1": "train"}), "hold no case out"),
    ],
)
def test_a_split_that_cannot_be_made_is_explained(split, message):
    with pytest.raises(EntailError, match=message):
        split(many_cases(6))
