"""Checks on the names that people choose."""

import re
import unicodedata

from heartwood.errors import Invalid

SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,49}")
USERNAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9@.+_-]{0,149}")
MAX_AGENT_NAME = 100


def clean_slug(value: str) -> str:
    slug = value.strip().lower()
    if not SLUG.fullmatch(slug):
        raise Invalid.about(
            "slug", f"{value!r} will not do. Use up to 50 letters, digits, - and _, as in team-a."
        )
    return slug


def clean_username(value: str) -> str:
    # ASCII only: the two databases fold the case of other letters differently.
    if not USERNAME.fullmatch(value.strip()):
        raise Invalid.about(
            "username", f"{value!r} will not do. Use up to 150 of a-z, A-Z, 0-9 and @ . + - _"
        )
    return value.strip()


def clean_agent_name(value: str) -> str:
    name = value.strip()
    if not 1 <= len(name) <= MAX_AGENT_NAME:
        raise Invalid.about("name", f"An agent's name has 1 to {MAX_AGENT_NAME} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise Invalid.about("name", "An agent's name is one line without control characters.")
    return name
