"""Lets one feature put a button on another's page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from heartwood.console.requests import ConsoleRequest

Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Action:
    """A link, or with `post` a button that sends those fields."""

    label: str
    url: str
    icon: str
    post: Mapping[str, str] | None = None
    danger: bool = False


class Actions(Generic[Subject]):
    """The buttons that other features offer for one kind of thing."""

    def __init__(self) -> None:
        self._offers: list[Callable[[ConsoleRequest, Subject], Action | None]] = []

    def add(
        self, offer: Callable[[ConsoleRequest, Subject], Action | None]
    ) -> Callable[[ConsoleRequest, Subject], Action | None]:
        self._offers.append(offer)
        return offer

    def offered(self, request: ConsoleRequest, subject: Subject) -> list[Action]:
        actions = filter(None, (offer(request, subject) for offer in self._offers))
        return sorted(actions, key=lambda action: action.danger)
