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
from memory.console.whose import end_user_of
from memory.models import PERSONAL


def why_closed(agent: Access, classification: int, *spaces: OpenSpace) -> str:
    """Why the agent may not read a note that it would reach through these spaces, if so."""
    for space in spaces:
        if not agent.may_read(space.id, Level.PUBLIC):
            if agent.app_id and space.slug == PERSONAL:
                return "an app never reads your personal space"
            return f"the token leaves out the space {space.slug}"
    if not agent.clears(classification):
        level, clearance = Level(classification).label, agent.actor.clearance.label
        return f"the note is {level}, and the token is cleared for {clearance}"
    return ""


def tell_reach(
    request: ConsoleRequest, done: str, *, they: str, why_not: Callable[[Access], str]
) -> None:
    """Say what was `done`, and of how many agents it is true that `they` now get the note.

    In an end user's memory, only their app's agents count, as they call for that end user.
    """
    reasons, end_user = list(_reasons(request, why_not)), end_user_of(request)
    whose = "the app’s" if end_user else "your"
    reached, obstacles = reasons.count(""), "; ".join(sorted(set(reasons) - {""}))
    if not reasons:
        nobody = "The app has no live token" if end_user else "You have no agent connected"
        messages.success(request, f"{done} {nobody}.")
    elif not obstacles:
        messages.success(request, f"{done} {whose.capitalize()} agents {they}.")
    elif reached:
        share = f"{reached} of {whose} {len(reasons)} agents"
        messages.info(request, f"{done} {share} {they}. For the rest, {obstacles}.")
    else:
        messages.warning(request, f"{done} But none of {whose} agents {they}: {obstacles}.")


def _reasons(request: ConsoleRequest, why_not: Callable[[Access], str]) -> Iterator[str]:
    by_rights: dict[object, str] = {}
    live, end_user = own_tokens(request).filter(is_live()), end_user_of(request)
    for token in live.filter(app=end_user.app_id) if end_user else live:
        with suppress(Unauthenticated):  # It was revoked a moment ago.
            agent = access_for_token(token, end_user.id if end_user else None)
            if (rights := (agent.actor.clearance, agent.spaces, agent.app_id)) not in by_rights:
                by_rights[rights] = why_not(agent)
            yield by_rights[rights]
