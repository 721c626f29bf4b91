"""The tool that follows a write through its review."""

from typing import Any

from rest_framework import serializers

from memory.access import Access
from memory.models import Proposal, Scope
from memory.review.proposing import own_proposal
from memory.tools.arguments import Arguments, Shape
from memory.tools.fields import Id
from memory.tools.tool import tool


class GetProposalArguments(Arguments):
    proposal_id = Id(help_text="From the reply to a write whose status was pending.")


class ProposalResult(Shape):
    proposal_id = serializers.UUIDField()
    status = serializers.ChoiceField(Proposal.Status.values)
    note_id = serializers.UUIDField(allow_null=True, help_text="Null while no such note exists.")
    edited = serializers.BooleanField(help_text="Whether the reviewer changed your text.")
    reason = serializers.CharField(allow_null=True, help_text="The reviewer's, if they gave one.")


@tool(scope=Scope.READ, arguments=GetProposalArguments, result=ProposalResult)
def get_proposal(access: Access, arguments: dict[str, Any]) -> object:
    """Learn whether a person has approved or rejected a pending write of yours.

    A review can take days, so do not wait for it. Do not send a rejected write again.
    """
    proposal = own_proposal(access, arguments["proposal_id"])
    return {
        "proposal_id": proposal.id,
        "status": proposal.status,
        "note_id": proposal.note_id if proposal.revision else None,
        "edited": proposal.was_edited,
        "reason": proposal.reason or None,
    }
