"""How an LLM's verdict changes a row of `links/`, with the verdicts given by the test. All decisions are invented."""

from dataclasses import asdict, dataclass, field

import pyarrow as pa
import pytest

from entail_core import Llm
from entail_core.checks.findings import Evidence, Finding
from entail_core.corpus.link_cases import UseInContext
from entail_core.law.decision import Published
from entail_core.law.uses import find_uses
from entail_core.linking.review import Review, is_to_be_read
from entail_core.llm.asker import Asker
from entail_core.llm.question import Paragraph
from entail_core.llm.support import DoesItSupport, Reading, Stance
from entail_core.pipelines.steps.reviewing import waiting_citers
from entail_core.runs.link_folder import LinkFolder
from entail_core.runs.links import SCHEMA, file_for
from entail_core.storage.location import Location
from tests.checks.bench import ALDER, Bench
from tests.llm.servers import completion, failure

HEARING = "A licence may not be revoked until its holder has had a fair chance to answer the allegations"
SUPPORTS = Reading(Stance.SUPPORTS, 0, "a fair chance")
CONTRADICTS = Reading(Stance.CONTRADICTS, 0, "may not be revoked")
SILENT = Reading(Stance.DOES_NOT_ADDRESS)


@dataclass
class Reader:
    reading: Reading | None
    questions: list = field(default_factory=list)

    def ask_all(self, questions):
        self.questions += questions
        return [self.reading] * len(questions)


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("bench"))


def reviewed(bench, row, reading):
    reader = Reader(reading)
    Review(reader, "invented").read([row], bench.linker.decision_named)
    return reader.questions


def flagged_by_a_model(row, finding):
    return row | {"status": "doubtful", "findings": [finding], "evidence": [asdict(Evidence(finding, "A model."))]}


@pytest.mark.parametrize(
    ("citation", "reading", "status", "findings"),
    [
        (f"{ALDER} at para 3", SUPPORTS, "confirmed", []),
        (f"{ALDER} at para 2", SUPPORTS, "confirmed", []),
        (ALDER, SUPPORTS, "supported", []),
        (f"{ALDER} at para 3", CONTRADICTS, "doubtful", ["contradicted"]),
        (f"{ALDER} at para 6", SILENT, "doubtful", ["wrong_pinpoint"]),
        (f"{ALDER} at para 3", SILENT, "no_support", []),
        (f"see also {ALDER} at para 6", SILENT, "unconfirmed", []),
        (ALDER, SILENT, "unconfirmed", []),
        (f"{ALDER} at para 3", SILENT._replace(may_have_missed_it=True), "unconfirmed", []),
    ],
)
def test_the_verdict_decides_the_status_and_the_row_shows_it(bench, citation, reading, status, findings):
    row = bench.row(f"{HEARING}: {citation}.")
    reviewed(bench, row, reading)
    assert (row["status"], row["findings"]) == (status, findings)
    assert (row["llm_model"], row["llm_verdict"], row["llm_quote"]) == ("invented", reading.stance, reading.quote)
    assert "LLM" in row["evidence"][-1]["message"]
    assert not is_to_be_read(row, reads_all=True)


def test_it_sees_the_named_paragraphs_or_else_the_best_of_the_court(bench):
    (question,) = reviewed(bench, bench.row(f"{HEARING}: {ALDER} at paras 5-6."), None)
    assert [paragraph.position + 1 for paragraph in question.paragraphs] == [5, 6]
    assert question.concerns == ("2035 FC 1", "2031 SCC 11")
    (question,) = reviewed(bench, bench.row(f"{HEARING}, even in an emergency: {ALDER}."), None)
    assert 7 not in [paragraph.position + 1 for paragraph in question.paragraphs]


def test_support_in_a_dissent_confirms_nothing(bench):
    row = bench.row(f"In an emergency a harbour authority may suspend a permit without a hearing: {ALDER}.")
    reviewed(bench, row, SUPPORTS)
    assert (row["status"], row["llm_paragraph"]) == ("unconfirmed", "7")


@pytest.mark.parametrize("finding", [Finding.WRONG_PINPOINT, Finding.CONTRADICTED])
def test_it_clears_a_flag_that_rests_on_a_model(bench, finding):
    row = flagged_by_a_model(bench.row(f"{HEARING}: {ALDER} at para 3."), finding)
    reviewed(bench, row, SUPPORTS)
    assert (row["status"], row["findings"], row["llm_paragraph"]) == ("confirmed", [], "3")


def test_it_never_clears_what_the_texts_show(bench):
    misnamed = bench.row(f"{HEARING}: Walnut v. Orchard Trust, 2031 SCC 11 at para 3.")
    quoted = "“Costs ordinarily follow the event, even against a public body”"
    misplaced = bench.row(f"The Court said that {quoted}: {ALDER} at para 3.")
    invented = bench.row(f"{HEARING}, for “no ferry shall ever be stopped on a public holiday”: {ALDER} at para 3.")
    rows = [misnamed, misplaced, invented]
    Review(Reader(SUPPORTS), "invented", reads_all=True).read(rows, bench.linker.decision_named)
    assert [(row["status"], row["findings"], row["llm_verdict"]) for row in rows] == [
        ("doubtful", ["wrong_name"], "supports"),
        ("doubtful", ["wrong_pinpoint"], None),
        ("unconfirmed", [], "supports"),
    ]


def test_a_firm_confirmation_is_read_only_on_request(bench):
    firm = bench.row(f"{HEARING}: {ALDER} at para 3.") | {"confidence": 0.95, "contradiction": 0.0}
    assert not is_to_be_read(firm, reads_all=False)
    assert is_to_be_read(firm, reads_all=True)
    assert is_to_be_read(firm | {"confidence": 0.3}, reads_all=False)
    assert is_to_be_read(firm | {"contradiction": 0.5}, reads_all=False)
    assert not is_to_be_read(firm | {"signal": "contra"}, reads_all=True)


def test_a_linker_takes_the_review_as_one_argument(bench, stub, tmp_path):
    stub.replies(completion({"paragraph": "A", "quote": "may not be revoked", "verdict": "contradicts"}))
    llm = Llm(stub.url, "stub")
    review = Review.in_process(llm, Location.of(tmp_path))
    decision = Published(f"[1] {HEARING}: {ALDER} at para 3.\n[2] That is the end of it.", ("2035 FC 1",)).parse()
    (link,) = bench.linker.link([UseInContext(use, "2035 FC 1", decision) for use in find_uses(decision)], review)
    assert link.row["findings"] == ["contradicted"]
    assert review.record(llm, [link.row])["answered"] == 1
    assert (tmp_path / "llm-cache").exists()


def test_without_a_reply_the_row_keeps_its_verdict_and_waits(bench):
    row = bench.row(f"{HEARING}: {ALDER} at para 3.")
    before = dict(row)
    reviewed(bench, row, None)
    assert row == before | {"llm_model": "invented", "llm_verdict": "unanswered"}
    assert is_to_be_read(row, reads_all=False)


def test_a_row_from_before_there_were_findings_is_not_read(bench):
    row = bench.row(f"{HEARING}: {ALDER} at para 3.") | {"status": "doubtful", "findings": None, "evidence": None}
    assert not is_to_be_read(row, reads_all=True)


@pytest.mark.parametrize(("words", "refusals", "is_shortened"), [(600, 0, False), (601, 0, True), (600, 1, True)])
def test_a_reading_tells_of_a_shortened_paragraph_even_from_the_cache(stub, tmp_path, words, refusals, is_shortened):
    stub.replies(*[failure(413)] * refusals, completion({"paragraph": "A", "quote": "", "verdict": "does_not_address"}))
    question = DoesItSupport(HEARING, (Paragraph("word " * words, 0),), words=600)
    asker = Asker(Llm(stub.url, "stub", cache=tmp_path), None)
    assert [asker.ask(question).may_have_missed_it for _ in range(2)] == [is_shortened] * 2


def test_a_row_that_always_fails_does_not_use_up_every_nights_requests(bench, stub):
    rows = [bench.row(f"{HEARING} in {place}: {ALDER} at para 3.") for place in ("writing", "person", "full")]
    supports = completion({"paragraph": "A", "quote": "may not be revoked", "verdict": "supports"})
    stub.reply = lambda request: failure(400) if "allegations in writing" in str(request) else supports
    for _ in rows:
        asker = Asker(Llm(stub.url, "stub", concurrency=1, max_requests=1), None)
        Review(asker, "stub", reads_all=True).read(rows, bench.linker.decision_named)
    assert [row["llm_verdict"] for row in rows] == ["unanswered", "supports", "supports"]


def test_decisions_with_rows_that_failed_come_in_later_rounds(bench, tmp_path):
    unsent = bench.row(f"{HEARING}: {ALDER} at para 3.") | {"llm_verdict": "unanswered"}
    failed = unsent | {"llm_model": "stub"}
    run = LinkFolder(Location.of(tmp_path))
    for citing, rows in {"all": [failed], "some": [failed, unsent], "none": [unsent]}.items():
        table = pa.Table.from_pylist([row | {"citing": citing} for row in rows], SCHEMA)
        run.links.replace(file_for(citing), [citing], [table])
    assert waiting_citers(run, reads_all=False) == [[["none"]], [["some"]], [["all"]]]
