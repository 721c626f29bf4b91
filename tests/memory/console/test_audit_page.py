"""The Audit page: who sees what, the history, and the export."""

import csv
import io
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from audit.models import Entry
from audit.models.retrieval import BlindSpot, Capture, Line
from heartwood.classification import Level
from memory.console.audit import page as audit_page
from memory.models import Grant
from tests.memory.retrieval_audit.support import AUDIT, ask_earlier, file_and_expire
from tests.support.documents import NEAR_MISS, store_documents

EXPORT = f"{AUDIT}export/"
LISTS = [f"{AUDIT}blind-spots/?status={status}" for status in ("open", "resolved", "dismissed")]
RETRY = "The payments database retries three times."


def exported(console):
    return console.get(EXPORT).getvalue().decode("utf-8-sig")


def everything_seen_by(person):
    console = person.console()
    pages = [console.get(path) for path in (AUDIT, "/console/", *LISTS)]
    pages.append(console.get(AUDIT, headers={"HX-Request": "true", "HX-Target": "lines"}))
    assert {page.status_code for page in pages} == {200}
    return "".join(page.text for page in pages) + exported(console)


def headings(console, **filters):
    return [row.heading for row in console.get(AUDIT, filters).context["rows"]]


def test_only_the_owner_sees_lines_and_blind_spots(
    owner, teammate, org_admin, outsider, team, run_background
):
    org_admin.user.is_superuser = True
    org_admin.user.save()
    for _ in range(2):
        owner.agent().recall(query="zebra crossing rules", space="team")
    run_background()
    spot = BlindSpot.objects.get()

    assert "zebra" in everything_seen_by(owner)
    for other in (teammate, org_admin, outsider):
        other.agent().recall(query="parking")
        run_background()
        assert "zebra" not in everything_seen_by(other)
        console = other.console()
        for action in ("dismiss", "restore", "check"):
            assert console.post(f"{AUDIT}blind-spots/{spot.id}/{action}/").status_code == 404
        assert console.get(AUDIT, {"fixed": spot.id}).context["just_fixed"] is None
        console.post(f"{AUDIT}clear/")
    assert Line.objects.count() == 2


@pytest.mark.parametrize("loss", ["grant", "classification", "trash"])
def test_a_title_goes_out_of_sight_with_its_note(
    owner, org_admin, team, agent, run_background, loss
):
    writer = org_admin.agent(clearance=Level.RESTRICTED)
    for _ in range(2):
        agent.recall(query="How often is a payment tried again?")
    run_background()
    note_id = writer.create_note(title="Zebra retries", body=RETRY, space="team")["note_id"]
    for _ in range(2):
        agent.recall(query="payments database")
        agent.recall(query="payments database retries", kind="episodic")
        agent.get_note(title="Zebra retries")
    run_background()
    context = owner.console().get(AUDIT).context
    assert all(context[panel] for panel in ("open_spots", "resolved_spots", "notes"))
    assert "Zebra" in exported(owner.console())

    if loss == "grant":
        Grant.objects.filter(space=team, membership=owner.membership).delete()
    elif loss == "classification":
        writer.edit_note(note_id=note_id, classification="restricted")
    else:
        writer.delete_note(note_id=note_id)
    seen = everything_seen_by(owner)
    assert "Zebra" not in seen
    assert note_id not in seen
    assert "payments database retries" in seen


def test_a_line_shows_the_call_and_its_hits_as_they_were(owner, team, agent, run_background):
    note = agent.create_note(title="Retry policy", body=RETRY, space="team", category="decisions")
    agent.search(query="payments retries", space="team", category="decisions", **{"class": "note"})
    agent.recall(query="payments retries")
    agent.edit_note(note_id=note["note_id"], title="Retries")
    run_background()

    page = owner.console().get(AUDIT)
    unscoped, scoped = page.context["rows"]
    assert (scoped.tool, scoped.space, scoped.labels) == ("Search", "team", ["note", "decisions"])
    assert (unscoped.tool, unscoped.space, unscoped.labels) == ("Recall", "", [])
    assert scoped.outcome == "1 result"
    assert f'<a href="/console/notes/{note["note_id"]}/">Retry policy</a>' in page.text
    assert "Lines are kept for 90 days." in page.text


def test_each_outcome_is_a_figure_a_filter_and_a_column(owner, agent, run_background):
    store_documents(agent, kind="procedural")
    calls = {
        "answered": {"query": "Why did we choose Argo CD?"},
        "weak": {"query": NEAR_MISS},
        "filtered": {"query": "What quota does a new namespace have?", "kind": "episodic"},
        "empty": {"query": "office parking"},
    }
    for times, arguments in enumerate(calls.values(), 1):
        for _ in range(times):
            agent.recall(**arguments)
    run_background()
    console = owner.console()

    chart = console.get(AUDIT).context["chart"]
    assert (chart.answered_percent, chart.weak, chart.filtered, chart.empty) == (10, 2, 3, 4)
    for times, (verdict, arguments) in enumerate(calls.items(), 1):
        assert headings(console, verdict=verdict) == [arguments["query"]] * times
    assert headings(console, empty="on") == headings(console, verdict="empty")
    rows = csv.DictReader(io.StringIO(exported(console)))
    assert {row["outcome"]: row["support"] for row in rows} == {
        "answered": "strong",
        "weak": "weak",
        "filtered": "none",
        "empty": "none",
    }


def test_frequent_counts_spellings_together_and_offers_a_pin(owner, agent, run_background):
    agent.create_note(title="Retry policy", body=RETRY)
    for query in ("Payments retries?", "payments  retries", "PAYMENTS, RETRIES", "vpn", "VPN", "x"):
        agent.search(query=query)
    agent.get_note(title="Retry policy")
    run_background()
    console = owner.console()

    context = console.get(AUDIT).context
    assert [(each.query.lower(), each.calls) for each in context["queries"]] == [
        ("payments, retries", 3),
        ("vpn", 2),
    ]
    [fetched] = context["notes"]
    assert (fetched["note"].title, fetched["calls"]) == ("Retry policy", 4)
    assert console.post(fetched["pin"].url, fetched["pin"].post).url == AUDIT
    assert console.get(AUDIT).context["notes"][0]["pin"] is None
    assert "Retry policy" in str(agent.load_context())


def test_the_filters_and_the_chart(owner, agent, run_background):
    agent.create_note(title="Retry policy", body=RETRY)
    ask_earlier(agent, "old miss", days=10)
    owner.agent("other").search(query="payments")
    agent.get_note(title="Retry policy")
    agent.search(query="new miss")
    run_background()
    console = owner.console()

    assert headings(console) == ["new miss", "Retry policy", "payments", "old miss"]
    assert headings(console, tool="search") == ["new miss", "payments"]
    assert headings(console, tool="recall") == ["old miss"]
    assert headings(console, tool="get_note") == ["Retry policy"]
    assert headings(console, agent="other") == ["payments"]
    assert headings(console, empty="on") == ["new miss", "old miss"]
    assert headings(console, empty="on", days=7, agent="assistant") == ["new miss"]
    chart = console.get(AUDIT).context["chart"]
    assert (chart.calls, chart.empty, chart.answered_percent) == (4, 2, 50)
    assert chart.days[-11].empty == 1


def test_the_cursor_skips_and_repeats_nothing(owner, agent, monkeypatch):
    monkeypatch.setattr(audit_page, "PAGE_SIZE", 3)
    for number in range(8):
        agent.search(query=f"query {number}")
    Capture.objects.update(time=timezone.now() - timedelta(hours=1))
    file_and_expire()
    console, seen, cursor = owner.console(), [], ""
    for _ in range(3):
        context = console.get(AUDIT, {"cursor": cursor}).context
        seen += [row.heading for row in context["rows"]]
        cursor = context["older"]
        agent.search(query="newer")
        file_and_expire()
    assert sorted(seen) == [f"query {number}" for number in range(8)]
    assert not cursor


def test_bad_filters_are_refused_by_name(owner):
    console = owner.console()
    for name, value in [("cursor", "x"), ("cursor", f"{10**30}.{'0' * 32}"), ("tool", "edit")]:
        for path in (AUDIT, EXPORT):
            response = console.get(path, {name: value})
            assert response.status_code == 400
            assert name.capitalize() in response.text
    assert console.get(AUDIT, {"days": "-1"}).status_code == 400
    assert console.get(f"{AUDIT}blind-spots/?status=suspected").status_code == 400
    assert console.get(f"{AUDIT}blind-spots/?page=x").status_code == 200
    assert console.get(AUDIT, {"fixed": "x"}).status_code == 200


def test_more_lines_make_no_more_queries(owner, agent, run_background):
    console, counts = owner.console(), []
    for numbers in (range(1), range(1, 5)):
        for number in numbers:
            agent.create_note(title=f"INC-400{number}", body="An outage.")
            for query in [f"INC-400{number}", f"INC-500{number}"] * 2:
                agent.recall(query=query)
        run_background()
        with CaptureQueriesContext(connection) as queries:
            console.get(AUDIT)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_markup_stays_text(owner, run_background):
    markup = '"><img src=x onerror=alert(1)>'
    agent = owner.agent(markup)
    agent.create_note(title=f"Retries {markup}", body=RETRY)
    for _ in range(2):
        agent.recall(query=f"payments retries {markup}")
        agent.recall(query=f"payments database {markup}", category=markup, tags=[markup])
        agent.refused("get_note", title=markup)
    run_background()
    console = owner.console()
    for path in (AUDIT, LISTS[0], "/console/", f"{AUDIT}?agent=other{markup}"):
        text = console.get(path).text
        assert "&lt;img src=x" in text
        assert "<img src=x" not in text


def test_in_the_export_text_stays_text(owner, run_background, monkeypatch):
    monkeypatch.setattr("memory.console.audit.export_and_retention.EXPORT_BATCH", 3)
    agent = owner.agent("=agent()")
    agent.create_note(title="+Retries", body=RETRY)
    risky = ["=1+1", "@SUM(A1)", "-2", "＝1", "007", "3/4"]
    harmless = ['Größe, "quoted"\nline;=1', "payments retries"]
    for query in risky + harmless:
        agent.recall(query=query)
    run_background()

    rows = list(csv.DictReader(io.StringIO(exported(owner.console()), newline="")))[::-1]
    assert [row["query"] for row in rows] == [f"'{query}" for query in risky] + harmless
    assert {row["agent"] for row in rows} == {"'=agent()"}
    assert (rows[-1]["hit_1_title"], rows[-1]["hit_1_class"]) == ("'+Retries", "note")
    assert Entry.objects.filter(event="retrieval_audit.exported").count() == 1


def test_an_admin_sets_the_period_and_it_holds_before_the_sweep(owner, org_admin, agent):
    ask_earlier(agent, "parking", days=10)
    file_and_expire()
    path = f"{AUDIT}retention/"
    assert owner.console().post(path, {"days": 7}).status_code == 403
    assert org_admin.console().post(path, {"days": 0}).context["form"].errors
    org_admin.console().post(path, {"days": 7, "seen": 90})
    assert "Lines are kept for 7 days." in owner.console().get(AUDIT).text
    assert "parking" not in everything_seen_by(owner)


def test_with_the_audit_off_the_page_is_empty(owner, agent, settings, run_background):
    for _ in range(2):
        agent.recall(query="zebra crossing rules")
    run_background()
    settings.RETRIEVAL_AUDIT = False
    assert "zebra" not in everything_seen_by(owner)
    assert "until they expire or you clear them" in owner.console().get(AUDIT).text
    owner.console().post(f"{AUDIT}clear/")
    assert not Line.objects.exists()


def test_a_stopped_worker_shows(owner, agent):
    agent.recall(query="parking")
    assert "background worker" not in owner.console().get(AUDIT).text
    Capture.objects.update(time=F("time") - timedelta(minutes=10))
    assert "background worker" in owner.console().get(AUDIT).text


def test_a_successor_that_went_out_of_sight_is_not_hinted_at(
    owner, org_admin, team, agent, run_background
):
    writer = org_admin.agent(clearance=Level.RESTRICTED)
    old = writer.create_note(body=RETRY, space="team")["note_id"]
    new = writer.create_note(body="Lunch is at noon.", space="team", supersedes=[old])["note_id"]
    for _ in range(2):
        agent.recall(query="payments database retries")
    run_background()
    assert "left out: superseded" in everything_seen_by(owner)

    writer.edit_note(note_id=new, classification="restricted")

    assert "superseded" not in everything_seen_by(owner)
