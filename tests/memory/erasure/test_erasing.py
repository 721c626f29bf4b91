import uuid

import pytest
from django.contrib.admin.models import ADDITION, LogEntry

from audit.chain import stream
from audit.chain.verification import verify_chain
from audit.models import Entry
from audit.models.retrieval import BlindSpot, Line
from heartwood.actor import Actor
from heartwood.errors import Forbidden, NotFound
from judge import trials
from judge.calls import dispatch
from judge.models import OutboxItem
from memory.accounts.members import remove_member
from memory.authentication import access_for_token
from memory.erasure.erase import erase, preview_erasure
from memory.index.embedder import OnnxEmbedder
from memory.inspector.checks import run_checks, save_check
from memory.models import Explanation, IdempotencyRecord, Note, Passage, Pin, RecallCheck, Revision
from memory.recall.question import Question
from memory.text.mentions import mentions_of
from tests.audit.chain.chains import failure, run
from tests.judge.conftest import jev, opt_in  # noqa: F401
from tests.memory.erasure.leftovers import MARKER, tables_holding
from tests.memory.review.support import review


def erase_now(*selector):
    return run("erase", "--org", "acme", *selector, "--yes")


def check(person, query, note_id):
    save_check(
        membership=person.membership,
        token=None,
        question=Question(query=query),
        needed_ids=[uuid.UUID(note_id)],
    )


def leave_traces(person, agent, run_background, *, space):
    """Write a note with the marker in every field, and use it in every way that is remembered."""
    labels = dict.fromkeys(["title", "subject", "category", "thread", "idempotency_key"], MARKER)
    body = f"The {MARKER} cluster is patched on Mondays."
    note_id = agent.create_note(body=body, tags=[MARKER], space=space, **labels)["note_id"]
    agent.edit_note(note_id=note_id, operation="append", content=f"Ask {MARKER} first.")
    agent.get_note(title=MARKER)
    agent.search(query=MARKER, tags=[MARKER])
    for _ in range(3):
        agent.recall(query=f"When is {MARKER} patched?", kind="procedural")
    run_background()
    agent.recall(query=f"{MARKER} is not filed yet")
    check(person, MARKER, note_id)
    note = Note.objects.get(id=note_id)
    Pin.objects.create(space=note.space, note=note, set_name=MARKER, position=0)
    LogEntry.objects.create(
        user=person.user, object_id=note_id, object_repr=MARKER, action_flag=ADDITION
    )
    review(note.space, "all")
    agent.edit_note(note_id=note_id, title=f"{MARKER} waits", source=MARKER)
    review(note.space, "off")
    agent.delete_note(note_id=note_id)
    return note_id


@pytest.mark.parametrize("selector", ["note", "subject", "space", "user"])
def test_erasure_takes_every_trace_and_nothing_else(
    selector, owner, agent, teammate, outsider, team, run_background
):
    bystander = teammate.agent()
    kept = bystander.create_note(body="Lunch is at noon.", idempotency_key="lunch")["note_id"]
    kept_recall = bystander.recall(query="When is lunch?")["recall_id"]
    check(teammate, "lunch", kept)
    space = "team" if selector == "space" else "personal"
    note_id = leave_traces(owner, agent, run_background, space=space)
    assert len(tables_holding(MARKER)) >= 8
    run("checkpoint")
    rows_before = Entry.objects.count()
    value = {"note": note_id, "subject": MARKER.upper(), "space": "team", "user": "owner"}[selector]
    preview = preview_erasure(
        actor=Actor.operator(owner.organization.id), selector=selector, value=value
    )

    printed = erase_now(f"--{selector}", value)

    counts = (
        "1 note, 2 revisions, 1 proposal, 6 retrieval lines, 1 blind spot, 4 explanations, 1 check"
    )
    done, *next_steps = printed.splitlines()
    assert (done, str(preview.counts)) == (f"Erased {counts}.", counts)
    assert ["stay" in line for line in next_steps] == [True] * (selector in ("subject", "user"))
    run_background()
    assert tables_holding(MARKER) == set()
    for model in (Note, Revision, Passage, IdempotencyRecord, Line, Explanation, RecallCheck):
        assert model.objects.count() == 1
    assert not BlindSpot.objects.exists()
    assert Entry.objects.count() == rows_before + 1
    assert "acme: verified" in run("verify_chain")
    assert agent.recall(query=MARKER, on_missing="closest")["results"] == []
    assert bystander.explain_recall(recall_id=kept_recall)["candidates"][0]["note_id"] == kept


def test_the_chain_row_has_ids_and_counts(acme, agent):
    note_id = agent.create_note(body="Likes tea.", subject=MARKER)["note_id"]

    erase_now("--subject", MARKER)

    row = Entry.objects.get(event="note.erased").content
    assert (row["actor"]["kind"], row["data"]["selector"]) == ("operator", "subject")
    assert (row["data"]["note_ids"], row["data"]["counts"]["revisions"]) == ([note_id], 1)


def test_a_subject_is_found_in_old_revisions_and_in_queries_but_not_in_other_organizations(
    agent, teammate, outsider, run_background
):
    relabelled = agent.create_note(body="Likes tea.", subject="Jörg  Al")["note_id"]
    agent.edit_note(note_id=relabelled, subject="someone else")
    namesake = agent.create_note(body="Likes coffee.", subject="Jorg Al")["note_id"]
    foreign = outsider.agent().create_note(body="Likes tea.", subject="Jörg Al")["note_id"]
    outsider.agent().search(query="Where does Jörg Al live?")
    teammate.agent().recall(query="Where does JÖRG AL live?")
    teammate.agent().search(query="Where does Jörg Albers live?")
    check(teammate, "Jörg Al's desk", teammate.agent().create_note(body="Desks")["note_id"])
    run_background()

    assert "1 note, 2 revisions" in erase_now("--subject", " jörg al")

    assert Note.objects.filter(id__in=[relabelled, namesake, foreign]).count() == 2
    assert sorted(Line.objects.values_list("query", flat=True)) == [
        "Where does Jörg Al live?",
        "Where does Jörg Albers live?",
    ]
    assert not RecallCheck.objects.exists()
    assert not Explanation.objects.exists()


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("Al", "Is Al's desk free?", True),
        ("Al", "user_al@example.com", True),
        ("Al", "Also, the total", False),
        ("José Ruiz", "ask JOSE\nRUIZ", True),
        ("张伟", "请问张伟在哪里", True),
        ("Al", "请问Al在哪里", True),
        ("철수", "철수가 어디", True),
        ("a.b", "axb", False),
        ("ada lovelace", "salary of Ada-Lovelace", True),
        ("ada lovelace", "Ada_Lovelace address", True),
        ("ada lovelace", "ada.lovelace@example.com", True),
        ("Ada-Lovelace", "Ada Lovelace", True),
        ("Al So", "also", False),
        (".NET", "the net", False),
        ("...", "anything at all", False),
        ("@al", "ping@al", True),
        ("\u200b", "anything", False),
    ],
)
def test_what_counts_as_naming_a_subject(name, text, found):
    assert mentions_of(name)(text) is found


def test_a_former_members_data_can_be_erased(acme, owner, agent, team):
    agent.create_note(body="Private.")
    shared = agent.create_note(body="Shared.", space="team")["note_id"]
    remove_member(actor=Actor.operator(acme.id), membership=owner.membership)

    erase_now("--user", "OWNER")

    assert str(Note.objects.get().id) == shared


def test_an_erased_space_can_be_written_to_again_and_is_still_verified(agent, team):
    agent.create_note(body="Old plan.", space="team", idempotency_key="plan")
    erase_now("--space", "team")

    note_id = agent.create_note(body="New plan.", space="team", idempotency_key="plan")["note_id"]

    assert [hit["note_id"] for hit in agent.search(query="plan")["results"]] == [note_id]
    assert "verified" in run("verify_chain")
    Note.objects.all().delete()
    assert "without an erasure" in failure("verify_chain")


def test_an_erased_note_that_is_put_back_fails_verification(agent):
    erase_later = agent.create_note(body="Likes tea.")["note_id"]
    note, revision = Note.objects.get(), Revision.objects.get()
    erase_now("--note", erase_later)

    Note.objects.bulk_create([note])
    Revision.objects.bulk_create([revision])

    assert f"{erase_later} was put into the database" in failure("verify_chain")


def test_a_long_list_of_ids_is_split_over_rows(agent, monkeypatch):
    monkeypatch.setattr("memory.erasure.erase.NOTE_IDS_A_ROW", 2)
    agent.create_notes(notes=[{"body": "Tea.", "subject": "ada"}] * 5)

    erase_now("--subject", "ada")

    assert Entry.objects.filter(event="note.erased").count() == 3
    assert "verified" in run("verify_chain")


def test_an_erasure_during_a_verification_is_no_fault(acme, agent, monkeypatch):
    monkeypatch.setattr(stream, "BATCH_ROWS", 2)
    note_ids = [agent.create_note(body=f"Note {number}.")["note_id"] for number in range(6)]

    report = verify_chain(acme.id, progress=lambda *_: erase_now("--note", note_ids.pop()))

    assert report.fault is None
    assert len(note_ids) == 1


def test_embedding_that_was_under_way_restores_nothing(agent, run_background, monkeypatch):
    agent.create_notes(notes=[{"body": MARKER, "subject": "ada"}])
    embed = OnnxEmbedder.embed_passage

    def erase_then_embed(model, text):
        erase_now("--subject", "ada")
        return embed(model, text)

    monkeypatch.setattr(OnnxEmbedder, "embed_passage", erase_then_embed)
    run_background()

    assert Entry.objects.filter(event="note.erased").exists()
    assert not Passage.objects.exists()


def test_a_request_that_waits_for_the_judge_is_wiped(opt_in, jev, agent, monkeypatch):  # noqa: F811
    monkeypatch.setattr(dispatch, "_deliver", lambda batch: None)
    note_id = agent.create_note(body=f"We deploy {MARKER} on Tuesdays.")["note_id"]
    agent.create_note(body="We never deploy on Fridays.")
    opt_in("trial")
    agent.recall(query="When do we deploy?")
    trials.finish(90)
    assert OutboxItem.objects.exists()

    erase_now("--note", note_id)

    assert not OutboxItem.objects.exists()


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        (["--yes"], "is required"),
        (["--subject", "", "--yes"], "cannot be empty"),
        (["--subject", "  ", "--yes"], "cannot be empty"),
        (["--subject", "\udcff", "--yes"], "surrogate"),
        (["--subject", "ada", "--user", "owner", "--yes"], "not allowed with"),
        (["--note", "7", "--yes"], "not a note's ID"),
        (["--note", uuid.UUID(int=7), "--yes"], "no note with this ID"),
        (["--space", "personal", "--yes"], "Erase by user"),
        (["--space", "taem", "--yes"], "no space 'taem'"),
        (["--user", "outsider", "--yes"], "no member 'outsider'"),
        (["--user", "owner"], "Nothing was erased. To go on without being asked, add --yes."),
    ],
)
def test_a_doubtful_command_erases_nothing(agent, outsider, arguments, saying):
    agent.create_notes(notes=[{"body": "A note with no subject."}])

    assert saying in failure("erase", "--org", "acme", *arguments)
    assert Note.objects.count() == 1


def test_who_may_erase_what(owner, agent, teammate, org_admin, outsider, team):
    own = agent.create_note(body="Mine.")["note_id"]
    shared = agent.create_note(body="Ours.", space="team")["note_id"]

    for actor, selector, value, refusal in [
        (access_for_token(agent.token).actor, "note", own, Forbidden),
        (Actor.system(owner.organization.id), "note", own, Forbidden),
        (owner.actor, "note", shared, NotFound),
        (owner.actor, "space", "team", Forbidden),
        (teammate.actor, "note", own, NotFound),
        (teammate.actor, "user", "owner", NotFound),
        (outsider.actor, "note", own, NotFound),
        (outsider.actor, "space", "team", NotFound),
    ]:
        for action in (preview_erasure, erase):
            with pytest.raises(refusal):
                action(actor=actor, selector=selector, value=value)

    erase(actor=owner.actor, selector="note", value=own)
    erase(actor=org_admin.actor, selector="note", value=shared)
    assert not Note.objects.exists()


def test_a_members_erasure_of_a_subject_stays_within_their_own_data(
    owner, agent, teammate, team, run_background
):
    for asker in (agent, teammate.agent()):
        asker.search(query="Who is Ada?")
    for writer, space in [(agent, "personal"), (agent, "team"), (teammate.agent(), "personal")]:
        writer.create_note(body="Likes tea.", subject="Ada", space=space)
    above = agent.create_note(body="Above the owner's clearance.", subject="Ada")["note_id"]
    Revision.objects.filter(note_id=above).update(classification=3)
    run_background()

    previewed = preview_erasure(actor=owner.actor, selector="subject", value="Ada").counts
    erased = erase(actor=owner.actor, selector="subject", value="Ada").counts

    assert previewed == erased
    assert (erased.notes, erased.revisions, erased.retrieval_lines) == (1, 1, 1)
    assert not Note.objects.filter(space__owner=owner.user).exists()
    assert Note.objects.count() == 2
    assert Line.objects.get().trail.owner == teammate.user


def test_counts_do_not_tell_an_admin_what_a_colleague_asked(
    org_admin, owner, agent, run_background
):
    query = "how do I report my manager for harassment"
    check(owner, query, agent.create_note(body="Lunch is at noon.")["note_id"])
    for _ in range(3):
        agent.recall(query=query)
    run_background()
    traces = (Line, BlindSpot, Explanation, RecallCheck)
    assert all(model.objects.exists() for model in traces)
    guess = {"actor": org_admin.actor, "selector": "subject", "value": "my manager for"}

    previewed, erased = preview_erasure(**guess).counts, erase(**guess).counts

    recorded = Entry.objects.get(event="note.erased").content["data"]["counts"]
    assert {*vars(previewed).values(), *vars(erased).values(), *recorded.values()} == {0}
    assert not any(model.objects.exists() for model in traces)


@pytest.mark.parametrize("written", ["before the check", "after the check"])
def test_a_check_that_once_returned_the_note_goes_with_it(owner, agent, written):
    needed = agent.create_note(body="Each contract is renewed by legal.")["note_id"]
    if written == "after the check":
        check(owner, f"{MARKER} contract", needed)
    note_id = agent.create_note(body=f"The {MARKER} contract ends in May.")["note_id"]
    if written == "before the check":
        check(owner, f"{MARKER} contract", needed)
    else:
        list(run_checks(RecallCheck.objects.all()))
    agent.delete_note(note_id=note_id)
    list(run_checks(RecallCheck.objects.all()))

    assert "1 check" in erase_now("--note", note_id)
    assert tables_holding(MARKER) == set()
