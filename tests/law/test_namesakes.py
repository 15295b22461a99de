"""Short forms that several cases share. All cases named here are invented."""

import pytest

from tests.law.test_back_references import RULE, pinpoints_in

FILLER = ["The licence was revoked by post."] * 8


def meant(*paragraphs):
    return [cited for cited, number in pinpoints_in(*paragraphs) if number == 9]


@pytest.mark.parametrize(
    ("paragraphs", "expected"),
    [
        (["See R. v. Birch, 2001 SCC 901; R. v. Birch, 2016 SCC 907.", f"{RULE}: Birch, at para. 9."], []),
        (
            ["See R. v. Birch, 2001 SCC 901; R. v. Birch, 2016 SCC 907.", f"{RULE}: Birch (2001), at para. 9."],
            ["2001 SCC 901"],
        ),
        (
            ["See R. v. Birch, 2001 SCC 901.", f"{RULE}: Birch, at para. 9.", "See R. v. Birch, 2016 SCC 907."],
            ["2001 SCC 901"],
        ),
        (
            ["See R. v. Birch, 2015 ONCA 901 (“Birch CA”); R. v. Birch, 2016 SCC 907.", f"{RULE}: Birch, at para. 9."],
            ["2016 SCC 907"],
        ),
        (
            [
                "See R. v. Birch, 2001 SCC 901.",
                *FILLER,
                "See R. v. Birch, 2016 SCC 907.",
                f"{RULE}: Birch, at para. 9.",
            ],
            ["2016 SCC 907"],
        ),
        (
            ["See R. v. Birch, 2015 ONCA 901; R. v. Birch, 2016 SCC 907.", f"{RULE}: Birch, at para. 9."],
            ["2016 SCC 907"],
        ),
        (["See R. v. Birch, 2015 ONCA 901; R. v. Birch, 2016 SCC 907.", f"{RULE}: Birch (C.A.), at para. 9."], []),
        (
            ["See Birch v France (2004) 40 EHRR 901.", "See Birch v France [2004] 40 EHRR 901.", "See Birch, para 9."],
            ["(2004) 40 EHRR 901"],
        ),
        (
            ["See Birch v Alder [2002] 1 AC 915.", "See Birch v Alder [2001] UKHL 922.", f"{RULE}: Birch, para 9."],
            ["[2001] UKHL 922"],
        ),
        (
            [
                "See Birch v Alder Ltd [2001] UKHL 922; Birch v United Kingdom (2002) 35 EHRR 901.",
                "See Birch v UK, para 9.",
            ],
            ["(2002) 35 EHRR 901"],
        ),
        (
            [
                "See R. v. Birch, 2016 SCC 907; A. Tarn, “R. v. Birch and Notice” (2017), 67 C.R. (6th) 974.",
                f"{RULE}: Birch, at para. 9.",
            ],
            ["2016 SCC 907"],
        ),
    ],
)
def test_a_shared_name_means_the_case_that_the_text_shows(paragraphs, expected):
    assert meant(*paragraphs) == expected
