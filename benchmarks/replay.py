"""A server on loopback that gives recorded replies, so that they go through the product's own client."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from entail_core.llm.question import Question
from entail_core.llm.settings import Llm

ANSWERS = Path(__file__).parent / "answers"


def read_recording(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (ANSWERS / name).read_text().splitlines()]


def words_in(question: Question[Any]) -> int:
    """With the instructions."""
    return sum(len(message["content"].split()) for message in question.messages)


@contextmanager
def replaying(replies: Mapping[Question[Any], Any]) -> Iterator[Llm]:
    """Any other question gets a reply that cannot be used."""
    by_messages = {json.dumps(question.messages): reply for question, reply in replies.items()}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            reply = by_messages.get(json.dumps(request["messages"]))
            body = json.dumps({"model": request["model"], "choices": [{"message": {"content": json.dumps(reply)}}]})
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield Llm(f"http://127.0.0.1:{server.server_port}/v1", "recorded", concurrency=1)
        finally:
            server.shutdown()
