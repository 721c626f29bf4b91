"""Finding notes by who wrote them, and moving several into or out of the trash."""

import pytest

from memory.accounts.spaces import set_grant
from memory.console.notes import lists
from memory.models import Note, Scope
from tests.support.pages import words

pytestmark = pytest.mark.any_database


def titles(response):
    return {row.note.current.title for row in response.context["rows"]}


@pytest.mark.parametrize("query", ["", "backups"])
def test_notes_are_filtered_by_author_and_agent(owner, teammate, team, agent, query):
    other, theirs = owner.agent("other"), teammate.agent("theirs")
    for writer in (agent, other, theirs):
        writer.create_note(space="team", title=writer.token.name, body="Backups run at night.")
    console = owner.console()

    def found(**filters):
        return titles(console.post("/console/notes/", {"q": query, **filters}))

    assert found(author=owner.user.id) == {"assistant", "other"}
    assert found(agent=theirs.token.id) == {"theirs"}
    assert found(agent=theirs.token.id, author=owner.user.id) == set()


def test_a_search_is_filtered_before_it_is_cut(owner, agent, monkeypatch):
    monkeypatch.setattr(lists, "PAGE_SIZE", 1)
    agent.create_note(title="Backups", body="Backups, backups and more backups.")
    other = owner.agent("other")
    other.create_note(title="Chores", body="Water the plants, pay the rent and check the backups.")
    console = owner.console()

    assert titles(console.post("/console/notes/", {"q": "backups"})) == {"Backups"}
    filtered = console.post("/console/notes/", {"q": "backups", "agent": other.token.id})
    assert titles(filtered) == {"Chores"}


def test_the_filters_offer_only_the_writers_of_readable_notes(owner, teammate, team):
    teammate.agent("shares").create_note(space="team", body="For everyone.")
    private = teammate.agent("keeps-to-itself")
    private.create_note(body="Personal.")

    page = words(owner.console().get("/console/notes/", {"agent": private.token.id}))

    assert "shares (teammate)" in page
    assert "keeps-to-itself" not in page
    assert "No notes match these filters" in page


def test_ticked_notes_are_trashed_and_restored(owner, agent, rows):
    ids = [agent.create_note(body=f"Note {number}.")["note_id"] for number in range(3)]
    console = owner.console()

    page = console.post("/console/notes/trash/add/", {"note_id": ids[:2]}, follow=True)
    assert "Moved 2 notes to the trash." in words(page)
    assert titles(page) == {"Note 2."}

    page = console.post("/console/notes/trash/restore/", {"note_id": ids[:2]}, follow=True)
    assert "Restored 2 notes" in words(page)
    assert len(agent.list_notes()["notes"]) == 3
    assert (len(rows("note.trashed")), len(rows("note.restored"))) == (2, 2)


def test_notes_that_may_not_be_changed_are_left_alone(owner, teammate, org_admin, team, agent):
    mine = agent.create_note(body="Mine.")["note_id"]
    shared = agent.create_note(body="Shared.", space="team")["note_id"]
    hidden = teammate.agent().create_note(body="Theirs.")["note_id"]
    set_grant(actor=org_admin.actor, space=team, membership=owner.membership, scope=Scope.READ)

    ticked = {"note_id": [hidden, shared, mine]}
    page = owner.console().post("/console/notes/trash/add/", ticked, follow=True)

    assert "Left 2 notes alone" in words(page)
    assert str(Note.objects.exclude(trashed_at=None).get().id) == mine


@pytest.mark.parametrize("ticked", [[], ["nonsense"]])
def test_a_bad_selection_is_refused(owner, ticked):
    assert owner.console().post("/console/notes/trash/add/", {"note_id": ticked}).status_code == 400
