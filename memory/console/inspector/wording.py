"""The inspector's words for settings and outcomes."""

from dataclasses import dataclass

from memory.console.inspector.forms import values_of
from memory.inspector.board import Board, BoardNote
from memory.inspector.causes import Absence, Cause
from memory.recall.outcomes import Evidence, Reason, Support
from memory.recall.question import Question

_CONTROLS: dict[Cause, str] = {
    Absence.ACCESS: "asker",
    Absence.SPACE: "space",
    Reason.FUTURE: "as_of",
    Reason.SUPERSEDED: "include_superseded",
    Reason.KIND: "kind",
    Reason.CLASS: "note_class",
    Reason.CATEGORY: "category",
    Reason.TAGS: "tags",
    Reason.AGE: "max_age_days",
    Reason.IRRELEVANT: "query",
    Reason.RANK: "top_k",
    Reason.BUDGET: "budget_words",
}

# What to do when no change of settings brings a note in.
_ADVICE: dict[Cause, str] = {
    Absence.ACCESS: "Its space or classification is closed to this agent. It needs a wider token.",
    Absence.TRASH: "Restore it from the trash.",
    Reason.EXPIRED: "Move or lift the note's expiry.",
}
_TOO_FAR = "No setting brings it in: it is too far from the question. Reword one of them."
_NO_SETTING_HELPS = "Loosening this is not enough: it would still be dropped."

# A setting's words with a value, and with none.
_PHRASES = {
    "space": ("space {}", "any space"),
    "note_class": ("class {}", "any class"),
    "kind": ("kind {}", "any kind"),
    "category": ("category {}", "any category"),
    "tags": ("tags {}", "any tags"),
    "max_age_days": ("maximum age {}", "any age"),
    "include_superseded": ("include superseded", "leave out superseded"),
    "as_of": ("as of {}", "as of now"),
    "timezone": ("time zone {}", "your own time zone"),
    "top_k": ("top-k {}", ""),
    "budget_words": ("word budget {}", "no word budget"),
    "effort": ("{} effort", "normal effort"),
}
_ON_MISSING = {"closest": "use the closest memory", "report": "report missing evidence"}


@dataclass(frozen=True)
class Headline:
    tone: str
    icon: str
    title: str
    text: str


def control_of(row: BoardNote, board: Board) -> str:
    """The name of the control that dropped the note, if one did."""
    if row.cause is Reason.IRRELEVANT and board.outcome.evidence is Evidence.MISSING:
        return "on_missing"
    if row.candidate and row.candidate.is_copy:
        return ""
    return _CONTROLS.get(row.cause, "") if row.cause else ""


def advice_for(row: BoardNote) -> str:
    if row.cause in _ADVICE:
        return _ADVICE[row.cause]
    if row.candidate and row.candidate.is_copy:
        return "Another note with the same text stands for it. Mark that one."
    return _TOO_FAR if row.candidate and not row.candidate.relevant else _NO_SETTING_HELPS


def changes_between(before: Question, after: Question) -> dict[str, str]:
    """The controls that differ, with their new values."""
    old = values_of(before)
    return {name: value for name, value in values_of(after).items() if value != old[name]}


def phrases_for(changes: dict[str, str]) -> list[str]:
    return [
        _ON_MISSING[value] if name == "on_missing" else _PHRASES[name][not value].format(value)
        for name, value in changes.items()
    ]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def headline_of(board: Board) -> Headline:
    """On real notes it says what reached the context, and does not guess the answer."""
    if missed := len(board.missed):
        title = f"{count(missed, 'needed note')} did not reach the context"
        text = f"The agent would have to answer without {'it' if missed == 1 else 'them'}."
        return Headline("red", "x-circle", title, text)
    if board.needed:
        text = "With these settings, the agent gets what the answer needs."
        return Headline("green", "check-circle", "Every needed note reached the context", text)

    mark = "Mark the notes that the answer needs, and see whether they arrive."
    match board.outcome.evidence:
        case Evidence.FOUND if board.outcome.support is Support.WEAK:
            text = "The agent is told to check them, and to say so if they do not."
            return Headline(
                "amber", "blind-spot", "The notes are on the topic, but may not answer", text
            )
        case Evidence.FOUND:
            return Headline("blue", "info", "Relevant notes reached the context", mark)
        case Evidence.FILTERED:
            text = "What is left may only look like the answer."
            return Headline("amber", "filter", "The best match was dropped", text)
    text = "No current note is relevant to this question."
    if board.tray:
        text += " The closest stand in."
    return Headline("amber", "blind-spot", "The evidence is missing", text)
