"""The tool that loads pinned context."""

from typing import Any

from rest_framework import serializers

from memory.access import Access
from memory.models import Scope
from memory.pins import context as pinned
from memory.recall.outcomes import Reason
from memory.recall.question import DEFAULT_BUDGET_WORDS, MAX_BUDGET_WORDS
from memory.tools.arguments import Arguments, Shape
from memory.tools.fields import Slug
from memory.tools.results import NoteSummary, labelled
from memory.tools.tool import tool


class LoadContextArguments(Arguments):
    space = Slug(required=False, help_text="Default: all that you may read.")
    budget_words = serializers.IntegerField(
        min_value=1,
        max_value=MAX_BUDGET_WORDS,
        default=DEFAULT_BUDGET_WORDS,
        help_text="The most words in all.",
    )


class LoadedNote(NoteSummary):
    text = serializers.CharField(help_text="The whole note.")
    pinned_to = serializers.CharField(help_text="The space that pins it.")
    set = serializers.CharField(allow_null=True, help_text="The set that it is pinned in.")


class DroppedPin(Shape):
    note_id = serializers.UUIDField()
    title = serializers.CharField()
    reason = serializers.ChoiceField(
        [Reason.SUPERSEDED.value, Reason.EXPIRED.value, Reason.BUDGET.value]
    )
    detail = serializers.CharField()
    words = serializers.IntegerField()


class PinnedContext(Shape):
    notes = LoadedNote(many=True)
    dropped = DroppedPin(many=True, help_text="Pinned notes that were left out.")
    words = serializers.IntegerField()


@tool(scope=Scope.READ, arguments=LoadContextArguments, result=PinnedContext)
def load_context(access: Access, arguments: dict[str, Any]) -> object:
    """Get the notes that people pinned for you to know up front, whole and in their order.

    Call it once, when a task starts. Open a note in `dropped` with get_note.
    """
    context = pinned.load_context(
        access=access, space=arguments.get("space"), budget_words=arguments["budget_words"]
    )
    return reply_for(access, context)


def reply_for(access: Access, context: pinned.Context) -> dict[str, Any]:
    """The values of a `PinnedContext`."""
    return {
        "notes": [
            labelled(access, pin.revision)
            | {"text": pin.revision.body, "pinned_to": pin.pinned_to, "set": pin.set_name or None}
            for pin in context.loaded
        ],
        "dropped": [
            vars(pin) | {"note_id": pin.revision.note_id, "title": pin.revision.title}
            for pin in context.dropped
        ],
        "words": context.words,
    }
