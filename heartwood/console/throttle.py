"""Tells django-axes whose failed sign-ins to count together: one username from one network."""

from collections.abc import Mapping
from ipaddress import IPv6Address, ip_address, ip_network

from axes.helpers import get_cool_off
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def username(request: HttpRequest, credentials: Mapping[str, str] | None) -> str:
    return (credentials or request.POST).get("username", "").strip().lower()


def client_address(request: HttpRequest) -> str:
    """The server has already replaced a trusted proxy's address with its client's."""
    try:
        address = ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return "0.0.0.0"
    if not isinstance(address, IPv6Address):
        return str(address)
    # One IPv6 subscriber has a whole /64 to pick addresses from.
    return str(address.ipv4_mapped or ip_network((int(address), 64), strict=False).network_address)


def locked_out(request: HttpRequest, *_: object) -> HttpResponse:
    cool_off = get_cool_off(request)
    assert cool_off, "AXES_COOLOFF_TIME is set, so that no lock-out lasts for ever."
    seconds = int(cool_off.total_seconds())
    context = {
        "status": 429,
        "heading": "Too many attempts",
        "text": f"Signing in to this account from here is paused for {seconds // 60} minutes.",
    }
    response = render(request, "console/error.html", context, status=429)
    response["Retry-After"] = seconds
    return response
