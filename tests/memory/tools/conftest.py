import pytest

from tests.support.agents import Agent
from tests.support.mcp import McpAgent


@pytest.fixture(
    params=[Agent, pytest.param(McpAgent, marks=pytest.mark.any_database)], ids=["rest", "mcp"]
)
def agent_class(request):
    """Every test in this folder runs through both fronts.

    They call the same tools, which make the same queries, so one is enough for PostgreSQL.
    """
    return request.param
