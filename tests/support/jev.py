"""A stand-in for Jev on loopback, with scores that mean something and faults on demand."""

import json
import re
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

API_KEY = "key-for-the-fake-judge"
MODEL = "fake-jev-1"
# A memory with this word wins whatever its local score, which makes Jev's order easy to tell.
FAVORITE = "definitive"


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict
    body: bytes

    @property
    def query(self):
        return json.loads(self.body)["state"]["query"]

    @property
    def memories(self):
        questions = json.loads(self.body)["questions"].values()
        return [question["instructions"]["memory"] for question in questions]


def probability(query, memory):
    """The share of the query's words that the memory has."""
    if FAVORITE in memory.lower():
        return 0.99
    asked, known = (set(re.findall(r"\w+", text.lower())) for text in (query, memory))
    return round(0.9 * len(asked & known) / max(len(asked), 1), 2)


def answer_to(received):
    answers = {
        f"m{position}": {"type": "noul", "noul": probability(received.query, memory)}
        for position, memory in enumerate(received.memories)
    }
    usage = {"input_tokens": len(received.body) // 4, "output_tokens": len(answers)}
    return {"model": MODEL, "answers": answers, "usage": usage}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        received = Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.received.append(received)
        self.request_id = f"req_{len(self.server.received)}"
        with suppress(ConnectionError):
            if received.headers.get("authorization") == f"Bearer {API_KEY}":
                self.server.behave(self, received)
            else:
                self.reply(401, b"{}")

    def begin(self, status, length, headers=None):
        self.send_response(status)
        standard = {"Content-Length": length, "x-typesafe-request-id": self.request_id}
        for name, value in (standard | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()

    def reply(self, status, content, headers=None):
        self.begin(status, len(content), {"Content-Type": "application/json"} | (headers or {}))
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class FakeJev(ThreadingHTTPServer):
    """Keeps every request in `received`. Its methods choose how it treats the next ones."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {"TYPESAFE_BASE_URL": self.url, "TYPESAFE_API_KEY": API_KEY}
        self.received = []
        self.released = threading.Event()
        self.answer()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def answer(self, *, after=0, altered=lambda answer: answer, headers=None):
        """Answer after some seconds, or as soon as `released` is set."""

        def behave(handler, received):
            self.released.wait(after)
            handler.reply(200, json.dumps(altered(answer_to(received))).encode(), headers)

        self.behave = behave

    def hang(self):
        self.answer(after=None)

    def drip(self):
        """Send a byte at a time, each too soon for a timeout on reads."""

        def behave(handler, received):
            handler.begin(200, 100_000)
            while not self.released.wait(0.02):
                handler.wfile.write(b" ")

        self.behave = behave

    def refuse(self, status, headers=None):
        """The body echoes the request, as the real service's errors can."""
        self.behave = lambda handler, received: handler.reply(status, received.body, headers)

    def send(self, content):
        self.behave = lambda handler, received: handler.reply(200, content)

    def hang_up(self):
        self.behave = lambda handler, received: None


if __name__ == "__main__":
    # For the benchmark: prints its address, then takes the names of behaviours, one a line.
    with FakeJev() as fake:
        sys.stdout.write(json.dumps(fake.environment) + "\n")
        sys.stdout.flush()
        for line in sys.stdin:
            {"hang": fake.hang, "drip": fake.drip, "slow": partial(fake.answer, after=0.1)}[
                line.strip()
            ]()
            sys.stdout.write("ok\n")
            sys.stdout.flush()
