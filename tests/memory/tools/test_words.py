"""Parts of names, slips, short forms and hashes."""

import pytest

from heartwood.classification import Level
from tests.memory.tools.support import places, write

pytestmark = pytest.mark.any_database

HASH = "9f3c2ab41d7e55c0a9b8e2f6d3c1a07b4e5f6a7c"


def read_as(reply):
    return [each["read_as"] for each in reply["corrections"]]


def test_the_parts_of_a_camel_case_name_find_it(agent):
    ids = write(
        agent,
        "Call fetchInvoiceTotals() only after the ledger lock is held.",
        "Set max_upload_size to 25 in the edge config.",
        "The maxIdleConns setting must stay at 12.",
        "We turned off useLegacyCheckout for all tenants.",
        "SessionTokenRefresher throws when the clock drifts.",
        "Ask McAllister before you touch parseHTTPHeader.",
    )

    for query, expected in {
        "legacy checkout": 3,
        "LegacyCheckout": 3,
        "use_legacy_checkout": 3,
        "token refresher": 4,
        "idle conns": 2,
        "http header": 5,
    }.items():
        assert places(agent.recall(query=query), ids)[:1] == [expected], query
    assert agent.recall(query="useLegacyCart")["corrections"] == []


def test_a_slip_is_corrected_and_the_reply_says_so(agent):
    ids = write(
        agent,
        "The Kubernetes cluster is upgraded every quarter.",
        "Siobhán owns the billing service.",
        "Grafana dashboards live in the observability folder.",
        "Terraform state is kept in the infra bucket.",
        "The invoice reconciliation runs at midnight.",
    )

    for query, (expected, word) in {
        "kuberentes": (0, "Kubernetes"),
        "Siobahn": (1, "Siobhán"),
        "grafna": (2, "Grafana"),
        "where is the terrafrom state?": (3, "Terraform"),
        "reconcilation": (4, "reconciliation"),
        "invoises": (4, "invoices"),
    }.items():
        reply = agent.recall(query=query)
        assert (places(reply, ids)[:1], read_as(reply)) == ([expected], [word]), query
        assert (reply["unmatched"], f'read as "{word}"' in reply["warnings"][0]) == ([], True)


def test_one_name_word_or_code_is_never_read_as_another(agent):
    write(
        agent,
        "Halvorsen signs the leases.",
        "Katarzyna approves travel, and Kristen the rest.",
        "The house is rented, and Christopher has its key.",
        "INC-4021 was caused by MySQL and max_retries.",
        "The internal queue is synchronous.",
        "GraphiQL is off, says Rego and the OPA.",
    )

    names = ["Halvorson", "halvorson", "Halvor", "Katarzina", "Kirsten", "chris"]
    for query in [
        *names,
        "horse",
        "intern",
        "asynchronous",
        "INC-4012",
        "mssql",
        "graphql",
        "RTO",
        "max_retires",
    ]:
        reply = agent.recall(query=query)
        assert (reply["corrections"], reply["unmatched"]) == ([], [query]), query
    assert (
        '"Halvorsen", which may be another name' in agent.recall(query="Halvorson")["warnings"][0]
    )


def test_a_correction_never_comes_from_a_note_that_the_caller_may_not_read(owner, agent, teammate):
    secret = "Zanzibar uses Elasticsearch under a service level agreement."
    write(agent, secret, {"body": "Lunch is at noon.", "classification": "public"})
    write(other := teammate.agent("theirs"), "Lunch is at noon.")

    for query in ("zanzibra", "elastic", "SLA"):
        assert agent.recall(query=query)["corrections"]
        for caller in (other, owner.agent(query, clearance=Level.PUBLIC)):
            reply = caller.recall(query=query)
            assert (reply["corrections"], reply["warnings"], reply["results"]) == ([], [], [])


def test_short_forms_find_the_long_ones(agent):
    ids = write(
        agent,
        "The Kubernetes cluster is upgraded every quarter.",
        "Single sign-on goes through Okta.",
        "Paid time off must be requested two weeks ahead.",
        "Two-factor authentication is mandatory for admins.",
        "Internationalization strings live in the locales folder.",
        "Elasticsearch is reindexed on Sundays.",
        "The service level agreement promises 99.9% uptime.",
        "The user is vegetarian and allergic to peanuts.",
    )

    for query, (expected, words) in {
        "what is our SLA": (6, "service level agreement"),
        "pto": (2, "Paid time off"),
        "Is 2FA required?": (3, "Two-factor authentication"),
        "elastic": (5, "Elasticsearch"),
        "Elastic": (5, "Elasticsearch"),
        "kube": (0, "Kubernetes"),
        "i18n": (4, "Internationalization"),
    }.items():
        reply = agent.recall(query=query)
        assert (places(reply, ids)[:1], read_as(reply)) == ([expected], [words]), query
    # Other words have the same initials.
    assert agent.recall(query="what is our SLA")["support"] == "weak"
    for query in ("what is our NDA", "VAT", "Which PTO library reads wiring diagrams?"):
        assert agent.recall(query=query)["support"] != "strong"
    assert agent.recall(query="VAT")["corrections"] == []


def test_a_full_hash_finds_its_short_form_and_no_other_hash(agent):
    ids = write(
        agent,
        "Commit 9f3c2ab fixed the double charge.",
        "Commit 9f3c2ac broke the export.",
        f"Commit {HASH[:12]}{'0' * 28} added the cache.",
        "Reverted in 4412907, and again in 4412907ab1.",
    )

    assert places(agent.recall(query=HASH), ids) == [0]
    assert places(agent.recall(query=f"What did {HASH.upper()} change?"), ids) == [0]
    assert places(agent.recall(query=f"4412907{'e' * 33}"), ids) == [3]
