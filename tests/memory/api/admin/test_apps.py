from datetime import timedelta
from urllib.parse import quote

import pytest
from django.db import connection
from django.utils import timezone

from memory.models import EndUser, Note, PendingScrub
from tests.settings import ON_POSTGRESQL
from tests.support.replies import write

END_USERS = "apps/shop/end-users"


def test_an_app_whose_owner_left_is_handed_over_whole(manager, shop, teammate):
    note = write(shop.serving("ada"), "She rows.")
    manager.delete("members/owner")
    (app,) = manager.each("apps")
    assert (app["name"], app["owner"], app["owner_is_member"]) == ("shop", "owner", False)
    assert [each["app"] for each in manager.each("tokens")] == ["shop"]
    assert manager.refused("PATCH", "apps/shop", owner="owner").status == 404

    handed = manager.patch("apps/shop", owner="teammate")

    assert handed == app | {"owner": "teammate", "owner_is_member": True}
    assert teammate.agent(app_name="shop").serving("ada").get_note(note_id=note)


def test_the_list_holds_those_who_wrote_and_its_cursors_hold_no_id(manager, shop, rows):
    writers = ["zoe@example.com", "ada@example.com", "kim@example.com"]
    for name in writers:
        write(shop.serving(name), "A fact.")
    shop.serving("reader").recall(query="anything")

    assert [each["id"] for each in manager.each(f"{END_USERS}?limit=2")] == writers
    assert [row["data"]["count"] for row in rows("read.end_user_ids")] == [2, 1]
    (first,), following = manager.get(f"{END_USERS}?limit=1").values()
    assert "zoe" not in following
    assert first["chain_id"] == rows("note.created")[0]["actor"]["end_user_id"]
    assert manager.get(f"{END_USERS}/reader")["first_write_at"] is None


def test_an_erasure_by_selector_needs_a_preview_that_still_holds(manager, shop):
    write(shop.serving(".."), "She rows.")
    selection = {"app": "shop", "end_user": ".."}
    stale = manager.post("erasures/preview", **selection)["seen"]
    write(shop.serving(".."), "She swims.")

    assert manager.refused("POST", "erasures", **selection, seen=stale).status == 409
    for wrong in [{"app": "shop"}, {"end_user": ".."}, {"app": "shop", "subject": "Ada"}]:
        assert manager.refused("POST", "erasures/preview", **wrong).status == 400
    seen = manager.post("erasures/preview", **selection)["seen"]
    assert manager.post("erasures", **selection, seen=seen)["counts"]["notes"] == 2
    assert not Note.objects.exists()


def test_every_way_to_try_an_id_is_recorded_with_whom_it_found(manager, shop, rows):
    write(shop.serving("ada"), "She rows.")
    chain_id = rows("note.created")[0]["actor"]["end_user_id"]

    manager.get(f"{END_USERS}/ada")
    manager.post("erasures/preview", app="shop", end_user="ada")
    assert manager.refused("POST", "erasures", app="shop", end_user="ada", seen="x").status == 409
    assert manager.refused("GET", f"{END_USERS}/bo").status == 404
    assert manager.refused("POST", "erasures/preview", app="shop", end_user="bo").status == 404

    found = [row["actor"].get("end_user_id") for row in rows("read.end_user_ids")]
    assert found == [chain_id] * 3 + [None] * 2


def test_a_question_mark_that_was_not_encoded_erases_nobody_else(manager, shop):
    for name in ("a", "a?b"):
        write(shop.serving(name), "A fact.")

    assert manager.refused("DELETE", f"{END_USERS}/a?b").status == 400
    manager.delete(f"{END_USERS}/{quote('a?b')}")

    assert [each["id"] for each in manager.each(END_USERS)] == ["a"]


def test_each_erasure_of_a_run_says_whether_the_files_are_clean(
    transactional_db, manager, shop, monkeypatch
):
    monkeypatch.setattr("memory.erasure.sqlite_scrub.SHORTEST_REST", timedelta(hours=1))
    for number in range(3):
        write(shop.serving(f"customer-{number}"), "A fact.")

    for each in manager.each(END_USERS):
        is_scrubbed = manager.delete(f"{END_USERS}/{each['id']}")["scrubbed"]
        assert is_scrubbed == (not PendingScrub.objects.exists())

    assert is_scrubbed == ON_POSTGRESQL


@pytest.mark.any_database
def test_a_page_takes_as_many_steps_among_many_end_users_as_among_few(manager, shop):
    def steps_with(more):
        start = EndUser.objects.count()
        EndUser.objects.bulk_create(
            EndUser(app=shop.token.app, name=n, digest=n, first_write_at=timezone.now())
            for n in range(start, start + more)
        )
        second_page, steps = manager.get(f"{END_USERS}?limit=5")["next"], []
        connection.connection.set_progress_handler(lambda: steps.append(1), 1)
        manager.get(second_page)
        connection.connection.set_progress_handler(None, 0)
        return len(steps)

    few = steps_with(20)

    assert steps_with(2000) < 1.5 * few
