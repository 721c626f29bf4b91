"""Looking up an app's end users. Their IDs may be e-mail addresses."""

from dataclasses import dataclass, replace

from heartwood.actor import Actor
from heartwood.db.cursor import Cursor
from heartwood.errors import NotFound
from memory.access import end_users_of
from memory.accounts.end_users import find_end_user, record_ids_shown, with_memory
from memory.models import App, EndUser


@dataclass(frozen=True)
class Listing:
    end_users: list[EndUser]
    has_more: bool


def list_end_users(*, actor: Actor, app: App, after: Cursor | None, limit: int) -> Listing:
    """The caller records those that it shows."""
    listed = with_memory(app) & end_users_of(actor)
    if after:
        listed = listed.filter(first_write_at__lte=after.time).exclude(
            first_write_at=after.time, id__gte=after.row_id
        )
    found = list(listed[: limit + 1])
    return Listing(found[:limit], has_more=len(found) > limit)


def look_up_end_user(*, actor: Actor, app: App, name: str) -> EndUser:
    """For the app's owner or an admin. A miss is recorded too."""
    try:
        end_user = find_end_user(app, name)
    except NotFound:
        record_ids_shown(actor=actor, app=app, count=0)
        raise
    record_ids_shown(actor=replace(actor, end_user_id=end_user.id), app=app, count=1)
    return end_user
