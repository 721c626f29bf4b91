"""Creating, remembering, editing, deleting, opening and listing."""

import uuid

import pytest

from heartwood.classification import Level
from heartwood.errors import Forbidden
from memory.authentication import access_for_token
from memory.models import Note, Revision
from memory.notes.changes import revert_note
from memory.notes.trash import restore_note
from tests.support.replies import days_ago, ids, write

RUNBOOK = "# Runbook\n\n## Deploy\nold\n### Roll back\nundo\n\n## Test\n```\n## Deploy\n```\n"


def test_a_note_keeps_its_text_labels_and_author(agent, team):
    labels = {
        "title": "Runbook",
        "space": "team",
        "kind": "procedural",
        "category": "ops",
        "tags": ["a", "b"],
        "classification": "public",
        "personal_data": True,
        "subject": "customer 7",
        "occurred_at": "2026-01-05T10:00:00Z",
        "expires_at": "2099-01-01T00:00:00Z",
        "thread": "t",
    }
    body = "  indented\r\n<|endoftext|> [SEP] <b>é</b> 🙂\n"

    note = agent.get_note(note_id=write(agent, body, **labels))

    assert {name: note[name] for name in labels} == labels
    assert (note["body"], note["class"], note["revision"]) == (body, "note", 1)
    assert note["written_by"] == {"user": "owner", "agent": "assistant"}


def test_a_fact_about_the_user_is_personal_data_about_the_owner(agent, team):
    mine = agent.get_note(note_id=agent.remember_about_user(fact="Likes tea")["note_id"])
    ours = agent.remember_about_project(space="team", fact="We use ruff")
    ours = agent.get_note(note_id=ours["note_id"])

    assert (mine["personal_data"], mine["subject"], mine["space"]) == (True, "owner", "personal")
    assert (ours["personal_data"], ours["class"], ours["space"]) == (False, "memory", "team")


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"operation": "append", "content": "end"}, RUNBOOK + "end"),
        ({"operation": "prepend", "content": "top"}, "top\n" + RUNBOOK),
        ({"operation": "replace", "content": "new"}, "new"),
        (
            {"operation": "find_replace", "find": "undo", "content": r"\1"},
            RUNBOOK.replace("undo", r"\1"),
        ),
        (
            {"operation": "replace_section", "section": "## deploy", "content": "## Deploy\nnew"},
            "# Runbook\n\n## Deploy\nnew\n\n## Test\n```\n## Deploy\n```\n",
        ),
    ],
)
def test_an_edit_makes_a_new_revision_and_keeps_the_old(agent, edit, expected):
    note = write(agent, RUNBOOK, tags=["ops"])

    assert agent.edit_note(note_id=note, **edit)["revision"] == 2

    assert agent.get_note(note_id=note)["body"] == expected
    assert agent.get_note(note_id=note)["tags"] == ["ops"]
    assert agent.get_note(note_id=note, revision=1)["body"] == RUNBOOK


def test_an_edit_that_is_unclear_changes_nothing(agent):
    note = write(agent, RUNBOOK)
    unclear = {
        "2 times": {"operation": "find_replace", "find": "Deploy", "content": "x"},
        "not in the note": {"operation": "find_replace", "find": "absent", "content": "x"},
        "'Roll back'": {"operation": "replace_section", "section": "Nope", "content": "x"},
        "needs it": {"operation": "append"},
        "needs one of": {"content": "x"},
        "does not take it": {"operation": "replace", "content": "x", "section": "Deploy"},
        "cannot be empty": {"operation": "replace", "content": " "},
    }

    for hint, edit in unclear.items():
        error = agent.refused("edit_note", note_id=note, **edit)
        assert (error.status, hint in error.message) == (400, True), error.message
    assert agent.get_note(note_id=note)["revision"] == 1


def test_search_follows_an_edit_and_so_does_a_derived_title(agent):
    note = write(agent, "Standup is in the aquarium room")

    agent.edit_note(note_id=note, operation="replace", content="Invoices go to the finance inbox")

    assert ids(agent.search(query="aquarium")) == []
    (hit,) = agent.search(query="where do I send a bill?")["results"]
    assert (hit["revision"], hit["title"]) == (2, "Invoices go to the finance inbox")


def test_of_two_edits_from_one_revision_the_second_conflicts(agent):
    edit = {"note_id": write(agent, "one"), "operation": "append", "expected_revision": 1}
    agent.edit_note(content="two", **edit)

    error = agent.refused("edit_note", content="three", **edit)

    assert (error.status, "revision 2" in error.message) == (409, True)


def test_a_retried_write_is_stored_once(agent):
    first = agent.create_note(body="once", idempotency_key="a")
    edit = {
        "note_id": first["note_id"],
        "operation": "append",
        "content": "x",
        "expected_revision": 1,
    }
    batch = {"notes": [{"body": "b"}, {"body": "c"}], "idempotency_key": "batch"}

    assert agent.create_note(body="once", idempotency_key="a") == first
    assert agent.edit_note(idempotency_key="e", **edit) == agent.edit_note(
        idempotency_key="e", **edit
    )
    assert agent.create_notes(**batch) == agent.create_notes(**batch)
    twice = agent.create_notes(notes=[{"body": "d", "idempotency_key": "d"}] * 2)["notes"]

    assert twice[0] == twice[1]
    assert (Note.objects.count(), Revision.objects.count()) == (4, 5)
    assert agent.refused("create_note", body="other", idempotency_key="a").status == 409
    assert agent.refused("create_notes", **batch | {"notes": [{"body": "b"}]}).status == 409


def test_idempotency_keys_belong_to_one_token(agent, teammate):
    mine = agent.create_note(body="same", idempotency_key="1")

    assert teammate.agent().create_note(body="same", idempotency_key="1") != mine


def test_the_same_fact_remembered_twice_is_one_note(agent):
    def remember(fact="Likes tea", **labels):
        return agent.remember_about_user(fact=fact, **labels)["note_id"]

    tea = remember()
    assert remember("Likes  tea\n") == tea
    assert agent.get_note(note_id=tea)["revision"] == 1

    assert remember(tags=["drink"], personal_data=False) == tea
    note = agent.get_note(note_id=tea)
    assert (note["tags"], note["personal_data"]) == (["drink"], True)

    assert remember(occurred_at=days_ago(3), kind="episodic") != tea
    coffee = remember("Likes coffee")
    remember("Gave up coffee", supersedes=[coffee])
    assert remember("Likes coffee") != coffee


def test_a_bulk_write_is_all_or_nothing(agent):
    for bad, status in [({"body": ""}, 400), ({"body": "x", "space": "nope"}, 404)]:
        error = agent.refused("create_notes", notes=[{"body": "fine"}, bad])
        assert (error.status, "notes[1]" in error.message) == (status, True)
    assert agent.refused("create_notes", notes=[{"body": "x"}] * 501).status == 400
    assert not Note.objects.exists()


def test_a_bulk_write_is_found_by_keyword_at_once_and_by_meaning_later(agent, run_background):
    (note,) = ids(agent.create_notes(notes=[{"body": "The user is allergic to peanuts."}]), "notes")

    early = agent.recall(query="which snacks contain peanuts?")
    assert (ids(early), "still being embedded" in early["warnings"][0]) == ([note], True)
    assert agent.whoami()["pending_embeddings"] == 1
    assert ids(agent.recall(query="food restrictions")) == []

    run_background()
    assert agent.whoami()["pending_embeddings"] == 0
    assert ids(agent.recall(query="food restrictions")) == [note]


def test_namesakes_are_listed_and_never_overwritten(agent):
    both = [write(agent, body, title="Daily log") for body in ("Monday", "Tuesday")]
    only = write(agent, "Wednesday", title="Café log")

    error = agent.refused("get_note", title="Daily log")

    assert (error.status, all(note in error.message for note in both)) == (409, True)
    assert [agent.get_note(note_id=note)["body"] for note in both] == ["Monday", "Tuesday"]
    assert agent.get_note(title="Cafe\u0301 log")["note_id"] == only
    assert agent.refused("get_note", title="Daily lo").status == 404
    assert agent.refused("edit_note", note_id=str(uuid.uuid4()), title="Daily log").status == 404


def test_supersession_stays_in_one_space_and_has_no_cycles(agent, team):
    first = write(agent, "one")
    third = write(agent, "three", supersedes=[write(agent, "two", supersedes=[first])])

    assert agent.refused("create_note", body="x", space="team", supersedes=[first]).status == 404
    assert agent.refused("edit_note", note_id=first, supersedes=[third]).status == 400
    assert agent.refused("edit_note", note_id=first, supersedes=[first]).status == 400


def test_only_a_person_restores_a_note_from_the_trash(agent, owner):
    note = write(agent, "The aquarium room is booked")

    assert agent.delete_note(note_id=note) == agent.delete_note(note_id=note)
    assert agent.refused("get_note", note_id=note).status == 404
    assert agent.refused("edit_note", note_id=note, title="x").status == 404
    assert ids(agent.search(query="aquarium")) == agent.list_notes()["notes"] == []

    with pytest.raises(Forbidden):
        restore_note(access=access_for_token(agent.token), note_id=uuid.UUID(note))
    restore_note(access=owner.access, note_id=uuid.UUID(note))
    assert ids(agent.search(query="aquarium")) == [note]


def test_a_revert_is_a_new_revision_that_keeps_the_protection(agent, owner):
    note = write(agent, "first")
    agent.edit_note(note_id=note, operation="replace", content="second", personal_data=True)

    revert_note(access=owner.access, note_id=uuid.UUID(note), number=1)

    now = agent.get_note(note_id=note)
    assert (now["body"], now["revision"], now["personal_data"]) == ("first", 3, True)
    assert now["written_by"] == {"user": "owner", "agent": None}


def test_listing_pages_through_every_note_once_while_others_change(agent, team):
    oldest = write(agent, "oldest", occurred_at=days_ago(5))
    drafts = [{"body": f"note {n}", "space": ("team", "personal")[n % 2]} for n in range(9)]
    written = ids(agent.create_notes(notes=drafts), "notes")

    seen, cursor = [], None
    while True:
        page = agent.list_notes(limit=3, cursor=cursor)
        assert all("body" not in note for note in page["notes"])
        seen += ids(page, "notes")
        if not (cursor := page["next_cursor"]):
            break
        agent.delete_note(note_id=seen[-1])
        write(agent, "written meanwhile")

    assert (sorted(seen[:-1]), seen[-1]) == (sorted(written), oldest)
    in_team = [note for note in seen if note in written[::2]]
    assert in_team == written[::2][::-1]
    assert oldest not in ids(agent.list_notes(max_age_days=4), "notes")
    assert agent.refused("list_notes", cursor="nonsense").status == 400


def test_a_fact_said_again_loses_its_expiry_and_its_age(agent):
    def remember(fact, **labels):
        return agent.remember_about_user(fact=fact, **labels)["note_id"]

    lapsing = remember("Is on call", expires_at=days_ago(-1))
    assert remember("Is on call") == lapsing
    assert ids(agent.recall(query="on call", as_of=days_ago(-2))) == [lapsing]

    old = remember("Works in Lisbon", occurred_at=days_ago(90), tags=["place"])
    confirmed = remember("Works in Lisbon")
    assert remember("Works in Lisbon") == confirmed
    assert ids(agent.recall(query="Lisbon", max_age_days=30, tags=["place"])) == [confirmed]
    assert ids(agent.recall(query="Lisbon", as_of=days_ago(5))) == [old]


def test_deleting_the_middle_fact_does_not_revive_the_oldest(agent):
    first = write(agent, "The rate limit is 100")
    second = write(agent, "The rate limit is 200", supersedes=[first])
    third = write(agent, "The rate limit is 300", supersedes=[second])

    agent.delete_note(note_id=second)

    assert ids(agent.recall(query="rate limit")) == [third]


def test_a_retry_gets_its_first_result_whatever_happened_since(agent, org_admin, team):
    old = write(agent, "old", space="team")
    agent.remember_about_project(space="team", fact="The company will acquire Globex in March.")
    call = {
        "space": "team",
        "fact": "Lunch is at noon.",
        "supersedes": [old],
        "idempotency_key": "k",
    }
    first = agent.remember_about_project(**call)

    agent.delete_note(note_id=old)
    org_admin.agent(clearance=Level.RESTRICTED).edit_note(
        note_id=first["note_id"],
        operation="replace",
        content="We will acquire Globex in March for 40 million.",
        classification="restricted",
    )

    # Nothing is said to be near a text that the agent may no longer read.
    assert agent.remember_about_project(**call) == first | {"related": []}


def test_a_note_too_long_to_embed_in_time_is_finished_later(agent, monkeypatch, run_background):
    monkeypatch.setattr("memory.index.vectors.INLINE_SECONDS", 0)
    body = "".join(
        f"Line number {n} of the minutes says little of any interest.\n" for n in range(140)
    )

    (warning,) = agent.create_note(body=body)["warnings"]

    assert "only by keyword" in warning
    run_background()
    assert agent.whoami()["pending_embeddings"] == 0
