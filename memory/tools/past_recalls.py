"""The tools that explain a past recall, and prove it."""

from typing import Any

from rest_framework import serializers

from memory.access import Access
from memory.inspector import explanation
from memory.inspector.causes import CAUSES
from memory.models import Kind, NoteClass, Scope
from memory.recall.outcomes import Evidence, Support
from memory.recall.question import Effort, OnMissing
from memory.recall.receipts import fetch_receipt
from memory.tools.arguments import Arguments, Shape
from memory.tools.fields import Id
from memory.tools.results import strings
from memory.tools.tool import tool


class ExplainArguments(Arguments):
    recall_id = Id(help_text="From one of your own recalls.")
    note_id = Id(
        required=False, help_text="A note that you expected. `note` says why it is absent."
    )


class RecallSettings(Shape):
    space = serializers.CharField(allow_null=True)
    note_class = serializers.ChoiceField(NoteClass.values, allow_null=True)
    kind = serializers.ChoiceField(Kind.values, allow_null=True)
    category = serializers.CharField(allow_null=True, help_text="Null if set, but not kept.")
    tags = strings(allow_null=True, help_text="Null if set, but not kept.")
    max_age_days = serializers.IntegerField(allow_null=True)
    include_superseded = serializers.BooleanField()
    as_of = serializers.DateTimeField(allow_null=True)
    top_k = serializers.IntegerField()
    budget_words = serializers.IntegerField()
    on_missing = serializers.ChoiceField([choice.value for choice in OnMissing])
    effort = serializers.ChoiceField([choice.value for choice in Effort])
    timezone = serializers.CharField(help_text="Empty if it was the user's own.")
    automatic = serializers.BooleanField()


class ExplainedCandidate(Shape):
    note_id = serializers.UUIDField()
    revision = serializers.IntegerField(allow_null=True, help_text="The one that the recall saw.")
    title = serializers.CharField()
    keyword_score = serializers.FloatField(allow_null=True)
    vector_score = serializers.FloatField(allow_null=True)
    reader_score = serializers.FloatField(allow_null=True, help_text="Null if it was not read.")
    score = serializers.FloatField(allow_null=True, help_text="The final local score.")
    words = serializers.IntegerField(allow_null=True)
    position = serializers.IntegerField(allow_null=True, help_text="Among the results, from 1.")
    reason = serializers.ChoiceField(
        list(CAUSES), allow_null=True, help_text="Null if the note was returned."
    )
    detail = serializers.CharField(allow_null=True)
    brought_along = serializers.BooleanField(
        help_text="It came this far only as a newer fact that may replace another candidate."
    )
    newer_note_id = serializers.UUIDField(
        allow_null=True, help_text="The fact for which it was flagged possibly_outdated."
    )
    written_after = serializers.BooleanField(help_text="It was written after the recall.")
    changed_after = serializers.BooleanField(help_text="It was edited after the recall.")


class Explanation(Shape):
    recall_id = serializers.UUIDField()
    recalled_at = serializers.DateTimeField()
    query = serializers.CharField(allow_null=True, help_text="Null if it was not kept.")
    settings = RecallSettings()
    evidence = serializers.ChoiceField([evidence.value for evidence in Evidence])
    support = serializers.ChoiceField(
        [support.value for support in Support],
        allow_null=True,
        help_text="Null for a recall from before support was weighed.",
    )
    ranker = serializers.ChoiceField(["local", "jev"])
    ranker_reason = serializers.CharField(allow_null=True, help_text="Why the order is local.")
    candidates = ExplainedCandidate(many=True, help_text="Best local score first.")
    note = ExplainedCandidate(allow_null=True, help_text="The note that note_id asked about.")
    judge = serializers.DictField(allow_null=True, help_text="The judge's record, if there is one.")
    complete = serializers.BooleanField(help_text="False if only the audit chain's part is left.")
    warnings = strings()


@tool(scope=Scope.READ, arguments=ExplainArguments, result=Explanation)
def explain_recall(access: Access, arguments: dict[str, Any]) -> object:
    """Learn why one of your recalls returned what it did: each candidate's scores and outcome.

    Use it when a result looks wrong, or a note that you expected is absent.
    """
    explained = explanation.explain_recall(
        access=access, recall_id=arguments["recall_id"], note_id=arguments.get("note_id")
    )
    past = explained.past
    question, stored = past.question, past.data["settings"]
    not_kept = {
        name: None for name in ("category", "tags") if stored[f"{name}_set"] and not question.query
    }
    return {
        "recall_id": arguments["recall_id"],
        "recalled_at": past.time,
        "query": question.query or None,
        "settings": vars(question) | vars(question.filters) | not_kept,
        "evidence": past.data["evidence"],
        "support": past.data.get("support"),
        "ranker": past.data["ranker"],
        "ranker_reason": past.data["ranker_reason"],
        "candidates": [_present(each) for each in explained.candidates],
        "note": explained.note and _present(explained.note),
        "judge": explained.judge,
        "complete": past.kept is not None,
        "warnings": explained.warnings,
    }


def _present(note: explanation.ExplainedNote) -> dict[str, object]:
    scores = {
        f"{name}_score": getattr(note.found, name) for name in ("keyword", "vector", "reader")
    }
    return note.found._asdict() | vars(note) | scores | {"reason": note.cause}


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
