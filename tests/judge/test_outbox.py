"""What can happen between the moment a request is prepared and the moment a worker takes it."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from heartwood.classification import Level
from judge import records, tasks, trials
from judge.calls import breaker, dispatch, outbox
from judge.models import JudgedRecall, OutboxItem
from memory.text.mentions import mentions_of
from tests.audit.chain.chains import set_column, unloadable_columns
from tests.judge.conftest import QUERY, decision_of, record_of, rows_of
from tests.support.jev import FakeJev


@pytest.fixture
def queue(opt_in, agent, notes, monkeypatch):
    """Makes a trial recall whose request stays in the outbox until the test delivers its task."""
    monkeypatch.setattr(dispatch, "_deliver", lambda batch: None)

    def recall(query=QUERY):
        opt_in("trial")
        reply = agent.recall(query=query)
        trials.finish(90)
        assert OutboxItem.objects.filter(pk=decision_of(reply)).exists()
        return reply

    return recall


def deliver(reply):
    tasks.send(decision_of(reply))
    record = record_of(reply)
    assert not OutboxItem.objects.filter(pk=decision_of(reply)).exists()
    return record["reason"], record["detail"]


def test_a_task_delivered_many_times_sends_once(jev, queue):
    def run(_):
        tasks.send(decision_of(reply))
        connection.close()

    reply = queue()
    body = bytes(OutboxItem.objects.get().body)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(run, range(4)))
    assert deliver(reply) == (None, None)
    tasks.send(str(uuid.uuid4()))
    assert [each.body for each in jev.received] == [body]


def test_an_agent_sees_the_record_so_far_with_only_readable_notes(queue, notes, acme, outsider):
    def seen(organization=acme):
        return records.record_for_recall(
            organization_id=organization.id,
            recall_id=uuid.UUID(reply["recall_id"]),
            readable={uuid.UUID(notes.jevs_best)},
        )

    reply = queue()
    assert (seen()["pending"], seen()["candidates"][0]["probability"]) == (True, None)
    deliver(reply)
    assert (seen()["pending"], seen()["candidates"][0]["probability"]) == (False, 0.99)
    assert notes.local_best not in str(seen())
    assert seen(outsider.organization) is None


def test_the_worker_checks_everything_again(jev, queue, opt_in, settings):
    reply = queue()
    opt_in("off")
    assert deliver(reply) == ("opted_out", None)

    reply = queue()
    breaker.set_hold(held=True)
    assert deliver(reply) == ("operator_hold", None)
    breaker.set_hold(held=False)

    reply = queue()
    JudgedRecall.objects.update(deadline=timezone.now())
    assert deliver(reply) == ("no_worker", None)

    reply = queue()
    with FakeJev() as other_host:
        settings.TYPESAFE_BASE_URL = other_host.url
        assert deliver(reply) == ("egress_refused", "other_host")
    settings.TYPESAFE_BASE_URL = jev.url

    reply = queue()
    opt_in("trial", Level.PUBLIC)
    assert deliver(reply) == ("egress_refused", "policy_changed")
    assert jev.received == other_host.received == []


def test_the_sweep_wipes_and_records_what_expired(jev, queue, run_background):
    expired, fresh = queue(), queue()
    JudgedRecall.objects.filter(id=decision_of(expired)).update(
        deadline=timezone.now() - timedelta(minutes=1)
    )
    run_background()

    assert [str(item.pk) for item in OutboxItem.objects.all()] == [decision_of(fresh)]
    record = record_of(expired)
    assert (record["reason"], record["send_attempted"]) == ("no_worker", False)
    tasks.send(decision_of(expired))
    assert jev.received == []


def test_a_damaged_row_holds_up_no_other_record(queue, acme, caplog):
    damaged = queue()
    row = rows_of(damaged, "judge.prepared").get()
    damages = [("row", "'{}'"), *unloadable_columns()]

    for (column, value), sound in [(damage, queue()) for damage in damages]:
        set_column(acme, row.seq, column, value)
        both = JudgedRecall.objects.filter(id__in=map(decision_of, [damaged, sound]))
        both.update(deadline=timezone.now() - timedelta(minutes=1))
        outbox.settle_overdue()
        assert record_of(sound)["reason"] == "no_worker"
        assert not OutboxItem.objects.filter(pk=decision_of(damaged)).exists()
        row.save()

    assert f"Cannot record the decision {decision_of(damaged)}" in caplog.text
    outbox.settle_overdue()
    assert record_of(damaged)["reason"] == "no_worker"


def test_erasure_wipes_the_requests_that_it_touches(jev, queue, notes, acme, owner, outsider):
    untouched = queue()
    assert not outbox.wipe(organization_id=acme.id, note_ids=[uuid.uuid4()], user_id=uuid.uuid4())
    assert not outbox.wipe(organization_id=outsider.organization.id, user_id=owner.user.id)
    assert not outbox.wipe(organization_id=acme.id, mentions=mentions_of("criteria"))
    assert deliver(untouched) == (None, None)

    for selector in [
        {"note_ids": [uuid.UUID(notes.jevs_best)]},
        {"user_id": owner.user.id},
        {"mentions": mentions_of("JÖRG")},
        {"mentions": mentions_of("jorg weiss")},
        {"mentions": mentions_of("definitive calendar")},
    ]:
        reply = queue(f"{QUERY} Jörg-Weiß asks.")
        assert outbox.wipe(organization_id=acme.id, **selector) == 1
        assert deliver(reply) == ("erased", None)
    assert len(jev.received) == 1
