"""Schemathesis calls every tool, with good and bad arguments, and holds it to the schema."""

import os
from contextlib import contextmanager

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from memory.tools.registry import TOOLS
from tests.memory.review.support import write

EXAMPLES_A_MODE = int(os.environ.get("SCHEMATHESIS_EXAMPLES", 15))
# These name things, so a call with made-up values for them would end at a 404.
NAMES = ["space", "id", "note_id", "recall_id", "proposal_id"]
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


@pytest.fixture(scope="module")
def published():
    with connection_kept():
        schema = schemathesis.openapi.from_wsgi("/api/v1/schema", get_wsgi_application())
    # Otherwise many of the bad calls are bad only in having no token.
    schema.config.generation.update(with_security_parameters=False)
    return schema


@contextmanager
def connection_kept():
    """As in Django's test client, so that a request does not end the test's transaction."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    try:
        yield
    finally:
        for signal in (request_started, request_finished):
            signal.connect(close_old_connections)


@pytest.fixture
def known(agent, owner, team):
    """A good value for each argument that some tool requires."""
    fact = "Payments are retried three times."
    note_id = agent.remember_about_project(space="team", fact=fact)["note_id"]
    recall_id = agent.recall(query=fact)["recall_id"]
    texts = dict.fromkeys(["query", "body", "fact"], fact) | {"notes": [{"body": fact}]}
    proposal_id = agent.delete_note(note_id=write(owner, protected=True))["proposal_id"]
    ids = {"id": note_id, "note_id": note_id, "recall_id": recall_id, "proposal_id": proposal_id}
    return texts | ids | {"space": "team"}


@pytest.mark.any_database
def test_the_schema_is_valid_and_was_made_without_guesses():
    GENERATOR_STATS.reset()

    schema = SchemaGenerator().get_schema(public=True)

    validate_schema(schema)
    assert not GENERATOR_STATS
    assert {str(path["post"]["security"]) for path in schema["paths"].values()} == {
        "[{'token': []}]"
    }


@pytest.mark.parametrize("tool", TOOLS)
def test_no_call_gets_a_500_or_a_reply_outside_the_schema(published, agent, known, tool):
    operation = published[f"/api/v1/tools/{tool}"]["POST"]

    @connection_kept()
    def status_of(case):
        return case.call_and_validate(headers=agent.headers, checks=CHECKS).status_code

    fields = TOOLS[tool].arguments().fields
    plain = {name: known[name] for name in fields if fields[name].required or name == "note_id"}
    if tool == "edit_note":
        plain["title"] = "Retries"
    assert status_of(operation.Case(body=plain)) == 200

    for mode in schemathesis.GenerationMode:

        @settings(max_examples=EXAMPLES_A_MODE, phases=[Phase.generate], database=None)
        @given(case=operation.as_strategy(generation_mode=mode), made_up=st.booleans())
        def explore(case, made_up):
            if isinstance(case.body, dict) and not made_up:
                case.body |= {name: known[name] for name in NAMES if name in case.body}
            status_of(case)

        explore()
