"""Reads the ranked notes' text from the database."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from heartwood.classification import Level
from heartwood.db import sql
from memory.access import Access
from memory.index.corpus import Corpus
from memory.index.postings import ABSENT
from memory.index.table import CLASSES, KINDS, Floats, NoteTable, id_key
from memory.models import Concern
from memory.recall.outcomes import Candidate, Reason, Scored, Writer
from memory.recall.sources import OPENING_CHARS, source_of
from memory.text.markdown import Role
from memory.text.passages import WHOLE_NOTE_CHARS
from memory.text.properties import excerpt, property_lines, with_properties
from memory.text.words import count_words

PASSAGES_KEPT = 2

# By revision, not by note: the text is then the one that was authorized and scored.
_REVISIONS = f"""
    SELECT r.id, r.number, r.title, substr(r.body, 1, {OPENING_CHARS}), r.personal_data,
           u.username, r.agent_name, r.source, n.flags, r.properties, r.subject, r.protected
    FROM memory_revision r
    JOIN memory_note n ON n.id = r.note_id
    JOIN heartwood_user u ON u.id = r.author_id
    WHERE r.id IN ({{}})
"""


class _Stored(NamedTuple):
    number: int
    title: str
    opening: str
    personal_data: bool
    username: str
    agent_name: str
    origin: str
    flags: int
    properties: str
    subject: str
    protected: bool


def fetch(
    access: Access,
    corpus: Corpus,
    ranked: Sequence[Scored],
    *,
    passage_scores: Floats,
    terms: Collection[str] = (),
) -> list[Candidate]:
    """`terms` are the query's keywords, which choose the properties that come with a text."""
    notes = corpus.notes
    successors = {
        each.row: row
        for each in ranked
        if each.reason is Reason.SUPERSEDED and (row := notes.successor_of(each.row)) is not None
    }
    stored = _read(notes, {each.row for each in ranked} | set(successors.values()))
    slugs = {id_key(space.id): space.slug for space in access.spaces}

    candidates = []
    for scored in ranked:
        row = scored.row
        if (revision := stored.get(row)) is None:
            continue  # Erased a moment ago.
        source, passages, properties = None, [revision.opening], ""
        is_long = len(revision.opening) > WHOLE_NOTE_CHARS
        if is_long or revision.properties:
            spans, shapes = corpus.layout_of(row)
            scores = passage_scores[corpus.passages_of(row)]
            of_body = shapes[:, 0] != Role.PROPERTIES
            says_most = not of_body[scores.argmax()] or revision.opening == revision.title
            properties = excerpt(property_lines(revision.properties), terms, filled=says_most)
        if is_long:
            spans, shapes, scores = spans[of_body], shapes[of_body], scores[of_body]
            source = source_of(
                notes.revision_id(row), revision.opening, spans=spans, shapes=shapes, scores=scores
            )
            if source is None:
                continue
            passages = list(map(source.labelled, source.best[:PASSAGES_KEPT]))
        passages[0] = with_properties(passages[0], properties, title=revision.title)
        successor = stored.get(successors.get(row, ABSENT))
        candidates.append(
            Candidate(
                **vars(scored),
                note_id=notes.note_id(row),
                revision=revision.number,
                title=revision.title,
                opening=revision.opening,
                text=passages[0],
                snippet=passages[0],
                passages=tuple(passages),
                properties=properties,
                source=source,
                partial=source is not None,
                is_turn=bool(notes.value("speaker", row)),
                words=count_words(passages[0]),
                space=slugs[notes.value("space", row)],
                note_class=CLASSES[notes.value("class", row)],
                kind=KINDS[notes.value("kind", row)],
                occurred_at=notes.occurred_at(row),
                classification=Level(notes.value("classification", row)),
                personal_data=revision.personal_data,
                successor_id=notes.note_id(successors[row]) if successor else None,
                successor_title=successor.title if successor else "",
                written_by=Writer(revision.username, revision.agent_name or None),
                subject=revision.subject,
                protected=revision.protected,
                origin=revision.origin,
                flags=Concern(revision.flags).names if revision.flags else (),
            )
        )
    return candidates


def _read(notes: NoteTable, rows: set[int]) -> dict[int, _Stored]:
    if not rows:
        return {}
    row_of = {notes.value("revision_id", row).hex(): row for row in rows}
    found = sql.run(_REVISIONS.format(", ".join(["%s"] * len(rows))), list(row_of))
    return {row_of[str(id_).replace("-", "")]: _Stored(*rest) for id_, *rest in found}
