"""The registry of chain events. Each app declares its own in an `events` module."""

from dataclasses import dataclass

from heartwood.discovery import import_app_modules


@dataclass(frozen=True)
class Event:
    """`name` is hashed into rows, so it never changes. `phrase` follows the actor's name."""

    name: str
    phrase: str


_registry: dict[str, Event] = {}


def declare(name: str, phrase: str) -> Event:
    if name in _registry:
        raise ValueError(f"The event {name} is declared twice.")
    _registry[name] = Event(name, phrase)
    return _registry[name]


def all_events() -> dict[str, Event]:
    import_app_modules("events")
    return dict(sorted(_registry.items()))
