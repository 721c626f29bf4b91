"""Properties of the pure text functions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.quality import answers_to, score_team_notes
from benchmarks.stores import team_notes
from memory.text import passages
from memory.text.keywords import note_terms, query_terms
from memory.text.words import count_words

pytestmark = pytest.mark.any_database

PIECES = st.sampled_from(["word ", "End. ", "\n", "\n\n", "\r\n", " " * 90, "x" * 400, "重试。"])
PIECES |= st.sampled_from(["\n# ", "\n- ", "\n```\n", "\n|a|b|\n|-|-|\n", "\n> ", "\r", "\n===\n"])


@given(st.lists(PIECES | st.text(max_size=20), max_size=80).map("".join))
def test_passages_are_short_in_order_and_lose_nothing(body):
    spans = [piece[:2] for piece in passages.split(body)]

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
