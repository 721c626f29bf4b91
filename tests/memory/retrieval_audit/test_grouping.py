"""Which queries become one blind spot."""

import pytest

from audit.models.retrieval import BlindSpot, Trail
from benchmarks.stores import DATA, read
from memory.retrieval_audit.grouping import place_queries


@pytest.fixture
def together(owner):
    trail = Trail.objects.create(organization=owner.organization, owner=owner.user)
    return lambda *queries: len({at.spot_id for at in place_queries(trail, queries).values()}) == 1


SPELLINGS = [
    ("Office parking", "OFFICE   parking?!", "parking, office"),
    ("payments-db timeout", "payments db timeouts", "Payments_DB: timeout"),
    ("INC-4012", "inc 4012", "What is INC_4012?"),
    ("Größe café", "GRÖSSE cafe"),
    ("支付数据库重试", "支付数据库重试？"),
    ("v2.3.1 changelog", "Changelog 2.3.1"),
]
IDENTIFIERS = [
    ("What caused INC-4012?", "What caused INC-4021?"),
    ("INC-4012", "BUG-4012"),
    ("What caused INC-4012?", "What caused the incident?"),
    ("release notes for v2.3.1", "release notes for v2.3.10"),
    ("ERR_CONN_42", "ERR_CONN_420"),
    ("why does test_checkout_total fail", "why does test_checkout_totals_tax fail"),
    ("outage on 2026-01-05", "outage on 2026-05-01"),
    ("C++ style guide", "C# style guide"),
]


@pytest.mark.any_database
@pytest.mark.parametrize("model", ["real", "absent"])
def test_spelling_never_parts_queries_and_identifiers_always_do(together, settings, model):
    if model == "absent":
        settings.EMBEDDING_MODEL = "/no/such/model"
    assert [queries for queries in SPELLINGS if not together(*queries)] == []
    assert [queries for queries in IDENTIFIERS if together(*queries)] == []


@pytest.mark.any_database
def test_most_rewordings_are_grouped_and_other_questions_are_not(together):
    pairs = read(DATA / "wordings.json")
    assert [pair for pair in pairs["different"] if together(*pair)] == []
    parted = [pair for pair in pairs["same"] if not together(*pair)]
    assert len(parted) <= len(pairs["same"]) // 4, parted


@pytest.mark.any_database
def test_another_word_for_the_same_action_joins_and_another_action_does_not(together):
    assert together("How do I request a new laptop?", "How do I order a new laptop?")
    assert together("rotate the TLS certificate", "renew the TLS certificate")
    assert together("the user's birthday", "when was the user born")
    assert not together("数据库密码是什么", "午餐几点开始")
    assert not together("How do I create a namespace?", "Who may delete a namespace?")


def test_wordings_join_across_filings_and_agents_but_not_across_owners(
    owner, teammate, agent, run_background
):
    agent.recall(query="How do I get VPN access?")
    teammate.agent().recall(query="How do I get VPN access?")
    run_background()
    assert {spot.status for spot in BlindSpot.objects.all()} == {"suspected"}

    owner.agent().search(query="request access to the VPN")
    run_background()
    spot = BlindSpot.objects.get(status="open")
    assert (spot.trail.owner, spot.misses, spot.variants.count()) == (owner.user, 2, 2)
