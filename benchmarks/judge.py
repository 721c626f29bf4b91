"""What the judge adds to a recall: in a trial, and when the service is silent or dripping.

The judge is the tests' fake on loopback, in a process of its own.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain, product
from statistics import mean, median

from django.conf import settings

from benchmarks import harness
from benchmarks.harness import Client, Server, milliseconds_each, p95, report

ORGANIZATION = "judged"
DEADLINE_GOAL, TRIAL_GOAL = 1.1, 1.2
BURST, LONG_RUN, CROWD = 50, 1000, 4
STALLED_RECALLS = 3

SERVICES = ["payments", "search", "billing", "checkout", "inventory", "shipping", "ledger", "mail"]
TOPICS = ["deployed", "monitored", "backed up", "load tested", "rolled back"]
QUERIES = [f"How is the {service} service {topic}?" for service, topic in product(SERVICES, TOPICS)]


@contextmanager
def fake_judge() -> Iterator[Callable[[str], None]]:
    """Points this process and its children at the fake. Yields a way to set its behaviour."""
    # The real service would take none of this machine's CPU.
    command = ["nice", "-n", "19", sys.executable, "-m", "tests.support.jev"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
    ) as process:
        requests, replies = process.stdin, process.stdout
        assert requests
        assert replies
        os.environ.update(json.loads(replies.readline()))
        settings.TYPESAFE_BASE_URL = os.environ["TYPESAFE_BASE_URL"]

        def behave(behaviour: str) -> None:
            requests.write(f"{behaviour}\n")
            replies.readline()

        yield behave


def notes(count: int) -> list[dict[str, str]]:
    draw = random.Random(0)
    return [
        {
            "body": f"The {draw.choice(SERVICES)} service is {draw.choice(TOPICS)} from region "
            f"{number} every {draw.randint(2, 30)} days, by the team that is on call that week. "
            f"The runbook has {draw.randint(3, 12)} steps and needs a second person's review."
        }
        for number in range(count)
    ]


def set_mode(mode: str) -> None:
    """Switch modes once every earlier recall has its record, and forget earlier failures."""
    from heartwood.actor import Actor
    from heartwood.models import Organization
    from judge.models import Mode, Service
    from judge.policies import set_policy

    wait_for_records()
    Service.objects.all().delete()
    tenant = Organization.objects.get().id
    set_policy(actor=Actor.operator(tenant), organization_id=tenant, mode=Mode(mode))


def wait_for_records() -> None:
    from audit.models import Entry

    judged = Entry.objects.filter(event="read.recall").exclude(row__contains='"decision_id":null')
    while Entry.objects.filter(event="judge.recorded").count() < judged.count():
        time.sleep(0.1)


def time_recalls(
    client: Client, count: int, *, expect: str | None, pause: float = 0
) -> list[float]:
    def recall(query: str) -> None:
        if (reason := client.call("recall", query=query)["ranker_reason"]) != expect:
            raise RuntimeError(f"Expected the reason {expect}, and got {reason}.")

    times = []
    for query in random.choices(QUERIES, k=count):
        # A query that the server has not seen, as most are.
        times += milliseconds_each(recall, [f"{query} Ticket {random.randrange(10**6)}"])
        time.sleep(pause)
    return times


def compare_trial(
    clients: Sequence[Client], *, rounds: int, recalls: int, pause: float = 0
) -> tuple[str, bool]:
    """Alternates between off and trial, `recalls` a client. Returns the figure, and if it holds."""
    from judge.models import JudgedRecall

    times: dict[str, list[float]] = defaultdict(list)
    earlier = JudgedRecall.objects.filter(disclosure="answered").count()
    for _, (mode, reason) in product(range(rounds), [("off", "not_opted_in"), ("trial", "trial")]):
        set_mode(mode)
        run = partial(time_recalls, count=recalls, expect=reason, pause=pause)
        with ThreadPoolExecutor(len(clients)) as threads:
            times[mode] += chain.from_iterable(threads.map(run, clients))
    wait_for_records()
    answered = JudgedRecall.objects.filter(disclosure="answered").count() - earlier

    off, trial = times["off"], times["trial"]
    ratio = median(trial) / median(off)
    figure = (
        f"{ratio:.2f}× (median {median(off):.1f} → {median(trial):.1f} ms, "
        f"mean {mean(off):.1f} → {mean(trial):.1f}, "
        f"p95 {p95(off):.1f} → {p95(trial):.1f}; {answered} of {len(trial)} answered)"
    )
    return figure, ratio < TRIAL_GOAL and answered == len(trial)


def measure_trials(server: Server, token: str, rounds: int) -> bool:
    one = [Client(server, token)]
    loads = {
        "ten a second": partial(compare_trial, one, rounds=2 * rounds, recalls=BURST, pause=0.09),
        f"bursts of {BURST}": partial(compare_trial, one, rounds=2 * rounds, recalls=BURST),
        "without a break": partial(compare_trial, one, rounds=rounds, recalls=LONG_RUN),
    }
    all_hold = True
    for load, compare in loads.items():
        figure, holds = compare()
        all_hold &= report(f"trial, {load}", figure, f"< {TRIAL_GOAL}×, all answered", holds=holds)

    # With a queue at the server, a recall's time only mirrors the server's capacity.
    crowd = [Client(server, token) for _ in range(CROWD)]
    figure, _ = compare_trial(crowd, rounds=rounds, recalls=LONG_RUN // CROWD)
    print(f"     trial, {CROWD} clients that saturate the server: {figure}")
    return all_hold


def measure_stalls(client: Client, behave: Callable[[str], None], deadline_ms: int) -> bool:
    set_mode("off")
    local = median(time_recalls(client, 20, expect="not_opted_in"))
    holds = True
    for name, behaviour in [("silent", "hang"), ("dripping", "drip")]:
        set_mode("on")
        behave(behaviour)
        delay = max(time_recalls(client, STALLED_RECALLS, expect="timeout")) - local
        ratio = delay / deadline_ms
        figure = f"{ratio:.3f}× the deadline (at worst {delay:.0f} ms of {deadline_ms})"
        holds &= report(
            f"{name} judge", figure, f"≤ {DEADLINE_GOAL}×", holds=ratio <= DEADLINE_GOAL
        )
    return holds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=4, help="Of off, then trial.")
    parser.add_argument("--deadline-ms", type=int, default=2000)
    parser.add_argument("--database-url", default="", help="An empty database. Default: SQLite.")
    parser.add_argument("--redis-url", default="", help="Make the calls on a Celery worker.")
    options = parser.parse_args()
    if min(options.notes, options.rounds, options.deadline_ms) < 1:
        parser.error("give at least one note, one round and one millisecond")

    with harness.installation(options.database_url, options.redis_url), fake_judge() as behave:
        token = harness.new_token(ORGANIZATION)
        harness.manage("set_judge", ORGANIZATION, "--mode", "on")
        behave("slow")
        with harness.serving(
            queues=["heartwood", "judge"],
            environment={"HEARTWOOD_JUDGE_DEADLINE_MS": str(options.deadline_ms)},
        ) as server:
            client = Client(server, token)
            client.store(notes(options.notes))
            while client.call("recall", query=QUERIES[0])["ranker_reason"] == "held_back":
                time.sleep(0.2)  # The scanner is still loading.
            answered = median(time_recalls(client, 20, expect=None))
            print(f"     on, with a judge that takes 100 ms: median {answered:.0f} ms")
            results = [
                measure_trials(server, token, options.rounds),
                measure_stalls(client, behave, options.deadline_ms),
            ]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
