"""Splits again the notes whose passages format 1 made, a batch for each organization in turn.

A note's old passages answer until its new ones have their vectors, and one transaction then swaps
them. So nothing is missing meanwhile, and a stop loses no more than the batch at hand.
That format had no flags either, so what agents wrote is looked through on the way.
"""

from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef

from heartwood import background
from heartwood.db.batches import batches
from heartwood.turns import in_turn
from memory.flags import Findings
from memory.index.embedder import Embedder
from memory.index.passages import keep_vectors, passages_for
from memory.index.vectors import BATCH, embed_unsaved
from memory.index.versions import advance
from memory.models import Concern, Note, Passage, Revision, Token
from memory.text.markdown import Role

_Split = tuple[Revision, list[Passage]]


def upgrade_passages(embedder: Embedder) -> Iterator[int]:
    """Yields the number of notes in each batch, and ends when none is left."""
    spaces: dict[UUID, list[UUID]] = defaultdict(list)
    old = Passage.objects.filter(role=Role.UNKNOWN)
    for organization_id, space_id in old.values_list(
        "note__space__organization_id", "note__space_id"
    ).distinct():
        spaces[organization_id].append(space_id)
    return in_turn(_upgrade_spaces(ids, embedder) for ids in spaces.values())


def _upgrade_spaces(space_ids: list[UUID], embedder: Embedder) -> Iterator[int]:
    is_old = Exists(Passage.objects.filter(role=Role.UNKNOWN, note=OuterRef("id")))
    for space_id in space_ids:
        notes = Note.objects.filter(is_old, space_id=space_id).order_by("position")
        done = -1
        while waiting := list(
            notes.filter(position__gt=done).values_list("id", "position")[:BATCH]
        ):
            splits: list[_Split] = []
            for note_id, done in waiting:  # noqa: B007
                splits += _split(note_id, embedder)
                if sum(len(passages) for _, passages in splits) >= BATCH:
                    break
            _swap(space_id, splits, _concerns(splits))
            yield len(splits)


def _split(note_id: UUID, embedder: Embedder) -> list[_Split]:
    """Nothing if the note was erased, or if the process is stopping."""
    revision = Revision.objects.filter(current_of=note_id).first()
    if revision is None:
        return []
    fresh = passages_for(revision)
    keep_vectors(revision, Passage.objects.filter(note_id=note_id).defer("terms"), revision, fresh)
    for some in batches(fresh, BATCH):
        if background.stopping():
            return []
        embed_unsaved(revision, some, embedder)
    return [(revision, fresh)]


def _concerns(splits: list[_Split]) -> dict[Revision, Concern]:
    found = {each: Findings.of(each).concerns for each, _ in splits if each.token_id}
    return {revision: concerns for revision, concerns in found.items() if concerns}


@transaction.atomic
def _swap(space_id: UUID, splits: list[_Split], concerns: dict[Revision, Concern]) -> None:
    """A note that was edited or erased meanwhile is left alone."""
    version = advance(space_id)
    unchanged = Note.objects.filter(current__in=[revision.id for revision, _ in splits])
    ids = set(unchanged.values_list("id", flat=True))
    Passage.objects.filter(note_id__in=ids).delete()
    fresh = [each for revision, passages in splits if revision.note_id in ids for each in passages]
    Passage.objects.bulk_create(fresh, batch_size=2000)
    Note.objects.filter(id__in=ids).update(version=version)
    for revision, flags in concerns.items():
        agent = Token.objects.filter(id=str(revision.token_id)).first()
        Note.objects.filter(current=revision).update(flags=flags, flagged_by=agent)
