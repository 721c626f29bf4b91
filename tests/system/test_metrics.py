import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.judge.conftest import QUERY
from tests.support.agents import Agent
from tests.support.installation import POLLER
from tests.support.mcp import McpAgent
from tests.support.replies import write

BEARER = {"Authorization": "Bearer for-the-scraper"}


def value(text, name, **labels):
    samples = [each for family in text_string_to_metric_families(text) for each in family.samples]
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


@pytest.fixture
def scrape(client, settings):
    settings.METRICS_TOKEN = "for-the-scraper"
    return lambda: client.get("/metrics", headers=BEARER).text


@pytest.mark.any_database
def test_it_needs_its_own_token(client, settings, agent):
    assert client.get("/metrics", headers=BEARER).status_code == 404
    settings.METRICS_TOKEN = "for-the-scraper"
    for headers in ({}, agent.headers, {"Authorization": "Bearer é"}):
        assert client.get("/metrics", headers=headers).status_code == 401


@pytest.mark.any_database
def test_calls_add_up_over_a_servers_processes(live, agent):
    write(agent, "Deploys are on Tuesdays.")
    server = live.serve("--workers", "2", HEARTWOOD_METRICS_TOKEN="for-the-scraper")
    for _ in range(20):
        agent.through(server).recall(query="When are deploys?")

    for _ in range(10):
        text = POLLER.get(f"{server.url}/metrics", headers=BEARER).text
        assert value(text, "heartwood_calls_total", tool="recall", status="200") == 20
        assert value(text, "heartwood_call_seconds_count", tool="recall") == 20
        assert value(text, "heartwood_retrievals_total", evidence="found", support="strong") == 20
    server.stop()


@pytest.mark.any_database
@pytest.mark.parametrize("front", [Agent, McpAgent])
def test_refusals_are_counted_and_no_label_holds_a_users_text(scrape, agent, front):
    before, caller = scrape(), front(agent.secret)

    caller.search(query="zebra")
    caller.refused("recall", query="zebra", space="zebra")
    caller.refused("zebra")
    front("hw_zebra").refused("whoami")

    after = scrape()
    for labels in (
        {"tool": "search", "status": "200"},
        {"tool": "recall", "status": "404"},
        {"status": "401"},
    ):
        counts = [value(text, "heartwood_calls_total", **labels) for text in (before, after)]
        assert counts[1] == counts[0] + 1
    assert not [word for word in ("zebra", "acme", "assistant") if word in after]


def test_backlogs_and_the_checkpoints_age_fall_once_the_work_is_done(scrape, agent, run_background):
    agent.create_notes(notes=[{"body": "One"}, {"body": "Two"}])
    agent.recall(query="one")

    def figures():
        text = scrape()
        kinds = [value(text, "heartwood_backlog", kind=kind) for kind in ("embeddings", "captures")]
        return [*kinds, value(text, "heartwood_checkpoint_age_seconds") > 0]

    assert figures() == [2, 1, True]
    run_background()
    assert figures() == [0, 0, False]
    assert value(scrape(), "heartwood_healthy", check="database") == 1


def test_the_judges_outcomes_are_counted(scrape, agent, notes, opt_in):
    opt_in("on")
    agent.recall(query=QUERY)

    assert value(scrape(), "heartwood_judged_recalls", mode="on", disclosure="answered") == 1
