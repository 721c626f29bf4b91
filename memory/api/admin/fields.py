"""The base of what the routes are sent, and the fields that they share."""

from typing import Any

from memory.tools.arguments import LEVELS, Arguments
from memory.tools.fields import Choice


class RouteArguments(Arguments):
    taken_by = "route"


class Named(Choice):
    """A choice in a reply too, where its value is shown by its name."""

    def to_representation(self, value: Any) -> str:
        return next(name for name, each in self.values.items() if each == value)


def role_field(**options: Any) -> Named:
    return Named({"member": False, "admin": True}, source="is_admin", **options)


def clearance_field(**options: Any) -> Named:
    return Named(LEVELS, **options)
