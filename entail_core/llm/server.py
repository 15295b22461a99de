"""One chat completion, through the `openai` client, and what a server's errors mean."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

import openai

from entail_core.errors import SettingError, first_line
from entail_core.llm.question import Question, UnusableReply
from entail_core.llm.settings import KEY_VARIABLE, Llm

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletion

_RETRIES = 4
"""The client waits between them, for as long as a rate limit asks."""
_RETRIES_FOR_A_MINUTE = 11
"""Most rate limits are by the minute. The client's own waits grow to eight seconds."""
_CONNECT_SECONDS = 5
_CHECK_SECONDS = 20
"""A server that takes longer over the first check may be loading its model, which is no reason to fail."""
_MOST_MESSAGE_CHARACTERS = 200
_MOST_MODELS_NAMED = 5
_SHORTEST_SECRET = 8
_SENT_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")
_NO_CONNECTION = ("ConnectError", "ConnectTimeout", "ProxyError")
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")
_TOO_LONG = re.compile(
    r"context.(length|size|window)|too (long|large|many tokens)|maximum (model |input )?length", re.I
)
_OPTIONAL_PARAMETERS = {
    "max_tokens": re.compile("max_completion_tokens"),
    "temperature": re.compile("temperature"),
    "response_format": re.compile("response.format|json.schema|grammar|structured.output", re.I),
}
"""The parameters that some servers refuse, each with the words by which they say so."""


class Unavailable(UnusableReply):
    """The server is away or overloaded, whatever the question."""


class PromptTooLong(UnusableReply):
    pass


class ParameterRefused(UnusableReply):
    """The same request may now be sent again, as it will go without that parameter."""


class Completion(NamedTuple):
    text: str
    model: str
    is_cut_off: bool
    is_refusal: bool
    prompt_tokens: int
    completion_tokens: int


@dataclass
class Server:
    llm: Llm
    _key: str | None

    def __post_init__(self) -> None:
        self._refused: set[str] = set()
        is_local = _LOOPBACK.fullmatch(urlsplit(self.llm.url).hostname or "")
        # A redirect, or a proxy for a local server, would take the texts somewhere that the user did not name.
        http_client = openai.DefaultHttpxClient(
            follow_redirects=False, trust_env=not is_local, event_hooks={"request": [self._set_headers]}
        )
        self._client = openai.OpenAI(
            base_url=self.llm.url,
            api_key="set in _set_headers",
            http_client=http_client,
            timeout=openai.Timeout(self.llm.timeout, connect=_CONNECT_SECONDS),
            max_retries=_RETRIES,
        )

    def __repr__(self) -> str:
        return f"the LLM server at {self.llm.url}"

    def complete(self, question: Question[Any], most_tokens: int, *, is_check: bool = False) -> Completion:
        """Raises `UnusableReply` if this request failed, and `SettingError` if every request would.

        The first check asks an easy question, so what goes wrong there is the fault of the settings.
        """
        parameters = self._parameters(question, most_tokens)
        try:
            if is_check:
                return self._completion(self._for_checks().chat.completions.create(**parameters))
            return self._completion(self._create(parameters))
        except openai.APIStatusError as error:
            raise self._meaning(error, parameters, is_check) from None
        except openai.APIConnectionError as error:
            is_slow = type(error.__cause__).__name__ == "ReadTimeout"
            if is_check and not is_slow:
                raise self._unreachable(error) from None
            raise Unavailable("the request timed out" if is_slow else "the server could not be reached") from None
        except (openai.APIError, AttributeError, LookupError, TypeError, ValueError):
            if is_check:
                raise SettingError(f"{self} gave no chat completion: a base URL usually ends in /v1") from None
            raise UnusableReply("the server gave no chat completion") from None

    def listed_models(self) -> list[str]:
        """Nothing if the server does not say. Asking is free."""
        try:
            return [str(model.id) for model in self._for_checks().models.list().data]
        except openai.AuthenticationError as error:
            raise self._key_refused(error) from None
        except openai.APIConnectionError as error:
            if type(error.__cause__).__name__ in _NO_CONNECTION:
                raise self._unreachable(error) from None
            return []
        except (openai.APIError, AttributeError, TypeError, ValueError):
            return []

    def wrong_model(self, detail: str) -> SettingError:
        if listed := self.listed_models():
            advice = f"it lists {self._quoted(', '.join(listed[:_MOST_MODELS_NAMED]))}"
        else:
            advice = "check the model's name, and the base URL, which usually ends in /v1"
        return SettingError(f"{self} does not answer for the model {self.llm.model!r} ({detail}): {advice}")

    def _create(self, parameters: dict[str, Any]) -> "ChatCompletion":
        try:
            return self._client.chat.completions.create(**parameters)
        except openai.RateLimitError as error:
            named_its_wait = any(name.startswith("retry-after") for name in error.response.headers)
            if named_its_wait or error.code == "insufficient_quota":
                raise
        return self._client.with_options(max_retries=_RETRIES_FOR_A_MINUTE).chat.completions.create(**parameters)

    def _for_checks(self) -> openai.OpenAI:
        timeout = openai.Timeout(min(self.llm.timeout, _CHECK_SECONDS), connect=_CONNECT_SECONDS)
        return self._client.with_options(max_retries=0, timeout=timeout)

    def _set_headers(self, request: Any) -> None:
        """The client adds headers from OPENAI_* variables, which are meant for another server."""
        for name in set(request.headers) - set(_SENT_HEADERS):
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _parameters(self, question: Question[Any], most_tokens: int) -> dict[str, Any]:
        schema = {"name": "answer", "strict": True, "schema": question.schema}
        optional = {
            "max_tokens": most_tokens,
            "temperature": 0,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        parameters = {name: value for name, value in optional.items() if name not in self._refused}
        if "max_tokens" not in parameters:
            parameters["max_completion_tokens"] = most_tokens
        return {"model": self.llm.model, "messages": question.messages, **parameters}

    def _completion(self, response: "ChatCompletion") -> Completion:
        """The client checks no types, so any field may be missing or of another kind."""
        choice = response.choices[0]
        return Completion(
            text=self._without_key(str(choice.message.content or "")),
            model=str(response.model),
            is_cut_off=choice.finish_reason == "length",
            is_refusal=bool(choice.message.refusal) or choice.finish_reason == "content_filter",
            prompt_tokens=int(getattr(response.usage, "prompt_tokens", 0) or 0),
            completion_tokens=int(getattr(response.usage, "completion_tokens", 0) or 0),
        )

    def _meaning(self, error: openai.APIStatusError, sent: dict[str, Any], is_check: bool) -> Exception:
        status = error.status_code
        detail = f"status {status}: {self._quoted(_message(error))}"
        if status == 401 or (status == 403 and is_check):
            return self._key_refused(error)
        if error.response.is_redirect:
            return SettingError(f"{self} redirects, and entail sends texts only where you say: give the final URL")
        if status == 404:
            return self.wrong_model(detail)
        if status == 429:
            return Unavailable("the rate limit or the quota was exceeded")
        if status == 413 or _TOO_LONG.search(error.message):
            return PromptTooLong("the prompt was too long for the model")
        for name, complaint in _OPTIONAL_PARAMETERS.items():
            if status in (400, 422) and name in sent and complaint.search(error.message):
                self._refused.add(name)
                return ParameterRefused(f"the server refused {name}")
        # `transformers serve` fails in this way on a model that it cannot load.
        if is_check and status == 500 and (listed := self.listed_models()) and self.llm.model not in listed:
            return self.wrong_model(detail)
        if status == 408 or status >= 500:
            return Unavailable(f"the server failed with status {status}")
        if is_check:
            return self.wrong_model(detail)
        return UnusableReply(f"the server refused the request with status {status}")

    def _unreachable(self, error: openai.APIConnectionError) -> SettingError:
        return SettingError(f"cannot reach {self}: {self._quoted(error.__cause__ or error)}")

    def _key_refused(self, error: openai.APIStatusError) -> SettingError:
        """The server's own words are left out, as they often hold a part of the key."""
        problem = "refused the key" if self._key else "needs a key"
        return SettingError(f"{self} {problem} (status {error.status_code}): set {KEY_VARIABLE}")

    def _quoted(self, words: object) -> str:
        line = first_line(Exception(self._without_key(str(words))))
        return "".join(filter(str.isprintable, line))[:_MOST_MESSAGE_CHARACTERS]

    def _without_key(self, text: str) -> str:
        # Local servers are often given a key such as "x", which is no secret and is a part of many words.
        if self._key and len(self._key) >= _SHORTEST_SECRET:
            return text.replace(self._key, "[key]")
        return text


def _message(error: openai.APIStatusError) -> object:
    if isinstance(error.body, dict):
        return error.body.get("message") or error.body.get("detail") or error.message
    return error.message
