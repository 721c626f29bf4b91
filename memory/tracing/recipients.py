"""Who received a note. The index finds the chain's rows, and the rows say who and when."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any
from uuid import UUID

from django.db.models import Count, Max, Min, Q, QuerySet

from audit.chain.hashed_rows import HashedRow, hashed_rows
from audit.chain.inclusion import standing_of
from audit.events import GAP_ACCEPTED
from audit.models import Entry
from heartwood import background
from heartwood.actor import Actor
from heartwood.models import User
from memory.access import Access
from memory.models import UNRECORDED, Delivery, Note, Token
from memory.tracing.indexing import MALFORMED, Given, chain_size, given_in, index_of, index_steps

STEPS_A_PAGE = 8


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """What a list of recipients may lack. Reads from `behind_since` on are not in it yet."""

    is_behind: bool
    behind_since: datetime | None
    has_damage: bool
    gap_accepted_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class Recipient:
    """An agent, with the first and the last row in which it got something.

    With an `app`, it got that for one or more of the app's end users.
    """

    token_id: UUID
    agent: str
    owner: str
    app: str
    first: HashedRow
    last: HashedRow


# An entry of the index, with whom it names. That is None if the chain does not bear it out.
Checked = tuple[dict[str, Any], Recipient | None]


def catch_up(organization_id: UUID, *, steps: int | None = STEPS_A_PAGE) -> Coverage:
    end = chain_size(organization_id)
    for _ in islice(index_steps(organization_id), steps):
        pass
    index = index_of(organization_id)
    if is_behind := index.size < end:
        background.wake("memory.index_deliveries")
    entries = Entry.objects.filter(log_id=organization_id)
    return Coverage(
        is_behind=is_behind,
        behind_since=_time_of(organization_id, entries.filter(seq=index.size)),
        has_damage=index.damaged_rows > 0,
        gap_accepted_at=_time_of(organization_id, entries.filter(event=GAP_ACCEPTED.name)),
    )


def visible_deliveries(actor: Actor) -> QuerySet[Delivery]:
    """Of any note. Narrow them to notes that the actor may know of."""
    return Delivery.objects.filter(Q() if actor.is_admin else Q(user_id=actor.user_id))


def deliveries_of(access: Access, note: Note) -> QuerySet[Delivery, Any]:
    """The newest revision first, and in it the latest reader."""
    readable = Q(revision__in=access.revisions(note).values("number")) | Q(revision=UNRECORDED)
    # Only its app's tokens get an end user's note, and the app may have had another owner.
    is_end_users = note.space_id == access.actor.end_user_id
    visible = Delivery.objects.all() if is_end_users else visible_deliveries(access.actor)
    deliveries = visible.filter(readable, note=note)
    return deliveries.order_by("-revision", "-with_text", "-last_seq").values()


def by_agent(deliveries: QuerySet[Delivery]) -> QuerySet[Delivery, dict[str, Any]]:
    """One entry for each agent, the latest reader first."""
    return (
        deliveries.values("token_id", "user_id")
        .annotate(
            notes=Count("note", distinct=True),
            notes_with_text=Count("note", distinct=True, filter=Q(with_text=True)),
            first_seq=Min("first_seq"),
            last_seq=Max("last_seq"),
        )
        .order_by("-last_seq")
    )


def check_against_chain(organization_id: UUID, entries: Sequence[dict[str, Any]]) -> list[Checked]:
    """An entry holds if its first and last rows verify, and say all that it says."""
    seqs = {entry[end] for entry in entries for end in ("first_seq", "last_seq")}
    rows = hashed_rows(organization_id, Entry.objects.filter(log_id=organization_id, seq__in=seqs))
    standings = standing_of(rows)
    verified = {row.seq: row for row in rows if standings[row.seq].verifies}
    owners = User.objects.filter(id__in={entry["user_id"] for entry in entries})
    usernames = dict(owners.values_list("id", "username"))
    tokens = Token.objects.filter(id__in={entry["token_id"] for entry in entries})
    apps = dict(tokens.filter(app__organization=organization_id).values_list("id", "app__name"))

    def recipient(entry: dict[str, Any]) -> Recipient | None:
        first, last = verified.get(entry["first_seq"]), verified.get(entry["last_seq"])
        if not (first and last and _says(first, entry) and _says(last, entry)):
            return None
        return Recipient(
            token_id=entry["token_id"],
            agent=str(last.actor.get("agent")),
            owner=usernames.get(entry["user_id"], "a former user"),
            app=apps.get(entry["token_id"], ""),
            first=first,
            last=last,
        )

    return [(entry, recipient(entry)) for entry in entries]


def _says(row: HashedRow, entry: dict[str, Any]) -> bool:
    claimed = {name: entry[name] for name in Given._fields if name in entry}
    with suppress(*MALFORMED):
        return any(claimed.items() <= each._asdict().items() for each in given_in(row))
    return False


def _time_of(log_id: UUID, entries: QuerySet[Entry]) -> datetime | None:
    return next((row.time for row in hashed_rows(log_id, entries.order_by("-seq")[:1])), None)
