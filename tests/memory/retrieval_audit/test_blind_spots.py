"""Why a blind spot is empty, and how it closes."""

from datetime import timedelta

import pytest
from django.utils import timezone

from audit.models import Entry
from audit.models.retrieval import BlindSpot, Line
from audit.retrieval.spots import record_check
from heartwood.classification import Level
from memory.accounts.tokens import revoke_token
from memory.models import Grant
from memory.recall import pipeline
from memory.retrieval_audit import spot_checks
from tests.memory.retrieval_audit.support import AUDIT, file_and_expire

VPN_QUERY = "How do I get VPN access?"
VPN = {"title": "VPN access", "body": "Request the VPN group in the IT portal."}
RETRY_QUERY = "What is the payments database retry limit?"
RETRY = {"title": "Payments retries", "body": "The payments database retry limit is 3 attempts."}
ORDERS = {"title": "Orders retries", "body": "The orders database retry limit is 5 attempts."}


def days_ago(days):
    return (timezone.now() - timedelta(days=days)).isoformat()


@pytest.fixture
def miss(run_background):
    def miss_twice(agent, query=VPN_QUERY, **arguments):
        replies = [agent.recall(query=query, **arguments) for _ in range(2)]
        assert replies[0]["evidence"] != "found"
        run_background()
        return replies[0]

    return miss_twice


def shown(person):
    [row] = person.console().get(AUDIT).context["open_spots"]
    return row.cause, row.note and row.note.title, row.detail


def status():
    return BlindSpot.objects.get().status


def test_nothing_like_it_is_stored(owner, agent, miss):
    agent.create_note(**RETRY)
    miss(agent)
    assert shown(owner) == ("nothing", None, "")


def test_a_filter_dropped_it_although_something_else_was_returned(owner, agent, miss):
    agent.create_note(**RETRY, occurred_at=days_ago(40))
    agent.create_note(**ORDERS)
    assert miss(agent, RETRY_QUERY, max_age_days=30)["results"]
    assert shown(owner) == ("dropped", "Payments retries", "older than 30 days")


def test_the_budget_dropped_it(owner, agent, miss):
    agent.create_note(**RETRY)
    miss(agent, RETRY_QUERY, budget_words=2)
    assert shown(owner) == ("dropped", "Payments retries", "exceeds word budget")


def test_it_is_in_another_space(owner, team, agent, miss):
    agent.create_note(**VPN)
    miss(agent, space="team")
    assert shown(owner) == ("dropped", "VPN access", "in another space")


def test_it_has_expired(owner, agent, miss):
    agent.create_note(**VPN, occurred_at=days_ago(9), expires_at=days_ago(1))
    miss(agent)
    assert shown(owner) == ("outdated", "VPN access", "expired")


@pytest.mark.parametrize("on_missing", ["report", "closest"])
def test_a_note_came_close_and_retitling_it_resolves(
    owner, agent, miss, run_background, on_missing
):
    body = "Each night, a snapshot of PostgreSQL is copied to cold storage and kept for 35 days."
    note_id = agent.create_note(title="Nightly dumps", body=body)["note_id"]
    miss(agent, "restoring from backups", on_missing=on_missing)
    assert shown(owner)[:2] == ("close", "Nightly dumps")

    agent.edit_note(note_id=note_id, title="Backups")
    run_background()
    [row] = owner.console().get(AUDIT).context["resolved_spots"]
    assert row.note.title == "Backups"


def test_a_missed_title_is_resolved_only_by_that_title(owner, agent, run_background):
    note_id = agent.create_note(**VPN)["note_id"]
    for _ in range(2):
        agent.refused("get_note", title="VPN guide")
    run_background()
    assert shown(owner)[:2] == ("close", "VPN access")
    agent.edit_note(note_id=note_id, title="VPN guide")
    run_background()
    assert status() == "resolved"


def test_a_missed_id_offers_no_draft_and_is_resolved_by_a_restore(owner, agent, run_background):
    note_id = agent.create_note(**VPN)["note_id"]
    agent.delete_note(note_id=note_id)
    for _ in range(2):
        agent.refused("get_note", note_id=note_id)
    run_background()
    assert "Write the note" not in owner.console().get(AUDIT).text
    owner.console().post(f"/console/notes/{note_id}/restore/")
    run_background()
    assert status() == "resolved"


def test_a_check_is_no_call_has_no_chain_row_and_is_never_judged(agent, miss, monkeypatch):
    miss(agent)
    note_id = agent.create_note(**VPN)["note_id"]
    rows = Entry.objects.count()
    monkeypatch.delattr(pipeline, "judge")

    spot_checks.recheck_due()
    file_and_expire()
    spot = BlindSpot.objects.get()
    assert (spot.status, spot.lead["note_id"]) == ("resolved", note_id)
    assert (Line.objects.count(), Entry.objects.count()) == (2, rows)


def test_a_check_has_the_tokens_rights_and_settings(owner, team, miss, run_background):
    narrow = owner.agent(space_slugs=["team"], clearance=Level.PUBLIC)
    writer = owner.agent()
    miss(narrow, kind="procedural")
    writer.create_note(**VPN, kind="procedural", classification="public")
    writer.create_note(**VPN, kind="procedural", space="team")
    run_background()
    assert shown(owner) == ("nothing", None, "")

    note = writer.create_note(**VPN, space="team", classification="public")
    run_background()
    assert shown(owner) == ("dropped", "VPN access", "kind semantic filtered")
    writer.edit_note(note_id=note["note_id"], kind="procedural")
    run_background()
    assert status() == "resolved"


def test_a_check_has_the_rights_of_today(owner, teammate, team, agent, miss, run_background):
    miss(agent, space="team")
    Grant.objects.filter(space=team, membership=owner.membership).delete()
    teammate.agent().create_note(**VPN, space="team")
    agent.create_note(**RETRY)
    run_background()
    assert shown(owner) == ("nothing", None, "")


def test_it_stays_open_while_one_agent_still_misses(owner, team, agent, miss, run_background):
    miss(owner.agent(space_slugs=["team"]))
    miss(agent)
    agent.create_note(**VPN)
    run_background()
    assert status() == "open"


def test_checks_stop_when_the_token_is_revoked(owner, agent, miss, run_background, monkeypatch):
    miss(agent)
    revoke_token(actor=owner.actor, token=agent.token)
    successor = owner.agent()
    successor.create_note(**VPN)
    monkeypatch.delattr(spot_checks, "examine")
    run_background()
    assert status() == "open"
    assert "not checked again" in owner.console().get(AUDIT).text


def test_checks_are_few_at_a_time_fair_and_only_after_a_change(agent, miss, monkeypatch):
    for number in range(5):
        miss(agent, f"INC-400{number}")
    asked, examine = [], spot_checks.examine

    def watched(**arguments):
        asked.append(arguments["question"].query)
        return examine(**arguments)

    monkeypatch.setattr(spot_checks, "examine", watched)
    monkeypatch.setattr(spot_checks, "SPOTS_A_TURN", 2)
    spot_checks.recheck_due()
    assert asked == []
    for turn in range(1, 4):
        agent.create_note(body=f"Lunch is at noon on day {turn}.")
        spot_checks.recheck_due()
        assert len(asked) == 2 * turn
    assert len(set(asked)) == 5


def test_a_resolved_spot_reopens_on_a_new_miss_but_not_on_a_late_one(agent, miss, run_background):
    miss(agent)
    agent.recall(query=VPN_QUERY)
    note_id = agent.create_note(**VPN)["note_id"]
    spot_checks.recheck_due()
    file_and_expire()
    assert status() == "resolved"

    agent.delete_note(note_id=note_id)
    agent.recall(query=VPN_QUERY)
    run_background()
    assert status() == "open"


def test_a_check_that_a_new_miss_overtook_resolves_nothing(agent, miss):
    miss(agent)
    before = BlindSpot.objects.get()
    agent.recall(query=VPN_QUERY)
    file_and_expire()
    record_check(before, version=1, found=True, lead=None)
    assert status() == "open"


def test_a_dismissed_spot_stays_so_until_it_is_reopened(owner, agent, miss):
    miss(agent)
    console, spot = owner.console(), f"{AUDIT}blind-spots/{BlindSpot.objects.get().id}"
    console.post(f"{spot}/dismiss/")
    miss(agent)
    assert not console.get(AUDIT).context["open_spots"]
    assert VPN_QUERY in console.get(f"{AUDIT}blind-spots/?status=dismissed").text
    assert VPN_QUERY not in console.get("/console/").text

    console.post(f"{spot}/restore/")
    assert f"Asked 4 times in vain: “{VPN_QUERY}”" in console.get("/console/").text


def test_the_draft_is_a_note_that_the_agent_would_find(owner, team, miss):
    miss(owner.agent(space_slugs=["team"]), kind="procedural", category="it", tags=["a", "b"])
    console = owner.console()
    [row] = console.get(AUDIT).context["open_spots"]
    note = dict(row.draft) | {"body": VPN["body"], "classification": Level.INTERNAL}
    console.post("/console/notes/new/", note)
    page = console.post(f"{AUDIT}blind-spots/{row.spot.id}/check/", follow=True)
    assert "the blind spot is resolved" in page.text


@pytest.mark.parametrize(
    ("rights", "settings_"),
    [({"clearance": Level.PUBLIC}, {}), ({}, {"class": "memory"}), ({}, {"as_of": days_ago(9)})],
    ids=["public", "class", "as_of"],
)
def test_the_form_of_a_draft_saves_a_note_that_the_asker_gets(owner, miss, rights, settings_):
    asker = owner.agent(**rights)
    miss(asker, **settings_)
    console = owner.console()
    [row] = console.get(AUDIT).context["open_spots"]
    form = console.post("/console/notes/new/", dict(row.draft) | {"prefill": 1}).context["form"]
    untouched = {field.name: field.value() for field in form if field.value() is not None}

    console.post("/console/notes/new/", untouched | {"body": VPN["body"]})

    assert asker.recall(query=VPN_QUERY, **settings_)["support"] == "strong"


@pytest.mark.parametrize("change", ["wider settings", "a new token"])
def test_a_later_real_answer_resolves_it(owner, agent, miss, run_background, change):
    note_id = agent.create_note(**RETRY, occurred_at=days_ago(40))["note_id"]
    miss(agent, RETRY_QUERY, max_age_days=30)
    if change == "a new token":
        revoke_token(actor=owner.actor, token=agent.token)
        run_background()
        agent = owner.agent()
    assert status() == "open"

    agent.recall(query=RETRY_QUERY, max_age_days=90)
    run_background()

    assert (status(), BlindSpot.objects.get().lead["note_id"]) == ("resolved", note_id)


def test_one_agents_answer_does_not_speak_for_another(owner, agent, miss, run_background):
    agent.create_note(**RETRY, occurred_at=days_ago(40))
    miss(agent, RETRY_QUERY, max_age_days=30)
    owner.agent().recall(query=RETRY_QUERY)
    run_background()
    assert status() == "open"


def test_a_note_that_shares_only_a_word_did_not_come_close(owner, agent, miss):
    agent.create_note(**RETRY)
    miss(agent, "What is the mileage limit?")
    assert shown(owner) == ("nothing", None, "")


def test_a_real_answer_goes_with_its_note(owner, agent, miss, run_background):
    note_id = agent.create_note(**RETRY, occurred_at=days_ago(40))["note_id"]
    miss(agent, RETRY_QUERY, max_age_days=30)
    other = owner.agent()
    other.recall(query=RETRY_QUERY)
    run_background()

    revoke_token(actor=owner.actor, token=agent.token)
    other.delete_note(note_id=note_id)
    run_background()

    assert status() == "open"
