"""What a write's reply says besides the note's ID. None of it can fail the write."""

import logging
from collections.abc import Sequence

from rest_framework import serializers

from memory.access import Access
from memory.index.embedder import KEYWORDS_ONLY, current_embedder
from memory.index.vectors import is_still_embedding
from memory.models import Revision
from memory.notes.revisions import secrets_in
from memory.notes.similar import Similar, nearest_memories
from memory.tools.results import WriteResult, Written, stored

logger = logging.getLogger(__name__)

NOTES_NAMED = 10
SIMILAR_TEXT_CHARS = 500
STILL_EMBEDDING = "This note is very long. Its end is found only by keyword until it is embedded."
NOT_COMPARED = "The fact was stored, but could not be compared with earlier memories."


class SimilarMemory(Written):
    title = serializers.CharField()
    text = serializers.CharField(help_text=f"Its first {SIMILAR_TEXT_CHARS} characters.")
    occurred_at = serializers.DateTimeField()
    similarity = serializers.FloatField(help_text="Up to 1, for the same meaning.")


class RememberResult(WriteResult):
    similar = SimilarMemory(
        many=True, help_text="Current memories very like this one. Supersede any that it replaces."
    )
    related = SimilarMemory(
        many=True,
        help_text="The nearest other current memories. They may be unrelated, or say in other "
        "words what this one replaces.",
    )


def write_reply(revision: Revision, *more_warnings: str) -> dict[str, object]:
    warnings = [*write_warnings([revision]), *more_warnings]
    if KEYWORDS_ONLY not in warnings and is_still_embedding(revision):
        warnings.append(STILL_EMBEDDING)
    return stored(revision) | {"warnings": warnings}


def edit_reply(revision: Revision, cleared: list[str]) -> dict[str, object]:
    """Models fill unused arguments with "", and would not notice what that took away."""
    if not cleared:
        return write_reply(revision) | {"cleared": []}
    warning = (
        f"Empty values cleared: {', '.join(cleared)}. If you did not mean that, get the values "
        f"from revision {revision.number - 1} with get_note, and set them again."
    )
    return write_reply(revision, warning) | {"cleared": cleared}


def remember_reply(access: Access, revision: Revision) -> dict[str, object]:
    reply = write_reply(revision)
    try:
        similar, related = nearest_memories(access=access, revision=revision)
    except Exception:
        logger.exception(NOT_COMPARED)
        similar, related = [], []
        reply["warnings"] = [*write_warnings([revision]), NOT_COMPARED]
    return reply | {"similar": list(map(_shown, similar)), "related": list(map(_shown, related))}


def _shown(memory: Similar) -> dict[str, object]:
    return {
        "note_id": memory.revision.note_id,
        "revision": memory.revision.number,
        "title": memory.revision.title,
        "text": memory.revision.body[:SIMILAR_TEXT_CHARS],
        "occurred_at": memory.revision.occurred_at,
        "similarity": round(memory.cosine, 3),
    }


def write_warnings(revisions: Sequence[Revision]) -> list[str]:
    return [*_secret_warnings(revisions), *([] if current_embedder() else [KEYWORDS_ONLY])]


def _secret_warnings(revisions: Sequence[Revision]) -> list[str]:
    found = {number: kinds for number, each in enumerate(revisions) if (kinds := secrets_in(each))}
    if not found:
        return []
    where = "This note"
    if len(revisions) > 1:
        named = ", ".join(f"notes[{number}]" for number in list(found)[:NOTES_NAMED])
        more = f" and {len(found) - NOTES_NAMED} more" if len(found) > NOTES_NAMED else ""
        where = f"Each of {named}{more}" if len(found) > 1 else named
    what = ", ".join(sorted(set().union(*found.values())))
    return [
        f"{where} was stored, but looks like it holds a secret ({what}). If so, tell the user to "
        "change the secret and erase the note in the console. Editing or deleting keeps a copy."
    ]
