"""Whole stories, with a real browser, server, broker and worker."""

import csv

import pytest
from playwright.sync_api import expect

from audit.models.retrieval import BlindSpot, Capture, DayTally, Line
from memory.demo import fill_demo
from tests.memory.retrieval_audit.support import AUDIT
from tests.support.browser import NARROW, WIDE, screenshot
from tests.support.documents import ITS_ANSWER, NEAR_MISS, store_documents
from tests.support.processes import eventually


def exported_tools(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Export filtered CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return [row["tool"] for row in csv.DictReader(file)]


@pytest.mark.any_database
def test_a_blind_spot_is_seen_fixed_and_resolved(browse, live, owner, agent):
    server = live.serve()
    agent = agent.through(server)
    page = browse(owner, AUDIT, server=server)
    expect(page.get_by_text("No calls yet")).to_be_visible()
    screenshot(page, "audit-empty")

    wordings = ["How do I roll back a failed deploy?", "steps to revert a bad deployment"]
    for query in wordings:
        assert agent.recall(query=query)["evidence"] == "missing"
    eventually(lambda: Line.objects.count() == 2, "both lines")
    page.reload()
    spots = page.get_by_role("region", name="Blind spots")
    expect(spots.locator(".spot")).to_have_count(1)
    for text in [*wordings, "Nothing like it is stored"]:
        expect(spots).to_contain_text(text)

    spots.get_by_role("button", name="Write the note").click()
    expect(page.get_by_label("Title")).to_have_value(wordings[0])
    page.get_by_label("Text", exact=True).fill("Run `make rollback` to restore the last image.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("the blind spot is resolved")).to_be_visible()
    expect(page).to_have_url(f"{server.url}{AUDIT}")
    expect(spots).to_contain_text("No blind spots")
    expect(page.get_by_role("region", name="Resolved")).to_contain_text(f"Fixed by {wordings[0]}")
    screenshot(page, "audit-resolved")
    assert Line.objects.count() == 2
    assert agent.recall(query=wordings[1])["evidence"] == "found"

    # With no page open, the background task resolves one by itself.
    for _ in range(2):
        agent.search(query="office parking")
    eventually(BlindSpot.objects.filter(status="open").exists, "a second blind spot")
    agent.create_note(body="Office parking is on level 2.")
    eventually(lambda: BlindSpot.objects.filter(status="resolved").count() == 2, "the check")


@pytest.mark.any_database
def test_a_near_miss_among_documents_is_seen_vouched_for_reopened_and_answered(
    browse, live, owner, agent
):
    server = live.serve()
    agent = agent.through(server)
    store_documents(agent)
    for _ in range(2):
        assert agent.recall(query=NEAR_MISS)["evidence"] == "found"
    eventually(BlindSpot.objects.filter(status="open").exists, "the blind spot")
    page = browse(owner, AUDIT, server=server)
    spots = page.get_by_role("region", name="Blind spots")
    expect(spots).to_contain_text("Notes on this topic exist, but none seems to answer")
    screenshot(page, "audit-weak")

    spots.get_by_role("button", name="This does answer it").click()
    resolved = page.get_by_role("region", name="Resolved")
    expect(resolved).to_contain_text("Answered, you said, by Rotating TLS certificates")
    resolved.get_by_role("button", name="Reopen").click()
    page.get_by_role("button", name="Write the note").click()
    page.get_by_label("Text", exact=True).fill(ITS_ANSWER)
    page.get_by_role("button", name="Save").click()

    expect(resolved).to_contain_text(f"Fixed by {NEAR_MISS}")
    assert agent.recall(query=NEAR_MISS)["support"] == "strong"


@pytest.mark.any_database
def test_the_demo_fills_every_panel_and_the_history_works(browse, owner):
    fill_demo(owner.user)
    owner.membership.delete()
    page = browse(owner, AUDIT)
    causes = ("Nothing like it", "none seems to", "the call dropped it", "came close", "is expired")
    for text in causes:
        expect(page.get_by_role("region", name="Blind spots")).to_contain_text(text)
    expect(page.get_by_role("region", name="Resolved").get_by_role("listitem")).to_have_count(2)
    expect(page.get_by_role("region", name="Frequent")).to_contain_text("Pinned")

    lines = page.locator(".line")
    deploy = lines.filter(has_text="How do I deploy to production?").first
    for line in (deploy, lines.nth(5)):
        line.locator("summary").click()
    expect(deploy.get_by_role("link", name="Deploying to production")).to_be_visible()
    screenshot(page, "audit")
    page.get_by_role("link", name="Show older calls").click()
    expect(lines).to_have_count(30)
    page.get_by_role("radio", name="Open").check()
    expect(lines).to_have_count(15)
    expect(lines.get_by_role("img", name="Open")).to_have_count(15)
    page.get_by_label("Outcome", exact=True).select_option("Empty")
    expect(lines).to_have_count(1)
    assert exported_tools(page) == ["get_note"]
    page.reload()
    expect(lines).to_have_count(1)
    assert exported_tools(page) == ["get_note"]

    page.set_viewport_size(NARROW)
    page.goto(f"{AUDIT}?verdict=filtered")
    question, line = lines.first.locator(".title").bounding_box(), lines.first.bounding_box()
    assert question["width"] > 0.7 * line["width"]
    screenshot(page, "audit-filtered")
    page.set_viewport_size(WIDE)

    page.get_by_role("link", name="1 dismissed").click()
    screenshot(page, "audit-dismissed")
    page.get_by_role("button", name="Reopen").click()
    expect(page.locator(".spot")).to_have_count(6)
    screenshot(page, "audit-blind-spots")
    page.goto(f"{AUDIT}retention/")
    screenshot(page, "audit-retention")
    page.goto(AUDIT)
    page.get_by_role("button", name="Clear").click()
    page.get_by_role("dialog").get_by_role("button", name="Clear").click()
    expect(page.get_by_text("No calls yet")).to_be_visible()


def test_reads_go_on_while_redis_is_down_and_every_line_arrives_once(live, redis, agent):
    live.celery("worker", "--pool=threads", "--concurrency=3", REDIS_URL=redis.url)
    agent = agent.through(live.serve(REDIS_URL=redis.url))
    agent.create_note(title="Retry policy", body="The payments database retries three times.")
    answered = []

    def read():
        for query, evidence in [("payments retries", "found"), ("office parking", "missing")] * 5:
            reply = agent.recall(query=query)
            assert reply["evidence"] == evidence
            answered.append(reply["recall_id"])

    read()
    eventually(lambda: Line.objects.count() == 10, "the first lines")
    redis.kill()
    read()
    assert Capture.objects.exists()
    redis.start()
    read()
    eventually(lambda: not Capture.objects.exists(), "the other lines")

    assert sorted(str(line.id) for line in Line.objects.all()) == sorted(answered)
    assert sum(tally.calls for tally in DayTally.objects.all()) == 30
    assert BlindSpot.objects.get().misses == 15


@pytest.mark.any_database
def test_an_apps_owner_follows_one_end_user_into_the_inspector(
    browse, owner, team, shop, run_background
):
    names = [f"customer-{number}@example.com" for number in range(4)] + ["x" * 200]
    for name in names:
        shop.serving(name).recall(query="What plan am I on?")
        shop.serving(name).remember_about_user(fact="Is on the Pro plan.")
        shop.serving(name).recall(query="Do you ship to Peru?")
        shop.serving(name).recall(query="Pro plan")
    run_background()
    page = browse(owner, AUDIT)
    expect(page.locator(".spot")).to_contain_text("5 end users")
    expect(page.get_by_text("No memory yet", exact=True)).to_have_count(5)
    page.locator(".line summary").nth(5).click()
    screenshot(page, "audit-end-users")

    page.get_by_label("Outcome", exact=True).select_option("answered")
    expect(page.locator(".line")).to_have_count(5)
    page.get_by_label("End user’s ID").fill(names[1])
    page.get_by_role("button", name="Show their calls").click()
    expect(page.locator(".line")).to_have_count(1)
    page.wait_for_load_state()
    page.get_by_label("Outcome", exact=True).select_option("")
    expect(page.locator(".line")).to_have_count(3)
    assert "example" not in page.url
    page.locator(".line summary").first.click()
    screenshot(page, "audit-one-end-user")

    page.get_by_role("link", name="Open in the inspector").first.click()
    page.wait_for_url("**/inspector/lines/**")
    page.get_by_label("Needed: Is on the Pro plan").check()
    expect(page.get_by_text("A check cannot ask for an end user")).to_be_visible()
    page.reload()
    expect(page.get_by_text(f"Asking for {names[1]}")).to_be_visible()
    screenshot(page, "inspector-end-user")
