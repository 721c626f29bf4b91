"""Importing another system's memories into the spaces of an app's end users."""

import json
from uuid import UUID

import pytest

from memory.models import EndUser, Note
from tests.audit.chain.chains import failure, run
from tests.memory.erasure.leftovers import MARKER, tables_holding

ADA, BO = f"ada@{MARKER}.example", f"bo@{MARKER}.example"
PLAN = "Is on the Pro plan"


@pytest.fixture
def export(tmp_path):
    def write(*memories):
        rows = [
            {"id": str(UUID(int=number)), "memory": text, "user_id": user, "hash": "x"}
            for number, (user, text) in enumerate(memories, 1)
        ]
        (tmp_path / "mem0.json").write_text(json.dumps({"results": rows}))
        return command_for(tmp_path / "mem0.json")

    return write


def command_for(path):
    return "import_notes", str(path), "--org", "acme", "--user", "owner", "--app", "shop"


def titles_of(end_user):
    return sorted(note["title"] for note in end_user.list_notes()["notes"])


def test_each_user_gets_their_own_memories_once(shop, agent, export):
    shop.serving(ADA).create_note(body="Was here before")
    command = export((ADA, PLAN), (BO, PLAN), (ADA, "Is allergic to walnuts"))

    assert "Would import into 2 end users of shop: 3 created" in run(*command, "--dry-run")
    assert (EndUser.objects.count(), Note.objects.count()) == (1, 1)
    assert "Imported into 2 end users of shop: 3 created" in run(*command)

    assert titles_of(shop.serving(ADA)) == ["Is allergic to walnuts", PLAN, "Was here before"]
    (note,) = shop.serving(BO).list_notes()["notes"]
    assert (note["title"], note["class"], note["personal_data"]) == (PLAN, "memory", True)
    assert titles_of(agent) == []
    assert tables_holding(MARKER) == {"memory_enduser"}
    changed = export((ADA, PLAN), (BO, "Is on the Free plan"), (ADA, "Is allergic to walnuts"))
    assert "0 created, 1 updated, 2 unchanged" in run(*changed)
    assert titles_of(shop.serving(BO)) == ["Is on the Free plan"]
    assert "verified" in run("verify_chain")


def test_any_rows_with_a_user_id_will_do_and_the_rest_are_named(shop, tmp_path):
    rows = [
        {"text": "Has a sister", "userId": 17, "subject": "Kim"},
        {"memory": "Has a brother", "user_id": "17", "subject": "Lee"},
        {"text": "Nobody's"},
        {"text": "Unsendable", "user_id": "zoë"},
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))

    assert "line 3 and 1 more" in failure(*command_for(tmp_path / "rows.jsonl"))

    notes = shop.serving("17").list_notes()["notes"]
    assert sorted((each["title"], each["subject"], each["personal_data"]) for each in notes) == [
        ("Has a brother", "Lee", True),
        ("Has a sister", "Kim", True),
    ]
    assert Note.objects.count() == 2


def test_it_does_not_bring_back_someone_who_was_just_erased(shop, export):
    command = export((ADA, PLAN), ("other", PLAN))
    run(*command)
    run("erase", "--org", "acme", "--app", "shop", "--end-user", ADA, "--yes")

    assert "0 created, 0 updated, 1 unchanged, 1 skipped" in run(*command)
    assert tables_holding(MARKER) == set()


def test_only_into_an_app_of_ones_own(owner, teammate, export):
    teammate.agent(app_name="shop")
    command = export((ADA, PLAN))
    assert "owner has no app 'shop'" in failure(*command)
    assert "not both" in failure(*command, "--space", "personal")
    assert not EndUser.objects.exists()
