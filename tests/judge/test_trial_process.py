"""A server's handle on a trial process that has hung."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.utils import timezone

from judge.models import JudgedRecall, Policy
from judge.preparing import Case
from judge.trials import process
from tests.support.processes import children_of, eventually

pytestmark = pytest.mark.any_database


def more_than_a_pipe_holds():
    judged = JudgedRecall(deadline=timezone.now())
    return [Case(judged=judged, policy=Policy(), query="x" * 2**21, candidates=[])]


def children():
    return children_of(os.getpid(), "judge.trials")


@pytest.fixture
def hung():
    trials = process.TrialProcess()
    trials.start()
    (child,) = children()
    os.kill(child, signal.SIGSTOP)
    yield trials
    trials.close(0)


def test_it_is_replaced(hung, monkeypatch, caplog):
    first = children()
    monkeypatch.setattr(process, "HUNG_SECONDS", 0.1)
    with pytest.raises(BrokenPipeError):
        hung.run(more_than_a_pipe_holds())
    assert "took too long" in caplog.text
    eventually(lambda: hung.start() or children() not in ([], first), "another process")


def test_closing_frees_the_feeder_and_starts_no_other(hung):
    with ThreadPoolExecutor(1) as feeder:
        for _ in range(3):
            feeder.submit(hung.run, more_than_a_pipe_holds())
        hung.close(0.1)
    hung.start()
    assert children() == []


def test_closing_also_ends_one_that_was_still_finishing(hung):
    with ThreadPoolExecutor(1) as thread:
        thread.submit(hung.stop, 600)
        eventually(lambda: hung.start() or len(children()) == 2, "a second process")
        hung.close(0.1)
        assert children() == []
