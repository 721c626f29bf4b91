"""`heartwood hook` as a process: it needs no Django, and never fails or holds up a prompt."""

import json
import socket
import subprocess
import sys

import pytest

from memory.console.clients import setups
from tests.memory.mcp.test_bridge import server  # noqa: F401
from tests.support.installation import MANAGE, ROOT
from tests.support.processes import free_port

pytestmark = pytest.mark.any_database

PROMPT = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "Am I allergic to anything?"})
# Only a test of the deadline may meet it, however slow the machine is.
PROGRAM = """
import sys
sys.modules["django"] = None
from heartwood import cli
from heartwood.management import hook
hook.DEADLINE_SECONDS = {}
cli.main()
"""


@pytest.fixture
def hook(tmp_path):
    home = tmp_path / "home"
    home.mkdir()

    def run(url, *arguments, event=PROMPT, token="hw_test", deadline=100):
        environment = {"HOME": str(home), "HEARTWOOD_URL": url, "HEARTWOOD_TOKEN": token}
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM.format(deadline), "hook", *arguments],
            input=event,
            env=environment | {"HTTP_PROXY": f"http://127.0.0.1:{free_port()}"},
            cwd=ROOT,
            capture_output=True,
            text=True,
            timeout=120,
            check=True,
        )
        assert list(home.iterdir()) == []
        return done

    return run


def test_it_recalls_from_a_real_server(hook, live, agent):
    agent.remember_about_user(fact="I am allergic to peanuts.")

    done = hook(f"{live.serve().url}/mcp", token=agent.secret)

    assert "peanuts" in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((401, {"error": {"message": "This token was revoked."}}), "This token was revoked."),
        ((502, b"<h1>Bad gateway</h1>"), "answered 502"),
        ((307, b""), "answered 307, a redirect"),
        ((200, {"support": "strong", "results": 7}), "TypeError"),
        (None, "RemoteProtocolError"),
    ],
)
def test_a_bad_answer_adds_nothing_and_is_named(hook, server, answer, words):  # noqa: F811
    server.answer = lambda message: answer

    done = hook(server.url)

    assert (done.stdout, len(server.received)) == ("", 1)
    assert words in done.stderr


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ([], {}, "cannot be reached"),
        ([], {"token": ""}, "Set HEARTWOOD_TOKEN"),
        (["--url", "127.0.0.1"], {}, "such as http://"),
        (["--nonsense"], {}, "unrecognized arguments"),
        ([], {"event": "not JSON"}, "Standard input must hold"),
        ([], {"event": '{"hook_event_name": "Stop"}'}, "Standard input must hold"),
    ],
)
def test_a_bad_setup_adds_nothing_and_is_named(hook, arguments, options, words):
    done = hook(f"http://127.0.0.1:{free_port()}", *arguments, **options)

    assert done.stdout == ""
    assert words in done.stderr


def test_it_gives_up_on_a_server_that_accepts_and_never_answers(hook):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        done = hook(f"http://127.0.0.1:{silent.getsockname()[1]}", deadline=0.5)

    assert done.stdout == ""
    assert "No answer came" in done.stderr


def test_the_pasted_command_runs_the_hook_and_cannot_block_a_prompt(tmp_path):
    def run(*program):
        every = setups(url=f"http://127.0.0.1:{free_port()}", token="x", bridge=[*program, "mcp"])
        settings = json.loads(next(each.code for each in every if each.client == "Hooks"))
        (hook,) = settings["hooks"]["UserPromptSubmit"][0]["hooks"]
        options = {"input": PROMPT, "env": settings["env"], "capture_output": True, "text": True}
        return subprocess.run(hook["command"], shell=True, check=True, **options)

    assert run(*MANAGE).stderr.startswith("heartwood hook: ")
    assert run(sys.executable, str(tmp_path / "has moved.py")).stdout == ""
