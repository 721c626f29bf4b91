import io
import re
import zipfile

import pytest
from django.db import transaction
from django.utils import timezone

from audit import chain
from audit.chain import stream, verification_runs
from audit.chain.signing import signing_key
from audit.events import CHAIN_EXPORTED
from audit.models import Entry, Log
from audit.models.chain import Verification
from audit.proof.receipts import Receipt
from audit.tasks import sign_checkpoints
from heartwood import background
from tests.audit.chain.chains import (
    cut,
    entries,
    failure,
    grow,
    rewrite,
    run,
    set_column,
    unloadable_columns,
)
from tests.judge.conftest import jev, opt_in  # noqa: F401
from tests.support.pages import words


def listed(client, **query):
    response = client.get("/console/chain/", query)
    assert response.status_code == 200
    return [int(seq) for seq in re.findall(r"<span>Row (\d+)</span>", response.text)]


def test_only_admins_reach_the_pages_and_only_their_own_chain(acme, owner, outsider):
    grow(acme, to=10)
    member, other_admin = owner.console(), outsider.console()

    for path in ["", "verify/", "checkpoint/", "export/", "rows/0/", "rows/0/receipt/"]:
        assert member.get(f"/console/chain/{path}").status_code == 403
        assert member.post(f"/console/chain/{path}").status_code == 403
    assert other_admin.get("/console/chain/rows/9/").status_code == 404
    assert listed(other_admin, q=entries(acme).last().ref) == []


def test_rows_are_looked_up_filtered_and_paged(acme, org_admin, owner, agent):
    note_id = agent.create_note(title="Quokka plan", body="Feed the quokka.")["note_id"]
    recall_id = agent.recall(query="quokka")["recall_id"]
    grow(acme, to=60)
    admin = org_admin.console()

    assert listed(admin) == list(range(59, 9, -1))
    assert listed(admin, before=10) == list(range(9, -1, -1))
    assert listed(admin, q=f" {recall_id.upper()} ") == listed(admin, event="read.recall") == [5]
    assert listed(admin, q=f'"recall_id": "{recall_id}",') == [5]
    assert listed(admin, q=note_id) == [5, 4]
    assert listed(admin, q="7") == [7]
    assert listed(admin, member=owner.user.id) == [5, 4, 3]
    assert listed(admin, day=entries(acme).last().time.date())[0] == 59
    for nothing in [{"day": "2001-01-01"}, {"q": "quokka"}, {"before": "9" * 30}, {"member": "x"}]:
        assert listed(admin, **nothing) == []
    assert "quokka" not in admin.get("/console/chain/?before=10").text.lower()
    assert admin.get(f"/console/chain/rows/{'9' * 30}/").status_code == 404


def test_a_recall_and_its_decision_lead_to_each_other(opt_in, org_admin, agent):  # noqa: F811
    agent.create_notes(notes=[{"body": "We deploy on Tuesdays."}, {"body": "We deploy at noon."}])
    opt_in("on")
    reply = agent.recall(query="When do we deploy?")
    admin = org_admin.console()

    by_recall = listed(admin, q=reply["recall_id"])

    assert by_recall == listed(admin, q=reply["results"][0]["decision_id"])
    assert set(Entry.objects.filter(seq__in=by_recall).values_list("event", flat=True)) == {
        "judge.prepared",
        "judge.recorded",
        "read.recall",
    }


def test_progress_shows_and_a_shutdown_leaves_the_rest_to_another_server(
    acme, org_admin, monkeypatch
):
    grow(acme, to=30)
    monkeypatch.setattr(stream, "BATCH_ROWS", 10)
    monkeypatch.setattr(verification_runs, "SECONDS_BETWEEN_UPDATES", 0)
    admin, seen = org_admin.console(), []

    def stop_at_the_second_look():
        seen.extend(re.findall(r"Verifying: (.*) rows", admin.get("/console/chain/").text))
        return len(seen) == 2

    monkeypatch.setattr(background, "stopping", stop_at_the_second_look)
    admin.post("/console/chain/verify/")
    assert seen == ["10 of 30", "20 of 30"]

    verification_runs.run_requested()
    assert "30 rows and the notes were intact" in admin.get("/console/chain/").text


def test_the_export_and_a_receipt_download_and_verify(acme, org_admin, tmp_path):
    admin = org_admin.console()

    archive = b"".join(admin.post("/console/chain/export/").streaming_content)
    receipt = admin.post("/console/chain/rows/1/receipt/").json()

    zipfile.ZipFile(io.BytesIO(archive)).extractall(tmp_path / "export")
    assert "Verified 3 rows" in run("verify_export", tmp_path / "export", "--key", run("audit_key"))
    assert Receipt.from_json(receipt).verify(signing_key().verifier)["event"] == "member.added"


def test_a_refusal_to_sign_is_an_alert_for_admins(acme, org_admin, owner):
    grow(acme, to=10)
    sign_checkpoints.drain()
    cut(acme, to=6)
    sign_checkpoints.drain()

    for path in ["/console/", "/console/chain/", "/console/chain/checkpoint/"]:
        assert "The chain is not being signed" in org_admin.console().get(path).text
    assert "not being signed" not in owner.console().get("/console/").text


def test_the_pages_survive_a_damaged_or_deleted_chain(acme, org_admin):
    admin = org_admin.console()
    for junk in [
        "",
        "[]",
        '{"log":"","seq":1,"prev":"","event":"","time":"","actor":{},"data":{}}',
    ]:
        entries(acme).filter(seq=1).update(row=junk)
        assert "is damaged" in admin.get("/console/chain/").text
        assert "cannot be proved" in admin.get("/console/chain/rows/1/").text

    entries(acme).delete()
    Log.objects.all().delete()
    assert "chain was deleted" in admin.post("/console/chain/verify/", follow=True).text


def test_a_verification_that_its_worker_abandoned_is_taken_over(acme, org_admin):
    Verification.objects.create(log_id=acme.id, progressed_at=timezone.now())
    verification_runs.run_requested()
    assert Verification.objects.get().finished_at is None

    Verification.objects.update(progressed_at=timezone.now() - verification_runs.ABANDONED_AFTER)
    verification_runs.run_requested()
    assert Verification.objects.get().finished_at is not None


def marked(client, path):
    """The words of the rows that the list shows in red."""
    items = re.findall(r'class="item red".*?</li>', client.get(path).text, re.DOTALL)
    return [" ".join(re.sub(r"<[^>]*>", " ", item).split()) for item in items]


TAMPERINGS = {
    "edited": (lambda acme: entries(acme).filter(seq=4).update(row="{}"), "Row 4 does not have"),
    "rewritten": (lambda acme: rewrite(acme, seq=4), "starting at row 4"),
    "removed": (lambda acme: entries(acme).filter(seq=4).delete(), "Row 4 is missing"),
    "cut": (lambda acme: cut(acme, to=4), "Row 4 is missing"),
}


@pytest.mark.parametrize(("tamper", "saying"), TAMPERINGS.values(), ids=TAMPERINGS)
def test_the_rows_there_mark_the_bad_one(acme, org_admin, tamper, saying):
    for size in (4, 5, 9):
        grow(acme, to=size)
        sign_checkpoints.drain()
    tamper(acme)
    failure("verify_chain")
    admin = org_admin.console()

    link = re.search(r'href="([^"]*)">Show the rows there', admin.get("/console/chain/").text)[1]

    (only,) = marked(admin, link)
    assert saying in only
    assert marked(admin, "/console/chain/?before=4") == []
    assert marked(admin, "/console/chain/?event=member.added") == []


def test_a_row_is_shown_as_it_was_hashed_whatever_its_columns_say(acme, org_admin):
    grow(acme, to=8)
    sign_checkpoints.drain()
    genuine, admin = entries(acme).get(seq=4), org_admin.console()

    forged = [("time", "'2001-02-03 04:05:06'"), ("hash", f"'{'f' * 64}'")]
    for column, value in forged + unloadable_columns():
        set_column(acme, 4, column, value)
        page = words(admin.get("/console/chain/rows/4/"))
        assert "cannot be proved" in page
        assert "Feb 2001" not in page
        assert "f" * 64 not in page
        assert ["Row 4" in each for each in marked(admin, "/console/chain/")] == [True]
        assert admin.get("/console/chain/rows/5/").status_code == 200
        genuine.save()

    entries(acme).filter(seq=4).update(row=genuine.row.replace("null", r'"\ud800"'))
    assert "is damaged" in words(admin.get("/console/chain/"))


def test_an_attempt_is_not_told_as_a_deed(acme, org_admin, agent):
    agent.refused("get_note", title="No such note")
    with transaction.atomic():
        # As earlier releases wrote it, before they knew whether the export would succeed.
        chain.append(CHAIN_EXPORTED, actor=org_admin.actor, data={})
    admin = org_admin.console()
    assert b"".join(admin.post("/console/chain/export/").streaming_content)

    told = re.findall(
        r"</strong>(?: <span.*?</span>)? ([a-z ]+)\n", admin.get("/console/chain/").text
    )

    assert told[:3] == ["exported the chain", "asked to export the chain", "tried to open a note"]
