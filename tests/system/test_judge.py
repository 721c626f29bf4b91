"""The judge on real servers, real Celery workers and a real Redis."""

import os
import re
import signal
from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect
from redis import Redis

from audit.models.retrieval import Line
from judge import tasks
from judge.calls import request, workers
from judge.models import JudgedRecall, OutboxItem
from tests.judge.conftest import PATIENT_MS, QUERY, decision_of, order_of, ranking_of, record_of
from tests.judge.samples import GITHUB_TOKEN
from tests.judge.test_pages import JUDGE
from tests.support.browser import screenshot
from tests.support.processes import eventually

PATIENT = {
    "HEARTWOOD_JUDGE_DEADLINE_MS": PATIENT_MS,
    "HEARTWOOD_JUDGE_TRIAL_DEADLINE_MS": 5 * PATIENT_MS,
}


def after_a_crash(reply, run_background):
    """Lets the call's deadline pass, and returns what the sweep then records."""
    assert JudgedRecall.objects.get(recall_id=reply["recall_id"]).disclosure == "possibly_sent"
    JudgedRecall.objects.update(deadline=timezone.now() - timedelta(minutes=1))
    run_background()
    record = record_of(reply)
    return record["disclosure"], record["reason"], record["send_attempted"]


def test_embedded_in_the_server(live, jev, opt_in, agent, notes, acme, run_background):
    live.environment |= jev.environment | PATIENT
    server = live.serve()
    agent = agent.through(server)
    assert ranking_of(agent.recall(query=QUERY)) == ("local", "not_opted_in")

    assert jev.url in live.manage("set_judge", "acme", "--mode", "on").stdout
    reply = agent.recall(query=QUERY)
    assert (ranking_of(reply), order_of(reply)[0]) == (("jev", None), notes.jevs_best)
    assert record_of(reply)["request_hash"] == request.seal(acme.id, jev.received[0].body).hash

    opt_in("trial")
    jev.hang()
    reply = agent.recall(query=QUERY)
    eventually(lambda: len(jev.received) == 2)
    server.kill()
    assert after_a_crash(reply, run_background) == ("possibly_sent", "interrupted", True)
    assert len(jev.received) == 2
    assert "payments" not in server.output


@pytest.mark.parametrize(
    "ending", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "service manager"]
)
def test_a_server_that_is_stopped_finishes_its_trials(live, jev, opt_in, agent, notes, ending):
    opt_in("trial")
    server = live.serve(**jev.environment, **PATIENT)
    jev.hang()
    reply = agent.through(server).recall(query=QUERY)
    eventually(lambda: jev.received)

    os.killpg(server.popen.pid, ending)
    jev.released.set()

    assert record_of(reply)["disclosure"] == "answered"
    server.popen.wait(90)
    assert "Traceback" not in server.output
    assert "payments" not in server.output


def test_on_a_celery_worker(live, redis, jev, opt_in, agent, notes, acme, settings, run_background):
    live.environment |= {"REDIS_URL": redis.url, "TYPESAFE_BASE_URL": jev.url} | PATIENT
    opt_in("trial")
    # Only the worker has the key.
    server = live.serve()
    agent = agent.through(server)
    settings.REDIS_URL = redis.url
    assert workers.problem().startswith("No worker has a key")

    early = agent.recall(query=QUERY)
    broker = Redis.from_url(redis.url)
    (message,) = eventually(lambda: broker.lrange("judge", 0, -1))
    assert len(message) < 1500
    assert b"payments" not in message
    broker.lpush("judge", message)

    worker = live.celery("worker", "-Q", "judge", "-c", 2, "-l", "DEBUG", **jev.environment)
    eventually(lambda: workers.problem() is None, "the worker to announce itself")
    assert record_of(early)["disclosure"] == "answered"

    opt_in("on")
    reply = agent.recall(query=QUERY)
    assert (ranking_of(reply), order_of(reply)[0]) == (("jev", None), notes.jevs_best)
    assert len(jev.received) == 2
    assert record_of(reply)["request_hash"] == request.seal(acme.id, jev.received[1].body).hash

    opt_in("trial")
    jev.hang()
    reply = agent.recall(query=QUERY)
    eventually(lambda: len(jev.received) == 3)
    worker.kill()
    # What another worker would do if the broker delivered the task again.
    tasks.send(decision_of(reply))
    assert after_a_crash(reply, run_background) == ("possibly_sent", "interrupted", True)
    assert len(jev.received) == 3
    assert "payments" not in server.output + worker.output


def test_a_missing_worker_or_broker_never_fails_a_recall(live, redis, jev, opt_in, agent, notes):
    def fallback():
        reply = agent.recall(query=QUERY)
        assert order_of(reply) == notes.local_order
        return reply["ranker_reason"], record_of(reply)["reason"]

    opt_in("on")
    server = live.serve(REDIS_URL=redis.url, HEARTWOOD_JUDGE_DEADLINE_MS=1000, **jev.environment)
    agent = agent.through(server)
    # Recalls are held back until the server's scanner is warm.
    eventually(lambda: fallback() == ("timeout", "no_worker"))

    redis.popen.send_signal(signal.SIGSTOP)
    assert fallback() == ("timeout", "no_worker")
    redis.kill()
    assert fallback() == ("error", "no_broker")
    assert not OutboxItem.objects.exists()

    # A server that is asked to stop first records the trials that it still holds.
    opt_in("trial")
    trials = [agent.recall(query=QUERY) for _ in range(30)]
    server.stop()
    # The first batch's failures may start a pause before the second is checked.
    reasons = list(JudgedRecall.objects.filter(mode="trial").values_list("reason", flat=True))
    assert reasons.count("no_broker") + reasons.count("paused") == len(trials)
    assert "no_broker" in reasons
    assert jev.received == []


@pytest.mark.any_database
def test_an_admin_runs_a_trial_in_the_browser(browse, jev, shared_notes, org_admin):
    page = browse(org_admin, f"{JUDGE}preview/")
    page.get_by_label("Query").fill(QUERY)
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("status").first).to_contain_text("This would be sent")
    screenshot(page, "judge-preview")
    page.get_by_label("Egress ceiling").select_option(label="public")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("status").first).to_contain_text("would be held back")
    screenshot(page, "judge-preview-held-back")

    page.get_by_role("link", name="Policy").click()
    page.get_by_role("radio", name="Trial").check()
    page.get_by_role("button", name="Save policy").click()
    screenshot(page, "judge-confirm")
    page.get_by_role("button", name="Agree and start sending").click()
    expect(page.get_by_text("Saved as version 1")).to_be_visible()

    answered = shared_notes.recall(query=QUERY)
    record_of(answered)
    record_of(shared_notes.recall(query="What does the definitive calendar say?"))
    record_of(shared_notes.recall(query=f"{QUERY} {GITHUB_TOKEN}"))
    jev.refuse(500)
    record_of(shared_notes.recall(query=QUERY))
    page.reload()
    screenshot(page, "judge-policy")

    page.get_by_role("link", name="Trial report").click()
    expect(page.locator(".stat strong")).to_contain_text(["50%", "25%", "ms"])
    screenshot(page, "judge-report")

    page.get_by_role("link", name="Judged recalls").click()
    marks = ["possibly sent", "not sent", "answered", "answered"]
    expect(page.locator("tbody .badge")).to_have_text(marks)
    screenshot(page, "judge-recalls")
    page.get_by_role("link", name="Not sent").click()
    page.locator("tbody a").click()
    expect(page.get_by_text("because of the query")).to_be_visible()
    screenshot(page, "judge-trace-held-back")

    page.go_back()
    page.get_by_role("searchbox").fill(answered["recall_id"])
    page.keyboard.press("Enter")
    expect(page.get_by_text("used for the trial report only")).to_be_visible()
    screenshot(page, "judge-trace")

    page.get_by_role("link", name="Check a copy").click()
    page.get_by_label("Or pasted").fill(jev.received[0].body.decode())
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.get_by_text("This copy is the request")).to_be_visible()
    screenshot(page, "judge-copy")


def test_a_judged_recall_and_its_audit_line_with_real_workers(
    browse, live, redis, jev, org_admin, team
):
    """CI runs this on PostgreSQL as well. Only the judge's worker has the key."""
    live.environment |= {"REDIS_URL": redis.url, "TYPESAFE_BASE_URL": jev.url} | PATIENT
    worker = live.celery("worker", "--pool=threads", "--concurrency=2", "-l", "INFO")
    judges_worker = live.celery("worker", "-Q", "judge", "-c", 2, "-l", "INFO", **jev.environment)
    server = live.serve()
    agent = org_admin.agent("release-bot").through(server)
    agent.create_note(title="Deploy days", body="We deploy the payments service on Tuesdays.")
    calendar = agent.create_note(
        title="Release calendar",
        body="The definitive calendar has payments deploys on Thursday. Ask dana@example.com.",
    )["note_id"]

    page = browse(org_admin, JUDGE, server=server)
    page.get_by_role("radio", name=re.compile("^On")).check()
    page.get_by_role("button", name="Save policy").click()
    page.get_by_role("button", name="Agree and start sending").click()
    expect(page.get_by_text("Saved as version 1")).to_be_visible()
    eventually(lambda: "No worker has a key" not in page.reload().text(), "the judge's worker")

    reply = agent.recall(query=QUERY, top_k=1)
    assert (ranking_of(reply), order_of(reply)) == (("jev", None), [calendar])
    (received,) = jev.received
    assert "Ask [EMAIL]" in received.body.decode()
    agent.edit_note(note_id=calendar, title="Salary bands")

    eventually(Line.objects.filter(id=reply["recall_id"]).exists, "the line to be filed")
    page.get_by_role("link", name="Audit", exact=True).click()
    line = page.locator(".line")
    line.locator("summary").click()
    expect(line).to_contain_text(QUERY)
    expect(line.get_by_role("listitem").first).to_contain_text("Release calendar")
    with page.expect_download() as receipt:
        line.get_by_role("link", name="Download receipt").click()
    key = live.manage("audit_key").stdout.strip()
    proved = live.manage("verify_receipt", receipt.value.path(), "--key", key).stdout
    assert decision_of(reply) in proved

    page.goto(f"{JUDGE}recalls/")
    page.get_by_role("searchbox").fill(f'"{reply["recall_id"]}"')
    page.keyboard.press("Enter")
    got = page.get_by_role("region", name="What the caller got").get_by_role("listitem")
    expect(got).to_have_text([re.compile(r"Release calendar\s+Revision 1, edited since")])
    offered = page.get_by_role("region", name="Candidates in Jev’s order").get_by_role("link")
    expect(offered).to_have_text(["Release calendar", "Deploy days"])
    expect(page.get_by_text("all verify")).to_be_visible()
    screenshot(page, "judge-trace-on")

    page.goto("/console/chain/")
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_text("and the notes were intact")).to_be_visible()
    assert "judge.send" in judges_worker.output.partition("ready.")[2]
    assert "memory.file_captures" in worker.output.partition("ready.")[2]
    assert "payments" not in server.output + worker.output + judges_worker.output
