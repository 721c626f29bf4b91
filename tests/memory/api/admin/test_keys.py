import io
import re
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from audit.models import Entry
from heartwood.errors import Forbidden, NotFound, Unauthenticated
from heartwood.models import User
from memory.accounts.admin_keys import authenticate_admin_key, create_admin_key, revoke_admin_key
from memory.accounts.invitations import accept_invitation, find_invitation, invite
from memory.accounts.members import add_member
from memory.accounts.tokens import create_token
from memory.authentication import organization_of
from memory.models import AdminKey
from memory.tools import throttle
from tests.support.agents import Agent
from tests.support.managers import Manager
from tests.support.mcp import McpAgent
from tests.support.pages import words
from tests.support.people import Person


def run(line):
    output = io.StringIO()
    call_command(*line.split(), stdout=output)
    return output.getvalue()


def secret_in(invitation):
    return invitation["link"].split("/")[-2]


@pytest.fixture
def colleague(acme):
    return Person(acme, "colleague", is_admin=True)


def test_an_operator_makes_and_revokes_a_key(org_admin, owner, rows):
    printed = run("create_admin_key acme org-admin siem --read-only --expires-in-days 2")
    manager = Manager(printed.strip())

    assert re.fullmatch(r"hw_admin_[\w-]{43}\n", printed)
    assert manager.get("members/owner")["role"] == "member"
    assert manager.refused("DELETE", "members/owner").status == 403
    stored = AdminKey.objects.values().get()
    assert manager.secret[-30:] not in f"{stored}{list(Entry.objects.values('row'))}"
    assert stored["last_used_at"]
    assert round((stored["expires_at"] - stored["created_at"]) / timedelta(days=1)) == 2
    for line, problem in [
        ("create_admin_key acme org-admin siem", "has a live key named"),
        ("create_admin_key acme owner siem", "owner is not an admin"),
        ("create_admin_key acme org-admin other --expires-in-days 0", "must be from 1"),
        ("revoke_admin_key acme org-admin other", "no live admin key"),
    ]:
        with pytest.raises(CommandError, match=problem):
            run(line)

    run("revoke_admin_key acme org-admin siem")

    assert "revoked" in manager.refused("GET", "members").message
    assert len(rows("admin_key.created")) == len(rows("admin_key.revoked")) == 1


def test_an_expired_key_is_refused_and_gives_up_its_name(manager, org_admin):
    AdminKey.objects.update(last_used_at=timezone.now(), expires_at=timezone.now())

    assert "expired" in manager.refused("GET", "members").message
    assert "The admin key “script” has expired" in words(org_admin.console().get("/console/"))
    assert org_admin.admin_key("script").get("members")["results"]


@pytest.mark.parametrize("how", ["demoted", "removed"])
def test_a_key_ends_with_its_owners_role_for_good(manager, org_admin, colleague, acme, how):
    other = colleague.admin_key()
    if how == "demoted":
        other.patch("members/org-admin", role="member")
        other.patch("members/org-admin", role="admin")
    else:
        other.delete("members/org-admin")
        add_member(actor=colleague.actor, organization=acme, user=org_admin.user, is_admin=True)

    assert other.get("members/org-admin")["role"] == "admin"
    assert manager.refused("GET", "members").status == 401


def test_a_key_stops_with_its_owners_account(manager, org_admin):
    User.objects.filter(id=org_admin.user.id).update(is_active=False)

    assert manager.refused("GET", "members").status == 401


@pytest.mark.parametrize("front", [Agent, McpAgent])
def test_a_key_calls_no_tool(manager, front):
    refusal = front(manager.secret).refused("whoami")

    assert refusal.status == 401
    assert "/api/v1/admin/" in refusal.message


def test_a_key_makes_no_token_or_key_and_no_admin_makes_one_for_another(
    manager, org_admin, colleague
):
    with_key = authenticate_admin_key(manager.headers["Authorization"]).actor

    for make, actor in [
        (create_token, with_key),
        (create_admin_key, with_key),
        (create_admin_key, colleague.actor),
    ]:
        with pytest.raises(Forbidden):
            make(actor=actor, membership=org_admin.membership, name="another")


def test_a_keys_links_end_with_it_but_those_who_joined_stay(org_admin, outsider):
    manager = org_admin.admin_key(expires_at=timezone.now() + timedelta(hours=1))
    holder = authenticate_admin_key(manager.headers["Authorization"])
    used, unused = (manager.post("invitations", label=label) for label in ("Sam", "Kim"))
    by_hand, _ = invite(inviter=org_admin.membership, label="Lee")
    accept_invitation(secret=secret_in(used), user=outsider.user)
    assert find_invitation(secret_in(unused)).expires_at == manager.key.expires_at

    revoke_admin_key(actor=org_admin.actor, key=manager.key)

    with pytest.raises(NotFound):
        find_invitation(secret_in(unused))
    # A request that was let in just before the key was revoked.
    with pytest.raises(Unauthenticated):
        invite(inviter=holder.membership, through=holder.actor, label="Late")
    after = org_admin.admin_key()
    assert [each["id"] for each in after.each("invitations")] == [str(by_hand.id)]
    assert after.get("members/outsider")


def test_a_key_counts_as_its_organization_and_has_a_rate_of_its_own(
    manager, org_admin, acme, settings, monkeypatch
):
    settings.CALLS_PER_MINUTE = 2
    monkeypatch.setattr(throttle, "WINDOW_SECONDS", 3600)
    monkeypatch.setattr(throttle, "_window", throttle._Window())

    responses = [manager.send("GET", "members") for _ in range(3)]

    assert [each.status_code for each in responses] == [200, 200, 429]
    assert int(responses[-1]["Retry-After"]) > 0
    assert org_admin.admin_key("other").get("members")
    assert organization_of(manager.headers["Authorization"]) == acme.id
    assert organization_of("Bearer hw_admin_unknown") is None
