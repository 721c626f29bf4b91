"""Lines expire, are cleared or are erased, and take their text and their counts with them."""

from collections import Counter
from datetime import timedelta
from uuid import UUID

import pytest
from django.db import transaction
from django.db.models import F
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from audit.models import Entry
from audit.models.retrieval import (
    BlindSpot,
    Capture,
    DayTally,
    Line,
    NoteTally,
    QueryTally,
    Variant,
    Verdict,
)
from audit.retrieval import removal
from audit.retrieval.erasure import forget
from audit.retrieval.retention import set_retention
from audit.retrieval.tallies import plain
from heartwood.errors import Forbidden, Invalid
from tests.memory.retrieval_audit.support import ask_earlier, file_and_expire, tables_holding

RETRY = "The payments database retries three times."


def test_lines_expire_after_the_organizations_period(org_admin, agent, outsider, run_background):
    for asker in (agent, outsider.agent()):
        ask_earlier(asker, "zebra crossing rules", days=91)
        ask_earlier(asker, "Quokka feeding times", days=31)
        ask_earlier(asker, "feeding times: quokka?", days=29)
    run_background()
    run_background()
    assert not tables_holding("zebra")
    assert Line.objects.count() == 4

    set_retention(actor=org_admin.actor, days=30)
    run_background()
    ours = {"trail__organization": org_admin.organization}
    assert [each.query for each in Variant.objects.filter(**ours)] == ["feeding times: quokka?"]
    assert BlindSpot.objects.values_list("status", "misses").get(**ours) == ("suspected", 1)
    assert BlindSpot.objects.get(trail__owner=outsider.user).status == "open"


def test_only_an_admin_sets_the_period_and_only_to_a_sane_one(owner, org_admin):
    with pytest.raises(Forbidden):
        set_retention(actor=owner.actor, days=30)
    for days in (0, -1, 3651):
        with pytest.raises(Invalid):
            set_retention(actor=org_admin.actor, days=days)


def test_clearing_takes_only_the_owners_lines_filed_or_not(owner, teammate, agent, run_background):
    teammate.agent().recall(query="quokka feeding times")
    agent.recall(query="zebra crossing rules")
    run_background()
    agent.recall(query="zebra crossing rules")

    assert removal.clear(actor=owner.actor) == 2
    run_background()
    assert not tables_holding("zebra")
    assert tables_holding("quokka") == {"audit_line", "audit_querytally", "audit_variant"}
    assert Entry.objects.filter(event="retrieval_audit.cleared").count() == 1


@pytest.mark.parametrize("filed", [True, False])
@pytest.mark.parametrize("selector", ["note", "subject", "owner"])
def test_forgetting(acme, owner, teammate, agent, run_background, selector, filed):
    note_id = UUID(agent.create_note(title="Retry policy", body=RETRY)["note_id"])
    agent.recall(query="zebra payments database retries")
    for _ in range(2):
        agent.recall(query="payments database retries", category="Zebra")
    teammate.agent().recall(query="quokka feeding times")
    if filed:
        run_background()
    what = {
        "note": {"note_ids": {note_id}},
        "subject": {"mentions": lambda text: "zebra" in text.casefold()},
        "owner": {"everything": True, "owner_id": owner.user.id},
    }[selector]

    preview = forget(organization_id=acme.id, **what, dry_run=True)
    assert (len(preview.call_ids), preview.blind_spots) == (3, int(filed))
    assert tables_holding("zebra")
    assert forget(organization_id=acme.id, **what) == preview
    run_background()
    assert not tables_holding("zebra")
    assert [line.query for line in Line.objects.all()] == ["quokka feeding times"]
    assert not NoteTally.objects.exists()


def test_with_the_audit_off_no_query_text_is_stored(agent, settings, run_background):
    settings.RETRIEVAL_AUDIT = False
    agent.create_note(title="Retry policy", body=RETRY)
    agent.recall(query="zebra payments retries", category="zebra", tags=["zebra"])
    agent.search(query="zebra")
    agent.refused("get_note", title="zebra")
    assert not tables_holding("zebra")
    run_background()
    assert not tables_holding("zebra")


QUERIES = ["payments retries", "Payments: retries!", "INC-4012", "inc 4012", "INC-4021", "parking"]
STEPS = st.one_of(
    st.tuples(st.just("ask"), st.sampled_from(QUERIES), st.sampled_from([0, 1, 89, 91])),
    st.tuples(st.just("erase"), st.sampled_from(["4012", "payments", "parking"]), st.none()),
    st.tuples(st.sampled_from(["file", "age"]), st.none(), st.none()),
)


def test_the_counts_always_equal_the_lines(acme, agent):
    agent.create_note(title="Retry policy", body=RETRY)

    @hypothesis_settings(max_examples=12)
    @given(st.lists(STEPS, min_size=6, max_size=12))
    @transaction.atomic
    def check(steps):
        for step, text, days in steps:
            if step == "ask":
                ask_earlier(agent, text, days=days)
            elif step == "erase":
                forget(organization_id=acme.id, mentions=lambda it, text=text: text in it.lower())
            elif step == "age":
                Capture.objects.update(time=F("time") - timedelta(days=2))
            else:
                file_and_expire()
        file_and_expire()

        lines = list(Line.objects.all())
        days = Counter(line.time.date() for line in lines)
        assert {each.day: each.calls for each in DayTally.objects.all()} == days
        for verdict in Verdict.values:
            counted = sum(getattr(each, verdict) for each in DayTally.objects.all())
            assert counted == sum(line.verdict == verdict for line in lines)
        queries = Counter(plain(line.query) for line in lines)
        assert {plain(each.query): each.calls for each in QueryTally.objects.all()} == queries
        assert sum(each.calls for each in NoteTally.objects.all()) == sum(e.count for e in lines)
        misses = Counter(line.spot_id for line in lines if line.missed)
        assert {spot.id: spot.misses for spot in BlindSpot.objects.all()} == misses
        assert {each.query for each in Variant.objects.all()} == {
            e.query for e in lines if e.missed
        }
        transaction.set_rollback(True)

    check()
