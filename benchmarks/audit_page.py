"""How long Agents → Audit takes with many lines, beside the sign-in page of the same server."""

import argparse
import random
import statistics
import sys
import uuid
from collections.abc import Iterator
from datetime import timedelta
from http.client import HTTPConnection
from itertools import islice
from typing import TYPE_CHECKING, Any

from benchmarks.harness import (
    Client,
    Server,
    installation,
    milliseconds_each,
    new_token,
    report,
    serving,
)

if TYPE_CHECKING:
    from audit.models.retrieval import Capture, Hit

AUDIT, SIGN_IN = "/console/agents/audit/", "/console/login/"
GOAL = 10
ROUNDS = 60
NOTES, AGENTS, DAYS, BATCH = 200, 8, 89, 5000
MISS_SHARE = 0.1


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=200_000)
    parser.add_argument("--database-url", default="", help="An empty PostgreSQL database.")
    options = parser.parse_args()

    with installation(options.database_url):
        from django.test import Client as Browser

        from heartwood.models import User

        token = new_token("acme")
        with serving() as server:
            notes = [{"body": f"Runbook {number} of the platform."} for number in range(NOTES)]
            note_ids = Client(server, token).store(notes)
        browser = Browser(headers={"Host": "localhost"})
        browser.force_login(User.objects.get(), "django.contrib.auth.backends.ModelBackend")

        first = min(options.lines, 500)
        add_lines(note_ids, range(first))
        few = queries_made(browser)
        add_lines(note_ids, range(first, options.lines))
        many = queries_made(browser)
        measure = f"Queries with {first:,} and {options.lines:,} lines"
        results = [report(measure, f"{few} and {many}", "the same", holds=few == many)]

        with serving() as server:
            cookie = f"sessionid={browser.cookies['sessionid'].value}"
            results += [compare(server, cookie, *view) for view in views()]
    return all(results)


def views() -> list[tuple[str, str]]:
    from audit.models.retrieval import Line
    from heartwood.db.cursor import Cursor

    deep = Line.objects.order_by("time")[100]
    return [
        ("Audit page", AUDIT),
        ("Audit page, all filters", f"{AUDIT}?tool=search&agent=agent-3&days=30&empty=on"),
        ("Audit page, oldest lines", f"{AUDIT}?cursor={Cursor(deep.time, deep.id)}"),
    ]


def add_lines(note_ids: list[str], numbers: range) -> None:
    """Through the product's own filing, though with made-up calls and no embedding."""
    from audit.models.retrieval import Capture, Trail
    from audit.retrieval.filing import file_captures
    from audit.retrieval.spots import Placement
    from heartwood.models import Membership

    member = Membership.objects.get()
    whose = {"organization_id": member.organization_id, "owner_id": member.user_id}
    calls = made_up_calls(note_ids, numbers, whose)
    while batch := sorted(islice(calls, BATCH), key=lambda call: call.time):
        placements = {
            call.query: Placement(spot_id=uuid.uuid5(member.id, call.query[:-1]), words_key=0)
            for call in batch
            if call.missed
        }
        Capture.objects.bulk_create(batch)
        trail, _ = Trail.objects.get_or_create(organization=member.organization, owner=member.user)
        file_captures(trail, batch, placements)
    close_some_spots(note_ids)


def made_up_calls(
    note_ids: list[str], numbers: range, whose: dict[str, Any]
) -> Iterator["Capture"]:
    """Half of the queries are common ones. The rest are rare, and most are never asked again."""
    from django.utils import timezone

    from audit.models.retrieval import Capture

    chance, now = random.Random(numbers.start), timezone.now()
    tokens = [uuid.UUID(int=number) for number in range(AGENTS)]
    for _ in numbers:
        subject = chance.randrange(20 if chance.random() < 0.5 else 1_000_000)
        agent, missed = chance.randrange(AGENTS), chance.random() < MISS_SHARE
        hits = (
            [] if missed else [hit(each) for each in chance.sample(note_ids, chance.randint(1, 8))]
        )
        yield Capture(
            id=uuid.uuid4(),
            time=now - timedelta(days=DAYS * chance.random()),
            token_id=tokens[agent],
            agent_name=f"agent-{agent}",
            tool=chance.choice(["search", "recall"]),
            query=f"How is service {subject} set up in region {chance.choice('abc')}",
            settings={"top_k": 8, "budget_words": 1500},
            evidence="missing" if missed else "found",
            count=len(hits),
            hits=hits,
            **whose,
        )


def hit(note_id: str) -> "Hit":
    return {
        "note_id": note_id,
        "revision": 1,
        "score": 0.5,
        "note_class": "note",
        "reason": "",
        "detail": "",
    }


def close_some_spots(note_ids: list[str]) -> None:
    from audit.models.retrieval import BlindSpot, Status
    from audit.retrieval.spots import record_check

    for spot in BlindSpot.objects.filter(status=Status.OPEN)[:3]:
        record_check(spot, version=0, found=True, lead=hit(note_ids[0]))
    # Their tokens are made up, so there is nothing for the server to ask again while it is timed.
    BlindSpot.objects.update(watched=False)


def queries_made(browser: Any) -> int:
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    with CaptureQueriesContext(connection) as queries:
        browser.get(AUDIT)
    return len(queries)


def compare(server: Server, cookie: str, name: str, path: str) -> bool:
    connection = HTTPConnection("127.0.0.1", server.port)

    def get(target: str) -> None:
        connection.request("GET", target, headers={} if target == SIGN_IN else {"Cookie": cookie})
        response = connection.getresponse()
        response.read()
        if response.status != 200:
            raise RuntimeError(f"{target} answered {response.status}.")

    # Taking turns exposes both pages to the same noise.
    times = milliseconds_each(get, [SIGN_IN, path] * ROUNDS)
    sign_in, audit = statistics.median(times[::2]), statistics.median(times[1::2])
    figure = f"{audit:.1f} ms, {audit / sign_in:.1f} times the sign-in page's {sign_in:.1f} ms"
    return report(name, figure, f"under {GOAL} times", holds=audit < GOAL * sign_in)


if __name__ == "__main__":
    sys.exit(not main())
