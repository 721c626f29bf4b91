"""Who is looking at the console, and in which organization."""

from enum import Enum, auto
from typing import cast

from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.middleware import HtmxDetails

from heartwood.actor import Actor
from heartwood.models import Membership, Organization, User
from heartwood.seen import Seen

ORGANIZATION_KEY = "organization"


class ConsoleRequest(HttpRequest):
    """What a page is handed. The last three are set only for a member of some organization."""

    user: User
    htmx: HtmxDetails
    seen: Seen
    memberships: list[Membership]
    membership: Membership
    organization: Organization
    actor: Actor


class Audience(Enum):
    """Who may open a page."""

    ANYONE = auto()
    SIGNED_IN = auto()
    MEMBERS = auto()
    ADMINS = auto()
    OPERATORS = auto()

    def includes(self, request: ConsoleRequest) -> bool:
        match self:
            case Audience.ANYONE:
                return True
            case Audience.SIGNED_IN:
                return request.user.is_authenticated
            case Audience.MEMBERS:
                return bool(request.memberships)
            case Audience.ADMINS:
                return bool(request.memberships) and request.membership.is_admin
            case Audience.OPERATORS:
                return request.user.is_superuser


def identify(plain_request: HttpRequest) -> ConsoleRequest:
    """Look up the user's rights afresh, so that a change of access holds at once."""
    request = cast(ConsoleRequest, plain_request)
    # A form that does not say what it showed matches no state.
    request.seen = Seen(request.POST.get("seen", ""))
    request.memberships = _memberships_of(request.user) if request.user.is_authenticated else []
    if request.memberships:
        chosen = request.session.get(ORGANIZATION_KEY)
        request.membership = next(
            (each for each in request.memberships if str(each.organization_id) == chosen),
            request.memberships[0],
        )
        request.organization = request.membership.organization
        request.actor = Actor.person(request.membership)
    return request


def enter_organization(request: HttpRequest, membership: Membership) -> None:
    request.session[ORGANIZATION_KEY] = str(membership.organization_id)


def came_from(request: HttpRequest) -> str:
    """The address of the page that sent the request, if that is one of this server's."""
    address = request.headers.get("Referer", "")
    return address if url_has_allowed_host_and_scheme(address, {request.get_host()}) else ""


def _memberships_of(user: User) -> list[Membership]:
    return list(user.memberships.select_related("organization").order_by("created_at"))
