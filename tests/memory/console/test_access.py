"""Members, spaces and tokens, changed through the console."""

import re
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from heartwood.classification import Level
from heartwood.errors import Conflict, Forbidden, Unauthenticated
from memory.accounts.members import change_member
from memory.accounts.spaces import set_grant
from memory.accounts.tokens import create_token
from memory.authentication import authenticate
from memory.models import Scope, Space, Token
from tests.support.forms import OpenForm
from tests.support.people import Person

TOKEN = {"name": "helper", "scope": "write", "clearance": Level.INTERNAL}


def rights_of(secret):
    return authenticate(f"Bearer {secret}")


def page_of(person):
    return f"/console/members/{person.membership.id}/"


def test_a_token_is_shown_once_and_has_the_rights_chosen(owner, team, rows):
    console = owner.console()
    fields = TOKEN | {"scope": "read", "clearance": Level.PUBLIC, "spaces": ["team"], "days": 7}

    secret = re.search(r"hw_[\w-]{43}", console.post("/console/agents/new/", fields).text)[0]

    token = Token.objects.get()
    waiting = f"/console/agents/{token.id}/first-call/"
    assert console.get(waiting).status_code == 204
    access = rights_of(secret)
    assert (access.scope, access.actor.clearance) == (Scope.READ, Level.PUBLIC)
    assert [space.slug for space in access.spaces] == ["team"]
    assert (token.expires_at - timezone.now()).days == 6
    assert "Connected" in console.get(waiting).text
    for path in ["/console/agents/", f"/console/agents/{token.id}/"]:
        page = console.get(path).text
        assert "just now" in page
        assert secret not in page
    assert "in place of YOUR_TOKEN" in page
    assert secret not in str(dict(console.session)) + str(rows("token.created"))


@pytest.mark.parametrize(
    "mistake",
    [
        {"name": "assistant"},
        {"name": " "},
        {"name": "two\nlines"},
        {"name": "x" * 101},
        {"clearance": Level.CONFIDENTIAL},
        {"spaces": ["absent"]},
        {"days": -1},
    ],
)
def test_a_mistake_is_shown_beside_its_field(owner, agent, mistake):
    page = owner.console().post("/console/agents/new/", TOKEN | mistake)

    assert page.context["form"].errors.keys() == mistake.keys()
    assert Token.objects.count() == 1


def test_a_token_is_renamed_but_not_to_a_live_name(owner, agent, rows):
    owner.agent("taken")
    path = f"/console/agents/{agent.token.id}/"

    assert "has a live token named" in OpenForm(owner.console(), path).send(name="taken").text
    OpenForm(owner.console(), path).send(name="scribe")

    assert rights_of(agent.secret).actor.agent_name == "scribe"
    [row] = rows("token.renamed")
    assert (row["data"]["was"], row["data"]["agent"]) == ("assistant", "scribe")


def test_an_expired_token_gives_up_its_name(owner, agent):
    Token.objects.update(expires_at=timezone.now())

    assert rights_of(owner.agent("assistant").secret).actor.agent_name == "assistant"


@pytest.mark.parametrize(
    ("who", "may"), [("owner", True), ("org_admin", True), ("teammate", False), ("outsider", False)]
)
def test_only_the_owner_and_admins_revoke(request, agent, rows, who, may):
    console = request.getfixturevalue(who).console()

    for _ in range(2):
        response = console.post(f"/console/agents/{agent.token.id}/revoke/", {"seen": "assistant"})

    agent.token.refresh_from_db()
    assert response.status_code == (302 if may else 404)
    assert agent.token.is_live is not may
    assert len(rows("token.revoked")) == may


def test_an_admin_neither_makes_nor_renames_a_colleagues_token(owner, agent, org_admin):
    with pytest.raises(Forbidden):
        create_token(actor=org_admin.actor, membership=owner.membership, name="spy")
    response = org_admin.console().post(f"/console/agents/{agent.token.id}/", {"name": "spy"})
    assert response.status_code == 404


def test_a_lower_clearance_holds_at_once_for_the_members_agents(owner, agent, org_admin, rows):
    form = OpenForm(org_admin.console(), page_of(owner))
    for _ in range(2):
        assert "Saved the rights" in form.send(clearance=Level.PUBLIC).text

    assert rights_of(agent.secret).actor.clearance == Level.PUBLIC
    [row] = rows("member.changed")
    assert row["data"] == {"user_id": str(owner.user.id), "admin": False, "clearance": "public"}


def test_removing_a_member_ends_their_tokens_for_good(acme, owner, agent, org_admin, rows):
    OpenForm(org_admin.console(), page_of(owner), page_of(owner) + "remove/").send()
    Person(acme, "owner")

    with pytest.raises(Unauthenticated):
        rights_of(agent.secret)
    assert rows("member.removed")[0]["data"]["revoked_token_ids"] == [str(agent.token.id)]


def test_the_last_admin_neither_leaves_nor_steps_down(owner, org_admin):
    console, step_down = org_admin.console(), {"role": "member", "clearance": Level.INTERNAL}
    token = org_admin.agent().token

    assert "is the only admin" in OpenForm(console, page_of(org_admin)).send(**step_down).text
    came_from = {"Referer": "http://testserver/console/members/"}
    seen = {"seen": org_admin.membership.rights}
    refused = console.post(page_of(org_admin) + "remove/", seen, headers=came_from, follow=True)
    assert "is the only admin" in refused.text
    token.refresh_from_db()
    assert org_admin.actor.is_admin
    assert token.is_live

    OpenForm(console, page_of(owner)).send(role="admin")
    assert OpenForm(console, page_of(org_admin)).send(**step_down).status_code == 200
    assert not org_admin.actor.is_admin


def test_two_admins_who_demote_each_other_at_once_leave_one(transactional_db, acme, org_admin):
    other = Person(acme, "other", is_admin=True)
    together = Barrier(2)

    def demote(actor, membership):
        together.wait()
        try:
            change_member(
                actor=actor, membership=membership, is_admin=False, clearance=Level.PUBLIC
            )
        except Conflict:
            return "refused"
        finally:
            connection.close()
        return "done"

    with ThreadPoolExecutor(2) as pool:
        actors, targets = [org_admin.actor, other.actor], [other.membership, org_admin.membership]
        assert sorted(pool.map(demote, actors, targets)) == ["done", "refused"]
    assert acme.memberships.filter(is_admin=True).count() == 1


def test_an_admin_creates_a_space_and_changes_its_grants(owner, agent, org_admin, rows):
    console = org_admin.console()
    console.post("/console/spaces/new/", {"slug": "Ops", "writers": [owner.membership.id]})
    grant = f"/console/spaces/{Space.objects.get(slug='ops').id}/grants/{owner.membership.id}/"

    def may_write():
        return {space.slug: space.can_write for space in rights_of(agent.secret).spaces}.get("ops")

    assert may_write() is True
    for access, expected in [("read", False), ("read", False), ("none", None), ("write", True)]:
        OpenForm(console, page_of(owner), grant).send(access=access)
        assert may_write() is expected
    assert console.post(grant, {"access": "own"}).status_code == 400
    changes = [row["data"]["access"] for row in rows("space.grant_changed")]
    assert changes == ["read", "none", "write"]


@pytest.mark.parametrize("slug", ["personal", "team", "a b", "ü", "x" * 51])
def test_a_bad_name_for_a_space_is_explained(org_admin, team, slug):
    page = org_admin.console().post("/console/spaces/new/", {"slug": slug})

    assert list(page.context["form"].errors) == ["slug"]


def test_no_grant_reaches_a_personal_space_or_another_organization(
    owner, org_admin, outsider, team
):
    personal = Space.objects.get(owner=owner.user)
    for who, space, member in [
        (org_admin, personal, org_admin),
        (org_admin, team, outsider),
        (outsider, team, outsider),
    ]:
        path = f"/console/spaces/{space.id}/grants/{member.membership.id}/"
        assert who.console().post(path, {"access": "read"}).status_code == 404
    with pytest.raises(Forbidden):
        set_grant(
            actor=org_admin.actor, space=personal, membership=org_admin.membership, scope=Scope.READ
        )
