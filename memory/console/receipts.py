"""What memory adds to the chain's pages: receipts for an agent's owner, and names for IDs."""

from collections.abc import Collection, Iterator
from uuid import UUID

from django.http import HttpResponse

from audit.console.chain import download
from audit.console.sentences import namer
from heartwood.console.requests import ConsoleRequest
from memory.models import App, Space, Token
from memory.recall.receipts import fetch_receipt


def receipt(request: ConsoleRequest, recall_id: UUID) -> HttpResponse:
    return download(fetch_receipt(actor=request.actor, recall_id=recall_id))


@namer
def names_in_memory(organization_id: UUID, ids: Collection[str]) -> Iterator[tuple[UUID, str]]:
    ours = {"organization_id": organization_id, "id__in": ids}
    # By ID alone, or SQLite would walk through the spaces of all the organization's end users.
    for space in Space.objects.filter(id__in=ids):
        if space.organization_id == organization_id and space.end_user_id is None:
            yield space.id, space.slug
    yield from App.objects.filter(**ours).values_list("id", "name")
    yield from Token.objects.filter(**ours).values_list("id", "name")
