"""A job's LLM. The workers ask their questions through one actor, so that the limits hold across the cluster.

The actor runs beside the driver. The key therefore stays on that node, a URL such as localhost means what it meant to
the user, and a reply is not lost when the worker that waits for it is preempted.
"""

import json
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

import ray
from pydantic import SecretStr
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from entail_core.errors import EntailError, OutputError, first_line
from entail_core.llm.asker import Asker
from entail_core.llm.question import AnswerT, Question
from entail_core.llm.settings import Llm
from entail_core.llm.usage import Usage
from entail_core.methods.llm_stage import asking
from entail_core.methods.model import Model
from entail_core.storage.location import Location
from entail_core.storage.serialization import to_json

_THREADS_PER_REQUEST = 2
"""The spare threads serve cached replies while the others wait for the server."""
_RESTARTS = 3


class LlmSession:
    """Making one checks the URL, the key and the model, so it comes before any slow work."""

    def __init__(self, llm: Llm, out: Location, work: Location) -> None:
        """What an interrupted attempt has spent is kept in `work`, and counts in the record but not in the limit."""
        self._usage_file = work / "llm-usage.json"
        earlier = _read_usage(self._usage_file)
        self.usage = Usage(earlier.requests, earlier.prompt_tokens, earlier.completion_tokens)
        limit = None if llm.max_requests is None else earlier.requests + llm.max_requests
        self.llm = replace(llm.caching_in(out), max_requests=limit)
        self._key = SecretStr(llm.key_from_environment() or "")
        Asker(self.llm, self._key.get_secret_value(), self.usage).check()

    @contextmanager
    def shared(self) -> Iterator["SharedAsker"]:
        """Needs Ray."""
        self._usage_file.write(to_json(asdict(self.usage)))
        this_node = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        actor_class = ray.remote(_AskerActor).options(
            num_cpus=0,
            scheduling_strategy=this_node,
            max_concurrency=_THREADS_PER_REQUEST * self.llm.concurrency,
            max_restarts=_RESTARTS,
            max_task_retries=_RESTARTS,
        )
        asker = SharedAsker(actor_class.remote(self.llm, self._key, self._usage_file))
        try:
            yield asker
            self.usage = asker.usage()
        finally:
            if ray.is_initialized():
                ray.kill(asker.actor)

    def record(self, replies: Iterable[Mapping[str, int]]) -> dict[str, Any]:
        return self.usage.record(self.llm, replies)


@contextmanager
def asking_through(session: LlmSession | None) -> Iterator[Callable[[Model], Model]]:
    """Yields a function that makes a model ask the session's LLM. Without a session, it changes nothing."""
    if session is None:
        yield lambda model: model
        return
    with session.shared() as asker:
        yield lambda model: asking(model, session.llm.model, asker)


@dataclass(frozen=True)
class SharedAsker:
    """It can be sent to any worker."""

    actor: Any

    def usage(self) -> Usage:
        return ray.get(self.actor.usage.remote())

    def ask_all(self, questions: Sequence[Question[AnswerT]]) -> list[AnswerT | None]:
        answers = ray.get([self.actor.ask.remote(question) for question in questions])
        for answer in answers:
            if isinstance(answer, EntailError):
                raise answer
        return answers


class _AskerActor:
    def __init__(self, llm: Llm, key: SecretStr, usage_file: Location) -> None:
        self._asker = Asker(llm, key.get_secret_value(), _read_usage(usage_file))
        self._usage_file = usage_file
        self._saved = self._asker.usage()
        self._saving = threading.Lock()

    def usage(self) -> Usage:
        return self._asker.usage()

    def ask(self, question: Question[AnswerT]) -> AnswerT | EntailError | None:
        """An error is returned, not raised, so that Ray does not wrap its message in a traceback."""
        try:
            answer = self._asker.ask(question)
            self._save_usage()
        except EntailError as error:
            return error
        except OSError as error:
            return OutputError(first_line(error))
        return answer

    def _save_usage(self) -> None:
        """Threads that queue here find their figures saved by the one before, so a slow store holds nothing up."""
        with self._saving:
            usage = self.usage()
            if (usage.requests, usage.prompt_tokens) != (self._saved.requests, self._saved.prompt_tokens):
                self._usage_file.write(to_json(asdict(usage)))
                self._saved = usage


def _read_usage(file: Location) -> Usage:
    return Usage(**json.loads(file.read())) if file.exists() else Usage()
