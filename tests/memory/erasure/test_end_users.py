"""Erasing one of an app's end users, and the calls that come too late."""

from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta
from functools import partial
from random import Random
from uuid import UUID

import pytest
from django.db import connection, transaction
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from audit.models.retrieval import BlindSpot, Line
from heartwood.db import sql
from heartwood.errors import Conflict, Forbidden, NotFound, Stale
from heartwood.seen import Seen
from memory.accounts.apps import hand_over, set_project_writes
from memory.authentication import authenticate
from memory.erasure.end_users import erase_end_user, expire_end_users, preview_end_user
from memory.erasure.erase import erase
from memory.models import EndUser, Explanation, Note, Pin, ScrubRest
from memory.notes import lookup
from memory.notes.trash import restore_note, trash_note
from memory.pins.layout import pin_note
from memory.tasks import scrub_erased_bytes
from memory.tools.registry import TOOLS
from tests.audit.chain.chains import failure, run
from tests.memory.erasure.leftovers import MARKER, files_holding, tables_holding
from tests.memory.tools.test_end_users import fill
from tests.settings import ON_POSTGRESQL
from tests.support.end_users import end_user_of, looking_after
from tests.support.replies import ids

GONE = f"{MARKER}@example.com"
ERASE = ("erase", "--org", "acme", "--app", "shop", "--end-user")


def a_day_passes():
    day = timedelta(days=1, minutes=1)
    EndUser.objects.update(created_at=F("created_at") - day, erased_at=F("erased_at") - day)
    expire_end_users()


def test_nothing_of_them_is_left_and_the_others_lose_nothing(
    transactional_db, shop, owner, settings, run_background
):
    gone, other = shop.serving(GONE), shop.serving("other")
    fill(Random(0), gone, owner, shop, GONE, MARKER)
    kept = other.remember_about_user(fact="Prefers e-mail.")["note_id"]
    for end_user in (gone, other, other):
        end_user.recall(query="Zebra migration in Botswana")
    run_background()
    gone.recall(query=f"Still waits to be filed: {MARKER}")
    assert len(tables_holding(MARKER)) >= 6

    assert "Erased 9 notes, 10 revisions, 1 proposal, 3 retrieval lines" in run(
        *ERASE, GONE, "--yes"
    )

    assert tables_holding(MARKER) == set()
    assert files_holding(MARKER, settings.DATA_DIR) == []
    assert ids(other.list_notes(), "notes") == [kept]
    assert (Line.objects.count(), Explanation.objects.count()) == (2, 2)
    assert list(BlindSpot.objects.values_list("status", "misses")) == [("open", 2)]
    assert "verified" in run("verify_chain")


def test_the_command_names_what_is_wrong_and_erases_nothing(shop):
    shop.serving(GONE).create_note(body=MARKER)
    assert "together" in failure("erase", "--org", "acme", "--end-user", GONE, "--yes")
    assert "no app" in failure(*ERASE[:4], "forum", "--end-user", GONE, "--yes")
    assert "ID number 2" in failure(*ERASE, GONE, "--end-user", GONE.upper(), "--yes")
    assert "Nothing was erased" in failure(*ERASE, GONE)
    assert Note.objects.count() == 1


def test_only_the_owner_and_admins_erase_and_only_what_they_previewed(
    shop, owner, teammate, outsider
):
    shop.serving(GONE).create_note(body="One.")
    end_user = end_user_of(shop, GONE)
    for person in (teammate, outsider):
        for action in (preview_end_user, erase_end_user):
            with pytest.raises(Forbidden):
                action(actor=person.actor, end_user=end_user)
    seen = Seen(preview_end_user(actor=owner.actor, end_user=end_user).state)
    shop.serving(GONE).create_note(body="Two.")
    with pytest.raises(Stale):
        erase_end_user(actor=owner.actor, end_user=end_user, seen=seen)
    assert erase_end_user(actor=owner.actor, end_user=end_user).counts.notes == 2
    with pytest.raises(NotFound):
        erase_end_user(actor=owner.actor, end_user=end_user)


@pytest.mark.parametrize("has_written", [True, False])
def test_a_call_that_was_under_way_keeps_nothing(shop, owner, has_written):
    if has_written:
        shop.serving(GONE).create_note(body=MARKER)
    under_way = authenticate(f"Bearer {shop.secret}", [GONE])
    erase_end_user(actor=owner.actor, end_user=end_user_of(shop, GONE))

    for tool, arguments in [
        ("create_note", {"body": MARKER}),
        ("create_notes", {"notes": [{"body": MARKER}]}),
        ("remember_about_user", {"fact": MARKER}),
        ("recall", {"query": MARKER}),
        ("search", {"query": MARKER}),
        ("get_note", {"title": MARKER}),
    ]:
        with pytest.raises(Conflict, match="erased during the call"):
            TOOLS[tool].call(under_way, arguments)
    assert tables_holding(MARKER) == set()


def test_a_change_to_a_shared_note_that_was_under_way_is_not_made(shop, agent, owner, team):
    note_id = agent.create_note(space="team", body="Refunds take a week.")["note_id"]
    set_project_writes(actor=owner.actor, app=shop.token.app, allowed=True)
    under_way = authenticate(f"Bearer {shop.secret}", [GONE])
    erase_end_user(actor=owner.actor, end_user=end_user_of(shop, GONE))

    for tool, arguments in [
        ("edit_note", {"operation": "append", "content": MARKER}),
        ("delete_note", {}),
    ]:
        with pytest.raises(Conflict, match="erased during the call"):
            TOOLS[tool].call(under_way, {"note_id": note_id, **arguments})
    assert agent.get_note(note_id=note_id)["revision"] == 1


def just_before_the_commit(change, erasure):
    """Starts the erasure while the change holds its locks, and returns its counts."""

    def run_erasure():
        try:
            return erasure().counts
        finally:
            connection.close()

    blocked = "SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        change()
        erased = pool.submit(run_erasure)
        # On SQLite it cannot even begin.
        while ON_POSTGRESQL and not sql.run(blocked, []):
            assert not wait([erased], timeout=0.02).done, erased.result()
    return erased.result()


def test_it_waits_for_a_person_who_is_changing_their_notes(transactional_db, shop, owner):
    note_id = UUID(shop.serving(GONE).create_note(body=MARKER)["note_id"])
    access, end_user = looking_after(owner, shop, GONE), end_user_of(shop, GONE)

    def change_twice():
        """As an undo does. The commit then checks that the space's end user exists."""
        trash_note(access=access, note_id=note_id)
        restore_note(access=access, note_id=note_id)

    erasure = partial(erase_end_user, actor=owner.actor, end_user=end_user)
    assert just_before_the_commit(change_twice, erasure).notes == 1


def test_a_shared_notes_erasure_waits_for_a_person_who_is_pinning_it_for_them(
    transactional_db, shop, agent, owner, team, org_admin
):
    note_id = agent.create_note(space="team", body=MARKER)["note_id"]
    shop.serving(GONE).whoami()
    access = looking_after(owner, shop, GONE)

    pin = partial(pin_note, access=access, note_id=UUID(note_id), space="personal")
    erasure = partial(erase, actor=org_admin.actor, selector="note", value=note_id)
    assert just_before_the_commit(pin, erasure).notes == 1
    assert not Pin.objects.exists()


def test_a_retry_of_a_write_that_only_repeated_an_old_fact_is_refused_too(shop, owner, monkeypatch):
    gone, fact = shop.serving(GONE), {"fact": MARKER, "occurred_at": "2020-01-01"}
    last_week = timezone.now() - timedelta(days=7)
    with monkeypatch.context() as patch:
        patch.setattr(timezone, "now", lambda: last_week)
        gone.remember_about_user(**fact)
    assert gone.remember_about_user(**fact, idempotency_key="1")["revision"] == 1
    erase_end_user(actor=owner.actor, end_user=end_user_of(shop, GONE))

    assert gone.refused("remember_about_user", **fact, idempotency_key="1").status == 409
    assert tables_holding(MARKER) == set()


def test_the_blind_spots_that_go_with_them_are_counted(shop, owner, team, run_background):
    gone, other = shop.serving(GONE), shop.serving("other")
    for end_user in (gone, gone, other):
        end_user.recall(query="Zebra migration in Botswana")
    for _ in range(2):
        gone.recall(query="Opening hours of the Lisbon office")
    run_background()
    erased = {"actor": owner.actor, "end_user": end_user_of(shop, GONE)}
    assert BlindSpot.objects.count() == 2

    assert preview_end_user(**erased).counts.blind_spots == 1
    assert erase_end_user(**erased).counts.blind_spots == 1
    assert BlindSpot.objects.count() == 1


def test_late_reads_and_retries_bring_nothing_back_but_they_can_start_afresh(
    shop, owner, run_background
):
    gone, write = shop.serving(GONE), {"fact": MARKER, "idempotency_key": "1"}
    note_id = gone.remember_about_user(**write)["note_id"]
    erased = end_user_of(shop, GONE)
    erase_end_user(actor=owner.actor, end_user=erased)

    assert "has been erased" in gone.refused("remember_about_user", **write).message
    assert gone.refused("edit_note", note_id=note_id, title=MARKER).status == 404
    assert gone.recall(query=MARKER)["evidence"] == "missing"
    run_background()
    assert tables_holding(MARKER) == set()

    fresh = gone.remember_about_user(fact="Came back.", idempotency_key="1")["note_id"]
    assert ids(gone.list_notes(), "notes") == [fresh]
    assert end_user_of(shop, GONE).id != erased.id
    assert gone.refused("remember_about_user", **write).status == 409


def test_an_id_is_kept_only_while_something_else_of_theirs_is(shop, owner):
    for name in ("wrote", "erased", "came back"):
        shop.serving(name).create_note(body="One.")
    for name in ("erased", "came back"):
        erase_end_user(actor=owner.actor, end_user=end_user_of(shop, name))
    shop.serving("came back").create_note(body="Two.")
    shop.serving("asked").recall(query="One")
    shop.serving("listed").list_notes()
    expire_end_users()
    assert EndUser.objects.count() == 5

    a_day_passes()

    assert dict(EndUser.objects.values_list("name", "erased_at")) == dict.fromkeys(
        ["wrote", "came back", "asked"]
    )


@pytest.mark.any_database
def test_a_run_of_erasures_shares_a_rewrite(transactional_db, shop, owner, settings, monkeypatch):
    monkeypatch.setattr("memory.erasure.sqlite_scrub.SHORTEST_REST", timedelta(days=1))
    monkeypatch.setattr("memory.erasure.sqlite_scrub.REST_OWED", timedelta(days=2, hours=12))
    names = [f"{number}-{GONE}" for number in range(8)]
    for name in names:
        shop.serving(name).create_note(body=MARKER)

    with CaptureQueriesContext(connection) as queries:
        erased = [erase_end_user(actor=owner.actor, end_user=end_user_of(shop, n)) for n in names]
        scrub_erased_bytes.drain()
        assert files_holding(MARKER, settings.DATA_DIR)
        ScrubRest.objects.update(until=F("until") - timedelta(days=1))
        scrub_erased_bytes.drain()

    assert [each.is_scrubbed for each in erased] == [True] * 3 + [False] * 5
    assert [each["sql"] for each in queries].count("VACUUM") == 4
    assert files_holding(MARKER, settings.DATA_DIR) == []


def test_a_new_owners_erasure_of_a_note_reaches_the_former_owners_lines(
    shop, teammate, org_admin, run_background
):
    note_id = shop.serving("ada").create_note(body=f"Lives in {MARKER}.")["note_id"]
    shop.serving("ada").recall(query=MARKER)
    run_background()
    hand_over(actor=org_admin.actor, app=shop.token.app, to=teammate.membership)

    erase(actor=looking_after(teammate, shop, "ada").actor, selector="note", value=note_id)

    assert tables_holding(MARKER) == set()


def test_a_read_of_namesakes_that_are_erased_meanwhile_logs_no_error(shop, monkeypatch, caplog):
    gone, titled = shop.serving(GONE), lookup._titled
    gone.create_notes(notes=[{"title": "Order", "body": body} for body in ("One.", "Two.")])

    def then_erased(*arguments):
        try:
            return titled(*arguments)
        finally:
            Note.objects.all().delete()

    monkeypatch.setattr(lookup, "_titled", then_erased)
    assert gone.refused("get_note", title="Order").status == 409
    assert "could not be added" not in caplog.text
