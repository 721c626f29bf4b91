"""What is to be erased, and whether the actor may erase it."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.db.models import Q, QuerySet

from heartwood.actor import Actor, ActorKind
from heartwood.errors import Forbidden, Invalid, NotFound
from heartwood.models import User
from heartwood.unicode import normalized
from memory.access import access_for_person
from memory.models import IS_PROJECT, PERSONAL, Note, Proposal, ProposalTarget, Revision, Space
from memory.text.bodies import unstorable

Selector = Literal["note", "subject", "space", "user"]


@dataclass(frozen=True, kw_only=True)
class Target:
    """The notes in `spaces` that match. With no `note_ids` or `subject`, that is all of them."""

    selector: Selector
    spaces: QuerySet[Space]
    note_ids: frozenset[UUID] = frozenset()
    subject: str = ""
    user_id: UUID | None = None

    @property
    def takes_whole_spaces(self) -> bool:
        return self.selector in ("space", "user")

    def notes(self) -> QuerySet[Note]:
        """In or out of the trash."""
        notes = Note.objects.filter(space__in=self.spaces)
        if self.selector == "note":
            return notes.filter(id__in=self.note_ids)
        if self.selector == "subject":
            revisions = Revision.objects.filter(note__in=notes)  # Any revision counts.
            return notes.filter(id__in=revisions.filter(self._about(revisions)).values("note_id"))
        return notes

    def proposals(self) -> QuerySet[Proposal]:
        """Those that match as a note would, and those that concern one of the notes."""
        proposals = Proposal.objects.filter(space__in=self.spaces)
        if self.selector == "space":
            return proposals
        if self.selector == "user":
            organizations = self.spaces.values("organization_id")
            return Proposal.objects.filter(
                token__organization_id__in=organizations, token__owner_id=str(self.user_id)
            )
        note_ids = self.notes().values("id")
        targets = ProposalTarget.objects.filter(note_id__in=note_ids)
        concerned = Q(note_id__in=note_ids) | Q(id__in=targets.values("proposal_id"))
        return proposals.filter(concerned | self._about(proposals) if self.subject else concerned)

    def _about(self, rows: QuerySet[Revision] | QuerySet[Proposal]) -> Q:
        """The two databases fold case differently, so Python compares."""
        subjects = rows.values_list("subject", flat=True).distinct()
        wanted = _canonical(self.subject)
        return Q(subject__in=[each for each in subjects if _canonical(each) == wanted])


def find_target(*, actor: Actor, selector: Selector, value: str) -> Target:
    """An admin may erase anywhere in the organization, and a member in their personal space."""
    if actor.kind not in (ActorKind.PERSON, ActorKind.OPERATOR):
        raise Forbidden("Only a person may erase. An agent can move a note to the trash.")
    if not (value := value.strip()):
        raise Invalid.about(selector, f"Name the {selector} to erase. This cannot be empty.")
    if problem := unstorable(value):
        raise Invalid.about(selector, problem)

    spaces = Space.objects.filter(organization_id=actor.organization_id)
    if not actor.is_admin:
        spaces = spaces.filter(id=access_for_person(actor).space(PERSONAL).id)
    match selector:
        case "note":
            return _note(actor, spaces, value)
        case "subject":
            return Target(selector="subject", spaces=spaces, subject=value)
        case "space":
            actor.require_admin_of(actor.organization_id)
            return _space(spaces, value.lower())
        case "user":
            return _user(spaces, value)


def _note(actor: Actor, spaces: QuerySet[Space], value: str) -> Target:
    """One ID, or several with spaces between them."""
    try:
        note_ids = frozenset(map(UUID, value.split()))
    except ValueError:
        raise Invalid.about("note", "That is not a note's ID.") from None
    # One by one, or SQLite would walk through the spaces of all the organization's end users.
    holding = set(Note.objects.filter(id__in=note_ids).values_list("space_id", flat=True))
    allowed = [space_id for space_id in holding if spaces.filter(id=space_id).exists()]
    target = Target(selector="note", spaces=Space.objects.filter(id__in=allowed), note_ids=note_ids)
    notes = target.notes()
    if not actor.is_admin:
        notes = notes.filter(access_for_person(actor).readable())
    if notes.count() < len(target.note_ids):
        raise NotFound.about("note", "There is no note with this ID that you may erase.")
    return target


def _space(spaces: QuerySet[Space], slug: str) -> Target:
    if slug == PERSONAL:
        raise Invalid.about("space", "Each member has a personal space. Erase by user instead.")
    if not (spaces := spaces.filter(IS_PROJECT, slug=slug)).exists():
        raise NotFound.about("space", f"There is no space {slug!r}.")
    return Target(selector="space", spaces=spaces)


def _user(spaces: QuerySet[Space], username: str) -> Target:
    """Found by their personal space, which outlasts their membership."""
    personal = spaces.filter(owner__in=User.objects.filter(username__iexact=username))
    if (user_id := personal.values_list("owner_id", flat=True).first()) is None:
        raise NotFound.about("user", f"There is no member {username!r} whose data you may erase.")
    return Target(selector="user", spaces=personal, user_id=user_id)


def _canonical(subject: str) -> str:
    """Accents stay, as they may be all that tells two people apart."""
    return " ".join(normalized("NFKC", subject).casefold().split())
