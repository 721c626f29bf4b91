"""A page's route, and the checks that every request for one passes through."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache, wraps
from typing import Any, TypeVar
from uuid import UUID

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.db import InterfaceError, OperationalError
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import Resolver404, URLPattern, path, resolve, reverse
from django.utils.module_loading import import_string
from django.views.decorators.cache import never_cache
from django_htmx.http import HttpResponseClientRedirect

from heartwood.console.errors import NOT_FOUND, show_refusal
from heartwood.console.requests import Audience, ConsoleRequest, came_from, identify
from heartwood.errors import (
    Conflict,
    Forbidden,
    Invalid,
    NotFound,
    Refusal,
    Unauthenticated,
    Unavailable,
    WrongMethod,
)

logger = logging.getLogger(__name__)

Stored = TypeVar("Stored", bound=Model)

GET, POST, GET_AND_POST = ("GET",), ("POST",), ("GET", "POST")

CLOSED_TO_OTHERS = {
    Audience.MEMBERS: "You are not a member of any organization. Ask an admin for an invitation.",
    Audience.ADMINS: "Only an admin of the organization may open this page.",
    Audience.OPERATORS: "Only an operator of this server may open this page.",
}


class Section(Enum):
    """The groups of the navigation, in order."""

    START = ""
    MEMORY = "Memory"
    AGENTS = "Agents"
    ORGANIZATION = "Organization"
    SERVER = "Server"


@dataclass(frozen=True)
class Nav:
    """A page's entry in the navigation. It stays lit on every page below that page's route."""

    page: str
    label: str
    icon: str
    section: Section
    order: int = 50

    @property
    def url(self) -> str:
        return reverse(f"admin:{self.page}")


@dataclass(frozen=True)
class Page:
    """Serves a view at /console/<route>, under the URL name `admin:<name>`.

    One that `is_large` waits its turn with the tenant's uploads, however small its request.
    """

    route: str
    view: Callable[..., HttpResponseBase]
    name: str
    methods: tuple[str, ...] = GET
    audience: Audience = Audience.MEMBERS
    is_large: bool = False

    def url_pattern(self) -> URLPattern:
        @never_cache
        @wraps(self.view)
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            try:
                return self._respond(identify(request), arguments)
            except Refusal as refusal:
                return show_refusal(request, refusal)
            except (OperationalError, InterfaceError):
                logger.exception("The database failed on the console's page %s.", self.name)
                outage = Unavailable("The database is not answering. Try again in a moment.")
                return show_refusal(request, outage)

        return path(self.route, guarded, name=self.name)

    def _respond(self, request: ConsoleRequest, arguments: dict[str, Any]) -> HttpResponseBase:
        if request.memberships and self.audience in (Audience.MEMBERS, Audience.ADMINS):
            _refuse_stale_tab(request)
        if not self.audience.includes(request):
            if not request.user.is_authenticated:
                return _ask_to_sign_in(request)
            raise Forbidden(CLOSED_TO_OTHERS[self.audience])
        if ("GET" if request.method == "HEAD" else request.method) not in self.methods:
            response = show_refusal(request, WrongMethod("This address cannot be opened that way."))
            response["Allow"] = ", ".join(self.methods)
            return response
        _refuse_null_characters(request)
        return self.view(request, **arguments)


def open_to(audience: Audience, *pages: Page) -> list[Page]:
    return [replace(page, audience=audience) for page in pages]


@cache
def all_pages() -> list[Page]:
    """Fixed routes come first, so that no route with a parameter can hide one."""
    return sorted(_from_each_app("pages"), key=lambda each: each.route.count("<"))


def is_large_page(url_path: str) -> bool:
    if not url_path.startswith(reverse("admin:index")):
        return False
    try:
        name = resolve(url_path).url_name
    except Resolver404:
        return False
    return any(page.is_large for page in all_pages() if page.name == name)


def navigation_for(request: ConsoleRequest) -> list[Nav]:
    opens = {page.name for page in all_pages() if page.audience.includes(request)}
    entries = [entry for entry in _from_each_app("navigation") if entry.page in opens]
    return sorted(entries, key=lambda entry: (list(Section).index(entry.section), entry.order))


def _from_each_app(name: str) -> list[Any]:
    return [each for urls in settings.CONSOLE_URLS for each in import_string(f"{urls}.{name}")]


def find(visible: QuerySet[Stored], row_id: UUID) -> Stored:
    """Fetch a row from those that the viewer may see. Forbidden and absent look the same."""
    if (row := visible.filter(pk=row_id).first()) is None:
        raise NotFound(NOT_FOUND)
    return row


def go_to(request: ConsoleRequest, url: str) -> HttpResponse:
    """Redirect the whole page, even if htmx sent the request."""
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def _ask_to_sign_in(request: ConsoleRequest) -> HttpResponseBase:
    home = reverse("admin:index")
    if request.method != "POST":
        wanted = request.htmx.current_url_abs_path if request.htmx else request.get_full_path()
        return go_to(request, redirect_to_login(wanted or home).url)
    if request.htmx:
        # The page stays, with what was typed in it.
        raise Unauthenticated("Your sign-in has ended, so nothing was done.")
    return redirect_to_login(came_from(request) or home, f"{reverse('admin:login')}?ended=1")


def _refuse_null_characters(request: HttpRequest) -> None:
    """PostgreSQL can neither store nor compare them."""
    sent = [*request.GET.lists(), *request.POST.lists(), ("", [request.path])]
    if any("\0" in text for name, values in sent for text in (name, *values)):
        raise Invalid("Text cannot contain the null character (U+0000). Remove it and try again.")


def _refuse_stale_tab(request: ConsoleRequest) -> None:
    """A form opened in one organization must not be saved in another, nor by someone else."""
    if request.headers.get("X-User") not in (None, str(request.user.pk)):
        raise Conflict(
            f"This page was opened by someone else, and you are now signed in as {request.user}. "
            "Nothing was changed."
        )
    opened_in = request.headers.get("X-Organization") or request.POST.get("_organization")
    if opened_in and opened_in != request.organization.slug:
        raise Conflict(
            f"This page was opened in another organization, and you are now in "
            f"{request.organization}. Nothing was changed. Switch back, or reload the page."
        )
