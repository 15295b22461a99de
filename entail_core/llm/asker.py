"""Get an answer to each question: from the cache, or else from the server, within the user's limits."""

import re
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol
from weakref import WeakValueDictionary

from entail_core.errors import SettingError
from entail_core.llm.cache import CachedReply, ReplyCache
from entail_core.llm.choice import WhichParagraph
from entail_core.llm.question import AnswerT, Paragraph, Question, UnusableReply
from entail_core.llm.settings import Llm
from entail_core.llm.usage import Usage
from entail_core.storage.location import Location

if TYPE_CHECKING:
    from entail_core.llm.server import Completion, Server

_REPLY_TOKENS = 300
_REASONING_TOKENS = 8_000
"""The limit for a model that has turned out to think before it answers."""
_UNFINISHED_ANSWER = re.compile(r"\s*($|<think>|```|{)")
"""A cut-off reply that starts otherwise is prose, and more of it would not help."""
_FEWEST_WORDS = 25
"""A prompt that is too long is halved, until its paragraphs would be shorter than this."""
_FAILURES_TO_PAUSE = 5
_PAUSE_SECONDS = 60
"""After so many failures in a row, questions fail at once for this long. Otherwise each would wait out its retries."""
_CHARACTERS_PER_TOKEN = 4.5
_CHECK = WhichParagraph("Reasons may be brief.", (Paragraph("Reasons need not be long.", 0),), words=_FEWEST_WORDS)


class _HeldBack(UnusableReply):
    """A request was not sent, through no fault of its question."""


class Asks(Protocol):
    def usage(self) -> Usage:
        """What has been asked so far."""

    def ask_all(self, questions: Sequence[Question[AnswerT]]) -> list[AnswerT | None]:
        """The answers in order, with None where there was no usable reply."""


class Asker:
    """Any number of threads may share one. A job has only one, so its limits hold across a cluster."""

    def __init__(self, llm: Llm, key: str | None, usage: Usage | None = None) -> None:
        self.llm = llm
        self._usage = usage or Usage()
        self._key = key
        self._cache = ReplyCache(Location.of(llm.cache)) if llm.cache else None
        self._lock = threading.Lock()
        self._slots = threading.Semaphore(llm.concurrency)
        self._in_progress: WeakValueDictionary[str, Any] = WeakValueDictionary()
        self._counted: set[str] = set()
        self._most_tokens = _REPLY_TOKENS
        self._failures_in_a_row = 0
        self._last_reply_time = 0.0
        self._paused_until = 0.0
        self._fatal: SettingError | None = None

    @classmethod
    def checked(cls, llm: Llm) -> "Asker":
        """For work in this process, with the key from the environment."""
        asker = cls(llm, llm.key_from_environment())
        asker.check()
        return asker

    def check(self) -> None:
        """Fail at once on a wrong URL, key or model. It takes one small request, which the cache remembers."""
        key = self.llm.check_digest(self._key)
        passed = self._cache.get(key) if self._cache else None
        if self.llm.dry_run:
            if not passed:
                self._count_instead(_CHECK, key)
            return
        # Listing the models is free, and fails if the server is gone or refuses the key.
        if passed and self._listed_instead() in ("", passed.text):
            return
        with suppress(UnusableReply):  # A busy server may yet answer the real questions.
            self._require_named_model(self._send(_CHECK, _REPLY_TOKENS, is_check=True))
            if self._cache:
                self._cache.put(key, CachedReply(self._listed_instead(), []))

    def usage(self) -> Usage:
        with self._lock:
            return deepcopy(self._usage)

    def ask_all(self, questions: Sequence[Question[AnswerT]]) -> list[AnswerT | None]:
        threads = ThreadPoolExecutor(self.llm.concurrency)
        try:
            return list(threads.map(self.ask, questions))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)  # After Ctrl-C, nothing more is to be paid for.

    def ask(self, question: Question[AnswerT]) -> AnswerT | None:
        key = question.key(self.llm.model)
        with self._lock:
            same_request = self._in_progress.setdefault(key, threading.RLock())
        try:
            # The second of two equal requests waits here, and then finds the first one's reply in the cache.
            with same_request:
                return self._answer(question, key)
        except UnusableReply as problem:
            with self._lock:
                self._usage.problems[str(problem)] = self._usage.problems.get(str(problem), 0) + 1
            return question.when_held_back() if isinstance(problem, _HeldBack) else None

    @cached_property
    def _server(self) -> "Server":
        from entail_core.llm.server import Server

        return Server(self.llm, self._key)

    def _answer(self, question: Question[AnswerT], key: str) -> AnswerT | None:
        if self._cache and (cached := self._cache.get(key)):
            with suppress(UnusableReply):
                answer = replace(question, words=cached.words or question.words).read(cached.text)
                with self._lock:
                    self._usage.cached_replies += 1
                return answer
        if self.llm.dry_run:
            self._count_instead(question, key)
            return None
        with self._slots:
            as_sent, text = self._usable_reply(question, self._most_tokens)
        if self._cache:
            self._cache.put(key, CachedReply(text, list(question.concerns), as_sent.words))
        return as_sent.read(text)

    def _usable_reply(self, question: Question[AnswerT], most_tokens: int) -> tuple[Question[AnswerT], str]:
        as_sent, completion = self._send_to_fit(question, most_tokens)
        try:
            question.read(completion.text)
        except UnusableReply:
            if completion.is_refusal:
                raise UnusableReply("the model refused") from None
            if not completion.is_cut_off:
                raise
            if most_tokens == _REASONING_TOKENS or not _UNFINISHED_ANSWER.match(completion.text):
                raise UnusableReply("the reply was cut off") from None
            self._most_tokens = _REASONING_TOKENS
            return self._usable_reply(as_sent, _REASONING_TOKENS)
        return as_sent, completion.text

    def _send_to_fit(self, question: Question[AnswerT], most_tokens: int) -> tuple[Question[AnswerT], "Completion"]:
        """Some servers count the room for the reply against their context, so that is given up before any text."""
        from entail_core.llm.server import PromptTooLong

        room = most_tokens
        while True:
            try:
                return question, self._send(question, room)
            except PromptTooLong:
                if room > _REPLY_TOKENS:
                    room = max(room // 2, _REPLY_TOKENS)
                elif question.words // 2 >= _FEWEST_WORDS:
                    question = replace(question, words=question.words // 2)
                    room = most_tokens
                else:
                    raise
                self._most_tokens = room

    def _send(self, question: Question[Any], most_tokens: int, is_check: bool = False) -> "Completion":
        from entail_core.llm.server import ParameterRefused, Unavailable

        self._take_a_request()
        started = time.monotonic()
        try:
            completion = self._server.complete(question, most_tokens, is_check=is_check)
        except ParameterRefused:
            return self._send(question, most_tokens, is_check)
        except Unavailable:
            self._note_failure(started)
            raise
        except SettingError as error:
            self._fatal = error
            raise
        with self._lock:
            self._failures_in_a_row = 0
            self._last_reply_time = time.monotonic()
            self._usage.prompt_tokens += completion.prompt_tokens
            self._usage.completion_tokens += completion.completion_tokens
        return completion

    def _take_a_request(self) -> None:
        with self._lock:
            if self._fatal:
                raise self._fatal
            if self.llm.max_requests is not None and self._usage.requests >= self.llm.max_requests:
                raise _HeldBack("the limit on requests was reached")
            if time.monotonic() < self._paused_until:
                raise _HeldBack("the server had stopped answering")
            self._usage.requests += 1

    def _note_failure(self, started: float) -> None:
        with self._lock:
            if self._last_reply_time > started:
                return  # The server answered others meanwhile, so the fault lies with this request.
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= _FAILURES_TO_PAUSE:
                self._paused_until = time.monotonic() + _PAUSE_SECONDS

    def _count_instead(self, question: Question[Any], key: str) -> None:
        characters = sum(len(message["content"]) for message in question.messages)
        with self._lock:
            if key not in self._counted:
                self._counted.add(key)
                self._usage.requests += 1
                self._usage.prompt_tokens += round(characters / _CHARACTERS_PER_TOKEN)

    def _listed_instead(self) -> str:
        """The server's models if ours is not among them. It may be an alias, so only a change calls for a new check."""
        listed = self._server.listed_models()
        return "" if self.llm.model in listed else "\n".join(sorted(listed))

    def _require_named_model(self, completion: "Completion") -> None:
        """llama.cpp answers to any name. Its replies would be cached, and recorded, under a name that is not theirs."""
        is_another = self.llm.model.rpartition("/")[2].lower() not in completion.model.lower()
        if is_another and self._server.listed_models() == [completion.model]:
            raise self._server.wrong_model("another model replied")
