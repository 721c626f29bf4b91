"""Questions about the asker, questions after pasted text, and notes that repeat each other."""

import pytest

from heartwood.classification import Level
from memory.text.calendar import WEEKDAYS
from tests.memory.tools.support import NOTES, places, write

LOG = "".join(
    f"2026-12-01T10:{n:02}:11Z INFO worker-{n % 4} finished thumbnail job in {100 + 7 * n} ms, "
    f"queue length {n}\n"
    for n in range(14)
)
STORY = 4 * (
    "We spent most of the afternoon going over the plans for the garden, where the raised beds "
    "should go and whether the old apple tree has to come down. The neighbours would like a lower "
    "fence, and the council has still not answered about the shed. "
)


def test_what_is_known_about_me_is_my_own_facts(agent, teammate, team):
    facts = ["Allergic to penicillin.", "Plays the cello on Thursdays.", "Has two daughters."]
    ids = [agent.remember_about_user(fact=each)["note_id"] for each in facts]
    ids += [agent.remember_about_user(fact="Teaches in Tartu.", supersedes=ids[1:2])["note_id"]]
    agent.remember_about_user(fact="Collects stamps.", subject="Mira")
    teammate.agent("theirs").remember_about_user(fact="Keeps bees.")
    write(agent, "Remember to water the plants.", {"body": "Tell me about it.", "space": "team"})

    for query in (
        "What do you remember about me?",
        "What do you know about me?",
        "Who am I?",
        "Do you remember me?",
        "Hi! Based on our past chats, what do you know about me? Be brief.",
        "Tell me everything about the user",
        "what are my preferences",
    ):
        reply = agent.recall(query=query)
        assert (places(reply, ids), reply["support"]) == ([3, 2, 0], "strong"), query
    assert places(agent.recall(query="What do you know about my daughters?"), ids) == [2]
    (profiles,) = write(agent, "User profiles are stored in DynamoDB.")
    assert places(agent.recall(query="Where are user profiles stored?"), [profiles]) == [0]
    assert agent.recall(query="Who am I?", space="team")["evidence"] == "missing"


@pytest.mark.any_database
def test_a_question_is_found_beside_pasted_text(agent):
    ids = write(
        agent,
        "The rollback passphrase for Project Heron is kept in the red safe.",
        "The locker code at the gym is 4471.",
        "Dmitri is allergic to shellfish.",
    )

    for query, expected in {
        f"{LOG}Where is the rollback passphrase for Project Heron?": 0,
        f"{STORY}What is my locker code at the gym?": 1,
        f"What is Dmitri allergic to?\n\n{LOG}": 2,
        f"{STORY}\nAnyway, remind me of the gym locker code. Thanks!": 1,
        f"{LOG}I need the code of my locker at the gym. Thanks!": 1,
        f"{LOG}gym locker code": 1,
    }.items():
        reply = agent.recall(query=query)
        assert (places(reply, ids), reply["support"]) == ([expected], "strong"), query[-60:]
        assert reply["periods"] == []


@pytest.mark.any_database
def test_a_question_about_the_pasted_text_is_matched_by_that_text(agent):
    ids = write(agent, *NOTES["unrelated"][9:12])
    log = f"{LOG}2026-12-01T10:15:00Z ERROR ERR_CONN_42\n"

    assert places(agent.recall(query=f"{log}What does this mean?"), ids)[0] == 1
    assert agent.recall(query=f"{log}Who owns the bakery?")["support"] != "strong"


BACKUP = "Nightly backup job completed successfully."
CAVEAT = "The nightly backup skips the uploads volume, so restore that one by hand."
ASKED = "anything to know about the nightly backup job?"


def test_copies_are_folded_and_the_explanation_says_so(agent):
    days = [{"body": BACKUP, "occurred_at": f"2026-11-{day:02}"} for day in range(30, 0, -1)]
    ids = write(agent, *days, CAVEAT)

    reply = agent.recall(query=ASKED)
    explained = agent.explain_recall(recall_id=reply["recall_id"], note_id=ids[29])

    assert places(reply, ids) == [0, 30]
    assert [each["copies"] for each in reply["results"]] == [29, 0]
    folded = ("rank", "folded into a note with the same text")
    assert {(each["reason"], each["detail"]) for each in explained["candidates"][1:6]} == {folded}
    assert (explained["note"]["reason"], explained["note"]["detail"]) == folded
    # A search lists what exists.
    assert places(agent.search(query=ASKED), ids) == [*range(9), 30]


@pytest.mark.any_database
def test_a_series_leaves_room_for_another_note(agent):
    ids = write(agent, *(f"{BACKUP} Run 9{n:x}c, {WEEKDAYS[n % 7]}." for n in range(25)), CAVEAT)

    reply = agent.recall(query=ASKED, top_k=4)

    assert len(reply["results"]) == 4
    assert places(reply, ids)[-1] == 25
    assert reply["dropped"][0]["detail"] == "one of many notes that differ only in numbers or dates"


@pytest.mark.parametrize("label", ["title", "subject", "category", "space"])
@pytest.mark.any_database
def test_the_same_words_about_different_things_are_not_folded(agent, team, label):
    values = ("personal", "team") if label == "space" else ("Fernway", "Oakline")
    ids = write(agent, *({"body": "The contract renews in March.", label: each} for each in values))

    assert sorted(places(agent.recall(query="When does the contract renew?"), ids)) == [0, 1]


@pytest.mark.any_database
def test_a_copy_that_the_caller_may_not_read_is_not_counted(owner, agent):
    write(agent, BACKUP, {"body": BACKUP, "classification": "public"})

    reply = owner.agent("guest", clearance=Level.PUBLIC).recall(query=ASKED)

    assert ([each["copies"] for each in reply["results"]], reply["dropped"]) == ([0], [])
