"""Client set-up for the Agents page: `{% load clients %}`."""

from django import template

from memory.clients import Setup, bridge_command, setups

register = template.Library()


@register.simple_tag
def client_setups(url: str, token: str) -> list[Setup]:
    return setups(url=url, token=token, bridge=bridge_command(url))
