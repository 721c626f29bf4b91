"""Judged recalls through the API, each with a count of what the fake received."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import timedelta

from django.core.management import call_command
from django.db import OperationalError, connection
from django.utils import timezone

from audit import chain
from audit.models import Entry
from heartwood.classification import Level
from judge.calls import breaker, outbox, request
from judge.egress import scanner
from judge.models import JudgedRecall, OutboxItem, Service
from tests.judge.conftest import QUERY, decision_of, order_of, ranking_of, record_of, rows_of
from tests.judge.samples import GITHUB_TOKEN, REVEALED_BY_SCRUBBING
from tests.memory.conflicts.facts import ASKED, NEW, OLD, remember
from tests.support.jev import MODEL, FakeJev
from tests.support.processes import eventually


def judge_rows():
    return Entry.objects.filter(event__in=["judge.prepared", "judge.recorded"])


def test_a_recall_that_the_judge_does_not_apply_to_leaves_no_judge_row(
    jev, opt_in, agent, notes, outsider, run_background
):
    reply = agent.recall(query=QUERY)
    assert (ranking_of(reply), decision_of(reply)) == (("local", "not_opted_in"), None)
    assert order_of(reply) == notes.local_order

    opt_in("on")
    assert agent.search(query=QUERY)["results"]
    assert agent.recall(query="Zebra migration in Botswana")["ranker_reason"] == "no_candidates"
    closest = agent.recall(query="Zebra migration in Botswana", on_missing="closest")
    assert ranking_of(closest) == ("local", "no_candidates")
    stranger = outsider.agent()
    stranger.create_note(body="We deploy the payments service on Fridays.")
    assert ranking_of(stranger.recall(query=QUERY)) == ("local", "not_opted_in")

    opt_in("off")
    assert ranking_of(agent.recall(query=QUERY)) == ("local", "not_opted_in")
    run_background()
    assert jev.received == []
    assert not judge_rows().exists()


def test_a_fact_that_is_only_brought_along_is_not_sent(jev, opt_in, agent, team):
    old, new = (remember(agent, fact, space="team") for fact in (OLD, NEW))
    opt_in("on")
    reply = agent.recall(query=ASKED)

    assert (order_of(reply), reply["ranker_reason"]) == ([old, new], None)
    assert [each.memories for each in jev.received] == [[OLD]]


def test_on_uses_jevs_order_and_records_what_left(jev, opt_in, agent, notes, acme):
    policy = opt_in("on")
    reply = agent.recall(query=QUERY)

    assert ranking_of(reply) == ("jev", None)
    assert order_of(reply) == [notes.jevs_best, notes.local_best]
    (received,) = jev.received
    assert received.query == QUERY
    assert received.memories == [
        "We deploy the payments service on Tuesdays.",
        "The definitive calendar has payments deploys on Thursday. Ask [EMAIL].",
    ]
    assert notes.local_best.encode() not in received.body

    record = record_of(reply)
    seal = request.seal(acme.id, received.body)
    first, second = record.pop("candidates")
    assert [first["note_id"], second["note_id"]] == notes.local_order
    assert first["local_score"] > second["local_score"]
    assert first["probability"] < second["probability"] == 990_000
    assert record.pop("timings_ms").keys() == {"check", "call", "total"}
    assert record == {
        "decision_id": decision_of(reply),
        "recall_id": reply["recall_id"],
        "ranker": "jev",
        "ranker_reason": None,
        "scores_used": True,
        "mode": "on",
        "policy": {
            "id": str(policy.version_id),
            "version": 1,
            "mode": "on",
            "ceiling": "internal",
            "destination": jev.url,
        },
        "egress": "allowed",
        "findings": {"email": 1},
        "blocking_notes": [],
        "query_blocks": False,
        "reason": None,
        "detail": None,
        "disclosure": "answered",
        "send_attempted": True,
        "model_requested": "jev-1.14.0",
        "model_answered": MODEL,
        "request_id": "req_1",
        "http_status": 200,
        "request_hash": seal.hash,
        "hash_key_id": seal.key_id,
        "tokens": {"input": len(received.body) // 4, "output": 2},
    }
    assert not OutboxItem.objects.exists()
    assert order_of(agent.recall(query=QUERY, top_k=1)) == [notes.jevs_best]


def test_only_the_best_twenty_eligible_notes_leave(jev, opt_in, agent, teammate, run_background):
    text = "We deploy the payments service in region"
    agent.create_notes(notes=[{"body": f"{text} {number}."} for number in range(25)])
    agent.create_note(body=f"{text} FILTERED.", kind="episodic", personal_data=True)
    teammate.agent().create_note(body=f"{text} FOREIGN.")
    run_background()
    local_order = order_of(agent.recall(query=QUERY, kind="semantic", top_k=30))

    opt_in("on")
    reply = agent.recall(query=QUERY, kind="semantic", top_k=30)
    (received,) = jev.received
    assert len(received.memories) == 20
    assert b"FILTERED" not in received.body
    assert b"FOREIGN" not in received.body
    # The fake gives them all one probability, and ties keep their local order.
    assert (len(local_order), order_of(reply)) == (25, local_order)


def test_a_trial_sends_the_same_bytes_after_its_row_and_makes_nobody_wait(
    jev, opt_in, agent, notes
):
    opt_in("on")
    agent.recall(query=QUERY)
    opt_in("trial")
    jev.hang()

    reply = agent.recall(query=QUERY)
    assert (ranking_of(reply), order_of(reply)) == (("local", "trial"), notes.local_order)
    eventually(lambda: len(jev.received) == 2)
    assert jev.received[0].body == jev.received[1].body
    assert rows_of(reply, "judge.prepared").exists()
    assert not rows_of(reply, "judge.recorded").exists()
    assert not OutboxItem.objects.exists()

    jev.released.set()
    record = record_of(reply)
    assert (record["ranker"], record["scores_used"], record["mode"]) == ("local", True, "trial")
    assert record["candidates"][1]["probability"] == 990_000
    assert JudgedRecall.objects.get(id=decision_of(reply)).top_changed


def test_each_hold_back_reason_sends_nothing(jev, opt_in, owner, notes, run_background):
    owner.membership.clearance = Level.CONFIDENTIAL
    owner.membership.save()
    agent = owner.agent(clearance=Level.CONFIDENTIAL)
    body = "We deploy the payments service"
    cases = {
        "over_ceiling": {"body": f"{body} quietly.", "classification": "confidential"},
        "personal_data": {"body": f"{body} when Dana is back.", "personal_data": True},
        "secret": {"body": f"{body} with {GITHUB_TOKEN}"},
        "still_sensitive": {"body": f"{body} for {REVEALED_BY_SCRUBBING}"},
    }
    for reason, note in cases.items():
        note_id = agent.create_note(**note)["note_id"]
        run_background()
        for mode, told in [("on", "held_back"), ("trial", "trial")]:
            opt_in(mode)
            reply = agent.recall(query=QUERY)
            record = record_of(reply)
            assert ranking_of(reply) == ("local", told)
            assert order_of(reply) == [each["note_id"] for each in record["candidates"]]
            assert (record["egress"], record["reason"]) == ("held_back", reason)
            assert (record["request_hash"], record["disclosure"]) == (None, "not_sent")
            assert record["blocking_notes"] == [note_id]
        agent.delete_note(note_id=note_id)
    assert jev.received == []

    opt_in("on", Level.CONFIDENTIAL)
    agent.create_note(**cases["over_ceiling"])
    assert ranking_of(agent.recall(query=QUERY)) == ("jev", None)


def test_a_new_host_or_a_broken_scanner_refuses_egress(
    jev, opt_in, agent, notes, settings, monkeypatch
):
    def refusal():
        reply = agent.recall(query=QUERY)
        record = record_of(reply)
        assert ranking_of(reply) == ("local", "held_back")
        return record["reason"], record["detail"], record["request_hash"]

    opt_in("on")
    with FakeJev() as new_host:
        settings.TYPESAFE_BASE_URL = new_host.url
        assert refusal() == ("egress_refused", "other_host", None)
        assert new_host.received == []

        assert opt_in("on").version == 2
        assert ranking_of(agent.recall(query=QUERY)) == ("jev", None)

        broken = Future()
        broken.set_exception(RuntimeError())
        monkeypatch.setattr(scanner, "warm", lambda: broken)
        assert refusal() == ("egress_refused", "check_failed", None)
    assert (len(jev.received), len(new_host.received)) == (0, 1)


def test_a_hold_stops_a_prepared_request(jev, opt_in, agent, notes):
    opt_in("on")
    call_command("set_judge", "--hold")
    held = agent.recall(query=QUERY)
    assert ranking_of(held) == ("local", "operator_hold")
    assert jev.received == []

    call_command("set_judge", "--release")
    sent = agent.recall(query=QUERY)
    record = record_of(held)
    assert (record["reason"], record["send_attempted"]) == ("operator_hold", False)
    assert record["request_hash"] == record_of(sent)["request_hash"]
    assert len(jev.received) == 1


def test_each_failure_falls_back_after_one_send_and_leaks_no_words(
    jev, opt_in, agent, notes, settings, caplog
):
    caplog.set_level(logging.DEBUG)
    opt_in("on")
    cases = [
        (lambda: jev.refuse(500), "error", "http_error"),
        (lambda: jev.refuse(429), "rate_limited", "rate_limited"),
        (lambda: jev.send(QUERY.encode()), "error", "malformed_answer"),
        (jev.hang_up, "error", "connection_failed"),
        (jev.hang, "timeout", "timeout"),
        (jev.drip, "timeout", "timeout"),
    ]
    for sends, (misbehave, told, reason) in enumerate(cases, start=1):
        Service.objects.all().delete()
        if told == "timeout":
            settings.JUDGE_DEADLINE_MS = 1500
        misbehave()
        reply = agent.recall(query=QUERY)
        record = record_of(reply)
        assert (ranking_of(reply), order_of(reply)) == (("local", told), notes.local_order)
        assert (record["reason"], record["disclosure"]) == (reason, "possibly_sent")
        assert (record["ranker"], record["scores_used"]) == ("local", False)
        assert len(jev.received) == sends

    kept = caplog.text + "".join(Entry.objects.values_list("row", flat=True))
    for word in ("payments", "Tuesdays", "dana@"):
        assert word not in kept


def test_without_a_key_nothing_is_sent(jev, opt_in, agent, notes, settings, client):
    opt_in("on")
    assert client.get("/healthz").json()["checks"]["judge"] == "ok"
    settings.TYPESAFE_API_KEY = ""
    reply = agent.recall(query=QUERY)
    assert (ranking_of(reply), record_of(reply)["reason"]) == (("local", "error"), "no_key")
    assert jev.received == []
    assert not OutboxItem.objects.exists()
    assert client.get("/healthz").json()["checks"]["judge"] == "degraded"


def test_retry_after_is_respected(jev, opt_in, agent, notes):
    opt_in("on")
    jev.refuse(429, {"Retry-After": 600})
    agent.recall(query=QUERY)
    jev.answer()

    reply = agent.recall(query=QUERY)
    assert ranking_of(reply) == ("local", "rate_limited")
    assert (record_of(reply)["disclosure"], len(jev.received)) == ("not_sent", 1)
    assert breaker.state().retry_at > timezone.now() + timedelta(seconds=500)

    Service.objects.update(retry_at=timezone.now())
    assert ranking_of(agent.recall(query=QUERY)) == ("jev", None)


def test_calls_pause_while_the_service_keeps_failing(jev, opt_in, agent, notes, monkeypatch):
    def reasons(recalls):
        return [record_of(agent.recall(query=QUERY))["reason"] for _ in range(recalls)]

    monkeypatch.setattr(breaker, "FIRST_PAUSE_SECONDS", breaker.LONGEST_PAUSE_SECONDS)
    opt_in("on")
    jev.refuse(529)
    assert reasons(7) == ["http_error"] * 5 + ["paused"] * 2

    Service.objects.update(paused_until=timezone.now())
    assert reasons(2) == ["http_error", "paused"]
    assert len(jev.received) == 6

    Service.objects.update(paused_until=timezone.now())
    jev.answer()
    assert reasons(1) == [None]
    jev.refuse(529)
    assert reasons(2) == ["http_error"] * 2


def test_no_chain_row_means_no_send_and_the_recall_still_answers(
    jev, opt_in, agent, notes, monkeypatch, run_background
):
    def append_unless_judges(happenings):
        if any(each.event.name.startswith("judge.") for each in happenings):
            raise OperationalError
        return append(happenings)

    opt_in("on")
    monkeypatch.setattr(outbox, "GRACE", timedelta(0))
    append = chain.append_all
    monkeypatch.setattr(chain, "append_all", append_unless_judges)
    reply = agent.recall(query=QUERY)
    assert (ranking_of(reply), order_of(reply)) == (("local", "error"), notes.local_order)
    assert not OutboxItem.objects.exists()

    monkeypatch.setattr(chain, "append_all", append)
    run_background()
    record = record_of(reply)
    assert (record["ranker_reason"], record["disclosure"]) == ("error", "not_sent")
    assert jev.received == []


def test_recalls_at_once_each_get_their_own_answer(jev, opt_in, agent, notes, acme):
    def recall(number):
        try:
            return agent.recall(query=f"{QUERY} {'Please. ' * number}")
        finally:
            connection.close()

    opt_in("on")
    with ThreadPoolExecutor(8) as threads:
        replies = list(threads.map(recall, range(8)))
    assert {ranking_of(reply) for reply in replies} == {("jev", None)}
    hashes = sorted(request.seal(acme.id, each.body).hash for each in jev.received)
    assert sorted(record_of(reply)["request_hash"] for reply in replies) == hashes
    assert len(set(hashes)) == 8


def test_a_long_note_is_judged_by_its_best_passage(jev, opt_in, agent, run_background):
    filler = "The garden needs water in summer, and the hedge is cut twice a year. " * 200
    agent.create_note(title="Handbook", body=f"{filler}\n\nWe deploy payments on Tuesdays.")
    run_background()
    opt_in("on")
    agent.recall(query=QUERY)
    ((memory,),) = [received.memories for received in jev.received]
    assert memory.startswith("Handbook\n")
    assert memory.endswith("We deploy payments on Tuesdays.")


def test_a_passage_far_below_its_heading_is_sent_too(jev, opt_in, agent, run_background):
    filler = "The garden needs water in summer, and the hedge is cut twice a year.\n\n" * 40
    agent.create_note(
        title="Handbook", body=f"## Habits\n\n{filler}We deploy payments on Tuesdays."
    )
    run_background()
    opt_in("on")
    assert ranking_of(agent.recall(query=QUERY)) == ("jev", None)
    ((memory,),) = [received.memories for received in jev.received]
    assert memory.endswith("We deploy payments on Tuesdays.")
