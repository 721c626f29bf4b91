import pytest

from memory.accounts.invitations import accept_invitation
from memory.models import Note
from tests.support.people import Person
from tests.support.replies import write


def test_a_script_takes_someone_from_invitation_to_removal(manager, outsider, acme):
    for slug in ("Ops", "legal"):
        manager.post("spaces", slug=slug)
    invitation = manager.post("invitations", label="Sam", clearance="confidential", spaces=["ops"])
    link = invitation.pop("link")
    assert manager.get("invitations")["results"] == [invitation]
    assert (invitation["role"], invitation["spaces"]) == ("member", ["ops"])

    outsider.membership = accept_invitation(secret=link.split("/")[-2], user=outsider.user)
    agent = outsider.agent("helper")
    assert manager.put("spaces/legal/grants/OUTSIDER", access="read") == {
        "username": "outsider",
        "access": "read",
    }
    assert agent.whoami()["spaces"] == ["legal", "ops", "personal"]
    assert agent.whoami()["writable_spaces"] == ["ops", "personal"]

    manager.delete("spaces/ops/grants/outsider")
    assert agent.whoami()["spaces"] == ["legal", "personal"]
    assert manager.get("spaces/ops/grants")["results"] == []

    promoted = manager.patch("members/outsider", role="admin")
    assert (promoted["role"], promoted["clearance"]) == ("admin", "confidential")
    lowered = manager.patch("members/outsider", clearance="public")
    assert (lowered["role"], lowered["clearance"]) == ("admin", "public")

    manager.delete("members/outsider")
    assert agent.refused("whoami").status == 401
    assert [each["username"] for each in manager.each("members")] == ["org-admin"]
    assert [each["live"] for each in manager.each("tokens?owner=outsider")] == [False]


def test_a_personal_space_is_out_of_reach(manager, shop):
    shop.serving("ada").remember_about_user(fact="She rows.")

    assert manager.get("spaces")["results"] == []
    assert manager.refused("PUT", "spaces/personal/grants/org-admin", access="read").status == 404
    assert "spaces" in manager.refused("POST", "invitations", label="S", spaces=["personal"]).fields
    assert manager.refused("POST", "spaces", slug="personal").status == 400


def test_one_members_tokens_are_listed_and_revoked(manager, owner, teammate):
    agents, other = [owner.agent() for _ in range(3)], teammate.agent()

    assert manager.get("tokens?owner=")["results"] == []
    for token in manager.each("tokens?owner=owner&limit=1"):
        manager.delete(f"tokens/{token['id']}")

    assert [agent.refused("whoami").status for agent in agents] == [401] * 3
    assert other.whoami()
    assert other.secret[8:] not in manager.send("GET", "tokens").text


@pytest.mark.parametrize("joined_at_once", [False, True])
def test_deleting_while_paging_skips_nobody(manager, acme, joined_at_once):
    usernames = {Person(acme, f"member-{number}").user.username for number in range(7)}
    if joined_at_once:
        acme.memberships.update(created_at=acme.created_at)

    met = []
    for member in manager.each("members?limit=2"):
        met.append(member["username"])
        if member["role"] == "member":
            manager.delete(f"members/{member['username']}")

    assert sorted(met) == sorted({*usernames, "org-admin"})


def test_next_keeps_the_name_by_which_the_server_was_reached(manager, owner, client):
    headers = manager.headers | {"Host": "heartwood.internal:81"}

    page = client.get("/api/v1/admin/members?limit=1", headers=headers).json()

    assert page["next"].startswith("http://heartwood.internal:81/api/v1/admin/members?")
    assert manager.get("members?limit=2")["next"] is None


@pytest.mark.parametrize("selector", ["note", "subject", "space", "user"])
def test_an_erasure_takes_what_its_preview_counted(manager, agent, teammate, team, selector):
    space = "personal" if selector == "user" else "team"
    note, kept = write(agent, "Ada rows.", subject="Ada", space=space), write(teammate.agent(), "B")
    values = {"note": note, "subject": "ada", "space": "team", "user": "owner"}
    selection = {selector: values[selector]}

    preview = manager.post("erasures/preview", **selection)
    assert (preview["counts"]["notes"], Note.objects.count()) == (1, 2)
    erased = manager.post("erasures", **selection, seen=preview["seen"])

    assert erased == {"counts": preview["counts"], "scrubbed": True}
    assert str(Note.objects.get().id) == kept


def test_nothing_is_erased_without_a_preview_that_still_holds(manager, agent):
    note = write(agent, "Ada rows.", subject="Ada")
    seen = manager.post("erasures/preview", subject="Ada")["seen"]

    for body in [
        {"subject": "Ada"},
        {"seen": seen},
        {"subject": "Ada", "note": note, "seen": seen},
    ]:
        assert manager.refused("POST", "erasures", **body).status == 400
    assert manager.refused("POST", "erasures", subject="Ada", seen=None).status == 400
    agent.edit_note(note_id=note, operation="append", content="She swims too.")
    stale = manager.refused("POST", "erasures", subject="Ada", seen=seen)

    assert (stale.status, Note.objects.count()) == (409, 1)
    assert "changed after the preview" in stale.message
