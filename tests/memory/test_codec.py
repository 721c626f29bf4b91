"""A stored question comes back as it was asked."""

import json
from dataclasses import fields
from datetime import UTC

from hypothesis import given
from hypothesis import strategies as st

from memory.models import Kind, NoteClass
from memory.recall.codec import question_from, with_text, without_text
from memory.recall.question import Effort, Filters, OnMissing, Question

FILTERS = {
    "space": st.sampled_from([None, "personal"]),
    "note_class": st.sampled_from([None, *NoteClass]),
    "kind": st.sampled_from([None, *Kind]),
    "category": st.sampled_from(["", "secret category"]),
    "tags": st.sampled_from([(), ("secret tag", "b")]),
    "max_age_days": st.sampled_from([None, 0, 30]),
    "include_superseded": st.booleans(),
    "as_of": st.none() | st.datetimes(timezones=st.just(UTC)),
}
QUESTION = {
    "query": st.just("secret query"),
    "filters": st.builds(Filters, **FILTERS),
    "top_k": st.integers(1, 100),
    "budget_words": st.sampled_from([None, 1, 1500]),
    "on_missing": st.sampled_from(OnMissing),
    "effort": st.sampled_from(Effort),
    "timezone": st.sampled_from(["", "Asia/Tokyo"]),
    "automatic": st.booleans(),
}


def test_every_field_is_tried():
    assert {each.name for each in (*fields(Filters), *fields(Question))} == {*FILTERS, *QUESTION}


@given(question=st.builds(Question, **QUESTION))
def test_both_forms_are_read_back(owner, question):
    access = owner.access
    kept, textless = map(json.dumps, (with_text(question), without_text(question, access)))

    assert question_from(question.query, json.loads(kept)) == question
    assert "secret" not in textless
    free_text = {"category": question.filters.category, "tags": question.filters.tags}
    assert question_from(question.query, json.loads(textless) | free_text, access) == question
