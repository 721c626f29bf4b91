"""`heartwood mcp` when things go wrong. test_real_clients.py uses it when they go right."""

import io
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.management import CommandError, call_command
from mcp.shared.inbound import decode_header_value

from heartwood.management.bridge import Bridge
from tests.support.installation import MANAGE
from tests.support.processes import free_port

pytestmark = pytest.mark.any_database

PING = {"jsonrpc": "2.0", "id": 7, "method": "ping"}
NOTIFICATION = {"jsonrpc": "2.0", "method": "notifications/initialized"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append((self.path, self.headers))
        if answer := self.server.answer(message):
            status, body = answer
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.received = f"http://127.0.0.1:{server.server_port}", []
        server.answer = lambda message: (200, {"jsonrpc": "2.0", "result": {}})
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def relay(url, *messages):
    lines = [each if isinstance(each, bytes) else json.dumps(each).encode() for each in messages]
    output = io.BytesIO()
    Bridge(url=url, token="hw_test", output=output, report=lambda line: None).run(lines)
    return [json.loads(line) for line in output.getvalue().splitlines()]


def test_it_needs_no_installation_and_says_when_the_server_is_down(tmp_path):
    environment = {
        "HOME": str(tmp_path),
        "HEARTWOOD_TOKEN": "hw_test",
        "HEARTWOOD_URL": f"http://127.0.0.1:{free_port()}",
    }
    lines = "".join(f"{json.dumps(each)}\n" for each in (NOTIFICATION, PING))

    done = subprocess.run(
        [*MANAGE, "mcp"], input=lines, env=environment, capture_output=True, text=True, check=True
    )

    reply = json.loads(done.stdout)
    assert reply["id"] == 7
    assert "Is the server running?" in reply["error"]["message"]
    assert "Traceback" not in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((401, {"error": {"message": "This token was revoked."}}), "This token was revoked."),
        ((400, {"jsonrpc": "2.0", "id": None, "error": {"message": "Not JSON."}}), "Not JSON."),
        ((502, b"<h1>Bad gateway</h1>"), "answered 502"),
        ((200, b"\xff not JSON"), "not in MCP"),
        ((202, b""), "not in MCP"),
        ((307, b""), "has moved to /elsewhere"),
        (None, "idempotency_key"),
    ],
)
def test_every_request_gets_an_answer_that_names_the_cause(server, answer, words):
    server.answer = lambda message: answer

    (reply,) = relay(server.url, PING)

    assert reply["id"] == 7
    assert words in reply["error"]["message"]
    assert len(server.received) == 1


def test_it_carries_on_after_lines_that_are_no_messages(server):
    replies = relay(server.url, b"\n", b"not json\n", b"[]\n", b"\xff\n", NOTIFICATION, PING)

    assert [each["id"] for each in replies] == [None, None, None, 7]
    assert "batches are not supported" in replies[1]["error"]["message"]
    assert "result" in replies[-1]


def test_a_slow_call_does_not_hold_up_the_next(server):
    both_arrived = threading.Barrier(2, timeout=60)
    server.answer = lambda message: (200, {"jsonrpc": "2.0", "result": both_arrived.wait()})

    replies = relay(server.url, PING, PING | {"id": 8})

    assert {each["result"] for each in replies} == {0, 1}


def test_later_messages_carry_the_agreed_revision_and_their_names_intact(server):
    server.answer = lambda message: (200, {"jsonrpc": "2.0", "result": {"protocolVersion": "v1"}})
    call = PING | {"method": "tools/call", "params": {"name": "重试\r\nX: y"}}

    relay(server.url, PING | {"method": "initialize"}, call)

    _, headers = server.received[-1]
    assert headers["MCP-Protocol-Version"] == "v1"
    assert decode_header_value(headers["Mcp-Name"]) == "重试\r\nX: y"


@pytest.mark.parametrize("ending", ["", "/", "/mcp", "/mcp/"])
def test_the_address_may_be_the_servers_or_the_endpoints(server, ending, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")

    relay(server.url + ending, PING)

    ((path, headers),) = server.received
    assert (path, headers["Authorization"]) == ("/mcp", "Bearer hw_test")


@pytest.mark.parametrize(
    ("token", "url", "words"),
    [
        ("", "http://127.0.0.1:9", "Set HEARTWOOD_TOKEN"),
        ("hw_…", "http://127.0.0.1:9", "Copy it again"),
        ("hw_a\nb", "http://127.0.0.1:9", "Copy it again"),
        ("hw_test", "127.0.0.1:9", "such as http://"),
        ("hw_test", "http://[::1", "such as http://"),
        ("hw_test", "http://127.0.0.1:99999", "such as http://"),
        ("hw_test", "http://me:secret@127.0.0.1:9", "address alone"),
    ],
)
def test_bad_settings_are_named_before_it_starts(monkeypatch, token, url, words):
    monkeypatch.setenv("HEARTWOOD_TOKEN", token)

    with pytest.raises(CommandError, match=words):
        call_command("mcp", url=url)


def test_an_unusable_proxy_is_named_before_it_starts(monkeypatch):
    monkeypatch.setenv("HEARTWOOD_TOKEN", "hw_test")
    monkeypatch.setenv("all_proxy", "ftp://127.0.0.1:9")
    monkeypatch.setenv("no_proxy", "")
    # The address stays on loopback, but counts as remote, where proxies apply.
    monkeypatch.setattr("heartwood.management.bridge.is_loopback", lambda url: False)

    with pytest.raises(CommandError, match="ALL_PROXY"):
        call_command("mcp", url="http://127.0.0.1:9")
