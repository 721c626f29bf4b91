"""The tool that proves a recall to someone who does not trust the server."""

from typing import Any

from rest_framework import serializers

from memory.access import Access
from memory.models import Scope
from memory.recall.receipts import fetch_receipt
from memory.tools.arguments import Arguments, Shape
from memory.tools.fields import Id
from memory.tools.registry import tool
from memory.tools.results import strings


class GetReceiptArguments(Arguments):
    recall_id = Id(help_text="The recall_id of your recall, or the retrieval_id of your search.")


class SignedReceipt(Shape):
    seq = serializers.IntegerField(help_text="The row's place in the chain, from 0.")
    row = serializers.CharField(help_text="Exactly the text that was hashed.")
    proof = strings(help_text="The RFC 6962 inclusion proof, in base64.")
    checkpoint = serializers.CharField(help_text="A C2SP signed note.")


@tool(scope=Scope.READ, arguments=GetReceiptArguments, result=SignedReceipt)
def get_receipt(access: Access, arguments: dict[str, Any]) -> object:
    """Get signed proof of which notes one of your recalls returned, and when.

    Use it only when someone asks for evidence. Saved unchanged as a JSON file, the result
    verifies offline with `heartwood verify_receipt`.
    """
    return fetch_receipt(actor=access.actor, recall_id=arguments["recall_id"]).as_json()
