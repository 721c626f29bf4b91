"""Sets a scene quickly. Notes take the real write path, but all get one vector."""

import random

from django.db import transaction

from heartwood.db.batches import batches
from memory.authentication import authenticate
from memory.index.embedder import current_embedder
from memory.models import Passage
from memory.notes.drafts import Draft, create_notes

_WORDS = "restart the queue worker after each deploy and check its log for slow jobs or errors"


def prose(chars: int, seed: int = 0) -> str:
    chance, words = random.Random(seed), _WORDS.split()
    sentences = (" ".join(chance.choices(words, k=12)) + "." for _ in range(chars // 40 + 1))
    return " ".join(sentences)[:chars]


def fill(token: str, space: str, bodies: list[str]) -> list[str]:
    """Return the notes' IDs."""
    access, embedder, ids = authenticate(f"Bearer {token}"), current_embedder(), []
    assert embedder is not None
    vector = embedder.embed_passage(_WORDS).tobytes()
    for some in batches(bodies, 1 if len(bodies[0]) > 10_000 else 500):
        with transaction.atomic():
            written = create_notes(access=access, drafts=[Draft(body=b, space=space) for b in some])
            ids += (fresh := [str(each.note_id) for each in written])
            Passage.objects.filter(note_id__in=fresh).update(model=embedder.id, vector=vector)
    return ids
