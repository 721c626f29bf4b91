"""The judge on real servers, real Celery workers and a real Redis."""

import os
import signal
from datetime import timedelta

import pytest
from django.utils import timezone
from redis import Redis

from judge import request, tasks, workers
from judge.models import JudgedRecall, OutboxItem
from tests.judge.conftest import PATIENT_MS, QUERY, decision_of, order_of, ranking_of, record_of
from tests.support.processes import children_of, eventually, is_running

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


def trial_processes(server):
    return children_of(server.popen.pid, "judge.trials")


def test_a_server_keeps_a_trial_process_only_while_there_is_a_trial(
    live, jev, opt_in, agent, notes, run_background
):
    server = live.serve(**jev.environment, **PATIENT)
    agent = agent.through(server)
    assert trial_processes(server) == []

    opt_in("trial")
    (first,) = eventually(lambda: trial_processes(server))
    assert record_of(agent.recall(query=QUERY))["disclosure"] == "answered"

    # One that hangs holds up no recall, and what dies with it is recorded as not sent.
    os.kill(first, signal.SIGSTOP)
    lost = agent.recall(query=QUERY)
    JudgedRecall.objects.update(deadline=timezone.now() - timedelta(minutes=1))
    run_background()
    assert (record_of(lost)["reason"], record_of(lost)["disclosure"]) == ("interrupted", "not_sent")
    os.kill(first, signal.SIGKILL)
    eventually(lambda: trial_processes(server) not in ([], [first]), "another process")
    assert record_of(agent.recall(query=QUERY))["disclosure"] == "answered"
    assert "trial process ended with status -9" in server.output

    opt_in("off")
    eventually(lambda: not trial_processes(server), "the process to end")
    assert len(jev.received) == 2
    assert "payments" not in server.output


@pytest.mark.parametrize("ending", ["Ctrl-C", "service manager", "crash"])
def test_the_trial_process_finishes_its_calls_and_ends_with_its_server(
    live, jev, opt_in, agent, notes, ending
):
    opt_in("trial")
    server = live.serve(**jev.environment, **PATIENT)
    jev.hang()
    reply = agent.through(server).recall(query=QUERY)
    eventually(lambda: jev.received)
    (child,) = trial_processes(server)

    if ending == "crash":
        server.popen.kill()
        server.popen.wait()
    else:
        os.killpg(server.popen.pid, signal.SIGINT if ending == "Ctrl-C" else signal.SIGTERM)
    jev.released.set()

    assert record_of(reply)["disclosure"] == "answered"
    eventually(lambda: not is_running(child), "the process to end")
    assert "Traceback" not in server.output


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
    assert JudgedRecall.objects.filter(mode="trial", reason="no_broker").count() == len(trials)
    assert jev.received == []
