"""What a reviewer is shown of a judged recall is what happened, and what was hashed."""

import json
import re
import uuid
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from audit.models import Entry
from audit.proof import rows
from heartwood.classification import Level
from judge.calls import breaker, request
from judge.models import JudgedRecall
from judge.review import trace
from tests.audit.chain.chains import failure, run, set_column, unloadable_columns
from tests.judge.conftest import QUERY, decision_of, record_of, rows_of
from tests.judge.samples import GITHUB_TOKEN
from tests.judge.test_pages import JUDGE, trace_of
from tests.support.pages import words
from tests.support.processes import eventually

LIST = f"{JUDGE}recalls/"


@pytest.fixture
def admin(org_admin):
    return org_admin.console()


@pytest.fixture
def judged(opt_in, shared_notes):
    opt_in("on")
    return shared_notes.recall(query=QUERY, top_k=1)


def section(page, start, end):
    return page.partition(start)[2].partition(end)[0]


def forge(entries, old, new):
    """Edits a row and its stored hash, which only a proof or its neighbours then give away."""
    text = entries.get().row.replace(old, new)
    entries.update(row=text, hash=rows.row_hash(text.encode()).hex())


def test_a_note_is_named_as_it_was_when_it_was_sent(opt_in, team, owner, org_admin, admin):
    agent = owner.agent(clearance=Level.INTERNAL)
    note_id = agent.create_note(title="Release calendar", body=QUERY, space="team")["note_id"]
    opt_in("on")
    url = trace_of(agent.recall(query=QUERY)["recall_id"])
    agent.edit_note(note_id=note_id, title="Salary bands", operation="append", content="Band A.")

    page = admin.get(url)
    assert "Release calendar Revision 1, edited since" in words(page)
    assert "Salary bands" not in page.text
    link = re.search(r'href="([^"]*)">Release calendar', page.text)[1]
    assert "Revision 1: Release calendar" in words(admin.get(link))

    org_admin.membership.clearance = Level.PUBLIC
    org_admin.membership.save()
    assert not re.search("Release calendar|edited since", admin.get(url).text)


def test_the_caller_got_only_its_results(judged, admin):
    page = words(admin.get(trace_of(judged["recall_id"])))

    got = section(page, "What the caller got", "Candidates in the local order")
    assert re.findall(r"[0-9a-f-]{36}", got) == [judged["results"][0]["note_id"]]
    assert "text from 4 notes" in page
    assert "The caller got 1 result in Jev’s order" in page


def test_a_recall_that_failed_after_its_request_gave_the_caller_nothing(
    opt_in, shared_notes, admin, monkeypatch
):
    def fail(*args, **kwargs):
        raise OperationalError

    opt_in("on")
    monkeypatch.setattr("memory.recall.pipeline.keep_explanation", fail)
    assert shared_notes.refused("recall", query=QUERY).status == 503

    page = words(admin.get(trace_of(JudgedRecall.objects.get().id)))
    assert "Answered." in page
    assert "No row records a reply" in page
    assert "The caller got" not in page


def test_findings_say_what_became_of_them(judged, shared_notes, admin):
    assert "Replaced email × 1" in words(admin.get(trace_of(judged["recall_id"])))
    held = shared_notes.recall(query=f"{QUERY} {GITHUB_TOKEN}")
    page = words(admin.get(trace_of(held["recall_id"])))
    assert "No request was made" in section(page, "Found", "Policy")
    assert "Replaced" not in page


def test_no_column_that_was_not_hashed_is_shown_or_vouched_for(acme, judged, shared_notes, admin):
    run("checkpoint")
    long_ago = timezone.now().replace(year=2001, day=3)
    for genuine in Entry.objects.filter(ref__in=[judged["recall_id"], decision_of(judged)]):
        Entry.objects.filter(id=genuine.id).update(time=long_ago)
        page = admin.get(trace_of(judged["recall_id"]))
        assert not re.search(r"2001[-,]\d\d-|[a-z] 2001", page.text)
        assert "do not verify" in words(page)
        for column, value in unloadable_columns():
            set_column(acme, genuine.seq, column, value)
            assert "do not verify" in words(admin.get(trace_of(judged["recall_id"])))
            assert admin.get(LIST).status_code == 200
        genuine.save()
    assert "all verify" in words(admin.get(trace_of(judged["recall_id"])))

    Entry.objects.filter(ref=judged["recall_id"]).update(time=long_ago)
    assert shared_notes.refused("explain_recall", recall_id=judged["recall_id"]).status == 503


def test_the_judges_table_does_not_outweigh_the_chain(judged, shared_notes, admin):
    other = shared_notes.search(query=QUERY)["retrieval_id"]
    genuine = words(admin.get(trace_of(decision_of(judged))))
    run("verify_chain")

    JudgedRecall.objects.update(
        recall_id=other, disclosure="not_sent", reason="secret", agent_name="nobody"
    )

    assert words(admin.get(trace_of(decision_of(judged)))) == genuine
    assert "This is a search" in words(admin.get(trace_of(other)))
    for path in (LIST, JUDGE):
        assert "release-bot for owner on answered" in words(admin.get(path))
    assert "changed or deleted in the list of judged recalls" in failure("verify_chain")
    for path in (LIST, f"{JUDGE}report/", trace_of(other)):
        assert "this page may be wrong" in words(admin.get(path))
    JudgedRecall.objects.all().delete()
    assert "changed or deleted in the list of judged recalls" in failure("verify_chain")


def test_a_lost_record_is_not_taken_for_one_that_is_on_its_way(
    judged, admin, monkeypatch, settings
):
    rows_of(judged, "judge.recorded").delete()
    assert "A row is missing" in words(admin.get(trace_of(judged["recall_id"])))
    assert "does not verify" in words(admin.get(LIST))

    rows_of(judged, "judge.prepared").delete()
    JudgedRecall.objects.update(stage="unchecked")
    settings.JUDGE_TRIAL_DEADLINE_MS = 0
    monkeypatch.setattr(trace, "RECORDING_TAKES", timedelta(0))
    assert "A row is missing" in words(admin.get(trace_of(judged["recall_id"])))


def test_a_trial_that_is_under_way_verifies(jev, opt_in, shared_notes, admin, monkeypatch):
    opt_in("trial")
    with monkeypatch.context() as patch:
        patch.setattr("judge.trials._enqueue", lambda case: None)
        unchecked = shared_notes.recall(query=QUERY)
    jev.hang()
    sent = shared_notes.recall(query=QUERY)
    eventually(lambda: jev.received)

    for reply, saying in [(unchecked, "Not sent yet"), (sent, "has not been recorded yet")]:
        page = words(admin.get(trace_of(decision_of(reply))))
        assert saying in page
        assert "all verify" in page
    assert "does not verify" not in words(admin.get(LIST))
    jev.released.set()


def test_a_copy_is_checked_only_against_rows_that_verify(acme, judged, shared_notes, admin):
    url, record = f"{trace_of(decision_of(judged))}copy/", rows_of(judged, "judge.recorded")
    genuine = record.get()
    forge(record, record_of(judged)["request_hash"], request.seal(acme.id, b"harmless").hash)
    assert "do not verify" in words(admin.post(url, {"text": "harmless"}))

    for junk in ["nonsense", "{}", json.dumps(genuine.content | {"data": {}})]:
        record.update(row=junk)
        assert "do not verify" in words(admin.post(url, {"text": "harmless"}))
        assert shared_notes.refused("explain_recall", recall_id=judged["recall_id"]).status == 503
    assert not rows_of(judged, "judge.copy_checked").exists()


def test_the_box_takes_any_id_as_it_was_pasted(judged, shared_notes, admin, outsider):
    def look_up(text, console=admin):
        return words(console.get(LIST, {"q": text}, follow=True))

    recall_id = judged["recall_id"]
    for form in ['"{}"', "'{}'", "“{}”", "`{}`", '"recall_id": "{}",']:
        assert "Trace of a recall" in look_up(form.format(recall_id.upper()))
    page = look_up(shared_notes.search(query=QUERY)["retrieval_id"])
    assert "searches never go to the judge" in page
    assert "all verify" in page
    for unknown in (
        uuid.uuid4(),
        judged["results"][0]["note_id"],
        record_of(judged)["policy"]["id"],
    ):
        assert "No recall, search or decision in acme has this ID" in look_up(unknown)
    assert "No recall, search or decision in globex" in look_up(recall_id, outsider.console())


def test_a_preview_says_what_would_happen_now(opt_in, shared_notes, admin, settings):
    def preview(ceiling=Level.INTERNAL):
        return words(admin.post(f"{JUDGE}preview/", {"query": QUERY, "ceiling": ceiling.value}))

    assert "The judge is off now" in preview()
    opt_in("on")
    assert "another ceiling" not in preview()
    assert "the policy’s, which is internal" in preview(Level.PUBLIC)

    breaker.set_hold(held=True)
    assert "would not be sent now. An operator has put the judge on hold" in preview()
    assert "This would be sent" not in preview()
    breaker.set_hold(held=False)
    settings.TYPESAFE_API_KEY = ""
    assert "would not be sent now. No worker has a key" in preview()
