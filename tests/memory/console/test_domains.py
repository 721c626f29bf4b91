"""Joining by single sign-on: with an invitation, or by an admitted domain."""

import pytest
from django.core.management import CommandError, call_command

from audit.models import Entry
from heartwood.classification import Level
from heartwood.models import Identity, Membership, User
from memory.accounts.domains import allow_domain, set_admission
from memory.accounts.invitations import invite
from memory.accounts.members import remove_member
from tests.support.forms import OpenForm
from tests.support.sign_in import address_of, signed_in_as

pytestmark = pytest.mark.slow

SAM = ("s-1", "Sam@Acme.example")


@pytest.fixture
def domain(acme, org_admin):
    domain = allow_domain(organization=acme, name="acme.example")
    set_admission(actor=org_admin.actor, domain=domain, is_admitted=True)
    return domain


def terms(admin, domain):
    return OpenForm(admin.console(), f"/console/members/domains/{domain.id}/")


def send(page, **typed):
    return OpenForm(page.client, page).send(**typed)


def invitation(admin, **rights):
    _, link = invite(inviter=admin.membership, label="Sam", **rights)
    return link[link.index("/console/") :]


def sam():
    return Membership.objects.filter(user__username="sam@acme").first()


def test_the_operator_allows_an_admin_admits_and_a_newcomer_joins(org_admin, team, provider, rows):
    call_command("allow_domain", "acme", "ACME.example")
    assert provider.sign_in(*SAM).status_code == 403

    form = terms(org_admin, org_admin.organization.domains.get())
    typed = {"clearance": Level.PUBLIC, "spaces": team.id, "barred_addresses": "x@acme.example"}
    form.send(is_admitted="on", **typed)
    reply = send(provider.sign_in(*SAM, then="/console/agents/?a=b%26c"))

    assert address_of(reply) == "/console/agents/?a=b%26c"
    assert (sam().is_admin, sam().clearance) == (False, Level.PUBLIC)
    assert {grant.space.slug for grant in sam().grants.all()} == {"personal", "team"}
    assert not sam().user.has_usable_password()
    assert signed_in_as(provider.sign_in("s-1", "renamed@elsewhere.example").client) == "sam@acme"

    call_command("disallow_domain", "acme", "acme.example")
    assert provider.sign_in("k-1", "kim@acme.example").status_code == 403
    assert sam()
    for event in ("domain.allowed", "domain.admission_set", "member.added", "domain.disallowed"):
        assert rows(event)[-1]["data"]["domain"] == "acme.example"
    assert not Entry.objects.filter(row__contains="@").exists()


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("sam@acme.example", {"verified": False}),
        ("sam@acme.example", {"userinfo": {"email_verified": "false"}}),
        ("sam@acme.example", {"userinfo": {"email_verified": None}}),
        ("sam@sub.acme.example", {}),
        ("sam@notacme.example", {}),
        ("sam@acme.example@elsewhere.example", {}),
        ("acme.example", {}),
        ("\N{KELVIN SIGN}im@acme.example", {}),
    ],
)
def test_only_a_verified_address_at_that_very_domain_joins(domain, provider, address, said):
    page = provider.sign_in("s-1", address, **said)

    assert page.status_code == 403
    page.client.post("/console/login/sso/join/", {"username": "sam@acme"})
    assert not Identity.objects.exists()


def test_the_terms_are_those_at_the_moment_of_joining(domain, org_admin, provider):
    page = provider.sign_in(*SAM)
    terms(org_admin, domain).send(is_admitted=None)

    assert send(page).status_code == 403
    assert not Identity.objects.exists()


def test_a_newcomer_takes_no_account_that_exists(domain, owner, provider):
    User.objects.create_user("Sam@acme")
    page = provider.sign_in(*SAM)

    assert "is taken" in send(page).text
    assert "End it with @acme" in send(page, username="owner").text
    assert signed_in_as(send(page, username="sam2@acme").client) == "sam2@acme"


def test_two_browsers_of_one_newcomer_make_one_account(domain, provider):
    first, second = provider.sign_in(*SAM), provider.sign_in(*SAM)
    send(first)

    assert "linked to another account" in send(second, username="sam2@acme").text
    assert not User.objects.filter(username="sam2@acme").exists()


def test_a_member_of_another_organization_joins_as_they_sign_in(domain, outsider, provider):
    Identity.objects.create(user=outsider.user, issuer=provider.url, subject="s-1")

    assert "You have joined acme" in provider.sign_in(*SAM).text
    assert "You have joined" not in provider.sign_in(*SAM).text
    assert outsider.user.memberships.count() == 2


def test_a_removed_member_comes_back_only_by_invitation(domain, org_admin, provider):
    send(provider.sign_in(*SAM))
    remove_member(actor=org_admin.actor, membership=sam())
    call_command("erase", "--org=acme", "--user=sam@acme", "--yes")

    for address in ("sam@acme.example", "a-new-name@acme.example"):
        assert "You are not in an organization" in provider.sign_in("s-1", address).text
    assert not sam()

    send(provider.sign_in(*SAM, then=invitation(org_admin)))
    assert sam()


def test_an_admin_is_told_how_to_keep_out_someone_who_had_only_a_password(
    domain, org_admin, owner, teammate, provider, capsys
):
    page = f"/console/members/{owner.membership.id}/"
    assert "exceptions" in OpenForm(org_admin.console(), page, f"{page}remove/").send().text
    call_command("remove_member", "acme", "teammate")
    assert "exceptions" in capsys.readouterr().out
    form = terms(org_admin, domain)

    assert "is no address at" in form.send(barred_addresses="owner@elsewhere.example").text
    form.send(barred_addresses="OWNER@acme.example,\r\nkim@acme.example")

    assert provider.sign_in("o-1", "Owner@acme.example").status_code == 403
    assert provider.sign_in(*SAM).status_code == 200


@pytest.mark.parametrize("address", ["sam@acme.example", "sam@elsewhere.example"])
def test_an_invitation_admits_any_identity_on_its_own_terms(domain, org_admin, provider, address):
    page = invitation(org_admin, is_admin=True)

    reply = send(provider.sign_in("s-1", address, then=page))

    assert (signed_in_as(reply.client), sam().is_admin) == ("sam@acme", True)
    assert not sam().user.has_usable_password()
    assert provider.sign_in("k-1", then=page).status_code == 404
    assert Identity.objects.get().subject == "s-1"


def test_an_invitation_goes_before_the_domain(domain, org_admin, outsider, provider):
    Identity.objects.create(user=outsider.user, issuer=provider.url, subject="s-1")

    send(provider.sign_in(*SAM, then=invitation(org_admin, is_admin=True)))

    assert outsider.user.memberships.get(organization=org_admin.organization).is_admin


def test_only_that_organizations_admins_set_the_terms(domain, owner, outsider):
    page = f"/console/members/domains/{domain.id}/"

    assert owner.console().post(page, {"clearance": 3}).status_code == 403
    assert outsider.console().post(page, {"clearance": 3}).status_code == 404


@pytest.mark.parametrize(
    ("command", "name", "said"),
    [
        ("allow_domain", "sam@acme.example", "what follows the @"),
        ("allow_domain", "*.acme.example", "will not do"),
        ("allow_domain", "acme.example", "already allowed"),
        ("disallow_domain", "other.example", "is not allowed"),
    ],
)
def test_the_commands_say_what_is_wrong(domain, command, name, said):
    with pytest.raises(CommandError, match=said):
        call_command(command, "acme", name)
