"""The reply to a write that waits for a person, whichever tool it came through."""

from memory.access import Access
from memory.models import Proposal
from memory.notes.oversight import MustWait
from memory.review.proposing import propose
from memory.tools.results import stored

NOT_YET = "Nothing has changed yet: a person must approve this in the console. See get_proposal."


def pending_reply(access: Access, held: MustWait) -> dict[str, object]:
    """Has the fields of every write's reply. The tool's serializer takes its own."""
    proposals = propose(access, held.writes)
    by_note = {
        write.revision.note_id: _note(proposal)
        for write, proposal in zip(held.writes, proposals, strict=True)
    }
    notes = [by_note.get(each.note_id) or stored(each) for each in held.results]
    first = next((each for each in notes if each["proposal_id"]), notes[0])
    return {
        **first,
        "notes": notes,
        "trashed_at": proposals[0].created_at,
        "warnings": [NOT_YET] if first["proposal_id"] else [],
        "similar": [],
        "related": [],
        "cleared": [],
    }


def _note(proposal: Proposal) -> dict[str, object]:
    """A retry can find its proposal approved a moment ago."""
    waits = proposal.status == Proposal.Status.PENDING
    return {
        "note_id": proposal.note_id,
        "revision": proposal.revision,
        "status": "pending" if waits else "stored",
        "proposal_id": proposal.id if waits else None,
    }
