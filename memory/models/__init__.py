from memory.models import erasure, imports, inspection, invitations, pins
from memory.models.notes import IdempotencyRecord, Kind, Note, NoteClass, Passage, Revision
from memory.models.spaces import PERSONAL, Grant, Space
from memory.models.tokens import Scope, Token

__all__ = [
    "PERSONAL",
    "Grant",
    "IdempotencyRecord",
    "Kind",
    "Note",
    "NoteClass",
    "Passage",
    "Revision",
    "Scope",
    "Space",
    "Token",
    "erasure",
    "imports",
    "inspection",
    "invitations",
    "pins",
]
