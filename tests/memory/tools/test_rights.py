"""Scopes, spaces, clearances and the life of a token."""

import uuid
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from heartwood.classification import Level
from memory.accounts.members import remove_member
from memory.accounts.spaces import create_space
from memory.accounts.tokens import revoke_token
from memory.models import Scope
from memory.notes.changes import Change, edit_note
from tests.support.replies import ids, write

FACT = "The payments database retry limit is 3 attempts"


def space(admin, slug, **grants):
    members = {role: [person.membership for person in people] for role, people in grants.items()}
    return create_space(actor=admin.actor, organization=admin.organization, slug=slug, **members)


def test_whoami_gives_the_rights_in_force(owner, org_admin, team):
    space(org_admin, "handbook", readers=[owner])

    assert owner.agent("scout").whoami() == {
        "agent": "scout",
        "user": "owner",
        "organization": "acme",
        "app": None,
        "scope": "write",
        "clearance": "internal",
        "spaces": ["handbook", "personal", "team"],
        "writable_spaces": ["personal", "team"],
        "timezone": "UTC",
        "pending_embeddings": 0,
    }


def test_a_scope_is_never_widened(agent, owner, org_admin, team):
    space(org_admin, "team-a", writers=[owner])
    space(org_admin, "team-b", writers=[org_admin])
    notes = {slug: write(agent, FACT, space=slug) for slug in ("team", "team-a", "personal")}

    assert ids(agent.search(query=FACT, space="team")) == [notes["team"]]
    assert set(ids(agent.search(query=FACT))) == set(notes.values())
    misspelt, ungranted = (
        agent.refused("search", query=FACT, space=s) for s in ("team-c", "team-b")
    )
    assert (misspelt.status, ungranted.status) == (404, 404)
    assert misspelt.message.replace("team-c", "team-b") == ungranted.message


def test_a_token_may_be_limited_to_some_spaces(agent, owner, team):
    private = write(agent, FACT)
    limited = owner.agent(space_slugs=["team"])

    assert ids(limited.search(query=FACT)) == []
    assert limited.refused("get_note", note_id=private).status == 404
    assert limited.refused("create_note", body="x").status == 400
    assert limited.refused("remember_about_user", fact="x").status == 400
    team.delete()
    assert limited.whoami()["spaces"] == []
    assert limited.search(query=FACT)["evidence"] == "missing"


def test_a_read_token_or_a_read_grant_cannot_write(owner, org_admin):
    space(org_admin, "handbook", writers=[org_admin], readers=[owner])
    note = write(org_admin.agent(), FACT, space="handbook")

    for reader in (owner.agent(), org_admin.agent(scope=Scope.READ)):
        assert reader.get_note(note_id=note)["body"] == FACT
        assert reader.refused("create_note", body="x", space="handbook").status == 403
        assert reader.refused("edit_note", note_id=note, title="x").status == 403
        assert reader.refused("delete_note", note_id=note).status == 403


def test_forbidden_and_absent_look_the_same(agent, org_admin, outsider, team):
    hidden = [
        write(org_admin.agent(), FACT),
        write(outsider.agent(), FACT),
        write(
            org_admin.agent(clearance=Level.RESTRICTED),
            FACT,
            space="team",
            classification="confidential",
        ),
    ]
    calls = [
        lambda note: agent.refused("get_note", note_id=note),
        lambda note: agent.refused("edit_note", note_id=note, title="x", expected_revision=9),
        lambda note: agent.refused("delete_note", note_id=note),
        lambda note: agent.refused("create_note", body="x", space="team", supersedes=[note]),
    ]

    for call in calls:
        errors = {note: call(note) for note in [*hidden, str(uuid.uuid4())]}
        assert {error.status for error in errors.values()} == {404}
        assert len({error.message.replace(note, "") for note, error in errors.items()}) == 1


def test_an_agent_may_add_protection_and_only_a_person_may_relax_it(org_admin):
    agent = org_admin.agent(clearance=Level.CONFIDENTIAL)
    note = write(agent, FACT)
    agent.edit_note(note_id=note, classification="confidential", personal_data=True)

    for change in (
        {"classification": "restricted"},
        {"classification": "public"},
        {"personal_data": False},
    ):
        assert agent.refused("edit_note", note_id=note, **change).status == 403
    assert agent.refused("create_note", body="x", classification="restricted").status == 403

    relaxed = Change(labels={"classification": Level.INTERNAL, "personal_data": False})
    edit_note(access=org_admin.access, note_id=uuid.UUID(note), change=relaxed)
    junior = org_admin.agent()
    assert junior.get_note(note_id=note)["classification"] == "internal"
    assert junior.refused("get_note", note_id=note, revision=2).status == 404


def test_a_hidden_successor_or_predecessor_is_not_hinted_at(agent, org_admin, team):
    senior = org_admin.agent(clearance=Level.RESTRICTED)
    old = write(agent, FACT, space="team")
    secret = write(senior, "Now 9", space="team", classification="restricted", supersedes=[old])
    public = write(senior, "Lunch is at noon", space="team", supersedes=[secret])

    reply = agent.recall(query=FACT)
    assert (ids(reply), reply["dropped"]) == ([old], [])
    assert agent.get_note(note_id=old)["superseded_by"] is None
    assert agent.get_note(note_id=public)["supersedes"] == []

    agent.edit_note(note_id=public, supersedes=[])
    assert senior.get_note(note_id=public)["supersedes"] == [secret]


def test_a_token_never_exceeds_its_owners_current_rights(org_admin, team):
    agent = org_admin.agent(clearance=Level.RESTRICTED)
    secret, shared = (
        write(agent, FACT, classification="restricted"),
        write(agent, FACT, space="team"),
    )
    assert set(ids(agent.search(query=FACT))) == {secret, shared}

    org_admin.membership.clearance = Level.INTERNAL
    org_admin.membership.save()
    assert ids(agent.search(query=FACT)) == [shared]

    team.grants.filter(membership=org_admin.membership).delete()
    assert ids(agent.search(query=FACT)) == []


def test_a_dead_token_gets_401_and_its_name_stays_on_its_notes(owner, teammate, org_admin, team):
    revoked, expired, orphaned = owner.agent("retired"), owner.agent(), teammate.agent()
    note = write(revoked, FACT, space="team")

    revoke_token(actor=owner.actor, token=revoked.token)
    expired.token.expires_at = timezone.now() - timedelta(seconds=1)
    expired.token.save()
    remove_member(actor=org_admin.actor, membership=teammate.membership)

    for dead in (revoked, expired, orphaned, type(revoked)("hw_unknown")):
        assert dead.refused("whoami").status == 401
    assert owner.agent().get_note(note_id=note)["written_by"]["agent"] == "retired"


def test_a_fault_that_the_database_driver_raises_itself_is_a_503(agent, monkeypatch):
    def fail(**arguments):
        raise connection.Database.OperationalError

    monkeypatch.setattr("memory.recall.pipeline.recall", fail)

    assert agent.refused("recall", query="anything").status == 503
