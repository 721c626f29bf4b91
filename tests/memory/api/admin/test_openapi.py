"""Schemathesis calls every route, with good and bad arguments, and holds it to the schema."""

import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from django.db import transaction
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from memory.api.admin.schema import PREFIX
from tests.memory.api.test_openapi import CHECKS, EXAMPLES_A_MODE, connection_kept


@pytest.mark.any_database
def test_the_schema_is_valid_and_apart_from_the_tools(client):
    GENERATOR_STATS.reset()

    schema = client.get(f"{PREFIX}/schema").json()

    validate_schema(schema)
    assert not GENERATOR_STATS
    schemes = {str(each["security"]) for path in schema["paths"].values() for each in path.values()}
    assert schemes == {"[{'admin_key': []}]"}
    assert all(path.startswith(f"{PREFIX}/") for path in schema["paths"])
    assert PREFIX not in client.get("/api/v1/schema").text


def test_no_call_gets_a_500_or_a_reply_outside_the_schema(operations, manager, names, bodies):
    with connection_kept():
        published = schemathesis.openapi.from_wsgi(f"{PREFIX}/schema", get_wsgi_application())
    published.config.generation.update(with_security_parameters=False)

    @connection_kept()
    def status_of(case):
        before = transaction.savepoint()
        status = case.call_and_validate(headers=manager.headers, checks=CHECKS).status_code
        transaction.savepoint_rollback(before)
        return status

    def explore(operation, mode, known):
        @settings(max_examples=EXAMPLES_A_MODE, phases=[Phase.generate], database=None)
        @given(case=operation.as_strategy(generation_mode=mode), made_up=st.booleans())
        def send(case, made_up):
            if not made_up:
                case.path_parameters = known
            status_of(case)

        send()

    for method, path in operations:
        operation = published[f"{PREFIX}/{path}"][method]
        known = {name: value for name, value in names.items() if f"{{{name}}}" in path}
        body = {"body": bodies[method, path]} if (method, path) in bodies else {}
        assert status_of(operation.Case(path_parameters=known, **body)) < 300, (method, path)
        explore(operation, schemathesis.GenerationMode.POSITIVE, known)
        # Any text is a good parameter of a path, so only a body or a query can be wrong.
        if body or len(operation.query):
            explore(operation, schemathesis.GenerationMode.NEGATIVE, known)
