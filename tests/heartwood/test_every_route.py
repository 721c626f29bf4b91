"""Every console route, requested by people who may not see what is behind it.

The owner's and the admin's consoles are crawled for the links, forms and fragments that they
offer, with their real IDs. Everyone else then sends those same requests. A route that the crawl
misses is tried directly, and one that cannot be tried fails the test.
"""

import re
import shutil
from collections import Counter, deque
from dataclasses import replace

import pytest
from django.contrib import admin
from django.test import Client, override_settings
from django.urls import reverse

from audit.models import Entry
from heartwood.console.pages import all_pages
from heartwood.console.requests import Audience
from heartwood.models import User
from tests.heartwood.crawling import Request, Visitor, offered_by
from tests.heartwood.marked_world import MARKUP, WHO_MAY_SEE, MarkedWorld
from tests.heartwood.test_stale_forms import CHANGE_NO_RIGHTS_OR_LABELS, changes_in_the_chain
from tests.support.jev import API_KEY, FakeJev

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
MARKER = re.compile("|".join(WHO_MAY_SEE), re.IGNORECASE)


@pytest.fixture
def world(owner, teammate, org_admin, outsider, team, run_background, settings):
    with FakeJev() as jev:
        settings.TYPESAFE_BASE_URL, settings.TYPESAFE_API_KEY = jev.url, API_KEY
        yield MarkedWorld(owner, org_admin, run_background)


class Walk:
    def __init__(self, organization, checkpoints):
        self.checkpoints = checkpoints
        self.checkpoints.mkdir(exist_ok=True)
        self.chain = Entry.objects.filter(log_id=organization.id)
        self.chain_size = self.chain.count()
        self.changes = changes_in_the_chain()
        self.sent = set()
        self.seen = set()
        self.faults = []

    def send(self, visitor, request):
        def check_chain():
            is_member = visitor.name in WHO_MAY_SEE["mkmembers"]
            if not is_member and self.chain.count() != self.chain_size:
                self.faults.append(f"{visitor.name} acted in the organization: {request}")
            may_change = (
                request.method == "POST" and request.route not in CHANGE_NO_RIGHTS_OR_LABELS
            )
            if not may_change and changes_in_the_chain() != self.changes:
                self.faults.append(f"This changes rights or labels, and may be stale: {request}")

        self.sent.add((visitor.name, request))
        # A checkpoint on disk would outlive the rollback, and report the chain as truncated.
        copy = self.checkpoints.with_name(str(len(self.sent)))
        with override_settings(CHECKPOINT_DIR=shutil.copytree(self.checkpoints, copy)):
            reply = visitor.send(request, check_chain)
        for marker in {found.lower() for found in MARKER.findall(reply.text)}:
            self.seen.add((marker, visitor.name))
            if visitor.name not in WHO_MAY_SEE[marker]:
                self.faults.append(f"{visitor.name} saw {marker}: {request}")
        if reply.is_html and MARKUP in reply.text:
            self.faults.append(f"Markup reached {visitor.name} unescaped: {request}")
        if reply.status >= 500:
            self.faults.append(f"{visitor.name} got {reply.status}: {request}")
        return reply

    def crawl(self, visitor, start):
        queue, followed = deque(start), Counter()
        while queue:
            request = _without_markers(queue.popleft())
            shape, most = _shape(request)
            if (visitor.name, request) not in self.sent and followed[shape] < most:
                followed[shape] += 1
                reply = self.send(visitor, request)
                if reply.is_html:
                    queue += offered_by(reply.path, reply.text)


def _shape(request):
    """What alike requests share, and how many of them are worth the time."""
    names = frozenset(re.findall(r"(\w+)=", str(request)))
    opens_a_thing = request.method == "GET" and UUID.search(request.url.partition("?")[0])
    return (request.method, request.route, names), (5 if opens_a_thing else 1)


def _without_markers(request):
    """A page may repeat what it was sent, which would be no leak."""
    fields = tuple((name, MARKER.sub("", value)) for name, value in request.fields)
    return replace(request, url=MARKER.sub("", request.url), fields=fields)


def direct_requests(world):
    """Each route in the URLconf whose arguments are known, with every known ID as a field too."""
    methods = {page.name: page.methods for page in all_pages()}
    for pattern in admin.site.urls[0]:
        if pattern.pattern.converters.keys() <= world.arguments.keys():
            arguments = {name: world.arguments[name] for name in pattern.pattern.converters}
            url = reverse(f"admin:{pattern.name}", kwargs=arguments)
            for method in methods[pattern.name]:
                yield Request(method, url, world.fields)


@pytest.mark.slow
def test_no_text_reaches_someone_who_may_not_see_it_and_markup_stays_text(
    acme, world, owner, teammate, org_admin, outsider, settings
):
    operator = Client()
    operator.force_login(
        User.objects.create_superuser("operator"), "django.contrib.auth.backends.ModelBackend"
    )
    people = {"owner": owner, "admin": org_admin, "teammate": teammate, "outsider": outsider}
    visitors = {name: Visitor(name, person.console()) for name, person in people.items()}
    walk = Walk(acme, settings.CHECKPOINT_DIR)

    for name in ("owner", "admin"):
        walk.crawl(visitors[name], [Request("GET", "/console/"), *direct_requests(world)])
    requests = sorted({request for _, request in walk.sent}, key=str)
    for request in requests:
        for visitor in visitors.values():
            if (visitor.name, request) not in walk.sent:
                walk.send(visitor, request)
    walk.crawl(
        Visitor("operator", operator), [Request("GET", "/console/"), *direct_requests(world)]
    )

    assert not walk.faults, "\n".join(walk.faults)
    routes = {pattern.name for pattern in admin.site.urls[0]}
    assert routes == {request.route for _, request in walk.sent}, "Add their data to MarkedWorld."
    # The markers do show where they may, so their absence elsewhere means something.
    assert walk.seen == {(marker, name) for marker, names in WHO_MAY_SEE.items() for name in names}

    stranger = Client()
    open_routes = {page.name for page in all_pages() if page.audience is Audience.ANYONE}
    assert open_routes == {
        *("login", "logout", "join", "set_password"),
        *("sign_in_code", "sso_begin", "sso_callback", "sso_join"),
    }
    for request in {request.route: request for request in requests}.values():
        if request.route not in open_routes:
            response = stranger.generic(request.method, request.url)
            assert response.url.startswith("/console/login/"), request
