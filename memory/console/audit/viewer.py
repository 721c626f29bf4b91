"""Whose audit is being looked at, and the titles and end users that they may see today."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from uuid import UUID

from django.conf import settings
from django.db.models import F, Q
from django.urls import reverse

from audit.models.retrieval import Hit
from audit.retrieval.retention import retention_days
from audit.retrieval.trails import trails_of
from heartwood.actor import Actor
from heartwood.console.requests import ConsoleRequest
from memory.access import Access, access_for_member, end_users_of, with_own_end_users
from memory.notes.end_user_titles import record_titles_shown

# No trail has this ID, so a member without one sees every panel empty.
NO_TRAIL = 0


class Viewer:
    def __init__(self, request: ConsoleRequest) -> None:
        self.request = request

    @cached_property
    def trail_id(self) -> int:
        if not settings.RETRIEVAL_AUDIT:
            return NO_TRAIL
        return next(iter(trails_of(self.request.actor).values_list("id", flat=True)), NO_TRAIL)

    @cached_property
    def retention_days(self) -> int:
        return retention_days(self.request.organization.id)

    @cached_property
    def access(self) -> Access:
        return access_for_member(self.request.membership)


def url_of(page_name: str, object_id: UUID) -> str:
    """Like `reverse`, which is too slow to call for each of a page's hundred links."""
    before, _, after = _url_around_id(page_name)
    return f"{before}{object_id}{after}"


@cache
def _url_around_id(page_name: str) -> tuple[str, str, str]:
    stand_in = UUID(int=0)
    return reverse(f"admin:{page_name}", args=[stand_in]).partition(str(stand_in))


@dataclass(frozen=True)
class EndUserLink:
    id: UUID
    name: str
    app: str

    @property
    def url(self) -> str:
        return url_of("end_user", self.id)


def end_users_named(actor: Actor, ids: Iterable[UUID | None]) -> dict[UUID | None, EndUserLink]:
    """One who is erased, or whose app was handed to someone else, is simply absent."""
    found = end_users_of(actor).filter(id__in=set(filter(None, ids)))
    return {row[0]: EndUserLink(*row) for row in found.values_list("id", "name", "app__name")}


@dataclass(frozen=True)
class NoteLink:
    id: UUID
    title: str
    can_edit: bool
    end_user_id: UUID | None

    @property
    def url(self) -> str:
        return url_of("note", self.id)


class Titles:
    """Looks notes up in one query. One that is forbidden, trashed or erased is simply absent.

    Call `record` before sending what was made with it.
    """

    def __init__(self, access: Access, hits: Iterable[Hit], note_ids: Iterable[UUID] = ()) -> None:
        hits = list(hits)
        numbers = {hit["revision"] for hit in hits}
        successor_ids = {hit["successor_id"] for hit in hits if "successor_id" in hit}
        revisions = (
            with_own_end_users(access)
            .revisions()
            .filter(
                Q(id=F("note__current")) | Q(number__in=numbers),
                note__trashed_at=None,
                note_id__in={*(hit["note_id"] for hit in hits), *successor_ids, *note_ids},
            )
        )
        self._current: dict[str, NoteLink] = {}
        self._earlier: dict[tuple[str, int], NoteLink] = {}
        self._actor, writable = access.actor, access.writable_ids()
        self._shown: dict[UUID, UUID] = {}
        columns = ("number", "note_id", "title", "note__space_id", "note__space__end_user_id")
        for number, note_id, title, space_id, end_user_id in sorted(
            revisions.values_list(*columns)
        ):
            link = NoteLink(note_id, title, space_id in writable, end_user_id)
            self._current[str(note_id)] = self._earlier[str(note_id), number] = link

    def now(self, note_id: UUID | str) -> NoteLink | None:
        link = self._current.get(str(note_id))
        if link and link.end_user_id:
            self._shown[link.id] = link.end_user_id
        return link

    def may_show(self, hit: Hit) -> bool:
        """Even the word "superseded" would hint at a successor that may no longer be read."""
        return {hit["note_id"], hit.get("successor_id", hit["note_id"])} <= self._current.keys()

    def then(self, hit: Hit) -> NoteLink | None:
        """Under the title that the agent saw, if that revision may be read too."""
        if not self.may_show(hit):
            return None
        current = self.now(hit["note_id"])
        return self._earlier.get((hit["note_id"], hit["revision"]), current)

    def record(self) -> None:
        """To be shown the title of an end user's note is a read of their memory."""
        record_titles_shown(actor=self._actor, shown=self._shown)
