from memory.models.accounts import (
    IS_PROJECT,
    PERSONAL,
    Domain,
    Grant,
    Invitation,
    ReviewMode,
    Scope,
    Space,
    Token,
)
from memory.models.admin_keys import AdminKey
from memory.models.apps import MAX_END_USER_ID_CHARS, App, EndUser
from memory.models.bookkeeping import (
    IdempotencyRecord,
    ImportRecord,
    ModelLease,
    PendingScrub,
    ScrubRest,
)
from memory.models.conflicts import KeptPair
from memory.models.erasure import MentionReview
from memory.models.imports import Import, ImportChange, Upload, UploadedFile
from memory.models.inspector import CheckState, Explanation, NeededNote, RecallCheck
from memory.models.notes import Concern, Content, Kind, Note, NoteClass, Passage, Revision
from memory.models.oauth import OAuthConnection, OAuthPolicy
from memory.models.pins import MAX_SET_NAME_CHARS, Pin
from memory.models.review import MAX_REASON_CHARS, Proposal, ProposalTarget
from memory.models.tracing import UNRECORDED, Delivery, DeliveryIndex, UndoneWrite

__all__ = [
    "IS_PROJECT",
    "MAX_END_USER_ID_CHARS",
    "MAX_REASON_CHARS",
    "MAX_SET_NAME_CHARS",
    "PERSONAL",
    "UNRECORDED",
    "AdminKey",
    "App",
    "CheckState",
    "Concern",
    "Content",
    "Delivery",
    "DeliveryIndex",
    "Domain",
    "EndUser",
    "Explanation",
    "Grant",
    "IdempotencyRecord",
    "Import",
    "ImportChange",
    "ImportRecord",
    "Invitation",
    "KeptPair",
    "Kind",
    "MentionReview",
    "ModelLease",
    "NeededNote",
    "Note",
    "NoteClass",
    "OAuthConnection",
    "OAuthPolicy",
    "Passage",
    "PendingScrub",
    "Pin",
    "Proposal",
    "ProposalTarget",
    "RecallCheck",
    "ReviewMode",
    "Revision",
    "Scope",
    "ScrubRest",
    "Space",
    "Token",
    "UndoneWrite",
    "Upload",
    "UploadedFile",
]
