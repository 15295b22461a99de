"""Each way in which a server can fail, staged by a stub."""

import re
from dataclasses import replace

import pytest

from entail_core.errors import SettingError
from entail_core.llm.asker import Asker
from entail_core.llm.cache import ReplyCache
from entail_core.llm.choice import Choice, WhichParagraph
from entail_core.llm.question import Paragraph
from entail_core.llm.settings import Llm
from entail_core.storage.location import Location
from tests.llm.servers import KEY, Stub, completion, failure
from tests.services import free_ports

QUESTION = WhichParagraph("Notice may be oral.", (Paragraph("word " * 200, 0), Paragraph("Costs.", 1)), words=200)
GOOD = completion({"cited": ["B"], "possible": []})
ANSWER = Choice([1], [])


def asker_for(stub, key=None, **settings):
    return Asker(Llm(stub.url, "stub", **settings), key)


def questions(count):
    return [replace(QUESTION, statement=f"Notice {number} may be oral.") for number in range(count)]


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_passing_failure_is_retried(stub, status):
    stub.replies(failure(status), failure(status), GOOD)
    assert asker_for(stub).ask(QUESTION) == ANSWER


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (failure(429), "the rate limit or the quota was exceeded"),
        (failure(500), "the server failed with status 500"),
        (failure(400, "flagged by a content policy"), "the server refused the request with status 400"),
        (failure(400, "maximum context length is 8 tokens"), "the prompt was too long for the model"),
        (completion(None, refusal="I cannot help."), "the model refused"),
        (completion("", "content_filter"), "the model refused"),
        (completion('{"cited": [', "length"), "the reply was cut off"),
        (completion("Well, the first", "length"), "the reply was cut off"),
        (completion("The second one."), "the reply was not the JSON that was asked for"),
        (completion({"cited": ["Q"]}), "the reply named a paragraph that was not shown"),
        ((200, {"choices": []}), "the server gave no chat completion"),
        ((200, "<html>Sign in</html>"), "the server gave no chat completion"),
    ],
)
def test_a_lasting_failure_is_counted_and_asked_again_next_time(stub, tmp_path, reply, problem):
    stub.replies(reply)
    asker = asker_for(stub, cache=tmp_path)
    assert asker.ask(QUESTION) is None
    assert asker.usage().problems == {problem: 1}
    stub.replies(GOOD)
    assert asker_for(stub, cache=tmp_path).ask(QUESTION) == ANSWER


def test_a_slow_server_times_out(stub, monkeypatch):
    monkeypatch.setattr("entail_core.llm.server._RETRIES", 1)
    stub.delay = 1
    asker = asker_for(stub, timeout=0.1)
    assert asker.ask(QUESTION) is None
    assert asker.usage().problems == {"the request timed out": 1}
    assert len(stub.requests) == 2


def test_a_server_that_has_gone_is_not_asked_for_every_case(stub):
    stub.replies(failure(502))
    asker = asker_for(stub, concurrency=1)
    assert asker.ask_all(questions(30)) == [None] * 30
    assert asker.usage().problems == {"the server failed with status 502": 5, "the server had stopped answering": 25}


def test_requests_that_always_fail_do_not_stop_the_others(stub):
    def reply(request):
        is_poisoned = re.search(r"Notice \d*[05] ", request["messages"][1]["content"])
        return failure(500, **{"retry-after-ms": "60"}) if is_poisoned else GOOD

    stub.reply = reply
    assert asker_for(stub).ask_all(questions(100)).count(ANSWER) == 80


def test_a_rate_limit_that_names_no_wait_is_waited_out(stub, monkeypatch):
    monkeypatch.setattr("entail_core.llm.server._RETRIES", 0)
    stub.replies((429, {}), GOOD)
    assert asker_for(stub).ask(QUESTION) == ANSWER


def test_a_model_that_thinks_first_gets_more_room_from_then_on(stub):
    stub.reply = lambda request: GOOD if request["max_tokens"] > 1_000 else completion("<think>Let me", "length")
    asker = asker_for(stub, concurrency=1)
    assert asker.ask_all(questions(3)) == [ANSWER] * 3
    assert (asker.usage().requests, asker.usage().completion_tokens) == (4, 40)


def test_parameters_that_the_server_refuses_are_left_out(stub):
    complaints = {
        "max_tokens": "Use 'max_completion_tokens' instead.",
        "temperature": "'temperature' does not support 0 with this model.",
        "response_format": "response_format json_schema is unavailable",
    }
    stub.reply = lambda request: next((failure(400, complaints[name]) for name in complaints if name in request), GOOD)
    assert asker_for(stub, concurrency=1).ask_all(questions(2)) == [ANSWER] * 2
    assert set(stub.requests[-1]) == {"model", "messages", "max_completion_tokens"}
    assert len(stub.requests) == 5


def test_equal_requests_are_paid_for_once_even_at_the_same_time(stub, tmp_path):
    stub.delay = 0.1
    asker_for(stub, cache=tmp_path).ask_all([QUESTION] * 5)
    assert len(stub.requests) == 1
    Asker(Llm(stub.url, "another", cache=tmp_path), None).ask(QUESTION)
    assert len(stub.requests) == 2


def test_a_damaged_reply_in_the_cache_is_asked_for_again(stub, tmp_path):
    stub.replies(GOOD)
    asker_for(stub, cache=tmp_path).ask(QUESTION)
    (file,) = tmp_path.glob("*/*")
    file.write_text("[")
    assert asker_for(stub, cache=tmp_path).ask(QUESTION) == ANSWER


def test_the_cache_forgets_only_what_concerns_a_decision(stub, tmp_path):
    asked = [replace(question, concerns=(name, "cited")) for question, name in zip(questions(2), "xy", strict=True)]
    asker_for(stub, cache=tmp_path).ask_all(asked)
    ReplyCache(Location.of(tmp_path)).forget(lambda name: name == "x")
    asker_for(stub, cache=tmp_path).ask_all(asked)
    assert [request["messages"] for request in stub.requests[2:]] == [asked[0].messages]


def test_a_key_that_expires_ends_the_job(stub):
    stub.replies(failure(401, f"Incorrect key {KEY}"))
    with pytest.raises(SettingError, match="refused the key") as caught:
        asker_for(stub, KEY, concurrency=1).ask_all(questions(20))
    assert KEY not in str(caught.value)
    assert len(stub.requests) == 1


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (failure(403), "needs a key"),
        (failure(404, "no such model"), "does not answer for the model 'stub' .*no such model"),
        (failure(400, "invalid model"), "does not answer for the model"),
        ((200, "<html>Welcome</html>"), "usually ends in /v1"),
    ],
)
def test_wrong_settings_fail_in_the_first_check(stub, reply, message):
    stub.reply_to_check = lambda _: reply
    with pytest.raises(SettingError, match=message):
        asker_for(stub).check()


def test_a_url_where_nothing_listens_fails_in_the_first_check():
    (port,) = free_ports(1)
    with pytest.raises(SettingError, match="cannot reach"):
        Asker(Llm(f"http://127.0.0.1:{port}/v1", "stub"), None).check()


def test_a_server_that_fails_on_a_model_it_does_not_list_fails_the_first_check(stub):
    stub.reply_to_check = lambda _: failure(500)
    with pytest.raises(SettingError, match="it lists stub"):
        Asker(Llm(stub.url, "misspelt"), None).check()


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_busy_server_passes_the_first_check(stub, status):
    stub.reply_to_check = lambda _: failure(status)
    asker = asker_for(stub)
    asker.check()
    assert asker.ask(QUESTION)


@pytest.mark.parametrize(
    "url", ["localhost:8000", "http://", f"http://me:{KEY}@localhost/v1", f"http://localhost?k={KEY}"]
)
def test_a_url_with_a_fault_or_a_secret_is_refused_without_being_repeated(url):
    with pytest.raises(SettingError, match="URL") as caught:
        Llm(url, "stub")
    assert KEY not in str(caught.value)


def test_neither_a_redirect_nor_a_proxy_takes_a_local_request_elsewhere(stub, monkeypatch):
    with Stub() as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        stub.replies(failure(307, location=f"{elsewhere.url}/chat/completions"))
        with pytest.raises(SettingError, match="redirects"):
            asker_for(stub, KEY).ask(QUESTION)
        elsewhere.shutdown()
    assert not elsewhere.headers


def test_what_is_set_for_openai_goes_to_no_other_server(stub, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Token: {KEY}\nAuthorization: {KEY}")
    llm = Llm(stub.url, "stub")
    Asker(llm, llm.key_from_environment()).ask(QUESTION)
    assert KEY not in str(stub.headers)
    assert "authorization" not in stub.headers[0]
    monkeypatch.setenv("OPENAI_BASE_URL", stub.url)
    assert llm.key_from_environment() == KEY


def test_a_key_that_the_server_repeats_reaches_no_message_or_file(stub, tmp_path):
    stub.replies(completion(f'{KEY} {{"cited": ["B"]}}'), failure(404, f"no model for {KEY}"))
    asker = asker_for(stub, KEY, cache=tmp_path)
    assert asker.ask(QUESTION) == ANSWER
    with pytest.raises(SettingError) as caught:
        asker.ask(questions(1)[0])
    assert stub.headers[0]["authorization"] == f"Bearer {KEY}"
    (file,) = tmp_path.glob("*/*")
    assert KEY not in str(caught.value) + file.read_text()


def test_a_key_with_a_line_break_is_refused_without_being_repeated(monkeypatch):
    monkeypatch.setenv("ENTAIL_LLM_KEY", f"{KEY}\nmore")
    with pytest.raises(SettingError, match="ENTAIL_LLM_KEY holds a character"):
        Llm("http://localhost/v1", "stub").key_from_environment()


def test_room_for_the_reply_is_given_up_before_any_text(stub):
    def reply(request):
        if request["max_tokens"] > 5_000:
            return failure(400, "maximum context length is 8192 tokens")
        return GOOD if request["max_tokens"] > 1_000 else completion("<think>Let me", "length")

    stub.reply = reply
    assert asker_for(stub, concurrency=1).ask_all([QUESTION, QUESTION]) == [ANSWER] * 2
    assert [request["max_tokens"] for request in stub.requests] == [300, 8_000, 4_000, 4_000]
    assert all(request["messages"] == QUESTION.messages for request in stub.requests)


@pytest.mark.parametrize("models", [["stub"], [], ["its-full-name"]])
def test_a_check_that_passed_is_not_paid_for_again(stub, tmp_path, models):
    stub.models = models
    for _ in range(2):
        asker_for(stub, KEY, cache=tmp_path).check()
    assert len(stub.headers) == 1


def test_a_check_that_passed_hides_no_wrong_key_lost_model_or_dead_server(stub, tmp_path):
    asker_for(stub, KEY, cache=tmp_path).check()
    stub.reply_to_check = lambda _: failure(401)
    with pytest.raises(SettingError, match="refused the key"):
        asker_for(stub, "another-key", cache=tmp_path).check()

    stub.models, stub.reply_to_check = ["newer"], lambda _: failure(404)
    with pytest.raises(SettingError, match="it lists newer"):
        asker_for(stub, KEY, cache=tmp_path).check()

    stub.shutdown()
    stub.server_close()
    with pytest.raises(SettingError, match="cannot reach"):
        asker_for(stub, KEY, cache=tmp_path).check()


def test_a_dry_run_counts_the_requests_that_the_run_needs(stub, tmp_path):
    for count, needed in [(3, 4), (5, 2)]:
        dry = Asker.checked(Llm(stub.url, "stub", cache=tmp_path, dry_run=True))
        dry.ask_all(questions(count))
        assert dry.usage().requests == needed
        assert all(Asker.checked(Llm(stub.url, "stub", cache=tmp_path, max_requests=needed)).ask_all(questions(count)))
