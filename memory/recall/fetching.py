"""Reads the ranked notes' text from the database, and chooses the passages of long ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from heartwood.classification import Level
from heartwood.db import sql
from memory.access import Access
from memory.index.corpus import Corpus
from memory.index.table import ABSENT, CLASSES, KINDS, Floats, NoteTable, Rows, id_key
from memory.recall.outcomes import Candidate, Reason, Scored
from memory.text.passages import WHOLE_NOTE_CHARS, Span
from memory.text.words import count_words

WHOLE_NOTE_WORDS = 250
EXCERPT_WORDS = 160
CONTEXT_SHARE = 0.7
WIDEST_KEPT_SPACE = 100
GAP = "\n\n…\n\n"

# By revision, not by note: the text is then the one that was authorized and scored.
_REVISIONS = "SELECT id, number, title, body, personal_data FROM memory_revision WHERE id IN ({})"


class _Stored(NamedTuple):
    number: int
    title: str
    body: str
    personal_data: bool


class _Excerpt(NamedTuple):
    text: str
    # Those that `text` holds, best first.
    passages: tuple[str, ...]
    partial: bool


def fetch(
    access: Access,
    corpus: Corpus,
    ranked: Sequence[Scored],
    *,
    passage_scores: Floats,
    budget_words: int | None,
) -> list[Candidate]:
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
        if len(revision.body) <= WHOLE_NOTE_CHARS:
            excerpt = _Excerpt(revision.body, (revision.body,), partial=False)
        else:
            order = _best_first(passage_scores[corpus.passages_of(row)])
            spans = corpus.spans_of(row)
            excerpt = _excerpt(revision.body, [spans[each] for each in order], budget_words)
        successor = stored.get(successors.get(row, ABSENT))
        candidates.append(
            Candidate(
                **vars(scored),
                note_id=notes.note_id(row),
                revision=revision.number,
                title=revision.title,
                body=revision.body,
                text=excerpt.text,
                snippet=excerpt.passages[0],
                passages=excerpt.passages,
                partial=excerpt.partial,
                is_turn=bool(notes.value("speaker", row)),
                words=count_words(excerpt.text),
                space=slugs[notes.value("space", row)],
                note_class=CLASSES[notes.value("class", row)],
                kind=KINDS[notes.value("kind", row)],
                occurred_at=notes.occurred_at(row),
                classification=Level(notes.value("classification", row)),
                personal_data=revision.personal_data,
                successor_id=notes.note_id(successors[row]) if successor else None,
                successor_title=successor.title if successor else "",
            )
        )
    return candidates


def _read(notes: NoteTable, rows: set[int]) -> dict[int, _Stored]:
    if not rows:
        return {}
    row_of = {notes.value("revision_id", row).hex(): row for row in rows}
    found = sql.run(_REVISIONS.format(", ".join(["%s"] * len(rows))), list(row_of))
    return {row_of[str(id_).replace("-", "")]: _Stored(*rest) for id_, *rest in found}


def _best_first(scores: Floats) -> Rows:
    """A passage beside a good one is its context, and counts nearly as much."""
    padded = np.pad(np.maximum(scores, 0), 1)
    beside = np.maximum(padded[:-2], padded[2:])
    return np.argsort(-np.maximum(scores, CONTEXT_SHARE * beside), kind="stable")


def _excerpt(body: str, best_first: list[Span], budget_words: int | None) -> _Excerpt:
    best_first = [(start, end) for start, end in best_first if end > start]
    snippet = body[slice(*best_first[0])]
    if len(body) < 40 * WHOLE_NOTE_WORDS and count_words(body) <= WHOLE_NOTE_WORDS:
        return _Excerpt(body, _texts(body, best_first), partial=False)

    room = min(EXCERPT_WORDS, budget_words or EXCERPT_WORDS) - count_words(snippet)
    chosen = best_first[:1]
    for start, end in best_first[1:]:
        room -= count_words(body[start:end] + GAP)
        if room < 0:
            break
        chosen.append((start, end))
    merged: list[Span] = []
    for start, end in sorted(chosen):
        between = body[merged[-1][1] : start] if merged else GAP
        adjoins = not between.strip() and len(between) <= WIDEST_KEPT_SPACE
        merged.append((merged.pop()[0] if adjoins else start, end))
    return _Excerpt(GAP.join(_texts(body, merged)), _texts(body, chosen), partial=True)


def _texts(body: str, spans: list[Span]) -> tuple[str, ...]:
    return tuple(body[start:end] for start, end in spans)
