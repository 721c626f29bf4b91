import hashlib
import json
import uuid

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from audit.models import Entry
from heartwood.classification import Level
from judge.models import JudgedRecall, OutboxItem
from judge.policies import active_policy
from judge.review.copies import CHECKS_ALLOWED
from judge.review.report import Share
from tests.judge.conftest import QUERY, decision_of, record_of, rows_of
from tests.judge.samples import GITHUB_TOKEN
from tests.support.forms import OpenForm
from tests.support.pages import words

JUDGE = "/console/judge/"


def trace_of(any_id):
    return f"{JUDGE}trace/{any_id}/"


def test_leaving_off_needs_consent_to_the_very_host(jev, acme, org_admin, settings):
    console = org_admin.console()
    page = words(console.get(JUDGE))
    assert jev.url in page
    assert "A trial sends the same data" in page
    assert "No worker has a key" not in page

    change = {"mode": "trial", "ceiling": Level.INTERNAL.value, "seen": 0}
    for unconfirmed in (change, change | {"consents_to": "http://127.0.0.1:9"}):
        assert "Agree and start sending" in words(console.post(JUDGE, unconfirmed))
    assert "Select a valid choice" in words(console.post(JUDGE, change | {"mode": "maybe"}))
    assert active_policy(acme.id) is None

    console.post(JUDGE, change | {"consents_to": jev.url})
    console.post(JUDGE, change | {"mode": "on", "seen": 1})
    assert (active_policy(acme.id).mode, active_policy(acme.id).version) == ("on", 2)
    assert (
        Entry.objects.filter(event="judge.policy_changed", user_id=org_admin.user.id).count() == 2
    )

    settings.TYPESAFE_BASE_URL, settings.TYPESAFE_API_KEY = "http://127.0.0.1:9", ""
    page = words(console.get(JUDGE))
    assert "address has changed" in page
    assert "No worker has a key" in page
    assert "The judge is not working" in words(console.get("/console/"))
    assert "Agree and start sending" in words(console.post(JUDGE, change | {"seen": 2}))
    assert active_policy(acme.id).destination == jev.url


def test_raising_the_ceiling_is_confirmed_against_the_policy_that_was_shown(
    opt_in, acme, org_admin
):
    opt_in("trial")
    console = org_admin.console()

    def confirmation(ceiling):
        return OpenForm(console, OpenForm(console, JUDGE).send(ceiling=ceiling))

    outdated = confirmation(Level.RESTRICTED)
    assert "rises from internal to restricted" in words(outdated.page)
    assert "Raise the ceiling" in words(outdated.send(raises_to=Level.CONFIDENTIAL))
    assert active_policy(acme.id).ceiling == Level.INTERNAL

    OpenForm(console, JUDGE).send(ceiling=Level.PUBLIC)
    assert "the ceiling is public" in words(outdated.send())
    assert active_policy(acme.id).ceiling == Level.PUBLIC

    confirmation(Level.CONFIDENTIAL).send()
    assert active_policy(acme.id).ceiling == Level.CONFIDENTIAL


def test_the_pages_are_for_the_organizations_own_admins(opt_in, shared_notes, owner, outsider):
    opt_in("on")
    reply = shared_notes.recall(query=QUERY)
    lists = [JUDGE, f"{JUDGE}recalls/", f"{JUDGE}report/", f"{JUDGE}preview/"]
    decision = trace_of(decision_of(reply))
    details = [trace_of(reply["recall_id"]), decision, f"{decision}copy/"]

    member, stranger = owner.console(), outsider.console()
    assert {member.get(url).status_code for url in lists + details} == {403}
    assert member.post(JUDGE, {"mode": "off", "ceiling": 0}).status_code == 403
    assert {stranger.get(url).status_code for url in details} == {404}
    assert not any("release-bot" in words(stranger.get(url)) for url in lists)
    assert "0 judged recalls" in words(stranger.get(f"{JUDGE}report/"))


def test_a_preview_shows_the_real_bytes_and_sends_nothing(
    jev, opt_in, shared_notes, org_admin, acme
):
    def preview(query=QUERY, ceiling=Level.INTERNAL):
        return console.post(f"{JUDGE}preview/", {"query": query, "ceiling": ceiling.value})

    console = org_admin.console()
    assert "This would be sent" in words(preview())
    opt_in("on")
    shown = preview()
    assert "private plan" not in shown.text
    assert "dana@" not in shown.text
    assert "<script>alert" not in shown.text
    assert "payments" not in shown.context["reload_as"]
    assert console.get(shown.context["reload_as"]).context["body"] == shown.context["body"]
    assert "over_ceiling" in words(preview(ceiling=Level.PUBLIC))
    assert "Nothing would be sent" in words(preview("Zebra migration in Botswana"))
    assert "seems to hold a secret" in words(preview(f"{QUERY} {GITHUB_TOKEN}"))
    assert "This field is required" in words(preview(" "))
    assert jev.received == []
    assert not JudgedRecall.objects.exists()
    assert not OutboxItem.objects.exists()

    org_admin.agent().recall(query=QUERY)
    assert shown.context["body"].encode() == jev.received[0].body


def test_a_trace_shows_only_readable_titles_and_notices_tampering(opt_in, shared_notes, org_admin):
    console = org_admin.console()
    unjudged = shared_notes.recall(query=QUERY)
    assert "took no part" in words(console.get(trace_of(unjudged["recall_id"])))

    opt_in("on")
    reply = shared_notes.recall(query=QUERY)
    page = words(console.get(trace_of(reply["recall_id"])))
    assert page == words(console.get(trace_of(decision_of(reply))))
    for shown in ["release-bot for owner", "definitive calendar", "0.990", "req_1", "all verify"]:
        assert shown in page
    assert all(result["note_id"] in page for result in reply["results"])
    assert "private plan" not in page
    assert QUERY not in page
    assert "<script>alert" in page
    assert "<script>alert" not in console.get(trace_of(reply["recall_id"])).text
    assert console.get(trace_of(uuid.uuid4())).status_code == 404

    call_command("checkpoint")
    assert "not yet signed" not in words(console.get(trace_of(reply["recall_id"])))
    record = rows_of(reply, "judge.recorded")
    genuine = record.get().row
    for forged in [genuine.replace("990000", "10000"), "{}", "nonsense"]:
        record.update(row=forged)
        assert "do not verify" in words(console.get(trace_of(reply["recall_id"])))
    record.update(row=genuine)
    assert "all verify" in words(console.get(trace_of(reply["recall_id"])))

    rows_of(reply, "judge.prepared").delete()
    assert "A row is missing" in words(console.get(trace_of(reply["recall_id"])))

    # With every sign of the judge removed, the recall's own row still names the decision.
    record.delete()
    JudgedRecall.objects.all().delete()
    page = words(console.get(trace_of(reply["recall_id"])))
    assert "A row is missing" in page
    assert "Not sent" not in page


def test_checking_a_copy_is_audited_and_throttled(jev, opt_in, shared_notes, org_admin):
    opt_in("on")
    reply = shared_notes.recall(query=QUERY)
    body, console = jev.received[0].body, org_admin.console()
    url = f"{trace_of(decision_of(reply))}copy/"

    matched = console.post(url, {"file": SimpleUploadedFile("request.json", body)})
    opening = bytes.fromhex(matched.context["opening"])
    assert hashlib.sha256(opening + body).hexdigest() == record_of(reply)["request_hash"]
    assert "This copy is the request" in words(console.post(url, {"text": body.decode() + "\r\n"}))
    assert "one or the other" in words(console.post(url, {}))
    for _ in range(CHECKS_ALLOWED - 2):
        assert "is not the request" in words(console.post(url, {"text": json.dumps(QUERY)}))

    throttled = console.post(url, {"text": body.decode()})
    assert throttled.status_code == 429
    assert "This copy is" not in throttled.text
    checks = rows_of(reply, "judge.copy_checked").filter(user_id=org_admin.user.id).order_by("seq")
    assert [row.content["data"]["matches"] for row in checks] == [True] * 2 + [False] * 8


@pytest.mark.parametrize(
    ("count", "of", "percent"), [(0, 0, "–"), (1, 3, "33%"), (1, 999, "<1%"), (998, 999, ">99%")]
)
def test_a_share_is_never_rounded_to_none_or_all(count, of, percent):
    assert Share(count, of).percent == percent
