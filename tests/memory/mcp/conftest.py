import pytest

from tests.support.mcp import McpAgent


@pytest.fixture
def agent_class():
    return McpAgent
