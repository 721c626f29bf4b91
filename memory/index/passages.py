"""Makes a revision's passages, which are searchable by keyword as soon as they are stored."""

import re
from collections.abc import Sequence

import numpy as np

from memory.models import Passage, Revision
from memory.text import passages
from memory.text.bodies import title_from
from memory.text.keywords import note_terms, term_key

_QUESTION = re.compile(r"\?(?!\w)|？")


def passage_text(title: str, body: str, start: int, end: int) -> str:
    """What is indexed. A title that says more than the body's opening goes with the first."""
    has_own_title = start == 0 and title != title_from(body)
    return f"{title}\n{body[start:end]}" if has_own_title else body[start:end]


def passages_for(revision: Revision, *, replacing: Revision | None = None) -> list[Passage]:
    """Unsaved passages. Those whose text is unchanged keep their vectors."""
    known = _embedded_texts(replacing) if replacing else {}
    made: list[Passage] = []
    for start, end in passages.split(revision.body):
        text = passage_text(revision.title, revision.body, start, end)
        labels = [] if made else [revision.category, *revision.tags]
        terms = note_terms(" ".join([text, *labels]))
        model, vector = known.get(text, ("", b""))
        made.append(
            Passage(
                note_id=revision.note_id,
                start=start,
                end=end,
                terms=np.array([term_key(term) for term in terms], dtype="<i8").tobytes(),
                asks=bool(_QUESTION.search(text)),
                model=model,
                vector=vector,
            )
        )
    return made


def keep_vectors(
    earlier: Revision, embedded: Sequence[Passage], revision: Revision, fresh: Sequence[Passage]
) -> None:
    """For a write that is prepared again under its lock, where the model must not run."""
    if (earlier.title, earlier.body) == (revision.title, revision.body):
        for source, passage in zip(embedded, fresh, strict=False):
            passage.model, passage.vector = source.model, source.vector


def _embedded_texts(revision: Revision) -> dict[str, tuple[str, bytes]]:
    embedded = Passage.objects.filter(note_id=revision.note_id).exclude(model="")
    return {
        passage_text(revision.title, revision.body, each.start, each.end): (
            each.model,
            bytes(each.vector),
        )
        for each in embedded.defer("terms")
    }
