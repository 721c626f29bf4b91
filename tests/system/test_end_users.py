"""An app's end users on a real server: the manual's examples, and erasure under load."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from memory.erasure.end_users import erase_end_user
from tests.audit.chain.chains import run
from tests.memory.erasure.leftovers import MARKER, tables_holding
from tests.support.agents import Refused, http_client
from tests.support.end_users import end_user_of
from tests.support.installation import ROOT
from tests.support.processes import eventually


@pytest.mark.any_database
def test_the_manuals_examples_run_as_printed(live, owner):
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/end-users.md").read_text(), re.DOTALL)
    server = live.serve()
    token = run("create_token", "acme", "owner", "shop-bot", "--app", "shop").strip()
    variables = os.environ | {"TOKEN": token, "HEARTWOOD_URL": server.url, "no_proxy": "*"}

    stored, recalled = (
        subprocess.check_output([program, "-c", code], env=variables, text=True, timeout=120)
        for program, code in [("sh", blocks[1]), (sys.executable, blocks[2])]
    )

    assert '"status":"stored"' in stored
    assert recalled == "['The customer is on the Pro plan.']\n"
    twice = [("Authorization", f"Bearer {token}"), *[("Heartwood-End-User", "customer-17")] * 2]
    for path in ("/api/v1/tools/list_notes", "/mcp"):
        reply = http_client(server.url).post(path, headers=twice)
        assert (reply.status_code, "once" in reply.text) == (400, True)
    assert "customer-17" not in server.output


def test_an_erasure_among_their_own_calls_leaves_nothing(live, shop, owner):
    server, stop, answered = live.serve(), Event(), set()
    name = f"{MARKER}@example.com"
    calls = [
        ("remember_about_user", {"fact": f"{MARKER} one", "idempotency_key": "1"}),
        ("create_note", {"body": f"{MARKER} two", "idempotency_key": "2"}),
        ("recall", {"query": MARKER}),
        ("search", {"query": f"zebra {MARKER}"}),
    ]

    def keep_calling(tool, arguments):
        caller, refusals = shop.through(server).serving(name), set()
        while not stop.is_set():
            try:
                caller.call(tool, **arguments)
                answered.add(tool)
            except Refused as refusal:
                refusals.add(refusal.status)
        return refusals

    with ThreadPoolExecutor(len(calls)) as pool:
        callers = [pool.submit(keep_calling, *call) for call in calls]
        try:
            eventually(lambda: len(answered) == len(calls), "each first call")
            erased = erase_end_user(actor=owner.actor, end_user=end_user_of(shop, name))
            answered.clear()
            eventually(lambda: {"recall", "search"} <= answered, "reads after the erasure")
        finally:
            stop.set()

    assert erased.counts.notes == 2
    assert set().union(*(each.result() for each in callers)) <= {409}
    assert tables_holding(MARKER) == set()
    assert MARKER not in server.output
    assert "verified" in run("verify_chain")
