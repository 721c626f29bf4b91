"""The chain events that memory writes."""

from audit.events import declare

ORGANIZATION_CREATED = declare("organization.created", "created the organization")
MEMBER_INVITED = declare("member.invited", "made an invitation")
INVITATION_WITHDRAWN = declare("member.invitation_withdrawn", "withdrew an invitation")
MEMBER_ADDED = declare("member.added", "added a member")
MEMBER_CHANGED = declare("member.changed", "changed a member's role or clearance")
MEMBER_REMOVED = declare("member.removed", "removed a member")
SPACE_CREATED = declare("space.created", "created a space")
GRANT_CHANGED = declare("space.grant_changed", "changed who may use a space")
TOKEN_CREATED = declare("token.created", "created a token")
TOKEN_RENAMED = declare("token.renamed", "renamed a token")
TOKEN_REVOKED = declare("token.revoked", "revoked a token")

# The rows of these two list `revisions`: each with `note_id`, `revision`, `space_id` and `digest`.
NOTES_CREATED = declare("note.created", "wrote notes")
NOTE_EDITED = declare("note.edited", "edited a note")
NOTE_TRASHED = declare("note.trashed", "moved a note to the trash")
NOTE_RESTORED = declare("note.restored", "restored a note from the trash")
NOTES_ERASED = declare("note.erased", "erased data")
PINS_CHANGED = declare("context.pins_changed", "changed the pinned context")
CHECK_SAVED = declare("check.saved", "saved a recall check")
CHECK_DELETED = declare("check.deleted", "deleted a recall check")

SEARCHED = declare("read.search", "searched")
RECALLED = declare("read.recall", "recalled")
NOTE_OPENED = declare("read.note", "opened a note", unless=("opened", "tried to open a note"))
NOTES_LISTED = declare("read.list", "listed notes")
NOTES_EXPORTED = declare("read.export", "exported notes")
SIMILAR_SHOWN = declare("read.similar", "was shown memories like a new one")
CONTEXT_LOADED = declare("read.context", "loaded the pinned context")
RECALL_EXPLAINED = declare("read.explanation", "had a recall explained")
RECALL_INSPECTED = declare("read.inspection", "inspected a recall")
RECEIPT_FETCHED = declare("read.receipt", "fetched a recall's receipt")
