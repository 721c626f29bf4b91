import io
import subprocess
import sys

import pytest
from django.core.management import CommandError, call_command

from audit.models import Entry
from heartwood.errors import Forbidden
from judge.models import Mode
from judge.policies import active_policy, configured_destination, set_policy


def set_judge(*arguments):
    output = io.StringIO()
    call_command("set_judge", *arguments, stdout=output)
    return output.getvalue()


def rows(event):
    return [entry.content for entry in Entry.objects.filter(event=event).order_by("id")]


def test_each_change_is_a_version_with_its_old_and_new_values(jev, acme):
    assert active_policy(acme.id) is None
    set_judge("acme", "--mode", "off")
    assert jev.url in set_judge("acme", "--mode", "trial", "--ceiling", "public")
    set_judge("acme", "--mode", "on")
    set_judge("acme", "--mode", "ON")
    assert active_policy(acme.id).version == 2
    set_judge("acme", "--mode", "off")
    assert active_policy(acme.id) is None

    default = {"mode": "off", "ceiling": "internal", "destination": None}
    trial = {"mode": "trial", "ceiling": "public", "destination": jev.url}
    on, off = trial | {"mode": "on"}, default | {"ceiling": "public"}
    assert [row["data"] for row in rows("judge.policy_changed")] == [
        {"version": 1, "old": default, "new": trial},
        {"version": 2, "old": trial, "new": on},
        {"version": 3, "old": on, "new": off},
    ]


def test_only_the_organizations_admins_change_its_policy(acme, owner, outsider):
    for person in (owner, outsider):
        with pytest.raises(Forbidden):
            set_policy(actor=person.actor, organization_id=acme.id, mode=Mode.ON)
    assert active_policy(acme.id) is None


def test_a_hold_is_written_to_the_chains_that_it_affects(jev, acme, outsider):
    set_judge("acme", "--mode", "on")
    assert "now on hold" in set_judge("--hold")
    assert "already" in set_judge("--hold")
    assert "hold" in set_judge("acme", "--mode", "trial")
    assert "Released" in set_judge("--release")
    assert "not on hold" in set_judge("--release")
    for event in ("judge.hold_placed", "judge.hold_released"):
        assert [row["log"] for row in rows(event)] == [str(acme.id)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["acme"], "--mode"),
        (["--mode", "on"], "Name the organization"),
        (["nobody", "--mode", "on"], "no organization"),
        (["acme", "--mode", "maybe"], "invalid choice"),
        (["acme", "--mode", "on", "--ceiling", "top"], "invalid choice"),
        (["acme", "--hold"], "whole installation"),
        (["--hold", "--release"], "not allowed with"),
    ],
)
def test_bad_arguments_name_the_cause(acme, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        set_judge(*arguments)


def test_the_destination_never_shows_a_password_or_path(settings):
    settings.TYPESAFE_BASE_URL = "http://user:word@LOCALHOST:9/prefix"
    assert configured_destination() == "http://localhost:9"


@pytest.mark.any_database
def test_a_server_without_a_judge_never_imports_the_scanner(fresh):
    program = """
import sys
import heartwood.asgi
from django.urls import reverse
from heartwood import background
reverse("admin:index"), background.all_sweeps()
print(sorted({"judge.ranking", "kingfisher_sdk", "phonenumbers", "stdnum"} & set(sys.modules)))
"""
    output = subprocess.check_output([sys.executable, "-c", program], env=fresh.environ())
    assert output.strip() == b"['judge.ranking']"
