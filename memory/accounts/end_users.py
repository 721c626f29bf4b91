"""Finding an end user, making their space, and keeping a call from outliving their erasure."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit import chain
from heartwood.actor import Actor
from heartwood.errors import Conflict, NotFound
from memory import events
from memory.access import Access
from memory.models import PERSONAL, App, EndUser, Space


def find_end_user(app: App, name: str) -> EndUser:
    """By the app's ID for them. The caller has checked the right to ask."""
    found = app.end_users.filter(digest=EndUser.digest_of(app.id, name)).first()
    if found is None or not name or found.name != name:
        raise NotFound.about("end_user", f"{app} has no end user with exactly this ID.")
    return found


def with_memory(app: App) -> QuerySet[EndUser]:
    """Those who have written, the newest first."""
    return app.end_users.filter(first_write_at__isnull=False).order_by("-first_write_at", "-id")


@transaction.atomic
def record_ids_shown(*, actor: Actor, app: App, count: int) -> None:
    """The app's owner and admins may learn its end users' IDs, which may be e-mail addresses."""
    if (actor.organization_id, actor.user_id) != (app.organization_id, app.owner_id):
        actor.require_admin_of(app.organization_id)
    chain.append(
        events.END_USER_IDS_SHOWN, actor=actor, data={"app_id": str(app.id), "count": count}
    )


def hold_end_user(actor: Actor) -> EndUser | None:
    """Make their erasure wait for the commit, or refuse if it came first. Lock spaces after it."""
    if actor.end_user_id is None:
        return None
    rows = EndUser.objects.filter(id=actor.end_user_id).only("name", "first_write_at")
    for end_user in rows.select_for_update(no_key=True):
        return end_user
    raise Conflict("This end user was erased during the call, so nothing of it was kept.")


def make_room(access: Access) -> None:
    """Call this before locking the space of a new note, which may be an end user's first."""
    end_user = hold_end_user(access.actor)
    if end_user is None or end_user.first_write_at:
        return
    if access.end_user:
        end_user.name = access.end_user.name
    end_user.first_write_at = timezone.now()
    end_user.save(update_fields=["name", "first_write_at"])
    Space.objects.create(
        id=end_user.id,
        epoch=end_user.id,
        organization_id=access.actor.organization_id,
        slug=PERSONAL,
        end_user=end_user,
    )
