import re

import pytest
from django.test import Client
from django.utils import timezone

from heartwood.classification import Level
from heartwood.models import Membership, User
from memory.accounts.members import change_member, remove_member
from memory.models import Invitation
from tests.support.people import PASSWORD, PASSWORD_HASH, Person


def invite(admin, **fields):
    page = admin.console().post(
        "/console/members/invite/", {"label": "Sam Lee", "role": "member"} | fields
    )
    return re.search(r"http://127.0.0.1:8000(/console/join/[\w-]+/)", page.text)[1]


def account(username="sam@acme", password=PASSWORD):
    return {"username": username, "password": password, "password_again": password}


def test_a_new_person_joins_once_with_the_rights_offered(org_admin, team, client, rows):
    link = invite(org_admin, clearance=Level.CONFIDENTIAL, spaces=[team.id])
    assert 'value="sam-lee@acme"' in client.get(link).text

    home = client.post(link, account(), follow=True)

    assert "Welcome to acme" in home.text
    sam = Membership.objects.get(user__username="sam@acme")
    assert (sam.is_admin, sam.clearance) == (False, Level.CONFIDENTIAL)
    assert {grant.space.slug for grant in sam.grants.all()} == {"personal", "team"}
    assert sam.user.check_password(PASSWORD)
    [invited], added = rows("member.invited"), rows("member.added")[-1]
    assert added["data"]["invitation_id"] == invited["data"]["invitation_id"]
    assert added["data"]["invited_by"] == invited["actor"]["user_id"] == str(org_admin.user.id)
    assert "Sam" not in str([invited, added])

    assert Client().post(link, account("again@acme")).status_code == 404
    assert not User.objects.filter(username="again@acme").exists()


def test_the_link_is_not_stored(org_admin):
    secret = invite(org_admin).split("/")[-2]

    assert secret not in str(list(Invitation.objects.values()))
    assert secret not in org_admin.console().get("/console/members/").text


def test_someone_from_another_organization_joins_with_their_own_account(org_admin, outsider):
    link = invite(org_admin, role="admin")
    theirs = outsider.console()
    assert "Join as outsider" in theirs.get(link).text
    assert outsider.user.memberships.count() == 1

    theirs.post(link)

    joined = outsider.user.memberships.get(organization=org_admin.organization)
    assert (joined.is_admin, joined.clearance) == (True, Level.RESTRICTED)
    assert theirs.get("/console/").wsgi_request.organization == org_admin.organization
    outsider.user.refresh_from_db()
    assert outsider.user.password == PASSWORD_HASH
    for path in ["/console/members/", f"/console/members/{joined.id}/"]:
        assert "globex" not in org_admin.console().get(path).text


def test_a_link_does_not_tell_which_accounts_exist_elsewhere(org_admin, outsider, client):
    Person(outsider.organization, "kim@globex")
    link = invite(org_admin)

    def answer(username):
        errors = client.post(link, account(username)).context["form"].errors
        return errors["username"][0].replace(username.partition("@")[0], "NAME")

    answers = {answer(name) for name in ["outsider", "nobody", "kim@globex", "nobody@globex"]}

    assert answers == {"End it with @acme, as in NAME@acme."}


@pytest.mark.parametrize(
    ("fields", "at_fault"),
    [
        (account("TAKEN@acme"), "username"),
        (account("<b>@acme"), "username"),
        (account(password="12345678"), "password"),
        (account() | {"password_again": "another"}, "password_again"),
    ],
)
def test_a_mistake_does_not_use_up_the_link(acme, org_admin, client, fields, at_fault):
    Person(acme, "taken@acme")
    link = invite(org_admin)

    assert list(client.post(link, fields).context["form"].errors) == [at_fault]
    assert client.post(link, account()).status_code == 302


def test_a_member_cannot_raise_their_own_rights_with_a_link(org_admin, owner):
    link = invite(org_admin, role="admin")

    assert owner.console().post(link).status_code == 409
    assert not owner.actor.is_admin
    assert Invitation.objects.count() == 1


@pytest.mark.parametrize("ending", ["withdrawn", "expired", "inviter removed", "inviter demoted"])
def test_a_link_stops_working(acme, org_admin, client, rows, ending):
    inviter = Person(acme, "inviter", is_admin=True)
    link = invite(inviter)
    by_admin = {"actor": org_admin.actor, "membership": inviter.membership}
    if ending == "withdrawn":
        org_admin.console().post(
            f"/console/members/invitations/{Invitation.objects.get().id}/withdraw/"
        )
    elif ending == "expired":
        Invitation.objects.update(expires_at=timezone.now())
    elif ending == "inviter removed":
        remove_member(**by_admin)
    else:
        change_member(**by_admin, is_admin=False, clearance=Level.INTERNAL)

    response = client.post(link, account())

    assert response.status_code == 404
    assert "acme" not in response.text
    assert len(rows("member.invitation_withdrawn")) == (ending != "expired")


def test_an_invitation_cannot_share_a_personal_or_foreign_space(org_admin, owner, outsider):
    for person in (owner, outsider):
        fields = {"label": "x", "role": "member", "spaces": [person.access.space("personal").id]}
        page = org_admin.console().post("/console/members/invite/", fields)
        assert list(page.context["form"].errors) == ["spaces"]
