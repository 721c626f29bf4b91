"""Chain events, and this app's own. Each app declares its events in an `events` module."""

from dataclasses import dataclass

from audit.proof.walk import GAP_EVENT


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
    return dict(sorted(_registry.items()))


CHAIN_EXPORTED = declare("chain.exported", "exported the chain")
GAP_ACCEPTED = declare(GAP_EVENT, "accepted a gap in the chain")


CLEARED = declare("retrieval_audit.cleared", "cleared their agents' audit")
EXPORTED = declare("retrieval_audit.exported", "exported their agents' audit")
RETENTION_SET = declare("retrieval_audit.retention_set", "set how long agents' audits are kept")
