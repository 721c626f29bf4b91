"""Remembering one fact. The same fact, remembered again, stays one note."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from memory.access import Access
from memory.accounts.end_users import make_room
from memory.index.passages import keep_vectors
from memory.index.table import id_key
from memory.index.vectors import embed_if_short, embed_rest
from memory.index.versions import advance
from memory.models import Kind, Note, NoteClass, Revision
from memory.notes.changes import Change, prepare_change, store_change
from memory.notes.drafts import Draft, PreparedDraft, prepare_draft, store_under_lock
from memory.notes.idempotency import earlier_result
from memory.notes.labels import Labels, labels_of, readable_among
from memory.notes.oversight import is_guarded
from memory.notes.supersession import indexed_notes, under_lock

# A fact that is said again after this long is confirmed anew, and its age starts again.
SAME_OCCASION = timedelta(days=1)


def remember(*, access: Access, draft: Draft) -> Revision:
    prepared = prepare_draft(access, replace(draft, note_class=NoteClass.MEMORY), timezone.now())
    embed_if_short(prepared.revision, prepared.passages)
    indexed_notes(access, prepared.space_id)
    with transaction.atomic():
        make_room(access)
        version = advance(prepared.space_id)
        access = under_lock(access, prepared.space_id, version)
        if earlier := earlier_result(access.actor, draft.idempotency_key):
            return earlier
        if twin := _current_twin(access, prepared):
            twin.version = version
            revision = _repeat(access, twin, prepared)
        else:
            (revision,) = store_under_lock(access, [prepared], {prepared.space_id: version})
    embed_rest(revision.note_id, None if twin else prepared.passages)
    return revision


def _repeat(access: Access, twin: Note, prepared: PreparedDraft) -> Revision:
    draft, new = prepared.draft, prepared.revision
    labels = _combined(access, labels_of(twin.current), draft.labels)
    recurs = labels["kind"] is Kind.EPISODIC
    is_new_occasion = new.occurred_at - twin.current.occurred_at >= SAME_OCCASION
    # A successor would be the agent's own, so repeating a guarded fact must not make one.
    if not is_new_occasion or (not recurs and is_guarded(access, twin)):
        change = Change(labels=labels, idempotency_key=draft.idempotency_key)
        return store_change(access, twin, prepare_change(access, twin, change))
    # A successor, so that `as_of` still finds the first. An event that recurs retires nothing.
    labels["supersedes"] = [*([] if recurs else [twin.id]), *prepared.retires]
    labels["occurred_at"] = new.occurred_at
    labels["protected"] = False
    successor = prepare_draft(access, replace(draft, labels=labels), new.created_at)
    if _only_confirms(successor.revision, twin.current):
        successor = replace(successor, retires=prepared.retires)
    keep_vectors(new, prepared.passages, successor.revision, successor.passages)
    return store_under_lock(access, [successor], {twin.space_id: twin.version})[0]


def _only_confirms(new: Revision, old: Revision) -> bool:
    """Then it takes nothing from whoever wrote the old one, and earns no flag for that."""
    own: Labels = {"occurred_at": new.occurred_at, "supersedes": []}
    return labels_of(new) | own == labels_of(old) | own


def _current_twin(access: Access, prepared: PreparedDraft) -> Note | None:
    """A memory in the same words about the same subject, which recall would still return."""
    new = prepared.revision
    in_space = access.notes().filter(space_id=prepared.space_id)
    twins = in_space.filter(
        Q(current__expires_at=None) | Q(current__expires_at__gt=new.created_at),
        note_class=NoteClass.MEMORY,
        current__fingerprint=new.fingerprint,
        current__subject=new.subject,
        current__thread=new.thread,
    ).exclude(id__in=new.supersedes)
    if "occurred_at" in prepared.draft.labels:
        # The same words about another moment are another event.
        twins = twins.filter(current__occurred_at=new.occurred_at)
    if not (ids := list(twins.values_list("id", flat=True))):
        return None
    notes = indexed_notes(access, prepared.space_id)
    is_twin = np.isin(notes["key"], list(map(id_key, ids)))
    rows = np.flatnonzero(is_twin & ~notes.superseded_now(new.created_at))
    for row in rows[np.argsort(-notes["position"][rows])].tolist():
        twin = in_space.filter(id=notes.note_id(row)).select_related("current").first()
        if twin and twin.current.body.split() == new.body.split():
            return twin
    return None


def _combined(access: Access, kept: Labels, given: Labels) -> Labels:
    """Saying a fact again adds to its labels. It never relaxes its protection."""
    combined = kept | given
    # Said again without an expiry, a fact must not lapse with the first saying.
    combined["expires_at"] = given.get("expires_at")
    combined["classification"] = max(kept["classification"], combined["classification"])
    combined["personal_data"] |= kept["personal_data"]
    combined["source"] = kept["source"] or combined["source"]
    combined["tags"] = [*kept["tags"], *given.get("tags", [])]
    combined["supersedes"] = [
        *readable_among(access, kept["supersedes"]),
        *given.get("supersedes", []),
    ]
    return combined
