"""Chain events, and this app's own. Each app declares its events in an `events` module."""

from collections.abc import Mapping
from dataclasses import dataclass

from audit.proof.walk import GAP_EVENT


@dataclass(frozen=True)
class Event:
    """`name` is hashed into rows, so it never changes. `phrase` follows the actor's name.

    `unless` names a key of the row's data, and the phrase for a row in which it is false or absent.
    """

    name: str
    phrase: str
    unless: tuple[str, str] | None = None

    def phrase_for(self, data: Mapping[str, object]) -> str:
        return self.unless[1] if self.unless and not data.get(self.unless[0]) else self.phrase


_registry: dict[str, Event] = {}


def declare(name: str, phrase: str, *, unless: tuple[str, str] | None = None) -> Event:
    if name in _registry:
        raise ValueError(f"The event {name} is declared twice.")
    _registry[name] = Event(name, phrase, unless)
    return _registry[name]


def all_events() -> dict[str, Event]:
    return dict(sorted(_registry.items()))


# A row without that count was written before the checks, so its export may have been refused.
CHAIN_EXPORTED = declare(
    "chain.exported", "exported the chain", unless=("checked_rows", "asked to export the chain")
)
GAP_ACCEPTED = declare(GAP_EVENT, "accepted a gap in the chain")


CLEARED = declare("retrieval_audit.cleared", "cleared their agents' audit")
EXPORTED = declare("retrieval_audit.exported", "exported their agents' audit")
RETENTION_SET = declare("retrieval_audit.retention_set", "set how long agents' audits are kept")
