"""What the judge, and the admin who reviews it, learn of an app's end users."""

from judge import tasks, trials
from judge.calls import dispatch
from judge.models import OutboxItem
from memory.erasure.end_users import erase_end_user
from tests.judge.conftest import QUERY, decision_of, record_of
from tests.judge.test_pages import JUDGE, trace_of
from tests.support.end_users import end_user_of

ADA, BEN = "ada@example.com", "ben@example.com"


def test_their_ids_and_notes_reach_neither_the_judge_nor_its_reviewer(
    opt_in, jev, shared_notes, shop, org_admin
):
    opt_in("on")
    shop.serving(ADA).create_note(title="Quokka", body="We deploy the payments service at dawn.")
    with_own, without = (shop.serving(name).recall(query=f"{QUERY} Wombat") for name in (ADA, BEN))

    assert "Quokka" in [each["title"] for each in with_own["results"]]
    assert [record_of(each)["send_attempted"] for each in (with_own, without)] == [False, True]
    [sent] = (each.body.decode() for each in jev.received)
    assert not any(word in sent for word in ("Quokka", "dawn", BEN, str(end_user_of(shop, BEN).id)))
    for address in (
        f"{JUDGE}recalls/",
        trace_of(with_own["recall_id"]),
        trace_of(without["recall_id"]),
    ):
        page = org_admin.console().get(address)
        assert "shop-bot" in page.text
        assert not any(word in page.text for word in ("Quokka", "dawn", "Wombat", ADA, BEN))


def test_erasure_wipes_their_waiting_requests_and_nobody_elses(
    opt_in, jev, shared_notes, shop, owner, monkeypatch
):
    monkeypatch.setattr(dispatch, "_deliver", lambda batch: None)
    opt_in("trial")
    gone = shop.serving(ADA).recall(query=f"{QUERY} Wombat")
    kept = shop.serving(BEN).recall(query=QUERY)
    trials.finish(90)
    assert OutboxItem.objects.count() == 2

    erase_end_user(actor=owner.actor, end_user=end_user_of(shop, ADA))

    assert [str(each.pk) for each in OutboxItem.objects.all()] == [decision_of(kept)]
    for reply in (gone, kept):
        tasks.send(decision_of(reply))
    assert [b"Wombat" in each.body for each in jev.received] == [False]


def test_a_late_read_of_theirs_is_not_sent_until_they_come_back(
    opt_in, jev, shared_notes, shop, owner
):
    opt_in("on")
    gone = shop.serving(ADA)
    gone.whoami()
    erase_end_user(actor=owner.actor, end_user=end_user_of(shop, ADA))

    late = gone.recall(query=f"{QUERY} Wombat")

    assert (bool(late["results"]), late["ranker_reason"]) == (True, "held_back")
    assert not jev.received
    gone.remember_about_user(fact="Keeps bees.")
    gone.recall(query=QUERY, space="team")
    assert len(jev.received) == 1
