import io
from datetime import datetime, timedelta

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from heartwood.classification import Level
from heartwood.errors import Unauthenticated
from heartwood.models import Membership, User
from memory.authentication import authenticate
from memory.models import Scope
from tests.support.people import PASSWORD

NEW = {"password": "a-new-one-for-tests-55", "password_again": "a-new-one-for-tests-55"}


def run(line):
    output = io.StringIO()
    call_command(*line.split(), stdout=output)
    return output.getvalue()


def link_in(output):
    return output.split()[-1].removeprefix("http://127.0.0.1:8000")


def test_an_operator_sets_up_a_team_and_takes_it_down(db):
    run("create_org Initech")
    run("create_member initech ann --admin")
    run("create_member initech bob --clearance CONFIDENTIAL")
    run("create_space initech ops --member ann --reader bob")
    anns = run("create_token initech ann helper")
    bobs = run("create_token initech BOB helper --clearance confidential --space ops")
    reader = run("create_token initech ann reader --scope read")

    assert anns == anns.strip() + "\n"
    ann, bob = authenticate(f"Bearer {anns}"), authenticate(f"Bearer {bobs}")
    assert (ann.scope, ann.actor.clearance) == (Scope.WRITE, Level.INTERNAL)
    assert [(s.slug, s.can_write) for s in ann.spaces] == [("ops", True), ("personal", True)]
    assert [(s.slug, s.can_write) for s in bob.spaces] == [("ops", False)]
    assert bob.actor.clearance == Level.CONFIDENTIAL
    assert authenticate(f"Bearer {reader}").scope == Scope.READ
    assert Membership.objects.get(user__username="ann").clearance == Level.RESTRICTED

    run("revoke_token initech bob helper")
    assert "now has no admin" in run("remove_member initech ann")
    for secret in (anns, bobs, reader):
        with pytest.raises(Unauthenticated):
            authenticate(f"Bearer {secret}")


def test_a_new_user_sets_a_password_through_a_link_that_works_once(acme, client):
    link = link_in(run("create_member acme sam"))

    assert client.get(link).status_code == 200
    assert client.post(link, {"password": "sam", "password_again": "sam"}).status_code == 200
    home = client.post(link, NEW | {"username": "someone-else"}, follow=True)

    assert home.wsgi_request.user.username == "sam"
    assert User.objects.get().check_password(NEW["password"])
    assert Client().get(link).status_code == 404


def test_the_link_uses_the_public_address(acme, settings):
    settings.PUBLIC_URL = "https://memory.example"

    assert "\nhttps://memory.example/console/password/" in run("create_member acme sam")


def test_an_existing_user_gets_no_link(acme, outsider):
    assert "/console/" not in run("create_member acme OUTSIDER")
    assert User.objects.get().check_password(PASSWORD)


def test_a_reset_link_is_for_one_user_and_three_days(owner, teammate, client, monkeypatch):
    signed_in = owner.console()
    link = link_in(run("reset_password owner"))
    assert client.get(link.replace(str(owner.user.id), str(teammate.user.id))).status_code == 404
    with monkeypatch.context() as patch:
        later = datetime.now() + timedelta(days=3, minutes=1)  # noqa: DTZ005 - as Django does
        patch.setattr("django.contrib.auth.tokens.default_token_generator._now", lambda: later)
        assert client.get(link).status_code == 404

    assert client.post(link, NEW).status_code == 302
    assert signed_in.get("/console/").status_code == 302


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("create_org ACME", "already exists"),
        ("create_org a/b", "will not do"),
        ("create_member absent sam", "no organization 'absent'"),
        ("create_member acme Owner", "already a member"),
        ("create_member acme <sam>", "will not do"),
        ("create_member acme sam --clearance secret", "invalid choice"),
        ("remove_member acme outsider", "not a member"),
        ("create_space acme personal", "reserved"),
        ("create_space acme ops --member outsider", "not a member"),
        ("create_token acme owner assistant", "has a live token"),
        ("create_token acme owner x --clearance restricted", "cannot exceed"),
        ("create_token acme owner x --space absent", "no space named 'absent'"),
        ("create_token acme owner x --expires-in-days 0", "must be from 1"),
        ("revoke_token acme owner absent", "no live token"),
        ("reset_password absent", "no active user"),
    ],
)
def test_a_failure_is_one_line_that_names_the_cause(agent, outsider, line, cause):
    with pytest.raises(CommandError, match=cause) as failure:
        run(line)

    assert "\n" not in str(failure.value)
    assert User.objects.count() == 2
