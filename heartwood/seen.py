"""Keeps someone from changing a thing on the strength of a page that is out of date."""

from dataclasses import dataclass

from heartwood.errors import Stale


@dataclass(frozen=True, slots=True)
class Seen:
    """The state of a thing when a person was shown it. A form sends it back as `seen`."""

    state: str | None

    def require(self, state: object, *, otherwise: str) -> None:
        """Call this under the change's own lock. `otherwise` says what holds now."""
        if self.state is not None and self.state != str(state):
            raise Stale(otherwise)


# For a caller that was shown nothing, such as a command.
ANYTHING = Seen(None)
