"""What a model is offered."""

import json
import subprocess
import sys

import jsonschema_rs
import pytest

from memory.models import Scope
from memory.recall.question import MAX_BUDGET_WORDS
from memory.tools.registry import TOOLS
from tests.support.installation import ROOT

pytestmark = pytest.mark.any_database

PLAIN_KEYWORDS = {
    *("type", "description", "enum", "default", "properties", "required", "additionalProperties"),
    *("items", "minItems", "maxItems", "minLength", "maxLength", "minimum", "maximum"),
}


def schemas_within(schema):
    yield schema
    inner = [schema.get("items"), schema.get("additionalProperties")]
    for each in [*inner, *schema.get("properties", {}).values()]:
        if each and isinstance(each, dict):
            yield from schemas_within(each)


def test_every_tool_is_listed_with_its_own_arguments(agent):
    listed = agent.tools()

    assert list(listed) == list(TOOLS)
    for name, tool in TOOLS.items():
        schema = listed[name]["inputSchema"]
        assert listed[name]["description"] == tool.description
        assert set(schema["properties"]) == set(tool.arguments().fields)
        assert schema["additionalProperties"] is False
        assert all(each["description"] for each in schema["properties"].values())
        assert set(listed[name]["outputSchema"]["properties"]) == {"notice", *tool.result().fields}


def test_the_definitions_stay_lean(agent):
    read_by_a_model = [
        [tool["name"], tool["description"], tool["inputSchema"]] for tool in agent.tools().values()
    ]

    assert len(json.dumps(read_by_a_model, separators=(",", ":"))) < 16_500


def test_only_recall_is_loaded_up_front_and_its_largest_budget_arrives_whole(agent):
    hints = {name: tool.get("_meta", {}) for name, tool in agent.tools().items()}

    assert [name for name in hints if hints[name].get("anthropic/alwaysLoad")] == ["recall"]
    for name in ("recall", "load_context", "get_note", "fetch"):
        assert hints[name]["anthropic/maxResultSizeChars"] > 10 * MAX_BUDGET_WORDS


def test_schemas_are_plain_objects(agent):
    for tool in agent.tools().values():
        for root in (tool["inputSchema"], tool["outputSchema"]):
            jsonschema_rs.meta.validate(root)
            assert root["type"] == "object"
            for schema in schemas_within(root):
                assert "type" in schema
                assert set(schema) <= PLAIN_KEYWORDS, tool["name"]


def test_the_hints_say_what_reads_and_what_destroys(agent):
    hints = {name: tool["annotations"] for name, tool in agent.tools().items()}

    assert {name for name in hints if hints[name]["destructiveHint"]} == {
        "edit_note",
        "delete_note",
    }
    assert {name for name in hints if not hints[name]["readOnlyHint"]} == {
        *("create_note", "create_notes", "edit_note", "delete_note"),
        *("remember_about_user", "remember_about_project"),
    }


def test_a_read_token_is_offered_only_the_reading_tools(owner, agent):
    reader = owner.agent(scope=Scope.READ)
    reading = {name: t for name, t in agent.tools().items() if t["annotations"]["readOnlyHint"]}

    assert reader.tools() == reading
    assert reader.request("tools/list").json()["result"]["cacheScope"] == "private"
    assert reader.refused("create_note", body="x").status == 403


def test_the_instructions_suit_the_scope_and_are_short_enough_to_arrive_whole(owner):
    reading, writing = (
        owner.agent(scope=scope).request("server/discover").json()["result"]["instructions"]
        for scope in (Scope.READ, Scope.WRITE)
    )

    assert "remember_about_user" in writing
    assert "remember_about_user" not in reading
    # Claude Code cuts instructions and descriptions at this length.
    assert max(map(len, [writing, *(each.description for each in TOOLS.values())])) <= 2048


def test_commands_and_workers_do_not_load_the_sdk(fresh):
    program = (
        "import django, sys; django.setup(); import heartwood.urls, heartwood.celery;"
        "from heartwood import background; background.all_sweeps();"
        "sys.exit('mcp' in sys.modules)"
    )

    assert subprocess.call([sys.executable, "-c", program], env=fresh.environ(), cwd=ROOT) == 0
