"""Checks on the names that people choose."""

import re
import unicodedata

from heartwood.errors import Invalid

SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,49}")
USERNAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9@.+_-]{0,149}")
MAX_NAME = 100


def clean_slug(value: str, *, field: str = "slug") -> str:
    slug = value.strip().lower()
    if not SLUG.fullmatch(slug):
        raise Invalid.about(
            field, f"{value!r} will not do. Use up to 50 letters, digits, - and _, as in team-a."
        )
    return slug


def clean_username(value: str) -> str:
    # ASCII only: the two databases fold the case of other letters differently.
    if not USERNAME.fullmatch(value.strip()):
        raise Invalid.about(
            "username", f"{value!r} will not do. Use up to 150 of a-z, A-Z, 0-9 and @ . + - _"
        )
    return value.strip()


def clean_invited_username(value: str, organization_slug: str) -> str:
    """Usernames are shared by all organizations, so each one's invitations get their own ending.

    Otherwise an admin could open their own link to find out which accounts exist elsewhere, or
    to take a name that an operator later adds to another organization.
    """
    username = clean_username(value)
    ending = f"@{organization_slug}"
    if not username.lower().endswith(ending):
        example = username.partition("@")[0] + ending
        raise Invalid.about("username", f"End it with {ending}, as in {example}.")
    return username


def clean_agent_name(value: str) -> str:
    return clean_line(value, field="name", what="An agent's name")


def clean_line(value: str, *, field: str, what: str) -> str:
    line = value.strip()
    if not 1 <= len(line) <= MAX_NAME:
        raise Invalid.about(field, f"{what} has 1 to {MAX_NAME} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in line):
        raise Invalid.about(field, f"{what} is one line without control characters.")
    return line
