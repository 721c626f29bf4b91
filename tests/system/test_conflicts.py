"""Settling conflicts in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.memory.conflicts.facts import ASKED, FIFTEEN, NEW, OLD, SIXTEEN, WHICH, remember
from tests.support.browser import screenshot
from tests.support.replies import ids


@pytest.mark.any_database
def test_a_member_settles_conflicts(browse, owner, teammate, agent, team):
    coder = teammate.agent("Claude Code")
    for fact in (FIFTEEN, OLD, "Staging is rebuilt every night."):
        remember(agent, fact, space="team")
    sixteen, *_ = (
        remember(coder, fact, space="team")
        for fact in (SIXTEEN, NEW, "Every night, staging is rebuilt.")
    )

    page = browse(owner)
    page.get_by_role("link", name="Conflicts").click()
    pairs = page.get_by_role("region", name="Conflicts").get_by_role("listitem")
    expect(pairs).to_have_count(3)
    pairs.filter(has_text=OLD).get_by_role("button", name="Keep both").click()
    expect(page.get_by_role("region", name="Lately kept together")).to_contain_text(NEW)
    screenshot(page, "conflicts")
    pairs.filter(has_text=FIFTEEN).get_by_role("button", name="Keep the newer").click()
    expect(pairs).to_have_count(1)
    assert ids(agent.recall(query=WHICH)) == [sixteen]

    page.get_by_role("button", name="Take back").click()
    expect(pairs).to_have_count(2)
    flags = {each["text"]: each["flags"] for each in agent.recall(query=ASKED)["results"]}
    assert (flags[OLD], flags[NEW]) == (["possibly_outdated"], [])
