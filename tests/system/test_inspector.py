import re

import pytest
from playwright.sync_api import expect

from tests.memory.inspector.notes import LOOK_ALIKE, QUESTION, RIGHT, write, write_unrelated
from tests.memory.inspector.test_checks import save, state
from tests.support.browser import screenshot
from tests.support.processes import eventually

pytestmark = pytest.mark.any_database


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_verdict(page, title):
    expect(page.get_by_role("heading", name=title)).to_be_visible()


def test_the_lesson_its_controls_and_its_replay(browse, owner):
    page = browse(owner, "/console/inspector/lesson/")
    tray = page.locator(".tray li:not(.pending) p > b")
    caption, clock, timeline = map(page.locator, ("#caption", "#clock", "#timeline"))
    expect_verdict(page, "Wrong answer")
    expect(tray).to_have_text(["M2", "M5", "M4"])
    expect(page.locator("#support")).to_have_text("0/2")
    expect(page.locator(".memory.red .need")).to_have_text(["Needed, dropped"] * 2)
    screenshot(page, "lesson")

    # An outcome leads to its control.
    page.get_by_role("table").get_by_role("link", name="older than 30 days").first.click()
    expect(page.get_by_label("Maximum age")).to_be_focused()

    # The replay, event by event.
    press(page, "Restart")
    expect(page.get_by_role("heading", name="Wrong answer")).to_be_hidden()
    expect(tray).to_have_count(0)
    for text in ("7 candidates scored", "other tenant", "older than 30 days", "Slot 1 takes M2"):
        press(page, "Next event")
        expect(caption).to_contain_text(text)
    expect(tray).to_have_text(["M2"])
    expect(page.locator("#words")).to_have_text("8")
    screenshot(page, "lesson-replay")
    press(page, "Preview")
    expect(page.locator("#words")).to_have_text("23")

    # Playing, on a clock that the test moves.
    page.clock.install(time=0)
    page.clock.pause_at(60)
    for speed, reached in [("0.25x", "0:00"), ("2x", "0:05")]:
        press(page, "Restart")
        page.get_by_label("Speed").select_option(label=speed)
        press(page, "Play")
        page.clock.run_for(2700)
        press(page, "Pause")
        page.clock.run_for(2000)
        expect(clock).to_have_text(reached)
    page.emulate_media(reduced_motion="reduce")
    timeline.fill("53")
    expect(caption).to_contain_text("The retry limit is 5 attempts")
    press(page, "Play")
    page.clock.run_for(1000)
    expect(timeline).to_have_value("52")
    page.clock.run_for(3000)
    expect(clock).to_have_text("1:00")
    expect_verdict(page, "Wrong answer")
    page.clock.resume()

    # Any change recomputes and rewinds.
    press(page, "Try maximum age 40")
    expect_verdict(page, "Answered from evidence")
    expect(page.get_by_label("Maximum age")).to_have_value("40")
    expect(clock).to_have_text("0:00")
    page.locator("[data-slides=id_max_age_days]").fill("365")
    expect(tray).to_have_text(["M8", "M6", "M1"])
    page.get_by_label("Memory kind").select_option("semantic")
    expect_verdict(page, "Wrong answer")
    page.get_by_label("Include superseded").uncheck()
    expect(tray).to_have_text(["M1", "M2", "M5"])

    page.get_by_label("Top-k").fill("lots")
    expect(page.locator("#remark-top_k")).to_have_text("Enter a whole number from 1 to 100.")
    expect(page.get_by_label("Top-k")).to_have_attribute("aria-invalid", "true")
    screenshot(page, "lesson-error")
    page.get_by_label("Top-k").fill("2")
    expect(tray).to_have_text(["M1", "M2"])
    expect(page.get_by_label("Top-k")).to_have_attribute("aria-invalid", "false")
    page.get_by_label("Word budget").fill("9")
    expect(tray).to_have_text(["M1"])
    page.get_by_label("Tenant asking").select_option("team-b")
    expect(tray).to_have_text(["M3"])
    page.get_by_label("Maximum age").fill("4")
    page.get_by_label("When nothing answers").select_option("report")
    expect_verdict(page, "Missing evidence reported")


def test_from_a_wrong_answer_to_a_saved_check(browse, owner, agent, run_background):
    write(agent, RIGHT, age=40, title="Payments retry policy")
    write(agent, LOOK_ALIKE, age=10)
    write(agent, "Payments dashboards read from the replica database", age=3)
    write(agent, "Violins are tuned in fifths", title="<b>Tuning</b>", age=50, kind="episodic")
    write_unrelated(agent)
    run_background()
    page = browse(owner, "/console/inspector/")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    screenshot(page, "inspector-empty")

    page.get_by_label("Who is asking").select_option(label="assistant")
    page.get_by_label("Maximum age").fill("30")
    page.get_by_label("Question", exact=True).fill(QUESTION)
    expect_verdict(page, "The best match was dropped")
    screenshot(page, "inspector-filtered")
    page.locator(".memory", has_text="Payments retry policy").get_by_role("button").click()
    expect(page.locator("#support")).to_have_text("0/1")

    page.get_by_label("Find a note").fill("violin tuning")
    page.locator("#matches").get_by_label("<b>Tuning</b>").click()
    expect(page.locator("#support")).to_have_text("0/2")
    screenshot(page, "inspector-missed")
    page.get_by_label("Needed: <b>Tuning</b>").click()
    expect(page.locator("#support")).to_have_text("0/1")

    press(page, "Save as check")
    expect(page).to_have_url(re.compile("/console/checks/$"))
    screenshot(page, "checks")
    page.goto("/console/")
    page.get_by_role("link", name="older than 30 days").click()
    page.wait_for_load_state()
    press(page, "Try maximum age 40")
    expect(page.locator("#support")).to_have_text("1/1")
    press(page, "Update check")
    expect(page.locator(".item .badge")).to_have_text(["Passing"])
    assert not [url for url in requested if "payments" in url.lower() or "violin" in url]


def test_a_real_server_notices_a_change_and_the_command_fails(owner, agent, live):
    right = write(agent, RIGHT, age=3)
    check = save(owner, [right])

    agent.through(live.serve()).create_note(body=LOOK_ALIKE, supersedes=[right])
    eventually(lambda: state(check) == "failing")
    done = live.manage("check_recall", check=False)

    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert f"note {right}: superseded" in done.stdout
    assert "database" not in done.stdout


def test_another_process_explains_it_straight_away(agent, live):
    right = write(agent, RIGHT, age=40)
    remote = agent.through(live.serve())
    recall_id = agent.recall(query=QUESTION, max_age_days=30)["recall_id"]

    explanation = remote.explain_recall(recall_id=recall_id, note_id=right)

    assert (explanation["query"], explanation["note"]["reason"]) == (QUESTION, "age")
