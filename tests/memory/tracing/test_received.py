"""A note's page "Received by", and the index of the chain behind it."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from uuid import UUID

import pytest
from django.db import connection

from audit.chain.signing import sign_checkpoint
from heartwood.classification import Level
from memory import tasks
from memory.erasure.erase import erase
from memory.models import Delivery
from memory.notes.changes import Change, edit_note
from memory.pins.layout import pin_note
from memory.retrieval_audit.allowance import Allowance
from memory.tracing import indexing, recipients
from tests.audit.chain.chains import cut, entries, run, set_column
from tests.support.pages import words
from tests.support.work import queries_of

FACT = "Deploys need two approvals."


@pytest.fixture
def note_id(agent, team):
    return agent.remember_about_project(space="team", fact=FACT)["note_id"]


def page(person, note_id):
    return person.console().get(f"/console/notes/{note_id}/received/")


def listed(person, note_id):
    return {
        (found and found.agent, entry["revision"], entry["with_text"], entry["times"])
        for entry, found in page(person, note_id).context["deliveries"]
    }


def test_every_read_that_gives_an_agent_the_note_is_listed(owner, note_id):
    pin_note(access=owner.access, note_id=UUID(note_id), space="team")
    owner.agent("recalls").recall(query="deploy approvals mkquery")
    owner.agent("searches").search(query="deploy approvals")
    owner.agent("opens").get_note(note_id=note_id)
    owner.agent("loads").load_context()
    owner.agent("lists").list_notes()
    owner.agent("filters").recall(query="deploy approvals", kind="episodic")
    owner.agent("misses").recall(query="tax rates in Peru")
    explains = owner.agent("explains")
    missed = explains.recall(query="tax rates in Peru")
    explains.explain_recall(recall_id=missed["recall_id"], note_id=note_id)
    owner.agent("repeats").remember_about_project(space="team", fact="A deploy needs 2 approvals.")
    owner.agent("namesake").create_note(title=FACT, body="Another.")
    owner.agent("asks-by-title").refused("get_note", title=FACT)

    assert listed(owner, note_id) == {
        *((name, 1, True, 1) for name in ("recalls", "searches", "opens", "loads", "repeats")),
        *((name, 1, False, 1) for name in ("lists", "asks-by-title")),
        *((name, 0, False, 1) for name in ("filters", "explains")),
    }
    assert "mkquery" not in page(owner, note_id).text


def test_a_member_sees_their_agents_and_an_admin_all(owner, teammate, org_admin, agent, note_id):
    theirs = teammate.agent("theirs")
    agent.get_note(note_id=note_id)
    assert listed(owner, note_id) == {("assistant", 1, True, 1)}
    agent.get_note(note_id=note_id)
    agent.edit_note(note_id=note_id, operation="append", content="Or one on Fridays.")
    theirs.get_note(note_id=note_id)

    assert listed(owner, note_id) == {("assistant", 1, True, 2)}
    assert listed(teammate, note_id) == {("theirs", 2, True, 1)}
    assert listed(org_admin, note_id) == {("assistant", 1, True, 2), ("theirs", 2, True, 1)}
    assert "theirs for teammate" in words(page(org_admin, note_id))


def test_a_revision_above_the_viewers_clearance_is_left_out(owner, org_admin, team):
    cleared = org_admin.agent("cleared", clearance=Level.RESTRICTED)
    note_id = cleared.create_note(space="team", body=FACT, classification="restricted")["note_id"]
    cleared.get_note(note_id=note_id)
    lowering = Change(labels={"classification": Level.INTERNAL})
    edit_note(access=org_admin.access, note_id=UUID(note_id), change=lowering)
    assert listed(org_admin, note_id) == {("cleared", 1, True, 1)}

    org_admin.membership.clearance = Level.INTERNAL
    org_admin.membership.save()

    assert listed(org_admin, note_id) == set()


def test_a_page_catches_up_only_so_far_and_the_sweep_does_the_rest(
    owner, agent, note_id, monkeypatch
):
    monkeypatch.setattr(indexing, "ROWS_A_STEP", 1)
    monkeypatch.setattr(tasks, "DELIVERIES_ALLOWANCE", Allowance(share=1, saved_seconds=1e6))
    calls = queries_of(lambda: [agent.get_note(note_id=note_id) for _ in range(10)])
    assert "memory_delivery" not in str(calls)

    assert "still being indexed" in words(page(owner, note_id))
    tasks.index_deliveries.drain()

    assert Delivery.objects.get().times == 10
    assert "still being indexed" not in words(page(owner, note_id))


def test_the_page_reads_only_the_rows_that_it_shows(acme, owner, agent, note_id, monkeypatch):
    for _ in range(5):
        agent.get_note(note_id=note_id)
    recipients.catch_up(acme.id)
    first, *_, last = entries(acme).filter(event="read.note")
    parsed, parse = [], indexing.given_in
    for module in (indexing, recipients):
        monkeypatch.setattr(module, "given_in", lambda row: parsed.append(row.seq) or parse(row))

    page(owner, note_id)

    assert set(parsed) == {first.seq, last.seq, last.seq + 1}


@pytest.mark.parametrize("forged", ["index", "row"])
def test_an_entry_that_the_chain_does_not_bear_out_names_nobody(
    acme, owner, agent, note_id, forged
):
    agent.get_note(note_id=note_id)
    assert listed(owner, note_id) == {("assistant", 1, True, 1)}
    sign_checkpoint(acme.id)

    if forged == "index":
        Delivery.objects.update(token_id=owner.agent("innocent").token.id)
    else:
        seq = Delivery.objects.get().last_seq
        set_column(acme, seq, "row", "replace(\"row\", 'assistant', 'innocent')")

    assert listed(owner, note_id) == {(None, 1, True, 1)}
    assert "Does not verify" in words(page(owner, note_id))


def test_a_damaged_row_is_passed_over_and_owned_up_to(acme, owner, agent, note_id):
    agent.get_note(note_id=note_id)
    set_column(acme, entries(acme).last().seq, "row", "'{'")
    owner.agent("later").get_note(note_id=note_id)

    assert listed(owner, note_id) == {("later", 1, True, 1)}
    assert "damaged or missing" in words(page(owner, note_id))


def test_the_index_follows_a_chain_that_lost_its_tail(acme, owner, agent, note_id):
    later, size = owner.agent("later"), entries(acme).count()
    agent.get_note(note_id=note_id)
    assert listed(owner, note_id) == {("assistant", 1, True, 1)}
    sign_checkpoint(acme.id)

    cut(acme, to=size)
    run("accept_gap", "acme", "--yes")
    later.get_note(note_id=note_id)

    assert listed(owner, note_id) == {("later", 1, True, 1)}
    assert "accepted a gap" in words(page(owner, note_id))


def test_an_erased_note_leaves_the_index_and_does_not_return(
    transactional_db, acme, org_admin, agent, note_id
):
    agent.get_note(note_id=note_id)
    recipients.catch_up(acme.id)
    assert Delivery.objects.exists()
    agent.list_notes()

    erase(actor=org_admin.actor, selector="note", value=note_id)

    assert not recipients.catch_up(acme.id).is_behind
    assert not Delivery.objects.exists()


def test_two_indexers_count_each_read_once(transactional_db, acme, agent, note_id, monkeypatch):
    for _ in range(3):
        agent.get_note(note_id=note_id)
    together, tally = Barrier(2, timeout=60), indexing._tally

    def tally_together(rows):
        together.wait()
        return tally(rows)

    def index(_):
        recipients.catch_up(acme.id)
        connection.close()

    monkeypatch.setattr(indexing, "_tally", tally_together)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(index, range(2)))

    assert Delivery.objects.get().times == 3
