"""Takes one edit out of what a note says now. Nothing here reads or stores anything."""

from copy import copy
from enum import Enum

from memory.models import Revision
from memory.text.bodies import title_from
from memory.text.merging import merged

_VALUES = (
    *("kind", "category", "subject", "occurred_at", "expires_at"),
    *("thread", "source", "properties"),
)
_LISTS = ("tags", "supersedes")


class Leftover(Enum):
    """What an undo leaves for a person."""

    OVERLAP = "Its text stays, because others have since changed the same sentences."
    ADOPTED = "The agent created this note, but others have since worked on it. It stays."
    RAISED = "The agent raised its classification or marked it as personal data. That stays."
    RELAXED = "Its earlier text was more closely guarded than the note is now, so the edit stays."
    REPLACED = "Someone else's note has since replaced it, and stays."
    TANGLED = "The agent and others took many turns at it. One undo reaches only the latest."
    READ_ONLY = "You may no longer write to its space. An admin can undo this."


def without_edit(
    current: Revision, *, before: Revision, after: Revision
) -> tuple[Revision, set[Leftover]]:
    """An unsaved copy of `current`. Like a revert, it never relaxes a note's protection."""
    if _is_more_guarded(before, than=current):
        return current, {Leftover.RELAXED}
    result, left = copy(current), set()
    if _is_more_guarded(after, than=before) and _is_more_guarded(current, than=before):
        left.add(Leftover.RAISED)

    body = merged(after.body, before.body, current.body)
    if body and body.strip():
        result.body = body
    else:
        left.add(Leftover.OVERLAP)
    title = _own_title(before if _own_title(current) == _own_title(after) else current)
    result.title = title or title_from(result.body)

    # A value that someone has set since is theirs, and holds nothing of the edit.
    for name in _VALUES:
        if getattr(current, name) == getattr(after, name):
            setattr(result, name, getattr(before, name))
    for name in _LISTS:
        setattr(result, name, _list_without(*(getattr(r, name) for r in (current, before, after))))
    return result, left


def say_the_same(first: Revision, second: Revision) -> bool:
    """Apart from the two labels that an undo never lowers."""
    names = ("title", "body", "protected", *_VALUES, *_LISTS)
    return all(getattr(first, name) == getattr(second, name) for name in names)


def _list_without(current: list[str], before: list[str], after: list[str]) -> list[str]:
    if current == after:
        return before
    kept = [each for each in current if each in before or each not in after]
    return kept + [each for each in before if each not in after and each not in current]


def _own_title(revision: Revision) -> str:
    """Empty if it was taken from the body, which it then follows."""
    return "" if revision.title == title_from(revision.body) else revision.title


def _is_more_guarded(revision: Revision, *, than: Revision) -> bool:
    return (
        revision.classification > than.classification or revision.personal_data > than.personal_data
    )
