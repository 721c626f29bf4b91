"""Questions about a period, and about the newest note."""

import pytest

from tests.memory.tools.support import NOTES, places, write

# A Friday.
NOW = "2026-12-25T23:00:00Z"


def on(day, body):
    return {"body": body, "occurred_at": f"2026-{day}T09:40:00Z"}


@pytest.fixture
def diary(agent):
    write(agent, *(on("10-26", body) for body in NOTES["unrelated"]))
    return write(
        agent,
        on("12-25", "Fixed the login redirect."),
        on("12-24", "Cleaned up the CI cache."),
        on("12-24", "Bought a standing desk and two monitors."),
        on("12-22", "Replaced the office router."),
        on("12-11", "Signed the lease for the warehouse."),
        on("11-02", "Finished the audit and cleaned the meeting room."),
    )


def test_a_question_with_no_other_topic_gets_its_periods_notes(agent, diary):
    for query, expected in {
        "What happened 3 days ago?": [3],
        "what did we do last Tuesday": [3],
        "What happened this morning?": [0],
        "Summarize the last 7 days": [0, 2, 1, 3],
        "Anything new recently?": [0, 2, 1, 3, 4],
        "Any changes since Thursday?": [0, 2, 1],
        "What happened two weeks ago?": [4],
        "what's the news since Thursday?": [0, 2, 1],
    }.items():
        reply = agent.recall(query=query, as_of=NOW)

        assert places(reply, diary) == expected, query
        assert (reply["support"], reply["unmatched"]) == ("strong", [])


@pytest.mark.any_database
def test_words_of_time_do_not_hide_the_topic(agent, diary):
    cleaned = agent.recall(query="What did we clean yesterday?", as_of=NOW)
    bought = agent.search(query="What did I buy in the last 3 days?", as_of=NOW)

    assert places(cleaned, diary)[0] == 1
    assert places(bought, diary)[0] == 2
    assert cleaned["periods"] == [
        {
            "text": "yesterday",
            "start": "2026-12-24T00:00:00+00:00",
            "end": "2026-12-25T00:00:00+00:00",
        }
    ]


@pytest.mark.any_database
def test_broad_words_that_no_note_of_the_day_uses_get_the_day_as_weak(agent, diary):
    for query in (
        "What did I finish yesterday?",
        "What got accomplished yesterday?",
        "Catch me up on yesterday",
        "Can you give me a rundown of yesterday?",
        "What were my tasks yesterday?",
        "Anything important from yesterday?",
    ):
        reply = agent.recall(query=query, as_of=NOW)

        assert (sorted(places(reply, diary)), reply["support"]) == ([1, 2], "weak")


@pytest.mark.any_database
def test_a_period_does_not_stand_in_for_what_is_missing(agent, diary):
    empty = agent.recall(query="What happened 5 days ago?", as_of=NOW)
    absent = agent.recall(query="Any earthquakes yesterday?", as_of=NOW)
    earlier = agent.recall(query="Was the warehouse lease signed yesterday?", as_of=NOW)

    assert (empty["evidence"], empty["periods"][0]["start"][:10]) == ("missing", "2026-12-20")
    assert absent["evidence"] == "missing"
    assert agent.recall(query="Tell me about earthquakes yesterday", as_of=NOW)["results"] == []
    assert (places(earlier, diary)[0], earlier["support"]) == (4, "weak")


@pytest.mark.any_database
def test_a_question_about_today_or_later_may_be_answered_by_an_older_note(agent):
    ids = write(agent, on("12-18", "Ines is on call."), on("12-24", "The dentist is next Tuesday."))

    on_call = agent.recall(query="Who is on call this week?", as_of=NOW)
    planned = agent.recall(query="Anything next Tuesday?", as_of=NOW)

    assert (places(on_call, ids), on_call["support"]) == ([0], "strong")
    assert (places(planned, ids), planned["support"]) == ([1], "weak")


@pytest.mark.any_database
def test_a_date_in_a_notes_text_counts(agent):
    ids = write(
        agent,
        on("01-10", "The price rise takes effect on 3 May 2027."),
        on("01-11", "The budget for 2025 is 4 million."),
        on("01-12", "The budget for 2024 is 3 million."),
    )

    assert places(agent.recall(query="What happens on 3 May 2027?"), ids) == [0]
    assert places(agent.recall(query="What was the budget in 2025?"), ids)[0] == 1


@pytest.mark.any_database
def test_words_of_time_in_an_old_note_do_not_date_it(agent):
    ids = write(
        agent, on("02-03", "It rained yesterday, and may snow."), on("05-20", "Moved house.")
    )

    bare = agent.recall(query="yesterday", as_of=NOW)

    assert places(agent.recall(query="What happened in May?", as_of=NOW), ids) == [1]
    assert agent.recall(query="What happened yesterday?", as_of=NOW)["evidence"] == "missing"
    assert (places(bare, ids), bare["support"]) == ([0], "weak")


def test_days_begin_in_the_callers_time_zone(owner, agent):
    ids = write(
        agent,
        {"body": "Dinner with the Okafors.", "occurred_at": "2026-03-01T19:30:00-08:00"},
        {"body": "Dentist appointment.", "occurred_at": "2026-05-12T08:00:00+10:00"},
    )
    dinner, dentist = "What happened on 1 March 2026?", "What happened on 12 May 2026?"

    local = agent.recall(query=dinner, timezone="america/los_angeles")
    assert (places(local, ids), local["periods"][0]["start"]) == ([0], "2026-03-01T00:00:00-08:00")
    explained = agent.explain_recall(recall_id=local["recall_id"])
    assert explained["settings"]["timezone"] == "America/Los_Angeles"
    assert agent.recall(query=dentist)["evidence"] == "missing"

    owner.console().post("/console/timezone/", {"timezone": "Australia/Brisbane"})
    assert agent.whoami()["timezone"] == "Australia/Brisbane"
    assert places(agent.search(query=dentist), ids) == [1]
    assert agent.recall(query=dentist, timezone="UTC")["evidence"] == "missing"
    for name in ("Mars/Olympus", "../../etc/passwd", "Europe"):
        assert "IANA" in agent.refused("recall", query=dinner, timezone=name).message


@pytest.mark.parametrize("effort", ["normal", "careful"])
@pytest.mark.any_database
def test_the_latest_status_comes_first(agent, effort):
    days = [
        "10-08",
        "10-15",
        "10-22",
        "10-29",
        "11-05",
        "11-12",
        "11-19",
        "11-26",
        "12-03",
        "12-10",
    ]
    ids = write(
        agent,
        *(
            on(day, f"Weekly status: the data migration is {9 * n}% complete.")
            for n, day in enumerate(days)
        ),
        on("12-17", "Data migration finished, and the old cluster is switched off."),
        on("12-18", "Weekly status: hiring is on hold."),
    )

    query = "What is the latest status of the data migration?"
    assert places(agent.recall(query=query, effort=effort, as_of=NOW), ids)[:3] == [10, 9, 8]


@pytest.mark.any_database
def test_the_last_call_is_the_newest_with_that_client_that_has_happened(agent):
    ids = write(
        agent,
        on("03-02", "Call with Fernway about prices."),
        on("06-09", "Phone call with Fernway: they want the spring order a week earlier, by rail."),
        on("07-01", "Call with Oakline about prices."),
        on("01-05", "Team meeting: we chose the blue logo."),
        on("08-01", "Bought a standing desk."),
        {"body": "Call with Fernway.", "occurred_at": "2999-01-01"},
    )

    assert places(
        agent.recall(query="What was said in the last call with Fernway?", top_k=1), ids
    ) == [1]
    assert places(agent.recall(query="When was the last meeting?"), ids)[0] == 3
    assert places(agent.recall(query="the last call"), ids)[0] == 2
    assert places(agent.recall(query="What's the latest?"), ids)[:3] == [4, 2, 1]
