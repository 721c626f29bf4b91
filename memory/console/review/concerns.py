"""Why a write waits or a note is flagged, in a reviewer's words."""

from dataclasses import dataclass

from memory.flags import IN_THE_TEXT, Findings
from memory.models import Concern, Content, Note
from memory.review.flagged import state_of
from memory.text.hidden import made_visible

MAX_QUOTES = 5
MAX_QUOTE_CHARS = 300

_WORDS = {
    Concern.INSTRUCTION: ("Reads like an instruction to an agent", "red"),
    Concern.HIDDEN_CHARACTERS: ("Holds hidden characters", "red"),
    Concern.CHANGES_OTHERS_NOTE: ("Changes or retires someone else's note", "amber"),
    Concern.DELETES_OTHERS_NOTE: ("Deletes someone else's note", "amber"),
    Concern.PROTECTED: ("Affects a protected note", "blue"),
    Concern.EVERY_WRITE: ("Every write to this space is reviewed", ""),
    Concern.SENT_TOGETHER: ("Sent together with a write that waits", ""),
}


@dataclass(frozen=True)
class Why:
    """`quotes` are the very words, which a long text would otherwise bury."""

    reasons: list[tuple[str, str]]
    quotes: list[str]


@dataclass(frozen=True)
class Caution:
    """`tick` names the note in the state that was shown, for `flagged.clear`."""

    why: Why
    tick: str


def why(concerns: int, content: Content) -> Why:
    raised, quotes = Concern(concerns), []
    if raised & IN_THE_TEXT:
        findings = Findings.of(content)
        quotes = [*map(made_visible, findings.hidden), *findings.instructions][:MAX_QUOTES]
    return Why([_WORDS[each] for each in raised], [each[:MAX_QUOTE_CHARS] for each in quotes])


def caution_about(note: Note) -> Caution | None:
    if not (note.flags or note.flagged_by_id):
        return None
    return Caution(why(note.flags, note.current), f"{note.id} {state_of(note)}")
