"""The reader's review of doubtful calls, in the background."""

from datetime import timedelta
from itertools import count, islice

import pytest
from django.db.models import F

from audit.models import Entry
from audit.models.retrieval import BlindSpot, Line
from memory.recall import pipeline
from memory.retrieval_audit import allowance, reviews
from memory.retrieval_audit.allowance import Allowance
from tests.memory.retrieval_audit.support import AUDIT, file_and_expire
from tests.support.documents import ITS_ANSWER, NEAR_MISS, store_documents
from tests.support.replies import ids, write

# A quick call takes the documents for an answer to this.
DECEPTIVE = "How much do the TLS certificates cost?"


@pytest.fixture
def deceived(agent, settings):
    """Asks on a server that has no reader, so that only the second look can tell."""
    store_documents(agent)

    def ask():
        name, settings.READER_MODEL = settings.READER_MODEL, "off"
        assert agent.recall(query=DECEPTIVE)["support"] == "strong"
        settings.READER_MODEL = name

    return ask


def test_it_lowers_a_strong_call_that_nothing_answers(owner, deceived, run_background, monkeypatch):
    deceived()
    deceived()
    file_and_expire()
    assert owner.console().get(AUDIT).context["chart"].answered_percent == 100
    rows = Entry.objects.count()
    monkeypatch.delattr(pipeline, "judge")

    run_background()

    page = owner.console().get(AUDIT)
    assert (page.context["chart"].answered_percent, page.context["chart"].weak) == (0, 2)
    assert [row.cause for row in page.context["open_spots"]] == ["weak"]
    assert "support strong, but on a second look nothing seems to answer" in page.text
    assert (Line.objects.count(), Entry.objects.count()) == (2, rows)


def test_it_names_a_better_note_below_the_cut(owner, agent, run_background):
    decoy = write(agent, "Long backups kept failing, and long backups kept the disks busy.")
    write(agent, "Backups are retained for 35 days.", title="Retention")
    for _ in range(2):
        assert ids(agent.recall(query="How long are backups kept?", top_k=1)) == [decoy]
    run_background()

    page = owner.console().get(AUDIT)
    assert "Retention</a>" in page.text
    assert "better, but cut: below top-1" in page.text


def test_it_looks_at_the_notes_as_they_were_and_as_the_token_may_read_them(
    owner, team, run_background
):
    narrow = owner.agent(space_slugs=["team"])
    notes = store_documents(narrow, space="team")
    write(owner.agent(), ITS_ANSWER)
    narrow.recall(query=NEAR_MISS)
    write(narrow, ITS_ANSWER, space="team")
    assert Line.objects.count() == 0

    run_background()

    line = Line.objects.get()
    assert (line.verdict, line.review_due) == ("weak", False)
    assert line.lead["note_id"] in notes.values()


def test_a_line_that_waited_too_long_keeps_its_first_verdict(deceived, run_background):
    deceived()
    file_and_expire()
    Line.objects.update(time=F("time") - timedelta(hours=2))
    run_background()
    assert list(Line.objects.values_list("verdict", "review_due")) == [("answered", False)]
    assert not BlindSpot.objects.exists()


def test_a_busy_member_cannot_use_up_the_reviews(agent, outsider, monkeypatch):
    quiet = outsider.agent()
    for caller, calls in ((agent, 6), (quiet, 1)):
        store_documents(caller)
        for _ in range(calls):
            caller.recall(query=NEAR_MISS)
    file_and_expire()
    assert Line.objects.filter(review_due=True).count() == 7
    monkeypatch.setattr(reviews.ALLOWANCE, "ration", lambda jobs: islice(jobs, 2))

    reviews.review_due()

    waiting = Line.objects.filter(review_due=True)
    assert [line.trail.owner.username for line in waiting] == ["owner"] * 5


@pytest.mark.parametrize(("waiting", "seconds"), [(0, 3 + 50), (3, (3 + 50) / 20)])
def test_an_allowance_keeps_to_its_share_and_to_far_less_while_calls_come(
    agent, monkeypatch, waiting, seconds
):
    class Clock:
        now = worked = 0.0

    for _ in range(waiting):
        agent.recall(query="anything")
    monkeypatch.setattr(allowance, "time", clock := Clock())
    clock.monotonic, clock.thread_time = lambda: clock.now, lambda: clock.worked
    share = Allowance(share=0.5, saved_seconds=3)

    while clock.now < 100:
        for _ in share.ration(count()):
            clock.now, clock.worked = clock.now + 0.1, clock.worked + 0.1
        clock.now += 0.5

    assert clock.worked == pytest.approx(seconds, rel=0.05)
