"""What can happen between a trial's recall and its egress check, and to trials in batches."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import OperationalError, connection
from django.utils import timezone

from audit import chain
from audit.models import Entry
from heartwood.actor import Actor
from heartwood.classification import Level
from heartwood.db import sql
from judge import tasks, trials
from judge.calls import breaker, dispatch, outbox, prepare, request
from judge.models import JudgedRecall, Mode, OutboxItem, Service
from judge.policies import set_policy
from judge.trials import run as run_trials
from tests.judge.conftest import QUERY, decision_of, order_of, ranking_of, record_of, rows_of
from tests.judge.samples import GITHUB_TOKEN
from tests.judge.test_pages import trace_of, words
from tests.support.jev import answer_to


@pytest.fixture
def held(opt_in, notes, monkeypatch):
    """Starts a trial. Returns a function that gives the cases so far, which nothing has run."""
    cases = []
    opt_in("trial")
    monkeypatch.setattr(trials, "run", cases.extend)

    def take():
        trials.finish(90)
        taken, cases[:] = cases[:], []
        return taken

    return take


def pass_the_deadlines():
    JudgedRecall.objects.update(deadline=timezone.now() - timedelta(minutes=1))


def ending_of(reply):
    record = record_of(reply)
    return record["egress"], record["reason"], record["disclosure"]


def test_before_its_check_a_trial_can_be_traced_and_has_stored_no_words(held, agent, org_admin):
    reply = agent.recall(query=f"{QUERY} {GITHUB_TOKEN}")

    judge = agent.explain_recall(recall_id=reply["recall_id"])["judge"]
    assert (judge["pending"], judge["egress"], judge["request_hash"]) == (True, "unchecked", None)
    page = words(org_admin.console().get(trace_of(decision_of(reply))))
    assert "waiting for its egress check" in page
    assert "all verify" in page
    stored = str(list(JudgedRecall.objects.values()))
    assert order_of(reply)[0] in stored
    assert not any(word in stored for word in ("payments", "Tuesdays", GITHUB_TOKEN))
    assert not OutboxItem.objects.exists()


def test_a_trial_notices_what_changed_before_its_check(jev, held, opt_in, agent, notes, acme):
    reply = agent.recall(query=QUERY)
    outbox.wipe(organization_id=acme.id, note_ids=[uuid.UUID(notes.jevs_best)])
    run_trials(held())
    assert (record_of(reply)["reason"], record_of(reply)["request_hash"]) == ("erased", None)

    reply = agent.recall(query=QUERY)
    opt_in("trial", Level.PUBLIC)
    run_trials(held())
    record = record_of(reply)
    assert (record["detail"], record["request_hash"]) == ("policy_changed", None)

    opt_in("trial", Level.INTERNAL)
    reply = agent.recall(query=QUERY)
    opt_in("off")
    run_trials(held())
    assert (record_of(reply)["reason"], record_of(reply)["request_hash"]) == ("opted_out", None)
    assert jev.received == []


def test_a_trial_that_its_batch_makes_late_gets_no_request(jev, held, agent, monkeypatch):
    def decide_slowly(policy, query, *rest):
        if "Slow" in query:
            cases[0].judged.deadline = timezone.now()
        return decide(policy, query, *rest)

    late, slow = agent.recall(query=QUERY), agent.recall(query=f"{QUERY} Slow")
    cases, decide = held(), prepare.decide
    monkeypatch.setattr(prepare, "decide", decide_slowly)
    run_trials(cases)
    assert (record_of(late)["detail"], record_of(late)["request_hash"]) == ("check_too_slow", None)
    assert record_of(slow)["disclosure"] == "answered"
    assert len(jev.received) == 1


def test_a_lost_trial_is_recorded_once_and_never_sent(
    jev, held, agent, notes, org_admin, run_background
):
    reply = agent.recall(query=QUERY)
    pass_the_deadlines()
    run_background()
    run_trials(held())

    assert ending_of(reply) == ("unchecked", "interrupted", "not_sent")
    assert [each["note_id"] for each in record_of(reply)["candidates"]] == notes.local_order
    assert not rows_of(reply, "judge.prepared").exists()
    page = words(org_admin.console().get(trace_of(decision_of(reply))))
    assert "never checked" in page
    assert "Found" not in page
    assert (jev.received, breaker.state().failures) == ([], 0)


def test_a_trial_with_no_room_to_wait_is_recorded_as_not_sent(
    jev, held, agent, monkeypatch, run_background
):
    monkeypatch.setattr(outbox, "GRACE", timedelta(0))
    monkeypatch.setattr(trials, "MAX_WAITING_CHARACTERS", 0)
    reply = agent.recall(query=QUERY)
    run_background()
    assert ending_of(reply) == ("unchecked", "overloaded", "not_sent")
    assert (held(), jev.received) == ([], [])


def test_trials_give_their_room_back_even_if_their_check_fails(held, agent, monkeypatch):
    def fail(cases):
        raise OSError

    monkeypatch.setattr(trials, "MAX_WAITING_CHARACTERS", trials.CHARACTERS_A_TRIAL + 1000)
    with monkeypatch.context() as broken:
        broken.setattr(trials, "run", fail)
        assert ranking_of(agent.recall(query=QUERY)) == ("local", "trial")
        assert held() == []
    for _ in range(2):
        agent.recall(query=QUERY)
        assert len(held()) == 1


def test_a_recall_that_fails_starts_no_trial(held, agent, monkeypatch):
    def fail(*_, **__):
        raise OperationalError

    monkeypatch.setattr(chain, "append", fail)
    assert agent.refused("recall", query=QUERY).status == 503
    assert (held(), JudgedRecall.objects.count()) == ([], 0)


def test_a_trial_that_cannot_be_stored_does_not_fail_its_recall(held, agent, notes, monkeypatch):
    def insert_unless_judged(*rows):
        if isinstance(rows[0], JudgedRecall):
            sql.run("INSERT INTO no_such_table VALUES (1)", [])
        insert(*rows)

    insert = sql.insert
    monkeypatch.setattr(sql, "insert", insert_unless_judged)
    reply = agent.recall(query=QUERY)
    assert (ranking_of(reply), order_of(reply)) == (("local", "error"), notes.local_order)
    assert (decision_of(reply), held()) == (None, [])
    assert Entry.objects.get(ref=reply["recall_id"]).content["data"]["decision_id"] is None


def test_each_trial_in_a_batch_has_its_own_ending(jev, held, agent, acme, outsider, run_background):
    def by_query(handler, received):
        if "Refuse" in received.query:
            handler.reply(500, b"{}")
            return
        if "Hang" in received.query:
            jev.released.wait()
        handler.reply(200, json.dumps(answer_to(received)).encode())

    globex, stranger = outsider.organization, outsider.agent()
    stranger.create_note(body="We deploy the payments service on Fridays.")
    set_policy(actor=Actor.operator(globex.id), organization_id=globex.id, mode=Mode.TRIAL)
    jev.behave = by_query
    hanging, refused, secret = (
        agent.recall(query=f"{QUERY} {word}") for word in ["Hang", "Refuse", GITHUB_TOKEN]
    )
    foreign = stranger.recall(query=QUERY)
    queries = [f"{QUERY} {number}" for number in range(outbox.BATCH + 2)]
    plain = {query: agent.recall(query=query) for query in queries}
    run_trials(held())

    assert ending_of(secret) == ("held_back", "secret", "not_sent")
    assert ending_of(refused) == ("allowed", "http_error", "possibly_sent")
    assert {ending_of(each) for each in [foreign, *plain.values()]} == {
        ("allowed", None, "answered")
    }
    assert not rows_of(hanging, "judge.recorded").exists()
    jev.released.set()
    assert ending_of(hanging) == ("allowed", None, "answered")

    bodies = {each.query: each.body for each in jev.received}
    assert len(jev.received) == len(bodies) == len(plain) + 3
    for query, reply in plain.items():
        assert record_of(reply)["request_hash"] == request.seal(acme.id, bodies[query]).hash
    assert record_of(foreign)["request_hash"] == request.seal(globex.id, bodies[QUERY]).hash
    assert {row.log_id for row in Entry.objects.filter(ref=decision_of(foreign))} == {globex.id}
    call_command("verify_chain")


def test_overlapping_batches_and_an_erasure_send_and_record_each_once(
    jev, held, agent, acme, monkeypatch
):
    def deliver(decision_ids):
        tasks.send(*decision_ids)
        connection.close()

    monkeypatch.setattr(dispatch, "_deliver", lambda batch: None)
    erased = agent.recall(query=f"{QUERY} Zoe asks.")
    replies = [agent.recall(query=f"{QUERY} {number}") for number in range(9)]
    run_trials(held())
    outbox.wipe(organization_id=acme.id, mentions=lambda text: "Zoe" in text)

    ids = [decision_of(each) for each in [erased, *replies]]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(deliver, [ids, ids[::-1], ids[::2], ids[5:]]))
    assert (record_of(erased)["reason"], record_of(erased)["send_attempted"]) == ("erased", False)
    assert {record_of(each)["disclosure"] for each in replies} == {"answered"}
    assert sorted(each.query for each in jev.received) == [f"{QUERY} {n}" for n in range(9)]


def test_calls_that_fail_together_lengthen_a_pause_once(db):
    def pause_after(endings):
        Service.objects.update(paused_until=None)
        breaker.count(endings)
        until = breaker.state().paused_until
        return until and round((until - timezone.now()).total_seconds() / 5) * 5

    assert pause_after(["timeout"] * 4 + ["erased"]) is None
    assert pause_after(["timeout"] * 20) == 5
    assert pause_after(["timeout"] * 20) == 10
    assert pause_after(["timeout", None]) is None
    assert pause_after(["timeout"] * 4) is None
