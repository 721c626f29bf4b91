"""The home page, which each feature fills with what needs attention, figures and panels."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString

from heartwood.console.requests import Audience, ConsoleRequest

Item = TypeVar("Item")
Source = Callable[[ConsoleRequest], Iterable[Item]]

URGENCY = ["red", "amber", "blue"]


@dataclass(frozen=True, kw_only=True)
class Attention:
    """Something that the viewer can and should act on."""

    title: str
    detail: str
    url: str
    action: str = "Review"
    tone: Literal["red", "amber", "blue"] = "amber"
    icon: str = "alert"


@dataclass(frozen=True, kw_only=True)
class Stat:
    label: str
    value: int | str
    url: str
    icon: str
    detail: str = ""


class Slot(Generic[Item]):
    """A decorator for functions that yield one part of the home page."""

    def __init__(self) -> None:
        self._sources: list[tuple[int, Audience, Source[Item]]] = []

    def __call__(
        self, audience: Audience = Audience.MEMBERS, *, order: int = 50
    ) -> Callable[[Source[Item]], Source[Item]]:
        def register(source: Source[Item]) -> Source[Item]:
            self._sources.append((order, audience, source))
            self._sources.sort(key=lambda entry: entry[0])
            return source

        return register

    def collect(self, request: ConsoleRequest) -> list[Item]:
        return [
            item
            for _, audience, source in self._sources
            if audience.includes(request)
            for item in source(request)
        ]


attention = Slot[Attention]()
stats = Slot[Stat]()
panels = Slot[SafeString]()


def home(request: ConsoleRequest) -> HttpResponse:
    context = {
        "attention": sorted(attention.collect(request), key=lambda card: URGENCY.index(card.tone)),
        "stats": stats.collect(request),
        "panels": panels.collect(request),
    }
    return render(request, "console/home.html", context)
