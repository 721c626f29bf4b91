"""What other tables remember about the notes, the subject or the member being erased."""

from collections.abc import Collection
from uuid import UUID

from audit.retrieval.erasure import Forgotten, forget
from heartwood.actor import Actor
from heartwood.db.batches import batches
from judge.calls import outbox
from memory.erasure.targets import Target
from memory.models import DeliveryIndex, Explanation, NeededNote, Pin, RecallCheck, Upload
from memory.recall.explanations import explanations_naming
from memory.text.mentions import Mentions, mentions_of


class Traces:
    def __init__(self, actor: Actor, target: Target, note_ids: set[UUID]) -> None:
        self._organization_id = actor.organization_id
        self._target = target
        self._note_ids = note_ids
        self._mentions = mentions_of(target.subject) if target.subject else None
        # A member's erasure of a subject does not reach into what other members asked.
        self._owner_id = target.user_id if actor.is_admin else actor.user_id
        self._is_end_users = actor.end_user_id is not None and target.selector == "note"
        self._scope = {"organization_id": actor.organization_id} | (
            {"owner_id": self._owner_id} if self._owner_id else {}
        )

    def count(self) -> dict[str, int]:
        """An admin's counts leave out what only names the subject.

        Otherwise trying one subject after another would spell out a colleague's query.
        """
        mentions = self._mentions if self._owner_id else None
        forgotten = self._forget(mentions, dry_run=True)
        return _counts(forgotten, self._explanations(forgotten), self._checks(mentions))

    def delete(self) -> dict[str, int]:
        """Returns what `count` did. Call this before the notes go and the chain is locked."""
        partial_counts = self.count() if self._mentions and not self._owner_id else None
        forgotten = self._forget(self._mentions, dry_run=False)
        explanations, checks = self._explanations(forgotten), self._checks(self._mentions)
        for batch in batches(explanations):
            Explanation.objects.filter(id__in=batch).delete()
        for batch in batches(checks):
            RecallCheck.objects.filter(id__in=batch).delete()
        self._clear_pins()
        self._delete_uploads()
        # Deliveries go with their notes. This keeps the indexer from adding one meanwhile.
        DeliveryIndex.lock(self._organization_id)
        outbox.wipe(
            organization_id=self._organization_id,
            note_ids=self._note_ids,
            user_id=self._owner_id,
            mentions=None if self._owner_id else self._mentions,
        )
        return partial_counts or _counts(forgotten, explanations, checks)

    def _forget(self, mentions: Mentions | None, *, dry_run: bool) -> Forgotten:
        return forget(
            organization_id=self._organization_id,
            note_ids=self._note_ids,
            mentions=mentions,
            everything=self._target.selector == "user",
            # An app's former owner has lines about its end users' notes too.
            owner_id=None if self._is_end_users else self._owner_id,
            dry_run=dry_run,
        )

    def _explanations(self, forgotten: Forgotten) -> set[UUID]:
        in_scope = Explanation.objects.filter(**self._scope).values_list("id", flat=True)
        if self._target.selector == "user":
            return set(in_scope)
        found = explanations_naming(organization_id=self._organization_id, note_ids=self._note_ids)
        return found.union(*(in_scope.filter(id__in=ids) for ids in batches(forgotten.call_ids)))

    def _checks(self, mentions: Mentions | None) -> set[UUID]:
        in_scope = RecallCheck.objects.filter(**self._scope)
        if self._target.selector == "user":
            return set(in_scope.values_list("id", flat=True))
        needs = NeededNote.objects.filter(recall_check__in=in_scope)
        found = {
            check_id
            for check_id, note_id in needs.values_list("recall_check_id", "note_id")
            if note_id in self._note_ids
        }
        erased = set(map(str, self._note_ids))
        runs = in_scope.values_list("id", "met_note_ids")
        found |= {check_id for check_id, met in runs if not erased.isdisjoint(met)}
        if mentions:
            texts = in_scope.values_list("id", "query", "category", "tags")
            found |= {check_id for check_id, *text in texts if any(map(mentions, text))}
        return found

    def _delete_uploads(self) -> None:
        """Any upload that waits may hold what is erased, and its owner still has the files."""
        uploads = Upload.objects.filter(membership__organization=self._organization_id)
        (uploads.filter(membership__user=self._owner_id) if self._owner_id else uploads).delete()

    def _clear_pins(self) -> None:
        if self._target.takes_whole_spaces:
            # A personal space can pin a project's notes, and names its sets in its own words.
            Pin.objects.filter(space__in=self._target.spaces).delete()
        elif self._mentions:
            pins = Pin.objects.filter(space__organization_id=self._organization_id)
            if self._owner_id:
                pins = pins.filter(space__owner_id=self._owner_id)
            names = pins.values_list("set_name", flat=True).distinct()
            pins.filter(set_name__in=list(filter(self._mentions, names))).update(set_name="")


def _counts(
    forgotten: Forgotten, explanations: Collection[UUID], checks: Collection[UUID]
) -> dict[str, int]:
    return {
        "retrieval_lines": len(forgotten.call_ids),
        "blind_spots": forgotten.blind_spots,
        "explanations": len(explanations),
        "checks": len(checks),
    }
