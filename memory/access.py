"""What a caller may read and write. Nothing else compares a note's labels with anyone's rights."""

from collections.abc import Collection, Container, Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from operator import attrgetter, itemgetter
from typing import Any, Self
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, Value

from heartwood.actor import Actor
from heartwood.classification import Level
from heartwood.db import sql
from heartwood.errors import Forbidden, Invalid, NotFound
from heartwood.models import Membership
from memory.models import (
    PERSONAL,
    App,
    EndUser,
    Grant,
    Note,
    Proposal,
    ProposalTarget,
    ReviewMode,
    Revision,
    Scope,
    Space,
)


@dataclass(frozen=True, slots=True)
class OpenSpace:
    """A space that the caller may read, as it stood when their rights were looked up."""

    id: UUID
    slug: str
    can_write: bool
    version: int
    epoch: UUID
    review: ReviewMode


@dataclass(frozen=True, slots=True)
class NamedEndUser:
    """The end user whom an app's call is for, as the call names them."""

    name: str = field(repr=False)
    is_lately_erased: bool


@dataclass(frozen=True, slots=True)
class Access:
    """A caller's rights at one moment. Look them up afresh for each request."""

    actor: Actor
    scope: Scope
    spaces: tuple[OpenSpace, ...]
    timezone: str = "UTC"  # The member's, in which their questions' dates are read.
    is_approved: bool = False  # A person has agreed to what this agent is writing.
    app_id: UUID | None = None
    end_user: NamedEndUser | None = None

    @property
    def is_newcomers(self) -> bool:
        """Whether it is an end user's who has written nothing, so that their space is not made."""
        return any(each.id == self.actor.end_user_id and not each.version for each in self.spaces)

    def space(self, slug: str) -> OpenSpace:
        for space in self.spaces:
            if space.slug == slug:
                return space
        nearest = get_close_matches(slug, [space.slug for space in self.spaces], n=1)
        hint = f"Did you mean {nearest[0]!r}?" if nearest else "whoami lists your spaces."
        raise NotFound.about("space", f"You have no space named {slug!r}. {hint}")

    def space_by_id(self, space_id: UUID) -> OpenSpace:
        return next(space for space in self.spaces if space.id == space_id)

    def spaces_to_read(self, slug: str | None) -> tuple[OpenSpace, ...]:
        return self.spaces if slug is None else (self.space(slug),)

    def space_to_write(self, slug: str | None) -> OpenSpace:
        if slug is None and all(space.slug != PERSONAL for space in self.spaces):
            raise Invalid.about(
                "space", "This token excludes the personal space, so name one. whoami lists them."
            )
        space = self.space(PERSONAL if slug is None else slug)
        self.require_write(space)
        return space

    def require_write(self, space: OpenSpace) -> None:
        if not space.can_write:
            raise Forbidden(f"You may read the space {space.slug!r}, but not write to it.")

    def clears(self, classification: Any) -> Any:
        """For one level, or for each in an array."""
        return classification <= self.actor.clearance

    def may_read(self, space_id: UUID, classification: int) -> bool:
        return any(space.id == space_id for space in self.spaces) and self.clears(classification)

    def readable(self, via: str = "") -> Q:
        """The same rule as a filter: of notes, or `via="note__"` of rows that point at one."""
        return Q(
            (f"{via}space_id__in", [space.id for space in self.spaces]),
            (f"{via}current__classification__lte", self.actor.clearance),
        )

    def notes(self, *, trashed: bool | None = False) -> QuerySet[Note]:
        """The notes that the caller may read: outside the trash, in it, or (None) either."""
        notes = Note.objects.filter(self.readable())
        return notes if trashed is None else notes.filter(trashed_at__isnull=not trashed)

    def note(self, note_id: UUID, *, trashed: bool | None = False) -> Note:
        try:
            return self.notes(trashed=trashed).select_related("current").get(id=note_id)
        except Note.DoesNotExist:
            raise NotFound.about("note_id", "There is no such note. Try search.") from None

    def revisions(self, note: Note | None = None) -> QuerySet[Revision]:
        """Lowering a note's classification does not open up what it said before."""
        revisions = note.revisions if note else Revision.objects
        return revisions.filter(self.readable("note__"), classification__lte=self.actor.clearance)

    def writable_ids(self) -> list[UUID]:
        return [space.id for space in self.spaces if space.can_write]

    def proposals(self) -> QuerySet[Proposal]:
        """Those that the caller may decide, having the right to read all that they touch."""
        targets = ProposalTarget.objects.filter(proposal=OuterRef("id"))
        return Proposal.objects.filter(
            ~Exists(targets.exclude(self.readable("note__"))),
            space_id__in=[] if self.actor.is_agent else self.writable_ids(),
            classification__lte=self.actor.clearance,
        )

    def narrowed(self, *, clearance: int, space_ids: Container[UUID]) -> Self:
        """Only what other rights, such as those of an earlier call, also allow."""
        return replace(
            self,
            actor=replace(self.actor, clearance=Level(min(clearance, self.actor.clearance))),
            spaces=tuple(space for space in self.spaces if space.id in space_ids),
        )


@dataclass(frozen=True, slots=True)
class WideAccess:
    """A person's rights, widened to every end user of `apps`: too many spaces to list."""

    own: Access
    apps: QuerySet[App]

    def readable(self, via: str = "") -> Q:
        return self.own.readable(via) | Q(
            (f"{via}space__end_user__app__in", self.apps),
            (f"{via}current__classification__lte", self.own.actor.clearance),
        )

    def notes(self, *, trashed: bool) -> QuerySet[Note]:
        return Note.objects.filter(self.readable(), trashed_at__isnull=not trashed)

    def revisions(self) -> QuerySet[Revision]:
        clearance = self.own.actor.clearance
        return Revision.objects.filter(self.readable("note__"), classification__lte=clearance)

    def covering(self, space_ids: Collection[UUID]) -> Access:
        """With the end users' spaces among these few. They share a slug, so go by their IDs."""
        # With a join, SQLite would start from the app and go through all its end users.
        of_an_app = Exists(EndUser.objects.filter(id=OuterRef("id"), app__in=self.apps))
        theirs = Space.objects.filter(of_an_app, id__in=space_ids)
        return replace(self.own, spaces=(*self.own.spaces, *_opened_to_write(theirs)))


def access_for_member(membership: Membership, end_user_id: UUID | None = None) -> Access:
    """With one of their end users, that one's space is `personal`."""
    return access_for_person(replace(Actor.person(membership), end_user_id=end_user_id))


def access_for_person(actor: Actor) -> Access:
    grants = Grant.objects.filter(
        membership__organization=actor.organization_id, membership__user=actor.user_id
    )
    columns = ("space_id", "space__slug", "can_write", "space__version", "space__epoch")
    rows = list(grants.values_list(*columns, "space__review", "membership__user__timezone"))
    spaces = open_spaces((row[:-1] for row in rows), Scope.WRITE)
    access = Access(actor, Scope.WRITE, spaces, rows[0][-1] if rows else "UTC")
    if actor.end_user_id is None:
        return access
    own = end_users_of(actor).filter(id=actor.end_user_id)
    if (row := own.values_list("space__version", "space__epoch").first()) is None:
        raise NotFound("There is no such end user.")
    return for_end_user(access, actor.end_user_id, *row)


def apps_of(actor: Actor) -> QuerySet[App]:
    """Only an app's owner may read its end users' memory. Being an admin is not enough."""
    return App.objects.filter(organization=actor.organization_id, owner=actor.user_id)


def end_users_of(actor: Actor) -> QuerySet[EndUser]:
    return EndUser.objects.filter(app__in=apps_of(actor)).exclude(name="")


def with_own_end_users(person: Access) -> WideAccess:
    """Whoever shows their notes with it records that."""
    return WideAccess(person, apps_of(person.actor))


def end_users_notes(actor: Actor) -> QuerySet[Note]:
    """What the actor may read in all their end users' spaces. Narrow it by an index."""
    return Note.objects.filter(
        Exists(end_users_of(actor).filter(id=OuterRef("space_id"))),
        current__classification__lte=actor.clearance,
    )


def end_users_proposals(actor: Actor) -> QuerySet[Proposal]:
    """What the actor may decide in all their end users' spaces. Narrow it by an index."""
    targets = ProposalTarget.objects.filter(proposal=OuterRef("id"))
    return Proposal.objects.filter(
        Exists(end_users_of(actor).filter(id=OuterRef("space_id"))),
        ~Exists(targets.filter(note__current__classification__gt=actor.clearance)),
        classification__lte=actor.clearance,
    )


def for_end_user(
    access: Access, end_user_id: UUID, version: int | None, epoch: UUID | str | None
) -> Access:
    """With their space as `personal`. Before their first write it has no version or epoch."""
    row = (end_user_id, PERSONAL, True, version or 0, epoch or end_user_id, ReviewMode.OFF)
    spaces = [*open_spaces([row], access.scope), *projects_among(access.spaces)]
    return replace(
        access,
        actor=replace(access.actor, end_user_id=end_user_id),
        spaces=tuple(sorted(spaces, key=attrgetter("slug"))),
    )


def projects_among(spaces: Iterable[OpenSpace]) -> list[OpenSpace]:
    return [space for space in spaces if space.slug != PERSONAL]


def access_to_repair(actor: Actor) -> WideAccess:
    """An admin's right to undo an agent anywhere. It is no right to read: show nothing with it."""
    actor.require_admin_of(actor.organization_id)
    spaces = Space.objects.filter(organization=actor.organization_id, end_user=None)
    access = Access(replace(actor, clearance=max(Level)), Scope.WRITE, _opened_to_write(spaces))
    return WideAccess(access, App.objects.filter(organization=actor.organization_id))


def _opened_to_write(spaces: QuerySet[Space]) -> tuple[OpenSpace, ...]:
    rows = spaces.values_list("id", "slug", Value(True), "version", "epoch", "review")
    return open_spaces(rows, Scope.WRITE)


def open_spaces(grants: Iterable[tuple[Any, ...]], scope: Scope) -> tuple[OpenSpace, ...]:
    return tuple(
        OpenSpace(
            sql.as_uuid(space_id),
            slug,
            can_write and scope is Scope.WRITE,
            version,
            sql.as_uuid(epoch),
            ReviewMode(review),
        )
        for space_id, slug, can_write, version, epoch, review in sorted(grants, key=itemgetter(1))
    )
