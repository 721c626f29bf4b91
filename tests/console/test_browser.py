import pytest
from playwright.sync_api import expect

from tests.support.browser import browse, screenshot  # noqa: F401
from tests.support.people import PASSWORD

pytestmark = pytest.mark.any_database


def test_a_member_signs_in_and_out(browse, owner):  # noqa: F811
    page = browse()
    screenshot(page, "sign-in")
    page.get_by_label("Username").fill("Owner")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Home")).to_be_visible()
    page.get_by_label("Account").click()
    screenshot(page, "home")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
