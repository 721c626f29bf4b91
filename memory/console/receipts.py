"""What memory adds to the chain's pages: receipts for an agent's owner, and names for IDs."""

from collections.abc import Collection, Iterator
from uuid import UUID

from django.http import HttpResponse

from audit.console.chain import download
from audit.console.sentences import namer
from heartwood.console.requests import ConsoleRequest
from memory.models import Space, Token
from memory.recall.receipts import fetch_receipt


def receipt(request: ConsoleRequest, recall_id: UUID) -> HttpResponse:
    return download(fetch_receipt(actor=request.actor, recall_id=recall_id))


@namer
def spaces_and_tokens(organization_id: UUID, ids: Collection[str]) -> Iterator[tuple[UUID, str]]:
    ours = {"organization_id": organization_id, "id__in": ids}
    yield from Space.objects.filter(**ours).values_list("id", "slug")
    yield from Token.objects.filter(**ours).values_list("id", "name")
