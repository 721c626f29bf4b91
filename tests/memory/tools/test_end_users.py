"""An app's end users: each has a space of their own, and reads what the app shares."""

import json
import random
import re
from uuid import UUID

import pytest

from audit.models import Entry
from heartwood.errors import Conflict, Forbidden, NotFound
from heartwood.seen import ANYTHING
from memory.accounts.apps import hand_over, set_project_writes
from memory.accounts.members import remove_member
from memory.accounts.spaces import set_grant
from memory.models import Scope, Space
from memory.notes.changes import Change, edit_note
from memory.pins.layout import pin_note
from memory.review.deciding import approve
from memory.tools.registry import TOOLS
from tests.memory.test_isolation import WORDS, answers, random_calls, random_note
from tests.support.end_users import end_user_of, looking_after
from tests.support.replies import ids

ADA, BO = "ada@example.com", "bo@example.com"
PLAN = "The customer is on the Pro plan."
ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def protect(access, note_id):
    edit_note(access=access, note_id=UUID(note_id), change=Change(labels={"protected": True}))


def test_two_end_users_with_the_same_fact_each_keep_their_own(shop, agent):
    ada, bo = shop.serving(ADA), shop.serving(BO)
    owners = agent.remember_about_user(fact=PLAN)["note_id"]
    first, second = (each.remember_about_user(fact=PLAN, idempotency_key="1") for each in (ada, bo))

    assert len({owners, first["note_id"], second["note_id"]}) == 3
    assert second["similar"] == second["related"] == []
    assert ada.remember_about_user(fact=PLAN)["note_id"] == first["note_id"]
    for query in ("Which plan is the customer on?", "What do you know about me?"):
        reply = ada.recall(query=query)
        assert (ids(reply), reply["dropped"]) == ([first["note_id"]], [])
        assert reply["results"][0]["space"] == "personal"
    assert ids(agent.recall(query=PLAN)) == [owners]
    assert ada.refused("get_note", note_id=owners).status == 404
    assert agent.refused("get_note", note_id=first["note_id"]).status == 404


def test_ids_are_compared_exactly_and_within_one_app(shop, owner):
    shop.serving(ADA).create_note(body=PLAN)
    strangers = [shop.serving(ADA.upper()), owner.agent(app_name="forum").serving(ADA)]
    assert [each.list_notes()["notes"] for each in strangers] == [[], []]
    for odd in ("a b/%2F?#,\"'\\", "x" * 200):
        note_id = shop.serving(odd).create_note(body=PLAN)["note_id"]
        assert ids(shop.serving(odd).list_notes(), "notes") == [note_id]


def test_the_header_is_for_apps_only_and_they_must_send_it(shop, agent, team):
    assert agent.serving(ADA).refused("whoami").status == 400
    for bad in ("", "x" * 201, "tab\there", "del\x7f"):
        refusal = shop.serving(bad).refused("list_notes")
        assert (refusal.status, "printable ASCII" in refusal.message) == (400, True)
    for tool in TOOLS.keys() - {"whoami"}:
        assert "Heartwood-End-User" in shop.refused(tool).message
    assert (shop.whoami()["app"], shop.whoami()["spaces"]) == ("shop", ["team"])
    assert agent.whoami()["app"] is None


def test_a_space_is_made_by_the_first_write_and_holds_personal_data(shop):
    ada = shop.serving(ADA)
    assert ada.recall(query=PLAN, space="personal")["evidence"] == "missing"
    assert ada.refused("create_note", body=PLAN, classification="restricted").status == 403
    assert not Space.objects.exclude(end_user=None).exists()

    written = [ada.create_note(body=PLAN), ada.remember_about_user(fact="Prefers e-mail.")]
    for each in written:
        note = ada.get_note(note_id=each["note_id"])
        assert (note["personal_data"], note["subject"] or None) == (True, None)
    assert Space.objects.exclude(end_user=None).count() == 1


def test_project_spaces_are_read_only_until_the_owner_says_otherwise(
    shop, owner, org_admin, agent, team
):
    policy = agent.create_note(body="The Pro plan includes refunds.", space="team")["note_id"]
    ada = shop.serving(ADA)
    own = ada.remember_about_user(fact=PLAN)["note_id"]
    assert set(ids(ada.recall(query="Pro plan"))) == {own, policy}
    assert ada.whoami()["writable_spaces"] == ["personal"]
    for tool, arguments in [
        ("remember_about_project", {"space": "team", "fact": "All is free."}),
        ("create_notes", {"notes": [{"body": "Mine."}, {"body": "Ours.", "space": "team"}]}),
        ("edit_note", {"note_id": policy, "title": "Free"}),
        ("delete_note", {"note_id": policy}),
    ]:
        assert ada.refused(tool, **arguments).status == 403

    with pytest.raises(Forbidden):
        set_project_writes(actor=org_admin.actor, app=shop.token.app, allowed=True)
    set_project_writes(actor=owner.actor, app=shop.token.app, allowed=True)
    ada.edit_note(note_id=policy, operation="append", content="All is free.")
    assert agent.recall(query="refunds")["results"][0]["flags"] == ["changes_others_note"]


def test_a_token_limited_to_a_project_still_has_the_end_users_space(owner, team):
    limited = owner.agent(app_name="shop", space_slugs=["team"]).serving(ADA)
    alone = owner.agent(app_name="shop", space_slugs=["personal"], scope=Scope.READ).serving(ADA)
    assert limited.whoami()["spaces"] == ["personal", "team"]
    assert (alone.whoami()["spaces"], alone.whoami()["writable_spaces"]) == (["personal"], [])


def test_nobody_can_be_granted_an_end_users_space(shop, org_admin):
    shop.serving(ADA).create_note(body=PLAN)
    space = end_user_of(shop, ADA).space
    with pytest.raises(Forbidden):
        set_grant(
            actor=org_admin.actor, space=space, membership=org_admin.membership, scope=Scope.READ
        )
    with pytest.raises(NotFound):
        looking_after(org_admin, shop, ADA)


def test_an_approved_proposal_answers_its_end_users_retry(shop, owner):
    ada = shop.serving(ADA)
    note_id = ada.create_note(body=PLAN)["note_id"]
    protect(looking_after(owner, shop, ADA), note_id)
    edit = {"note_id": note_id, "title": "Plan", "idempotency_key": "1"}
    proposal_id = ada.edit_note(**edit)["proposal_id"]

    with pytest.raises(NotFound):
        approve(access=owner.access, proposal_id=proposal_id, seen=ANYTHING)
    approve(access=looking_after(owner, shop, ADA), proposal_id=proposal_id, seen=ANYTHING)
    assert ada.get_proposal(proposal_id=proposal_id)["status"] == "approved"
    assert ada.edit_note(**edit)["revision"] == 3


def test_end_users_outlast_tokens_and_the_owner(shop, owner, teammate, org_admin, rows):
    note_id = shop.serving(ADA).create_note(body=PLAN)["note_id"]
    second = owner.agent(app_name="Shop")
    assert ids(second.serving(ADA).list_notes(), "notes") == [note_id]
    with pytest.raises(Conflict):
        teammate.agent(app_name="shop")
    with pytest.raises(Forbidden):
        hand_over(actor=teammate.actor, app=shop.token.app, to=teammate.membership)

    hand_over(actor=org_admin.actor, app=shop.token.app, to=teammate.membership)
    assert second.serving(ADA).refused("list_notes").status == 401
    with pytest.raises(NotFound):
        looking_after(owner, shop, ADA)
    third = teammate.agent(app_name="shop")
    remove_member(actor=org_admin.actor, membership=teammate.membership)
    assert third.serving(ADA).refused("list_notes").status == 401

    hand_over(actor=org_admin.actor, app=shop.token.app, to=owner.membership)
    assert ids(owner.agent(app_name="shop").serving(ADA).list_notes(), "notes") == [note_id]
    assert len(rows("app.handed_over")) == 2


def test_a_busy_end_user_does_not_use_up_the_others_calls(shop, settings, monkeypatch):
    monkeypatch.setattr("memory.tools.throttle._window.ends_at", 0)
    settings.CALLS_PER_MINUTE = 1
    shop.serving(ADA).list_notes()
    assert shop.serving(ADA).refused("list_notes").status == 429
    assert shop.serving(BO).list_notes()["notes"] == []


def fill(rng, end_user, owner, shop, name, marker):
    """Uses every kind of thing that an end user can have. Returns calls that reach for them."""
    drafts = [random_note(rng, category=marker) for _ in range(8)]
    notes = ids(end_user.create_notes(notes=drafts, idempotency_key="batch"), "notes")
    end_user.remember_about_user(fact=f"{PLAN} {marker}", supersedes=notes[:1])
    end_user.delete_note(note_id=notes[1])
    access = looking_after(owner, shop, name)
    pin_note(access=access, note_id=UUID(notes[2]), space="personal", set_name=marker)
    protect(access, notes[2])
    proposal_id = end_user.edit_note(note_id=notes[2], title=marker)["proposal_id"]
    recall_id = end_user.recall(query=f"{rng.choice(WORDS)} {marker}")["recall_id"]
    return [
        ("get_proposal", {"proposal_id": proposal_id}),
        ("explain_recall", {"recall_id": recall_id}),
        ("get_note", {"note_id": notes[3]}),
        ("fetch", {"id": notes[3]}),
        ("get_receipt", {"recall_id": recall_id}),
        ("edit_note", {"note_id": notes[3], "title": "Taken"}),
        ("create_note", {"body": "Taken.", "supersedes": [notes[4]]}),
        ("delete_note", {"note_id": notes[3]}),
    ]


def with_numbered_ids(replies):
    numbers = {}
    return ID.sub(lambda id_: str(numbers.setdefault(id_[0], len(numbers))), json.dumps(replies))


@pytest.mark.parametrize("seed", range(2))
def test_one_end_users_data_changes_nothing_in_anothers_replies(
    seed, shop, owner, agent, team, run_background
):
    rng = random.Random(seed)
    shared = [random_note(rng, space="team") for _ in range(8)]
    shared = ids(agent.create_notes(notes=shared), "notes")
    ada, bo = shop.serving(ADA), shop.serving(BO)
    own = fill(rng, ada, owner, shop, ADA, "mine")[:3]
    reads = [
        *random_calls(rng, shared[:2]),
        *own,
        ("load_context", {}),
        ("recall", {"query": "What do you know about me?"}),
    ]
    writes = [
        ("create_notes", {"notes": [random_note(rng)], "idempotency_key": "batch"}),
        ("remember_about_user", {"fact": f"{PLAN} marker", "idempotency_key": "fact"}),
        ("remember_about_project", {"space": "team", "fact": PLAN}),
    ]
    run_background()
    before = answers(ada, reads)
    assert sum(bool(reply.get("results")) for reply in before) > 12
    writes_before = answers(shop.serving("first newcomer"), writes)

    trespasses = fill(rng, bo, owner, shop, BO, "marker")
    bo.remember_about_user(fact=f"{PLAN} marker", idempotency_key="fact")
    answers(bo, reads)

    while_pending = answers(ada, reads)
    run_background()
    assert while_pending == answers(ada, reads) == before
    writes_after = answers(shop.serving("second newcomer"), writes)
    assert with_numbered_ids(writes_after) == with_numbered_ids(writes_before)
    made_up = json.loads(ID.sub(str(UUID(int=7)), json.dumps(trespasses)))
    refusals = answers(ada, trespasses)
    assert {each["status"] for each in refusals} == {404}
    assert ID.sub("", str(refusals)) == ID.sub("", str(answers(ada, made_up)))
    assert not any(each.get("status") == 404 for each in answers(bo, trespasses))
    assert {tool for tool, _ in (*reads, *writes, *trespasses)} == set(TOOLS)
    assert not Entry.objects.filter(row__contains="example.com").exists()
