"""Which period a query names. Now is Wednesday, 11 March 2026, at three in the afternoon."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.text.periods import named_periods
from memory.text.requests import request_in

pytestmark = pytest.mark.any_database

NOW = datetime(2026, 3, 11, 15, tzinfo=ZoneInfo("America/New_York"))


def short(moment):
    return moment and f"{moment:%F %H:%M}".removesuffix(" 00:00").removeprefix("2026-")


@pytest.mark.parametrize(
    ("phrase", "start", "end"),
    [
        ("on 8th December, 2023", "2023-12-08", "2023-12-09"),
        ("Sept. 3 2024", "2024-09-03", "2024-09-04"),
        ("in 2024-02", "2024-02-01", "2024-03-01"),
        ("on Monday, 2 March", "03-02", "03-03"),
        ("on 2 may", "2025-05-02", "2025-05-03"),
        ("in December", "2025-12-01", "01-01"),
        ("during 2022", "2022-01-01", "2023-01-01"),
        ("in Q3", "2025-07-01", "2025-10-01"),
        ("today", "03-11", "03-12"),
        ("yesterday", "03-10", "03-11"),
        ("the day before yesterday", "03-09", "03-10"),
        ("this morning", "03-11", "03-11 12:00"),
        ("yesterday afternoon", "03-10 12:00", "03-10 18:00"),
        ("last night", "03-10 17:00", "03-11 06:00"),
        ("tonight", "03-11 17:00", "03-12 06:00"),
        ("3 days ago", "03-08", "03-09"),
        ("a couple of days ago", "03-09", "03-10"),
        ("a few days ago", "03-04 15:00", "03-10 15:00"),
        ("two weeks ago", "02-22 03:00", "03-01 03:00"),
        ("an hour ago", "03-11 13:30", "03-11 14:30"),
        ("in the last 7 days", "03-04", "03-12"),
        ("over the past two weeks", "02-25", "03-12"),
        ("in the last 2 hours", "03-11 13:00", "03-11 15:00"),
        ("in the last week", "03-04", "03-12"),
        ("last week", "03-02", "03-09"),
        ("the week before last", "02-23", "03-02"),
        ("last weekend", "03-07", "03-09"),
        ("over the weekend", "03-07", "03-09"),
        ("last month", "02-01", "03-01"),
        ("last quarter", "2025-10-01", "01-01"),
        ("next week", "03-16", "03-23"),
        ("last Wednesday", "03-04", "03-05"),
        ("on Monday", "03-09", "03-10"),
        ("since Monday", "03-09", "03-11 15:00"),
        ("since January", "01-01", "03-11 15:00"),
        ("before 3 March", None, "03-03"),
        ("the week before 9 March", "03-02", "03-10"),
        ("two weeks before 9 March", "02-23", "03-10"),
        ("between 2 March and 5 March", "03-02", "03-06"),
        ("from Monday to yesterday", "03-09", "03-11"),
        ("last March", "2025-03-01", "2025-04-01"),
        ("on Thursday last week", "03-05", "03-06"),
        ("last week on Monday", "03-02", "03-03"),
        ("in the last 24h", "03-10 15:00", "03-11 15:00"),
        ("2-3 days ago", "03-08", "03-10"),
        ("on the 24th", "02-24", "02-25"),
        ("on 24.02.2026", "02-24", "02-25"),
        ("from Feb 20 to 25", "02-20", "02-26"),
        ("between 20 and 25 February", "02-20", "02-26"),
        ("from Feb 20 to 2 March", "02-20", "03-03"),
        ("yesterday at 3pm", "03-10", "03-11"),
        ("recently", "02-25", "03-12"),
    ],
)
def test_a_period_is_read_and_taken_out(phrase, start, end):
    periods, rest = named_periods(f"What did we ship {phrase}?", NOW)

    assert [(short(each.start), short(each.end)) for each in periods] == [(start, end)]
    assert rest == "What did we ship?"


@pytest.mark.parametrize(
    "query",
    [
        "may we use port 2024 on 31 February 2023 or 2023-13-00?",
        "Why step 2 may fail",
        "Do we release on Friday?",
        "Is the review on the last Friday of the month?",
        "Who closed INC-2024-05 and wrote 2024-05-03.md?",
        "Is there a limit of 2000 requests?",
        'Who wrote "Yesterday"?',
        "What was the Black Friday peak?",
        "What was on the 3rd floor on 3/4/2026?",
        "Are logs kept for 7 days?",
        "What was there 9999 years ago?",
    ],
)
def test_words_of_time_that_name_no_period(query):
    assert named_periods(query, NOW) == ([], query)


@pytest.mark.parametrize(
    ("phrase", "start"),
    [
        ("in January", "2027-01-01"),
        ("in March", "03-01"),
        ("on 12 May", "05-12"),
        ("on Monday", "03-16"),
    ],
)
def test_a_question_that_looks_ahead_means_the_next_one(phrase, start):
    ((period,), _) = named_periods(f"What is planned {phrase}?", NOW)

    assert short(period.start) == start


def test_a_day_on_which_the_clocks_change_is_as_long_as_it_is():
    ((period,), _) = named_periods("last Sunday", NOW)

    assert period.end.timestamp() - period.start.timestamp() == 23 * 3600


@pytest.mark.parametrize(
    ("query", "topic"),
    [
        ("What is the latest status?", "What is the status?"),
        ("the last call with Ada", "the call with Ada"),
        ("When did we last rotate the key?", "When did we rotate the key?"),
        ("most recent invoice", "invoice"),
        ("What is my last name?", None),
        ("How do I upgrade to the latest version?", None),
        ("When must invoices be in at the latest?", None),
        ("Who made Last Orders, and what did we do last summer?", None),
        ("How long does a session last?", None),
        ("How long do sessions last after a sign-in?", None),
        ("Which certificates last longer?", None),
        ("Why not pull nginx:latest?", None),
        ("Is last-mile delivery covered?", None),
    ],
)
def test_asking_for_the_newest(query, topic):
    request = request_in(query, NOW)

    assert (request.wants_newest, request.topic) == (topic is not None, topic or query)


WORDS = "last past next 0 1 31 9999 day week year ago since before after between and to the May "
WORDS += "2024 2024-02-29 February Friday night ſince İ yesterday of in few ? , \n latest"


@given(
    st.lists(st.sampled_from(WORDS.split(" ")), max_size=7).map(" ".join),
    st.sampled_from([NOW, NOW.replace(year=100), NOW.replace(year=8999)]),
)
def test_any_query_gives_periods_that_run_forwards(query, now):
    for period in request_in(query, now).periods:
        assert period.start is None or period.start <= period.end
