import hashlib
import json

from audit.chain import following
from audit.models import Entry
from tests.support.pages import words


def test_a_poller_gets_each_rows_exact_bytes_once(manager, agent, acme, outsider):
    copy = list(manager.each("chain?limit=2"))
    assert manager.get(f"chain?after={copy[-1]['seq']}") == {"results": [], "next": None}
    agent.recall(query="anything")
    copy += manager.each(f"chain?after={copy[-1]['seq']}")

    stored = Entry.objects.filter(log_id=acme.id).order_by("seq")
    assert [each["row"] for each in copy] == [entry.row for entry in stored]
    previous = "0" * 64
    for each in copy:
        assert json.loads(each["row"])["prev"] == previous
        previous = hashlib.sha256(b"\0" + each["row"].encode()).hexdigest()
        assert (each["hash"], each["intact"]) == (previous, True)
    assert (copy[-1]["event"], copy[-1]["username"]) == ("read.recall", "owner")


def test_names_outlast_a_membership_and_never_cross_organizations(
    manager, org_admin, owner, outsider
):
    owner.agent(str(outsider.user.id))
    manager.delete("members/owner")

    first, *_, token, removal = manager.each("chain")

    assert (first["username"], first["names"]) == (None, {})
    assert token["names"] == {str(owner.user.id): "owner"}
    assert removal["username"] == "org-admin"
    assert set(removal["names"].values()) == {"org-admin", "owner"}
    page = words(org_admin.console().get("/console/chain/"))
    assert "org-admin (with the key “script”) removed a member" in page


def test_large_rows_make_short_pages(manager, monkeypatch):
    monkeypatch.setattr(following, "BYTES_A_STRETCH", 10)

    assert len(manager.get("chain")["results"]) == 1
    assert [each["seq"] for each in manager.each("chain")] == list(range(Entry.objects.count()))


def test_a_damaged_row_is_marked_and_holds_up_no_other(manager):
    Entry.objects.filter(seq=1).update(row="{not json")

    found = list(manager.each("chain?limit=1"))

    assert [each["intact"] for each in found] == [True, False, True]
    assert (found[1]["row"], found[1]["time"]) == ("{not json", None)


def test_a_poller_learns_that_its_last_row_is_gone(manager):
    *_, last = manager.each("chain")
    Entry.objects.filter(seq=last["seq"]).delete()

    assert manager.refused("GET", f"chain?after={last['seq']}").status == 409
