"""The lists search, filter and page only among what their viewer may see."""

import re
from uuid import UUID

import pytest

from heartwood.classification import Level
from memory.accounts.tokens import revoke_token
from memory.inspector.checks import save_check
from memory.models import Scope
from memory.recall.question import Question
from tests.support.replies import write


def listed(response):
    return list(response.context["cl"].result_list)


def links(response):
    return " ".join(re.findall(r'(?:href|action|hx-post)="(.*?)"', response.text))


def test_the_trash_is_searched_filtered_and_paged_with_the_words_in_no_address(
    owner, agent, team, org_admin
):
    notes = [{"body": f"Walrus {n}", "space": "team"} for n in range(51)] + [{"body": "Otter"}]
    for note in agent.create_notes(notes=notes)["notes"]:
        agent.delete_note(note_id=note["note_id"])
    cleared = org_admin.agent(clearance=Level.RESTRICTED)
    hidden = write(cleared, "Walrus secret", space="team", classification="restricted")
    cleared.delete_note(note_id=hidden)
    console, path = owner.console(), "/console/notes/trash/"

    found = console.post(path, {"q": "walrus"})

    assert (found.context["cl"].result_count, len(listed(found))) == (51, 50)
    assert 'hx-post="?p=2"' in found.text
    assert "walrus" not in links(found)
    assert [
        note.current.title for note in listed(console.post(f"{path}?p=2", {"q": "walrus"}))
    ] == ["Walrus 0"]
    assert [note.current.title for note in listed(console.get(f"{path}?space=personal"))] == [
        "Otter"
    ]
    assert len(listed(console.post(f"{path}?p=9", {"q": "walrus"}))) == 1
    assert len(listed(console.get(f"{path}?page=2", follow=True))) == 2
    assert listed(console.post(path, {"q": "secret"})) == []
    assert listed(console.get(f"{path}?space=elsewhere")) == []
    assert console.get(f"{path}?current__body__contains=a").status_code == 400


def test_a_history_leaves_out_revisions_above_the_viewers_clearance(
    owner, org_admin, team, outsider
):
    writer = org_admin.agent("writer", clearance=Level.RESTRICTED)
    note = write(writer, "Secret plan", space="team", classification="restricted")
    form = {"body": "Open plan", "kind": "semantic", "classification": 1, "seen": 1}
    form["agrees_to"] = "lower the classification from restricted to internal"
    org_admin.console().post(f"/console/notes/{note}/edit/", form)
    writer.edit_note(note_id=note, title="Agreed plan")
    path = f"/console/notes/{note}/revisions/"

    def numbers(response):
        return [revision.number for revision in listed(response)]

    assert numbers(org_admin.console().get(path)) == [3, 2, 1]
    assert numbers(owner.console().get(path)) == [3, 2]
    assert numbers(owner.console().get(f"{path}?author=people")) == [2]
    assert numbers(owner.console().post(path, {"q": "writer"})) == [3]
    assert numbers(owner.console().post(path, {"q": "secret"})) == []
    assert outsider.console().get(path).status_code == 404


def test_checks_are_searched_and_filtered(owner, teammate):
    for person in (owner, teammate):
        note = write(person.agent(), "Backups run nightly.")
        for query in ("When do backups run?", "Who feeds the cat?"):
            question = Question(query=query)
            save_check(
                membership=person.membership, token=None, question=question, needed_ids=[UUID(note)]
            )
    console = owner.console()

    assert [check.query for check in listed(console.get("/console/checks/?state=failing"))] == [
        "Who feeds the cat?"
    ]
    assert [
        check.owner for check in listed(console.post("/console/checks/", {"q": "backups"}))
    ] == [owner.user]


@pytest.mark.parametrize(
    ("address", "names"),
    [
        ("agents/?scope=read", ["reader"]),
        ("agents/?status=ended", ["revoked"]),
        ("members/?role=admins", ["org-admin"]),
        ("spaces/?access=yours", ["team"]),
        ("spaces/?access=others", []),
    ],
)
def test_filters(org_admin, owner, team, outsider, address, names):
    for person in (org_admin, owner, outsider):
        person.agent("reader", scope=Scope.READ)
        revoke_token(actor=person.actor, token=person.agent("revoked").token)

    assert list(map(str, listed(org_admin.console().get(f"/console/{address}")))) == names


@pytest.mark.parametrize("words", ["a " * 5000, '"', "%", "\\"])
def test_any_words_may_be_searched_for(owner, agent, words):
    assert owner.console().post("/console/notes/trash/", {"q": words}).status_code == 200
