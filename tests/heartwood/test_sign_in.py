"""Signing in, the throttle, passwords and the choice of organization."""

from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.sessions.models import Session
from django.db.models import F
from django.test import Client
from django.utils import timezone

from heartwood.models import User
from memory.accounts.members import remove_member
from memory.models import Token
from tests.support.people import PASSWORD, Person

NEW_PASSWORD = "a-new-one-for-tests-55"


def sign_in(username, password=PASSWORD, *, address="192.0.2.1", client=None, **fields):
    fields |= {"username": username, "password": password}
    return (client or Client()).post("/console/login/", fields, REMOTE_ADDR=address)


def test_a_plain_member_signs_in_and_lands_where_they_were_going(owner, client):
    assert client.get("/console/agents/").url == "/console/login/?next=/console/agents/"

    assert sign_in("OWNER", client=client, next="/console/agents/").url == "/console/agents/"

    assert client.get("/console/agents/").status_code == 200
    assert not owner.user.is_staff


def test_signing_in_never_leads_to_another_site(owner):
    assert sign_in("owner", next="https://elsewhere.example/").url == "/console/"


def test_a_wrong_password_an_unknown_name_and_a_closed_account_look_the_same(owner, teammate):
    User.objects.filter(username="teammate").update(is_active=False)
    attempts = [sign_in("owner", "wrong"), sign_in("nobody"), sign_in("teammate")]

    errors = [list(attempt.context["form"].non_field_errors()) for attempt in attempts]

    assert errors == [errors[0]] * 3
    assert "do not match" in errors[0][0]
    assert "as in sam@acme" in errors[0][0]


@pytest.mark.parametrize(
    ("address", "same_network", "elsewhere"),
    [
        ("192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2"),
        ("2001:db8::1", "2001:db8::2", "2001:db8:0:1::1"),
        ("not-an-address", "", "192.0.2.2"),
    ],
)
def test_guessing_pauses_one_account_on_one_network(
    owner, teammate, address, same_network, elsewhere
):
    for spelling in ["owner", "Owner", "OWNER", " owner", "ｏwner"]:
        sign_in(spelling, "wrong", address=address)

    paused = sign_in("owner", address=same_network)

    assert (paused.status_code, paused["Retry-After"]) == (429, "900")
    assert sign_in("owner", address=elsewhere).status_code == 302
    assert sign_in("teammate", address=address).status_code == 302

    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert sign_in("owner", address=address).status_code == 302


def test_a_failed_attempt_stores_neither_the_password_nor_a_one_time_link(owner):
    sign_in("owner", "nearly-my-password", next="/console/join/the-secret/")

    stored = str(list(AccessAttempt.objects.values()))

    assert "owner" in stored
    assert "nearly-my-password" not in stored
    assert "the-secret" not in stored


def test_changing_the_password_signs_out_other_browsers_only(owner):
    here, elsewhere = owner.console(), owner.console()
    fields = {"new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD}

    assert here.post("/console/password/", fields | {"old_password": "no"}).status_code == 200
    assert here.post("/console/password/", fields | {"old_password": PASSWORD}).status_code == 302

    assert here.get("/console/").status_code == 200
    assert elsewhere.get("/console/").status_code == 302
    assert sign_in("owner", NEW_PASSWORD).status_code == 302


def test_expired_sessions_are_deleted(owner, teammate, run_background):
    owner.console()
    Session.objects.update(expire_date=timezone.now())
    signed_in = teammate.console()

    run_background()

    assert Session.objects.get().session_key == signed_in.session.session_key


def test_a_removed_member_is_shut_out_at_once(owner, org_admin):
    console = owner.console()
    remove_member(actor=org_admin.actor, membership=owner.membership)

    assert console.get("/console/agents/").status_code == 403
    home = console.get("/console/").text
    assert "You are not in an organization" in home
    assert "acme" not in home


def test_rights_follow_the_chosen_organization(owner, outsider):
    Person(outsider.organization, "owner", is_admin=True)
    owner.agent("in-acme")
    console = owner.console()
    assert "in-acme" in console.get("/console/agents/").text
    assert console.get("/console/members/").status_code == 403

    console.post("/console/switch/", {"organization": "globex"})

    assert "in-acme" not in console.get("/console/agents/").text
    assert "outsider" in console.get("/console/members/").text


def test_nobody_switches_to_an_organization_that_is_not_theirs(owner, outsider):
    console = owner.console()
    for slug in ["globex", "absent"]:
        assert console.post("/console/switch/", {"organization": slug}).status_code == 404


def test_a_form_from_before_a_switch_is_not_saved_in_the_other_organization(owner, outsider):
    Person(outsider.organization, "owner")
    console = owner.console()
    console.post("/console/switch/", {"organization": "globex"})
    fields = {"name": "late", "scope": "write", "clearance": 1, "_organization": "acme"}

    assert console.post("/console/agents/new/", fields).status_code == 409
    assert not Token.objects.exists()
