import pytest

from tests.support.oauth import OAuthClient


@pytest.fixture
def helper(db):
    return OAuthClient.register()
