"""Turning on an authenticator app, and being asked for its code."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from axes.models import AccessAttempt
from django.core.management import CommandError, call_command
from django.db import connection
from django.test import Client
from django.utils import timezone

from heartwood.models import SecondFactor, User
from heartwood.sign_in import steps
from memory.accounts.invitations import invite
from memory.accounts.passwords import password_link
from tests.support.forms import OpenForm
from tests.support.people import PASSWORD
from tests.support.sign_in import App, address_of, code_for, signed_in_as

NEW_PASSWORD = dict.fromkeys(["password", "password_again"], "a-new-one-for-tests-55")


@pytest.fixture(autouse=True)
def wait(monkeypatch):
    """The clock stands still, except for this."""
    clock = [timezone.now()]
    monkeypatch.setattr(timezone, "now", lambda: clock[0])
    return lambda **span: clock.append(clock.pop() + timedelta(**span))


@pytest.fixture
def app(owner, wait):
    return App(owner)


def asked_for_code(then="/console/"):
    client = Client()
    fields = {"username": "owner", "password": PASSWORD, "next": then}
    return OpenForm(client, client.post("/console/login/", fields, follow=True))


def gets_in(code):
    return signed_in_as(asked_for_code().send(code=code).client) == "owner"


def test_turning_it_on_takes_a_code_and_the_password_and_signs_out_other_browsers(owner):
    here, elsewhere = owner.console(), owner.console()
    form = OpenForm(here, "/console/two-step/")
    key = form.page.context["key"]

    for mistake in [("wrong", PASSWORD), (code_for(key), "wrong")]:
        assert form.send(code=mistake[0], password=mistake[1]).context["key"] == key
    assert not SecondFactor.objects.exists()
    codes = form.send(code=code_for(key), password=PASSWORD).context["codes"].split()

    assert (signed_in_as(here), signed_in_as(elsewhere)) == ("owner", None)
    assert not gets_in(code_for(key))
    assert gets_in(code_for(key, 1))
    assert len(set(codes)) == 10
    stored = str([*SecondFactor.objects.values(), *AccessAttempt.objects.values()])
    assert not any(secret.replace("-", "") in stored for secret in [key, *codes])


def test_guessing_the_password_from_a_signed_in_browser_is_throttled(owner):
    form = OpenForm(owner.console(), "/console/two-step/")

    replies = [form.send(code="123456", password="wrong").status_code for _ in range(5)]

    assert replies == [200, 200, 200, 200, 429]


def test_the_password_alone_opens_nothing_and_the_code_leads_on(app):
    then = "/console/agents/?state=a%26b%3D&scope=read+write"
    form = asked_for_code(then)
    assert signed_in_as(form.console) is None

    again = OpenForm(form.console, form.send(code="wrong"))
    reply = again.send(code=f" {app.code()[:3]} {app.code()[3:]}")

    assert (address_of(reply), signed_in_as(reply.client)) == (then, "owner")


def test_the_code_alone_opens_nothing(app, client):
    assert client.post("/console/login/code/", {"code": app.code()}).status_code == 302
    assert signed_in_as(client) is None


def test_a_code_works_once_and_only_near_its_time(app, wait):
    wait(minutes=10)

    assert [gets_in(code_for(app.key, ahead)) for ahead in (-2, 2, -1, -1, 1, 0)] == [
        *(False, False, True, False, True, False)
    ]


def test_a_recovery_code_works_once_however_it_is_typed(app):
    assert gets_in(app.recovery_codes[0].upper().replace("-", " "))
    assert not gets_in(app.recovery_codes[0])
    assert gets_in(app.recovery_codes[1])


def test_guessing_pauses_the_apps_codes_for_longer_each_time(app, wait):
    for _ in range(5):
        gets_in("wrong")
    assert "Wait 1 min" in asked_for_code().send(code=app.code()).text

    wait(minutes=1)
    gets_in("wrong")
    assert "Wait 2 min" in asked_for_code().send(code=app.code()).text

    assert gets_in(app.recovery_codes[0])
    assert gets_in(app.code())


def test_of_two_browsers_with_one_code_only_one_gets_in(transactional_db, app):
    together = Barrier(2)

    def send(form):
        together.wait()
        name = signed_in_as(form.send(code=app.code()).client)
        connection.close()
        return name

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(send, [asked_for_code(), asked_for_code()])) == {"owner", None}


@pytest.mark.parametrize("meanwhile", [{"password": "another"}, {"is_active": False}, None])
def test_the_first_step_lapses(app, monkeypatch, meanwhile):
    form = asked_for_code("/console/agents/")
    if meanwhile:
        User.objects.update(**meanwhile)
    else:
        monkeypatch.setattr(steps, "STEP_SECONDS", -1)

    reply = form.send(code=app.code())

    assert reply.wsgi_request.path == "/console/login/"
    assert reply.context["next"] == "/console/agents/"


def test_a_link_sets_no_password_without_the_code(app, owner, client):
    link = password_link(owner.user)

    for code in ({}, {"code": "wrong"}):
        client.post(link, NEW_PASSWORD | code)
    assert signed_in_as(client) is None
    assert User.objects.get().check_password(PASSWORD)

    client.post(link, NEW_PASSWORD | {"code": app.code()})
    assert signed_in_as(client) == "owner"


def test_an_invitation_waits_for_the_code(app, owner, outsider):
    _, link = invite(inviter=outsider.membership, label="Owner")
    form = asked_for_code(link[link.index("/console/") :])

    form.console.post(link)
    assert (signed_in_as(form.console), owner.user.memberships.count()) == (None, 1)

    OpenForm(form.console, form.send(code=app.code())).send()
    assert owner.user.memberships.count() == 2


def test_turning_it_off_takes_a_code(app, owner):
    form = OpenForm(owner.console(), "/console/two-step/off/")

    form.send(code="wrong")
    assert SecondFactor.objects.exists()

    assert "is off" in form.send(code=app.code()).text
    assert not SecondFactor.objects.exists()


def test_the_operator_turns_it_off_for_someone_who_lost_everything(app, client):
    call_command("reset_two_step", "Owner")

    client.post("/console/login/", {"username": "owner", "password": PASSWORD})
    assert signed_in_as(client) == "owner"
    for name, said in [("owner", "does not use"), ("nobody", "no user")]:
        with pytest.raises(CommandError, match=said):
            call_command("reset_two_step", name)


def test_without_the_key_folder_only_recovery_codes_work(app, settings):
    settings.SECRET_KEY = "the-key-of-a-new-folder"

    assert not gets_in(app.code())
    assert gets_in(app.recovery_codes[0])
