import pytest

from tests.support.agents import Agent
from tests.support.mcp import McpAgent


@pytest.fixture(params=[Agent, McpAgent], ids=["rest", "mcp"])
def agent_class(request):
    """Every test in this folder runs through both fronts."""
    return request.param
