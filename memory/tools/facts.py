"""The tools that remember one fact."""

from typing import Any

from heartwood.errors import Invalid, TooLarge
from heartwood.models import User
from memory.access import Access
from memory.models import PERSONAL, Scope
from memory.notes.drafts import Draft
from memory.notes.facts import remember
from memory.notes.labels import Labels
from memory.notes.revisions import MAX_BODY_BYTES
from memory.tools.advice import RememberResult, remember_reply
from memory.tools.arguments import LabelArguments, idempotency_key_in, labels_in
from memory.tools.fields import Slug, Text
from memory.tools.tool import tool


class FactArguments(LabelArguments):
    fact = Text(help_text="One fact, in a sentence that makes sense on its own.")


class ProjectFactArguments(FactArguments):
    space = Slug(help_text="The project's space. whoami lists them.")


@tool(scope=Scope.WRITE, arguments=FactArguments, result=RememberResult)
def remember_about_user(access: Access, arguments: dict[str, Any]) -> object:
    """Remember one lasting fact about the person whom you work for, such as a preference.

    It goes to their personal space. Never store secrets. Name what it replaces in `supersedes`.
    If the reply lists a memory that is now out of date, send the same fact again to supersede it.
    """
    if all(space.slug != PERSONAL for space in access.spaces):
        raise Invalid("This token excludes the personal space. Use remember_about_project.")
    defaults: Labels = {"personal_data": True}
    # An end user's ID stays out of their notes, which models and exports get to see.
    if access.actor.end_user_id is None:
        defaults["subject"] = User.objects.get(id=str(access.actor.user_id)).username
    return _remember(access, arguments, "remember_about_user", defaults)


@tool(scope=Scope.WRITE, arguments=ProjectFactArguments, result=RememberResult)
def remember_about_project(access: Access, arguments: dict[str, Any]) -> object:
    """Remember one lasting fact, decision or convention for everyone in a project's space.

    Never store secrets. Name what it replaces in `supersedes`. If the reply lists a memory that
    is now out of date, send the same fact again to supersede it.
    """
    return _remember(access, arguments, "remember_about_project", {})


def _remember(
    access: Access, arguments: dict[str, Any], tool_name: str, defaults: Labels
) -> dict[str, object]:
    if len(arguments["fact"].encode()) > MAX_BODY_BYTES:
        raise TooLarge.about("fact", "A fact may hold at most 1 MiB.")
    draft = Draft(
        body=arguments["fact"],
        space=arguments.get("space"),
        labels=defaults | labels_in(arguments),
        idempotency_key=idempotency_key_in(access, arguments, tool_name),
    )
    return remember_reply(access, remember(access=access, draft=draft))
