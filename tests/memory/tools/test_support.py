"""Whether the results answer the question: `support`, `unmatched` and `effort`."""

import pytest

from memory.index.reader import NO_READER
from memory.recall.pipeline import shortlist
from memory.recall.question import Question
from memory.recall.support import SMALL_TALK, WEAK_SUPPORT
from tests.support.documents import ANSWERED, ITS_ANSWER, NEAR_MISS, store_documents
from tests.support.replies import days_ago, ids, write

pytestmark = pytest.mark.any_database
EFFORTS = ["normal", "careful"]


@pytest.mark.parametrize("tool", ["recall", "search"])
def test_an_answer_is_strong_and_a_near_miss_is_weak_with_its_results(agent, tool):
    notes = store_documents(agent)
    for effort in EFFORTS:
        for query, title in ANSWERED.items():
            reply = agent.call(tool, query=query, effort=effort)
            assert (reply["support"], reply["warnings"]) == ("strong", []), query
            assert ids(reply)[0] == notes[title]

        reply = agent.call(tool, query=NEAR_MISS, effort=effort)
        assert (reply["evidence"], reply["support"]) == ("found", "weak")
        assert ids(reply)[0] == notes["Rotating TLS certificates"]
        assert (reply["unmatched"], reply["warnings"]) == (["pays"], [WEAK_SUPPORT])

    write(agent, ITS_ANSWER)
    reply = agent.call(tool, query=NEAR_MISS)
    assert (reply["support"], reply["unmatched"]) == ("strong", [])


def test_a_name_that_no_note_has_is_named_and_a_template_is_no_answer(agent):
    assert agent.recall(query="Why did we reject Spinnaker?")["unmatched"] == [
        "Spinnaker",
        "reject",
    ]
    store_documents(agent)
    for effort in EFFORTS:
        reply = agent.recall(query="Why did we reject Spinnaker?", effort=effort)
        assert reply["support"] != "strong"
        assert reply["unmatched"] == ["Spinnaker"]


def test_a_fact_about_another_name_is_weak(agent):
    write(agent, "We rejected Helm because nobody could tell what was running.")
    assert agent.recall(query="Why did we reject Helm?")["support"] == "strong"
    assert agent.recall(query="Why did we reject Spinnaker?")["support"] == "weak"


def test_an_identifier_is_matched_whole_and_a_date_by_time(agent):
    write(agent, "INC-4012 was a full disk on node 4021.", occurred_at="2024-05-03T10:00:00Z")

    assert agent.recall(query="What was INC-4021?")["unmatched"] == ["INC-4021"]
    for query in ("INC-4012", "What happened on 3 May 2024?"):
        reply = agent.recall(query=query)
        assert (reply["support"], reply["unmatched"]) == ("strong", []), query


def test_support_is_none_without_a_relevant_result_and_weak_past_a_filter(agent):
    write(agent, "The payments database retry limit is 3 attempts", occurred_at=days_ago(40))
    question = "What is the retry limit for the payments database?"

    def verdict(**arguments):
        reply = agent.recall(**{"query": question} | arguments)
        return reply["evidence"], reply["support"], len(reply["results"])

    assert verdict(query="guest wifi", on_missing="closest") == ("missing", "none", 1)
    assert verdict(max_age_days=30) == ("filtered", "none", 0)
    write(agent, "The orders database retry limit is 5 attempts")
    assert verdict(max_age_days=30) == ("filtered", "weak", 1)
    assert verdict() == ("found", "strong", 2)


def test_small_talk_returns_nothing_unless_it_is_quoted_or_asks_for_more(agent):
    note = write(agent, "If the canary looks good, continue the rollout. Thanks go to the team.")

    for query in ("continue", "thanks, looks good", "OK, go ahead!", "Yes please", "\U0001f44d"):
        reply = agent.recall(query=query)
        assert (reply["evidence"], reply["support"], reply["results"]) == ("missing", "none", [])
        assert (reply["warnings"], reply["unmatched"]) == ([SMALL_TALK], [])
    for query in ('"looks good"', "continue the rollout"):
        assert ids(agent.recall(query=query)) == [note]
    assert ids(agent.search(query="continue")) == [note]


def test_a_careful_recall_shows_the_readers_scores_and_orders_by_them_too(agent):
    store_documents(agent)
    write(agent, "Backups kept? Backups kept? Orders database backups kept, how long: ask around.")

    def explained(effort):
        reply = agent.recall(query="How long are orders backups kept?", effort=effort)
        explanation = agent.explain_recall(recall_id=reply["recall_id"])
        assert explanation["settings"]["effort"] == effort
        assert explanation["support"] == reply["support"]
        return {each["note_id"]: each for each in explanation["candidates"] if each["position"]}

    normal, careful = map(explained, EFFORTS)

    assert careful.keys() == normal.keys()
    lifts = {careful[n]["reader_score"]: careful[n]["score"] - normal[n]["score"] for n in normal}
    assert len(lifts) > 1
    assert [lifts[score] for score in sorted(lifts)] == sorted(set(lifts.values()))


def test_an_unknown_effort_is_refused(agent):
    assert "effort" in agent.refused("recall", query="backups", effort="heroic").fields


@pytest.mark.parametrize("reader", ["off", "/no/such/model"])
def test_without_the_reader_support_is_still_weighed_and_careful_says_so(agent, settings, reader):
    settings.READER_MODEL = reader
    store_documents(agent)
    query = next(iter(ANSWERED))

    normal, careful = (agent.recall(query=query, effort=effort) for effort in EFFORTS)

    assert (normal["support"], normal["warnings"]) == ("strong", [])
    assert (careful["results"], careful["warnings"]) == (normal["results"], [NO_READER])
    assert agent.recall(query=NEAR_MISS)["support"] == "weak"


def test_the_speaker_whom_a_question_names_comes_first(agent):
    turns = [
        "Ada: Hi Ben! How was your weekend?",
        "Ben: Hi Ada! I spent mine painting a lake at sunrise.",
        "Ada: Lovely, Ben. I painted too, an old barn in the hills.",
        "Ben: That sounds great, Ada.",
    ]
    notes = [write(agent, turn, thread="weekend") for turn in turns]

    assert ids(agent.recall(query="What did Ada paint?"))[0] == notes[2]
    assert ids(agent.recall(query="What did Ben paint?"))[0] == notes[1]
    assert agent.recall(query="What is Ada's blood type?")["support"] != "strong"


def test_a_speakers_turns_are_found_by_name_and_never_answer_for_another(agent):
    turns = ["Ada: I am allergic to peanuts.", "Ben: I just bought a bicycle.", "Ada: Nice bell."]
    notes = [write(agent, turn, thread="lunch") for turn in turns]

    for query in ("What did Ada say today?", "Summarize the conversation with Ada"):
        assert notes[0] in ids(agent.recall(query=query)), query
    assert agent.recall(query="What is Ada allergic to?")["support"] == "strong"
    assert agent.recall(query="What is Ben allergic to?")["support"] == "weak"


@pytest.mark.any_database
def test_a_note_is_not_said_to_lack_its_words_wherever_the_index_keeps_it(agent, owner):
    names = ["payments", "orders", "refunds", "invoices", "parcels", "tickets"]
    notes = [
        write(agent, f"The {name} database retry limit is 3.", thread=f"thread {place % 2}")
        for place, name in enumerate(names)
    ]

    def lacking(name):
        found = shortlist(owner.access, Question(query=f"{name} database retry limit"))
        return found.topic.lacking_in(found.candidates[0].row)

    assert not any(map(lacking, names))
    agent.edit_note(note_id=notes[0], kind="procedural")
    assert not any(map(lacking, names))
    assert [word.spelling for word in lacking("orders nightly")] == ["nightly"]
