"""One organization's backlog does not hold up another's background work."""

import threading
from itertools import islice
from uuid import UUID, uuid4

import pytest

from audit.models.retrieval import BlindSpot, Capture, Line
from heartwood import background
from memory import tasks
from memory.index import vectors
from memory.index.backlog import embed_backlog
from memory.index.embedder import current_embedder
from memory.inspector.checks import run_stale_checks, save_check
from memory.models import RecallCheck
from memory.recall.question import Question
from memory.retrieval_audit import filing, spot_checks
from tests.support.replies import write

QUESTION = "Who approves purchase orders?"
ANSWER = "Purchase orders are approved by the head of finance."


@pytest.fixture
def other(outsider):
    return outsider.agent()


def check_of(person, note_id):
    question, needed = Question(query=QUESTION), [UUID(note_id)]
    return save_check(
        membership=person.membership, token=None, question=question, needed_ids=needed
    )


def test_checks_run_in_turn_and_one_that_waits_is_not_called_passing(owner, agent, outsider, other):
    copy = check_of(owner, write(agent, ANSWER))
    for _ in range(30):
        copy.id = uuid4()
        copy.save(force_insert=True)
    check = check_of(outsider, needed := write(other, ANSWER))
    assert ">Passing</span>" in outsider.console().get("/console/checks/").text
    write(agent, "Something changed.")
    other.delete_note(note_id=needed)

    page = outsider.console().get("/console/checks/").text
    first_two = {run.check.id: run.check.state for run in islice(run_stale_checks(), 2)}

    assert "Waiting to run again" in page
    assert ">Passing</span>" not in page
    assert first_two[check.id] == "failing"


def test_a_backlog_of_checks_ends_its_turn_so_that_others_can_join(owner, agent, monkeypatch):
    monkeypatch.setattr(tasks, "CHECKS_TURN_SECONDS", 0)
    copy = check_of(owner, needed := write(agent, ANSWER))
    for _ in range(5):
        copy.id = uuid4()
        copy.save(force_insert=True)
    agent.delete_note(note_id=needed)

    assert tasks.run_recall_checks.drain() is background.MORE
    assert RecallCheck.objects.filter(ran_at__gt=copy.ran_at).count() == 1


def test_blind_spots_are_checked_in_turn(agent, other, run_background, monkeypatch):
    for asker in (agent, other):
        asker.recall(query=QUESTION)
        asker.recall(query=QUESTION)
    run_background()
    copy = BlindSpot.objects.get(trail__organization__slug="acme")
    for _ in range(30):
        copy.id, copy.checked_at, copy.checked_version = uuid4(), None, 10**6
        copy.save(force_insert=True)
    write(other, ANSWER)

    monkeypatch.setattr(spot_checks, "SPOTS_A_TURN", 2)
    spot_checks.recheck_due()

    assert BlindSpot.objects.get(trail__organization__slug="globex").status == "resolved"


def test_captures_are_filed_in_turn(agent, other, monkeypatch):
    for asker in [agent] * 6 + [other]:
        asker.recall(query=QUESTION)

    monkeypatch.setattr(filing, "BATCH", 2)
    filing.file_batch()

    assert Line.objects.filter(trail__organization__slug="globex").count() == 1
    assert Capture.objects.count() == 5


@pytest.mark.parametrize("batches_before", [0, 1])
def test_embedding_goes_in_turn_also_for_one_who_comes_late(
    agent, other, monkeypatch, batches_before
):
    monkeypatch.setattr(vectors, "BATCH", 2)
    agent.create_notes(notes=[{"body": f"Row {number}"} for number in range(40)])
    batches = embed_backlog(current_embedder())
    list(islice(batches, batches_before))
    other.create_notes(notes=[{"body": ANSWER}])

    list(islice(batches, 2))

    assert other.whoami()["pending_embeddings"] == 0
    assert agent.whoami()["pending_embeddings"] > 30
    list(batches)
    assert agent.whoami()["pending_embeddings"] == 0


@pytest.mark.any_database
def test_wake_ups_for_a_running_sweep_take_no_thread_and_are_not_lost():
    entered, may_end, runs = threading.Event(), threading.Event(), []

    def drain():
        runs.append(1)
        entered.set()
        may_end.wait(90)

    sweep = background.Sweep(drain, name="tests.slow", every=60, gap=0, at_once=1)
    first = threading.Thread(target=sweep._task)
    first.start()
    entered.wait(90)
    for _ in range(5):
        sweep._task()
    may_end.set()
    first.join()
    del background.app.tasks["tests.slow"]

    assert runs == [1]
    assert sweep._woken.is_set()
