"""Programs keep working: each release's surface is a subset of today's."""

import json
from copy import deepcopy

import pytest

from tests.compatibility.breaks import breaks
from tests.compatibility.recording import RELEASES
from tests.compatibility.surface import surface

pytestmark = pytest.mark.any_database


def released(folder):
    return json.loads((folder / "surface.json").read_text())


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_nothing_that_a_release_offered_is_gone_or_stricter(release):
    assert breaks(released(release), surface()) == []


def schemas(described):
    return described["openapi"]["components"]["schemas"]


CHANGES = {
    "recall.evidence has other values": lambda new: schemas(new)["RecallResult"]["properties"][
        "evidence"
    ]["enum"].append("weak"),
    "recall.results[].text is gone": lambda new: schemas(new)["RecallHit"]["properties"].pop(
        "text"
    ),
    "recall.space has become required": lambda new: schemas(new)["RecallArgumentsRequest"][
        "required"
    ].append("space"),
    "recall.top_k has a stricter maximum": lambda new: new["mcp"]["read"]["recall"]["input"][
        "properties"
    ]["top_k"].update(maximum=50),
    "mcp whoami is gone": lambda new: new["mcp"]["read"].pop("whoami"),
    "serve --port is gone": lambda new: new["commands"]["serve"].pop("--port"),
    "erase --yes has become required": lambda new: new["commands"]["erase"]["--yes"].update(
        required=True
    ),
    "HEARTWOOD_MODEL is gone": lambda new: new["settings"].remove("HEARTWOOD_MODEL"),
    "judge.send is gone": lambda new: new["tasks"].remove("judge.send"),
}


@pytest.mark.parametrize("expected", CHANGES)
def test_a_breaking_change_is_noticed(expected):
    old = released(RELEASES[0])
    new = deepcopy(old)
    CHANGES[expected](new)

    assert any(found.endswith(expected) for found in breaks(old, new))


def test_a_breaking_change_to_the_management_api_is_noticed():
    old = surface()
    new = deepcopy(old)
    del new["admin_openapi"]["components"]["schemas"]["Member"]["properties"]["role"]
    del new["admin_openapi"]["paths"]["/api/v1/admin/chain"]["get"]["parameters"][0]

    assert breaks(old, old) == []
    assert {
        "/api/v1/admin/members.results[].role is gone",
        "/api/v1/admin/chain.after is gone",
    } <= set(breaks(old, new))
