"""Real headless Chromium, which fails a test on a CSP violation, script error or outside request.

def test_home(browse, owner):
    page = browse(owner)
    expect(page.get_by_role("heading", name="Home")).to_be_visible()
    screenshot(page, "home")
"""

import os
from contextlib import suppress
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connections
from playwright.sync_api import Error, Locator, expect, sync_playwright

from tests.support.services import find_program

WIDE, NARROW = {"width": 1360, "height": 860}, {"width": 390, "height": 800}
# Only ends a hang.
TIMEOUT_MS = 60_000
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
# Chromium and htmx also log a refusal, and a request that a newer one or a navigation replaced.
NOT_FAULTS = (
    "Failed to load resource",
    "Response Status Error",
    "htmx:sendAbort",
    "htmx:afterRequest",
)
REPORT_VIOLATIONS = """
document.addEventListener("securitypolicyviolation", (event) =>
  console.error(`CSP: ${event.violatedDirective} blocked ${event.blockedURI}`));
"""


def find_chromium():
    """The headless shell shows the same pages without building a browser's windows around them."""
    return find_program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


class Browser:
    def __init__(self, chromium, default_server):
        self.chromium = chromium
        self.default_server = default_server
        self.problems = []

    def __call__(
        self, person=None, path="/console/", *, server=None, clients=(), **context_options
    ):
        """Open a page as this person, on a server in this process unless `server` is a real one.

        `clients` are the origins of the test's own OAuth clients, to which the page may go.
        """
        origin = (server or self.default_server).url
        own = tuple(f"{each}/" for each in (origin, *clients))
        context = self.chromium.new_context(
            **{"base_url": origin, "viewport": WIDE, **context_options}
        )
        context.set_default_timeout(TIMEOUT_MS)
        context.add_init_script(REPORT_VIOLATIONS)
        context.route(lambda url: not url.startswith(own), self._block)
        context.on("weberror", lambda error: self.problems.append(f"Script: {error.error}"))
        context.on("console", self._check_message)
        context.on("response", self._check_response)
        if person:
            name = settings.SESSION_COOKIE_NAME
            session = person.console().cookies[name].value
            context.add_cookies([{"name": name, "value": session, "url": origin}])
        page = context.new_page()
        page.goto(path)
        return page

    def _block(self, route):
        self.problems.append(f"Outside request: {route.request.url}")
        route.abort()

    def _check_message(self, message):
        if message.type == "error" and not message.text.startswith(NOT_FAULTS):
            self.problems.append(message.text)

    def _check_response(self, response):
        if response.status == 500 or (response.status >= 400 and "/static/" in response.url):
            self.problems.append(f"{response.status} from {response.url}")


def _click_and_let_it_load(locator, click=Locator.click, **options):
    """A test is quicker than a person, and would act on the next page before its script has run."""
    click(locator, **options)
    with suppress(Error):  # The click has closed the page.
        locator.page.wait_for_load_state()


@pytest.fixture
def browse(live_server, transactional_db, monkeypatch, request):
    # Set up first and so stopped last, or a request still under way would fail the test.
    for servers in {"live", "fresh"}.intersection(request.fixturenames):
        request.getfixturevalue(servers)
    program = find_chromium()
    # Playwright keeps an event loop on this thread, which Django takes for async code. The loop
    # would break other tests' asyncio.run, so it lasts for one test only.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    monkeypatch.setattr(Locator, "click", _click_and_let_it_load)
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=FLAGS)
        browser = Browser(chromium, live_server)
        yield browser
        chromium.close()
        connections.close_all()
    assert not browser.problems, "\n".join(browser.problems)


def screenshot(page, name):
    """If SCREENSHOTS names a folder, save the page there: wide and narrow, light and dark."""
    if not (folder := os.environ.get("SCREENSHOTS")):
        return
    size_before = page.viewport_size
    for width, size in [("wide", WIDE), ("narrow", NARROW)]:
        page.set_viewport_size(size)
        # As tall as the page, so that the sidebar reaches the bottom.
        height = page.evaluate("document.documentElement.scrollHeight")
        page.set_viewport_size(size | {"height": min(height, 4000)})
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            page.screenshot(
                path=Path(folder, f"{name}-{width}-{scheme}.png"), animations="disabled"
            )
    page.set_viewport_size(size_before)
