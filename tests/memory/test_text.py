"""Properties of the pure text functions."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.quality import answers_to, score_team_notes
from benchmarks.stores import team_notes
from memory.text import passages
from memory.text.dates import named_periods
from memory.text.keywords import note_terms, query_terms
from memory.text.words import count_words

pytestmark = pytest.mark.any_database

PIECES = st.sampled_from(["word ", "End. ", "\n", "\n\n", "\r\n", " " * 90, "x" * 400, "重试。"])
NOW = datetime(2026, 3, 11, 15, tzinfo=UTC)


@given(st.lists(PIECES | st.text(max_size=20), max_size=80).map("".join))
def test_passages_are_short_in_order_and_lose_nothing(body):
    spans = passages.split(body)

    assert spans[0][0] == 0
    assert all(end - start <= passages.WHOLE_NOTE_CHARS for start, end in spans)
    assert "".join("".join(body[start:end].split()) for start, end in spans) == "".join(
        body.split()
    )


@given(st.text(max_size=60) | st.text("aZ1 .-_'+#vé重", max_size=30))
def test_a_text_holds_every_term_of_itself_as_a_query(text):
    assert set(query_terms(text).terms) <= set(note_terms(text))


def test_unbroken_text_cannot_evade_a_budget():
    assert count_words("two words") == 2
    assert count_words("A" * 4000) == 100


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("on 8th December, 2023", [("2023-12-08", "2023-12-09")]),
        ("Sept. 3 2024 or 2024-02", [("2024-02-01", "2024-03-01"), ("2024-09-03", "2024-09-04")]),
        ("in December", [("2025-12-01", "2026-01-01")]),
        ("during 2022", [("2022-01-01", "2023-01-01")]),
        ("yesterday", [("2026-03-10", "2026-03-11")]),
        ("last week", [("2026-03-02", "2026-03-09")]),
        ("last month", [("2026-02-01", "2026-03-01")]),
        ("may we use port 2024 on 31 February 2023 or 2023-13-00?", []),
    ],
)
def test_dates_in_a_query(query, expected):
    periods, _ = named_periods(query, NOW)

    assert [(f"{each.start:%F}", f"{each.end:%F}") for each in periods] == expected


def test_quality_on_the_team_notes_holds(agent):
    store = team_notes()
    ids = [agent.call("create_note", **note)["note_id"] for note in store.notes]
    answers = answers_to(store.asks, ids, agent.recall)
    score = score_team_notes(answers)

    assert score.right_first >= 18
    assert score.median_results <= 3
    assert score.reported_missing >= 17
    assert sum(each.is_strong for each in answers if each.ask.evidence) >= 18
    assert sum(each.is_strong for each in answers if not each.ask.evidence) <= 2
