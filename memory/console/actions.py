"""The pages on which other features may put a button."""

from heartwood.console.actions import Actions
from heartwood.models import Membership
from memory.access import Access
from memory.models import Note, Space, Token

# A note that the viewer may read, perhaps in the trash.
note_actions = Actions[Note]()
# The list of notes.
notes_actions = Actions[Access]()
# One of the viewer's own tokens.
agent_actions = Actions[Token]()
# A project space or a member, seen by an admin.
space_actions = Actions[Space]()
member_actions = Actions[Membership]()
