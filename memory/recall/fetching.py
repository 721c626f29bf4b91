"""Reads the ranked notes' text from the database, and chooses the passages of long ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heartwood.classification import Level
from memory.access import Access
from memory.index.corpus import Corpus
from memory.index.table import ABSENT, Floats
from memory.models import Revision
from memory.recall.outcomes import Candidate, Reason, Scored
from memory.text.passages import WHOLE_NOTE_CHARS, Span
from memory.text.words import count_words

WHOLE_NOTE_WORDS = 250
EXCERPT_WORDS = 160
GAP = "\n\n…\n\n"

_COLUMNS = (
    "id",
    "note_id",
    "number",
    "title",
    "body",
    "kind",
    "occurred_at",
    "classification",
    "personal_data",
    "note__note_class",
    "note__space_id",
)


@dataclass(frozen=True)
class _Excerpt:
    text: str
    snippet: str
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
    rows = {each.row for each in ranked} | set(successors.values())
    revision_ids = {row: notes.revision_id(row) for row in rows}
    # By revision, not by note: the text is then the one that was authorized and scored.
    found = Revision.objects.filter(id__in=revision_ids.values()).values(*_COLUMNS)
    by_id = {revision["id"]: revision for revision in found}
    revisions = {row: by_id[id_] for row, id_ in revision_ids.items() if id_ in by_id}

    candidates = []
    for scored in ranked:
        if (revision := revisions.get(scored.row)) is None:
            continue  # Erased a moment ago.
        body = revision["body"]
        if len(body) <= WHOLE_NOTE_CHARS:
            excerpt = _Excerpt(body, body, partial=False)
        else:
            order = np.argsort(-passage_scores[corpus.passages_of(scored.row)], kind="stable")
            spans = corpus.spans_of(scored.row)
            excerpt = _excerpt(body, [spans[each] for each in order], budget_words)
        successor = revisions.get(successors.get(scored.row, ABSENT))
        candidates.append(
            Candidate(
                **vars(scored),
                note_id=revision["note_id"],
                revision=revision["number"],
                title=revision["title"],
                text=excerpt.text,
                body=body,
                snippet=excerpt.snippet,
                partial=excerpt.partial,
                words=count_words(excerpt.text),
                space=access.space_by_id(revision["note__space_id"]).slug,
                note_class=revision["note__note_class"],
                kind=revision["kind"],
                occurred_at=revision["occurred_at"],
                classification=Level(revision["classification"]),
                personal_data=revision["personal_data"],
                successor_id=successor["note_id"] if successor else None,
                successor_title=successor["title"] if successor else "",
            )
        )
    return candidates


def _excerpt(body: str, best_first: list[Span], budget_words: int | None) -> _Excerpt:
    best_first = [(start, end) for start, end in best_first if end > start]
    snippet = body[slice(*best_first[0])]
    if len(body) < 40 * WHOLE_NOTE_WORDS and count_words(body) <= WHOLE_NOTE_WORDS:
        return _Excerpt(body, snippet, partial=False)

    room = min(EXCERPT_WORDS, budget_words or EXCERPT_WORDS) - count_words(snippet)
    chosen = best_first[:1]
    for start, end in best_first[1:]:
        room -= count_words(body[start:end] + GAP)
        if room < 0:
            break
        chosen.append((start, end))
    merged: list[Span] = []
    for start, end in sorted(chosen):
        adjoins = merged and not body[merged[-1][1] : start].strip()
        merged.append((merged.pop()[0] if adjoins else start, end))
    return _Excerpt(GAP.join(body[start:end] for start, end in merged), snippet, partial=True)
