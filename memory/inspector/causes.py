"""Why a note is not in the context: a stage's reason, or one that kept it from the stages."""

from enum import StrEnum

from memory.models import Note
from memory.recall.outcomes import Nuance, Reason, describe
from memory.recall.question import Question


class Absence(StrEnum):
    ACCESS = "access"
    SPACE = "space"
    TRASH = "trash"
    UNKNOWN = "unknown"


Cause = Reason | Absence

CAUSES: dict[str, Cause] = {cause.value: cause for cause in (*Reason, *Absence)}

_ABSENCES = {
    Absence.ACCESS: "outside the agent's rights",
    Absence.SPACE: "in another space",
    Absence.TRASH: "in the trash",
    Absence.UNKNOWN: "not returned, and the reason is no longer known",
}


def describe_cause(
    cause: Cause,
    question: Question,
    note: Note,
    *,
    nuance: Nuance | None = None,
    kind: str | None = None,
    successor: str = "",
) -> str:
    """`kind` is the note's kind at the time, if that may differ. `successor` is a title."""
    if isinstance(cause, Absence):
        return _ABSENCES[cause]
    return describe(
        cause,
        question,
        nuance=nuance,
        kind=kind or note.current.kind,
        note_class=note.note_class,
        successor_title=successor,
    )
