import gzip

import pandas as pd
import pytest

from entail_core.errors import InputError
from entail_core.formats.scores import read_scores
from entail_core.formats.trec import read_qrels
from entail_core.storage.location import Location

EXPECTED = {"1": {"2": 0.5, "3": -1.5}}
TABLE = pd.DataFrame({"case_id": [1, 1], "paragraph_id": [2.0, 3.0], "score": [0.5, -1.5]})


def read(file):
    (cases,) = read_scores(Location.of(file)).systems.values()
    return cases


def scores_in(file):
    return {case_id: case.scores for case_id, case in read(file).items()}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("run.txt", "1 Q0 2 1 0.5 t\n1 Q0 3 2 -1.5 t\n"),
        ("run.tsv", "# My run\r\n1\t0\t3.txt\t1\t-15e-1\tmy run\r\n\r\n1\t0\t2.txt\t0\t.5\tmy run"),
        ("run", "1 Q0 1_2 1 0.5\n1 Q0 001/paragraphs/3.txt 2 -1.5\n"),
        ("s.csv", "My scores\nCase ID;Paragraph ID;Score\n1;2;0,5\n1;3;-1,5\n1;4;\n1;2;0,5\n"),
        ("s.csv", TABLE.to_csv()),
        ("s.tsv", "qid\tdocno\tscore\n1\t2\t0.5\n1\t3\t-1.5\n1\t4\tnan\n"),
        ("s.jsonl", TABLE.to_json(orient="records", lines=True)),
        ("s.json", TABLE.to_json(orient="records")),
        ("s.json", '{"1": {"2.txt": 0.5, "3.txt": -1.5}}'),
    ],
)
def test_scores_are_read_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_text(content, "utf-8-sig")
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(content.encode()))
    assert scores_in(tmp_path / name) == scores_in(tmp_path / f"{name}.gz") == EXPECTED


def test_parquet_is_read_as_a_file_or_a_folder(tmp_path):
    TABLE.to_parquet(tmp_path / "s.parquet")
    TABLE.to_parquet(tmp_path / "parts", partition_cols=["case_id"])
    assert scores_in(tmp_path / "s.parquet") == scores_in(tmp_path / "parts") == EXPECTED


@pytest.mark.parametrize(
    ("content", "order"),
    [
        ("case_id,paragraph_id,score\n1,10,0\n1,9,0\n1,11,1", ["11", "9", "10"]),
        ("case_id,paragraph_id,score,rank\n1,9,0,2\n1,10,0,1", ["10", "9"]),
        ("case_id,paragraph_id,rank\n1,9,2\n1,10,1", ["10", "9"]),
    ],
)
def test_a_tie_goes_by_rank_and_then_by_paragraph_but_never_by_row(tmp_path, content, order):
    (tmp_path / "s.csv").write_text(content)
    assert read(tmp_path / "s.csv")["1"].best_first() == order


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.csv", "case_id,paragraph_id,score\n1,2,high", "line 2: the score 'high' is not a number"),
        ("s.csv", "case_id,paragraph_id,logit\n1,2,3", "this one has case_id, paragraph_id, logit"),
        ("s.csv", "case_id,paragraph_id,score\n1,2,3\n1,2,4", "line 3: paragraph 2 of case 1 has two scores"),
        ("s.csv", "case_id,paragraph_id,score\n1,2,3\n1,002,4", "2 and 002"),
        ("s.csv", 'case_id,paragraph_id,score\n1,2,"1,23"\n1,3,0.5', "both commas and points"),
        ("s.csv", "case_id;paragraph_id;score\n1;2;1,234\n1;3;987", "1,234 may mark thousands"),
        ("s.csv", "case_id,paragraph_id,score\n1,2,inf", "infinite"),
        ("s.csv", "case_id,paragraph_id,score\n", "has no rows"),
        ("s.json", TABLE.to_json(), "orient='records'"),
        ("run", "1 Q0 2 1 0.5 t\n1 Q0 3", "line 2: expected a TREC run's line"),
        ("run", "1 Q0 2 1 0.5 t\n1 Q0 3 2 0.9 t", "negate the scores"),
    ],
)
def test_bad_scores_are_explained(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


def test_qrels_give_each_cases_answers(tmp_path):
    (tmp_path / "qrels").write_text("1 0 1-2.txt 1\n1 0 1-3.txt 0\n1 0 1-4.txt 2\n2 0 2-1.txt 0\n")
    assert read_qrels(Location.of(tmp_path / "qrels")).answers == {"1": ("2", "4"), "2": ()}
