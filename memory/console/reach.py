"""Which of a member's own agents get a note, so that no page promises more than that."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from django.contrib import messages

from heartwood.classification import Level
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import Unauthenticated
from memory.access import Access, OpenSpace
from memory.authentication import access_for_token
from memory.console.agents import is_live, own_tokens


def why_closed(agent: Access, classification: int, *spaces: OpenSpace) -> str:
    """Why the agent may not read a note that it would reach through these spaces, if so."""
    for space in spaces:
        if not agent.may_read(space.id, Level.PUBLIC):
            return f"the token leaves out the space {space.slug}"
    if not agent.clears(classification):
        level, clearance = Level(classification).label, agent.actor.clearance.label
        return f"the note is {level}, and the token is cleared for {clearance}"
    return ""


def tell_reach(
    request: ConsoleRequest, done: str, *, they: str, why_not: Callable[[Access], str]
) -> None:
    """Say what was `done`, and of how many agents it is true that `they` now get the note."""
    reasons = list(_reasons(request, why_not))
    reached, obstacles = reasons.count(""), "; ".join(sorted(set(reasons) - {""}))
    if not reasons:
        messages.success(request, f"{done} You have no agent connected.")
    elif not obstacles:
        messages.success(request, f"{done} Your agents {they}.")
    elif reached:
        share = f"{reached} of your {len(reasons)} agents"
        messages.info(request, f"{done} {share} {they}. For the rest, {obstacles}.")
    else:
        messages.warning(request, f"{done} But none of your agents {they}: {obstacles}.")


def _reasons(request: ConsoleRequest, why_not: Callable[[Access], str]) -> Iterator[str]:
    by_rights: dict[object, str] = {}
    for token in own_tokens(request).filter(is_live()):
        with suppress(Unauthenticated):  # It was revoked a moment ago.
            agent = access_for_token(token)
            if (rights := (agent.actor.clearance, agent.spaces)) not in by_rights:
                by_rights[rights] = why_not(agent)
            yield by_rights[rights]
