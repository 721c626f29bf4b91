from memory.models.accounts import PERSONAL, Grant, Invitation, Scope, Space, Token
from memory.models.bookkeeping import IdempotencyRecord, ImportRecord, ModelLease, PendingScrub
from memory.models.erasure import MentionReview
from memory.models.inspector import CheckState, Explanation, NeededNote, RecallCheck
from memory.models.notes import Kind, Note, NoteClass, Passage, Revision
from memory.models.pins import MAX_SET_NAME_CHARS, Pin

__all__ = [
    "MAX_SET_NAME_CHARS",
    "PERSONAL",
    "CheckState",
    "Explanation",
    "Grant",
    "IdempotencyRecord",
    "ImportRecord",
    "Invitation",
    "Kind",
    "MentionReview",
    "ModelLease",
    "NeededNote",
    "Note",
    "NoteClass",
    "Passage",
    "PendingScrub",
    "Pin",
    "RecallCheck",
    "Revision",
    "Scope",
    "Space",
    "Token",
]
