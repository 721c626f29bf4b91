"""What a write's reply says besides the note's ID."""

from collections.abc import Sequence

from memory.index.model import KEYWORDS_ONLY, current_model
from memory.models import Revision


def write_warnings(revisions: Sequence[Revision]) -> list[str]:
    return [] if current_model() else [KEYWORDS_ONLY]


def write_reply(revision: Revision) -> dict[str, object]:
    return {
        "note_id": revision.note_id,
        "revision": revision.number,
        "warnings": write_warnings([revision]),
    }
