"""Making an app, letting it write to projects, and handing it to another member."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone

from audit import chain
from heartwood.actor import Actor, ActorKind
from heartwood.errors import Conflict, Forbidden, Invalid, NotFound
from heartwood.models import Membership
from heartwood.seen import ANYTHING, Seen
from memory import events
from memory.accounts.names import clean_slug
from memory.accounts.organizations import lock_membership, lock_organization
from memory.models import App


def find_app(organization_id: UUID, name: str) -> App:
    apps = App.objects.filter(organization=organization_id, name=clean_slug(name, field="app"))
    if app := apps.first():
        return app
    raise NotFound.about("app", f"There is no app {name!r}.")


def own_app(actor: Actor, membership: Membership, name: str) -> App:
    """The member's app of this name, made on first use. The caller holds their lock."""
    app, created = App.objects.get_or_create(
        organization_id=membership.organization_id,
        name=clean_slug(name, field="app"),
        defaults={"owner_id": membership.user_id},
    )
    if app.owner_id != membership.user_id:
        raise Conflict.about(
            "app", f"Someone else has an app {app.name!r}. Pick another name, or ask an admin."
        )
    if created:
        chain.append(events.APP_CREATED, actor=actor, data=_identify(app))
    return app


@transaction.atomic
def set_project_writes(*, actor: Actor, app: App, allowed: bool) -> None:
    lock_organization(app.organization_id)
    app.refresh_from_db()
    is_owner = (actor.organization_id, actor.user_id) == (app.organization_id, app.owner_id)
    if not (is_owner and actor.kind is ActorKind.PERSON):
        raise Forbidden("Only an app's owner may decide where it writes.")
    if app.writes_to_projects == allowed:
        return
    app.writes_to_projects = allowed
    app.save(update_fields=["writes_to_projects"])
    chain.append(
        events.APP_CHANGED, actor=actor, data={**_identify(app), "writes_to_projects": allowed}
    )


@transaction.atomic
def hand_over(*, actor: Actor, app: App, to: Membership, seen: Seen = ANYTHING) -> None:
    """Its tokens end, since the former owner knows them. Its end users lose nothing.

    `seen` is the owner's ID.
    """
    actor.require_admin_of(app.organization_id)
    if to.organization_id != app.organization_id:
        raise Invalid("An app can be handed only to a member of its organization.")
    lock_membership(to)
    app.refresh_from_db()
    if app.owner_id == to.user_id:
        return
    seen.require(
        app.owner_id,
        otherwise=f"Nothing was done, because {app} was handed to {app.owner} meanwhile.",
    )
    tokens = app.tokens.filter(revoked_at=None)
    token_ids = [str(token.id) for token in tokens]
    tokens.update(revoked_at=timezone.now())
    former_id, app.owner_id = app.owner_id, to.user_id
    # That choice was made for the former owner's spaces.
    app.writes_to_projects = False
    app.save(update_fields=["owner", "writes_to_projects"])
    chain.append(
        events.APP_HANDED_OVER,
        actor=actor,
        data={**_identify(app), "former_user_id": str(former_id), "revoked_token_ids": token_ids},
    )


def _identify(app: App) -> dict[str, str]:
    return {"app_id": str(app.id), "user_id": str(app.owner_id)}
