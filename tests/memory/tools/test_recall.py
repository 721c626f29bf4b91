"""Evidence, filters, time and the word budget."""

import time

import pytest

from tests.support.replies import days_ago, drops, ids, write

PAYMENTS = "The payments database retry limit is 3 attempts"
ORDERS = "The orders database retry limit is 5 attempts"
QUESTION = "What is the retry limit for the payments database?"


def test_a_fact_is_found_by_meaning_as_soon_as_it_is_written(agent):
    diet = agent.remember_about_user(fact="The user is vegetarian and allergic to peanuts.")
    write(agent, "Application logs are shipped to Loki.")

    reply = agent.recall(query="any food restrictions?")

    assert (reply["evidence"], reply["words"], reply["warnings"]) == ("found", 8, [])
    assert reply["ranker_reason"] == "not_opted_in"
    (result,) = reply["results"]
    assert result | {"score": 0, "occurred_at": ""} == {
        "note_id": diet["note_id"],
        "revision": 1,
        "title": "The user is vegetarian and allergic to peanuts.",
        "text": "The user is vegetarian and allergic to peanuts.",
        "score": 0,
        "class": "memory",
        "kind": "semantic",
        "space": "personal",
        "occurred_at": "",
        "partial": False,
        "copies": 0,
        "written_by": {"user": "owner", "agent": "assistant"},
        "source": "",
        "flags": [],
        "newer_note_id": None,
        "brought_along": False,
        "ranker": "local",
        "decision_id": None,
    }


def test_missing_evidence_is_reported_unless_the_closest_is_asked_for(agent):
    assert agent.recall(query="guest wifi password")["evidence"] == "missing"
    note = write(agent, PAYMENTS)

    reported = agent.recall(query="guest wifi password")
    closest = agent.recall(query="guest wifi password", on_missing="closest")

    assert (reported["evidence"], reported["results"], reported["dropped"]) == ("missing", [], [])
    assert (closest["evidence"], ids(closest)) == ("missing", [note])


def test_closest_adds_no_padding_when_something_is_relevant(agent):
    payments = write(agent, PAYMENTS)
    write(agent, "Lunch is at noon.")

    assert ids(agent.recall(query=QUESTION, on_missing="closest")) == [payments]


def test_an_age_limit_that_drops_the_best_match_says_so(agent):
    payments = write(agent, PAYMENTS, occurred_at=days_ago(40, hours=23))
    orders = write(agent, ORDERS)

    for tool in (agent.recall, agent.search):
        reply = tool(query=QUESTION, max_age_days=30)
        assert (reply["evidence"], ids(reply)) == ("filtered", [orders])
        assert drops(reply) == {payments: ("age", "older than 30 days")}
    assert agent.recall(query=QUESTION, max_age_days=39)["evidence"] == "filtered"
    assert ids(agent.recall(query=QUESTION, max_age_days=40)) == [payments, orders]


def test_each_filter_gives_its_reason_and_the_first_one_wins(agent):
    note = write(agent, PAYMENTS, category="Ops", tags=["db", "Pay"], occurred_at=days_ago(9))
    failing = [
        ({"kind": "episodic"}, ("kind", "kind semantic filtered")),
        ({"class": "memory"}, ("class", "class note filtered")),
        ({"category": "sales"}, ("category", "in another category")),
        ({"tags": ["db", "other"]}, ("tags", "lacks a required tag")),
        ({"max_age_days": 1}, ("age", "older than 1 day")),
    ]

    filters = {}
    for one_more, outcome in reversed(failing):
        filters |= one_more
        reply = agent.recall(query=QUESTION, **filters)
        assert (reply["evidence"], drops(reply)) == ("filtered", {note: outcome})
    passing = {"kind": "semantic", "class": "note", "category": "ops", "tags": ["DB", "pay"]}
    assert ids(agent.recall(query=QUESTION, **passing)) == [note]


def test_a_filter_that_drops_only_a_weaker_match_is_still_found(agent):
    payments = write(agent, PAYMENTS)
    orders = write(agent, ORDERS, kind="episodic")

    reply = agent.recall(query=QUESTION, kind="semantic")

    assert (reply["evidence"], ids(reply), ids(reply, "dropped")) == ("found", [payments], [orders])


def test_a_result_that_does_not_fit_is_skipped_and_packing_goes_on(agent):
    long = write(agent, f"{PAYMENTS}, as the payments database team agreed after a long review")
    short = write(agent, "Orders database retry limit: 5")

    reply = agent.recall(query=QUESTION, budget_words=10)

    assert (reply["evidence"], ids(reply), reply["words"]) == ("filtered", [short], 5)
    assert drops(reply) == {long: ("budget", "exceeds word budget")}


def test_notes_below_the_top_k_are_listed_as_dropped(agent):
    payments, orders = write(agent, PAYMENTS), write(agent, ORDERS)

    reply = agent.recall(query=QUESTION, top_k=1)

    assert (reply["evidence"], ids(reply)) == ("found", [payments])
    assert drops(reply) == {orders: ("rank", "below top-1")}


def test_a_superseded_fact_still_answers_for_its_own_time(agent):
    old = write(agent, PAYMENTS, occurred_at=days_ago(7))
    new = write(agent, PAYMENTS.replace("3", "6"), title="Retry policy", supersedes=[old])

    now = agent.recall(query=QUESTION)
    then = agent.recall(query=QUESTION, as_of=days_ago(1))

    assert (now["evidence"], ids(now)) == ("found", [new])
    assert drops(now) == {old: ("superseded", 'superseded by "Retry policy"')}
    assert (then["evidence"], ids(then), drops(then)[new][0]) == ("found", [old], "future")
    assert set(ids(agent.recall(query=QUESTION, include_superseded=True))) == {old, new}
    assert agent.get_note(note_id=old)["superseded_by"] == new

    agent.delete_note(note_id=new)
    assert ids(agent.recall(query=QUESTION)) == [old]


def test_the_dropped_best_match_is_named_even_behind_many_retired_notes(agent):
    retired = [write(agent, QUESTION, expires_at=days_ago(1)) for _ in range(6)]
    best = write(agent, PAYMENTS, kind="episodic")

    reply = agent.recall(query=QUESTION, kind="semantic")

    assert reply["evidence"] == "filtered"
    assert ids(reply, "dropped")[-1] == best
    assert set(ids(reply, "dropped")[:-1]) < set(retired)


def test_an_expired_note_is_missing_now_and_found_before_it_expired(agent):
    note = write(agent, PAYMENTS, occurred_at=days_ago(9), expires_at=days_ago(2))

    reply = agent.recall(query=QUESTION)

    assert (reply["evidence"], drops(reply)) == ("missing", {note: ("expired", "expired")})
    assert ids(agent.recall(query=QUESTION, as_of=days_ago(3), max_age_days=6)) == [note]
    agent.edit_note(note_id=note, expires_at="never")
    assert ids(agent.recall(query=QUESTION)) == [note]


def test_filters_apply_before_any_cut(agent, teammate):
    close = [{"body": f"{PAYMENTS} ({n})", "occurred_at": days_ago(90)} for n in range(300)]
    trashed = agent.create_notes(notes=[*close, {"body": PAYMENTS}])["notes"][-1]["note_id"]
    agent.delete_note(note_id=trashed)
    teammate.agent().create_notes(notes=[{"body": PAYMENTS}] * 300)
    weaker = write(agent, "Payments are tried again a few times before the database gives up.")

    assert ids(agent.recall(query=QUESTION, max_age_days=30, top_k=1)) == [weaker]


def test_the_reply_to_a_question_is_found_through_its_thread(agent):
    write(agent, "Sam: Which framework did you choose for the dashboard?", thread="chat")
    write(agent, "Lunch is at noon on the terrace.")
    answer = write(agent, "Kim: Svelte, in the end.", thread="chat")
    write(agent, "Kim: Svelte, in the end.", thread="another")

    found = ids(agent.recall(query="Which framework was chosen for the dashboard?"))

    assert len(found) == 2
    assert answer in found


def test_a_retired_note_lends_nothing_to_its_neighbours(agent):
    write(agent, "What is the payments retry limit?", thread="chat", expires_at=days_ago(1))
    write(agent, "Lunch is at noon.", thread="chat")

    assert agent.recall(query=QUESTION)["evidence"] == "missing"


@pytest.mark.parametrize("date", ["on 3 May 2024", "on May 3rd, 2024", "2024-05-03", "in May 2024"])
def test_a_date_in_the_query_picks_the_note_from_then(agent, date):
    notes = [
        write(agent, "The search page had an outage.", occurred_at=f"2024-{month}-03T12:00:00Z")
        for month in ("02", "05", "09")
    ]

    assert ids(agent.recall(query=f"search page outage {date}"))[0] == notes[1]
    assert ids(agent.recall(query=f"What happened {date}?")) == [notes[1]]
    assert ids(agent.recall(query=f"What did we discuss {date}?")) == [notes[1]]
    assert ids(agent.recall(query=f"guest wifi password {date}")) == []


@pytest.fixture(params=["Pacific/Kiritimati", "America/Los_Angeles"])
def host_zone(request, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


def test_the_hosts_time_zone_changes_nothing(agent, host_zone):
    note = write(agent, PAYMENTS, occurred_at="2026-03-01T23:30-08:00")
    naive = write(agent, "Lunch is at noon.", occurred_at="2026-03-01T23:30")

    assert agent.get_note(note_id=note)["occurred_at"] == "2026-03-02T07:30:00Z"
    assert agent.get_note(note_id=naive)["occurred_at"] == "2026-03-01T23:30:00Z"
    assert ids(agent.recall(query=QUESTION, as_of="2026-03-02T07:29:59Z")) == []
    assert ids(agent.recall(query=QUESTION, as_of="2026-03-02T07:30:00Z")) == [note]
    assert ids(agent.recall(query="what happened on 2 March 2026")) == [note]
