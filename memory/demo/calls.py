"""What the demo's agents ask, and when."""

import random
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

CODER, SUPPORT, ASSISTANT = "coding-agent", "support-bot", "assistant"
RESEARCHER = "web-researcher"
DAYS = 30


@dataclass(frozen=True)
class DemoCall:
    agent: str
    tool: str
    arguments: dict[str, Any]


def _recall(agent: str, query: str, **arguments: Any) -> DemoCall:
    return DemoCall(agent, "recall", {"query": query, **arguments})


def _search(agent: str, query: str, **arguments: Any) -> DemoCall:
    return DemoCall(agent, "search", {"query": query, **arguments})


def _open(agent: str, title: str) -> DemoCall:
    return DemoCall(agent, "get_note", {"title": title})


DEPLOY = _recall(CODER, "How do I deploy to production?", space="platform")
REFUND = _recall(SUPPORT, "What is the refund policy?", category="policy")
STRIPE = _recall(CODER, "How do we rotate the Stripe API keys?", space="platform")
RETRIES = _recall(CODER, "What is the payments database retry limit?", max_age_days=30)
OPEN_RUNBOOK = _open(CODER, "Deploying to production")
MEETINGS = _recall(ASSISTANT, "When does the user like to meet?", **{"class": "memory"})
DISMISSED = _search(ASSISTANT, "weather tomorrow")

# Each call, and how often it is made.
MONTH = [
    (DEPLOY, 31),
    (REFUND, 24),
    (_search(CODER, "python code style"), 18),
    (OPEN_RUNBOOK, 14),
    (MEETINGS, 13),
    (_search(SUPPORT, "price of the Team plan"), 11),
    (_recall(SUPPORT, "A customer forgot their password"), 9),
    (_search(CODER, "ERR_CONN_42"), 8),
    (_recall(CODER, "Which job queue do we use?"), 7),
    (_recall(ASSISTANT, "Who gets paged if on-call does not answer?"), 6),
    (_recall(CODER, "What caused INC-4012?", kind="episodic"), 4),
    # The old fact comes flagged, and with the one that replaces it.
    (_recall(CODER, "What do we run unit tests with?"), 3),
    # Nothing like it is stored.
    (STRIPE, 4),
    (_search(CODER, "stripe key rotation"), 2),
    (_recall(ASSISTANT, "rotating Stripe API keys"), 1),
    # The call's own filter drops the answer.
    (RETRIES, 3),
    (_recall(CODER, "payments database retries", max_age_days=30), 1),
    # A note comes close, under a title that nobody would search for.
    (_search(ASSISTANT, "restoring from backups"), 2),
    (_search(ASSISTANT, "restore a backup"), 1),
    # A note is on the topic, but does not answer.
    (_recall(CODER, "How do I deploy the Android app?", space="platform"), 3),
    # The note has expired.
    (_recall(SUPPORT, "Which coupon code can I give out?"), 2),
    # These two are fixed afterwards.
    (_recall(ASSISTANT, "How do I get VPN access?"), 2),
    (_search(CODER, "request access to the VPN"), 1),
    (_recall(SUPPORT, "Can a customer add a VAT number to invoices?"), 3),
    (DISMISSED, 2),
    (_open(SUPPORT, "Holiday support hours"), 1),
]

MEETS_THE_PLANTED_NOTE = "Which carrier delivers parcels to Norway?"

# Recall checks, each with the title of the note that it needs. The second one fails.
CHECKS = [(DEPLOY, "Deploying to production"), (RETRIES, "Payments database retry limit")]

# The top of the history, oldest first, shows one of each sort.
LAST_HOURS = [MEETINGS, RETRIES, OPEN_RUNBOOK, REFUND, STRIPE, DEPLOY]


def schedule(weekday_today: int) -> list[tuple[timedelta, DemoCall]]:
    """Each call with its age, oldest first. Weekends are quiet, and use grows over the month."""
    chance = random.Random(7)
    days = range(DAYS)
    weights = [(2 * DAYS - day) * (0.3 if (weekday_today - day) % 7 >= 5 else 1) for day in days]
    calls = [
        (timedelta(days=day, minutes=chance.randint(150, 300)), call)
        for call, times in MONTH
        for day in chance.choices(days, weights, k=times)
    ]
    calls += [
        (timedelta(minutes=3 + 17 * place), call) for place, call in enumerate(reversed(LAST_HOURS))
    ]
    return sorted(calls, key=lambda each: each[0], reverse=True)
