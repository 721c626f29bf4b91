"""The inspector on real notes. A question arrives in a POST or by an ID, never legibly in a URL."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.urls import reverse
from django_htmx.http import replace_url

from audit.models.retrieval import AuditedTool, Call
from audit.retrieval.trails import find_call
from heartwood.console.actions import Action
from heartwood.console.addresses import asked_in, sealed_address
from heartwood.console.errors import refusals_on
from heartwood.console.pages import go_to
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import Invalid, NotFound
from memory.access import access_for_member, end_users_of
from memory.authentication import access_for_token
from memory.console.actions import agent_actions, note_actions
from memory.console.agents import is_live, own_tokens
from memory.console.inspector.display import describe_run, respond
from memory.console.inspector.forms import InspectorForm, values_of
from memory.console.inspector.openings import headline_of_opening
from memory.console.inspector.wording import count, headline_of
from memory.inspector.checks import definition_of, own_check, question_of, save_check
from memory.inspector.inspection import inspect_question, needed_notes
from memory.models import CheckState, EndUser, Note, Token
from memory.notes.end_user_titles import record_titles_shown
from memory.recall.codec import asks_in_lost_space, question_from
from memory.recall.confirmations import latest_confirmation
from memory.recall.outcomes import Support
from memory.recall.question import Question

AGENT_GONE = "That agent's token is no longer live, so the question is asked as you."
SPACE_GONE = "You may no longer read the space that was asked in, so all of yours are searched."
NO_CHECK = (
    "A check cannot ask for an end user, because it would keep their words and notes after their "
    "erasure. To check shared knowledge, open the inspector afresh and ask in your own words."
)


def inspector(request: ConsoleRequest) -> HttpResponse:
    data = _asked(request)
    address = sealed_address(request, request.path, data)
    response = _show(request, data, reload_as=address)
    return replace_url(response, address) if request.htmx else response


def inspect_line(request: ConsoleRequest, line_id: UUID) -> HttpResponse:
    line = find_call(request.actor, line_id)
    if line is None:
        raise NotFound("There is no such line.")
    if line.end_user_id and not end_users_of(request.actor).filter(id=line.end_user_id).exists():
        raise NotFound("That call was for an end user of an app that is no longer yours.")
    question, opened = question_from(line.query, line.settings), []
    if not question.query:
        # A get_note that found its note keeps no text, so ask for that note by today's title.
        hits = [UUID(hit["note_id"]) for hit in line.hits]
        viewer = access_for_member(request.membership, line.end_user_id)
        opened = list(needed_notes(viewer, hits).values())
        question = replace(question, query=opened[0].current.title if opened else "")
    data = _opening(request, question, line.token_id, [note.id for note in opened])
    if line.end_user_id:
        data["end_user"] = str(line.end_user_id)
    opening = line if line.tool == AuditedTool.OPEN else None
    return _show(request, data, line=line, opening=opening)


def inspect_check(request: ConsoleRequest, check_id: UUID) -> HttpResponse:
    check = own_check(request.membership, check_id)
    viewer = access_for_member(request.membership)
    question = question_of(check, viewer)
    if asks_in_lost_space(check.settings, question):
        messages.warning(request, SPACE_GONE)
    needed = needed_notes(viewer, list(check.needs.values_list("note", flat=True))).values()
    asker = access_for_token(check.token) if check.token and check.token.is_live else viewer
    standing = [latest_confirmation(asker, note, as_of=question.filters.as_of) for note in needed]
    data = _opening(request, question, check.token_id, [note.id for note in standing])
    data["check"], data["seen"] = str(check.id), definition_of(check)
    return _show(request, data)


def save(request: ConsoleRequest) -> HttpResponse:
    form = _form(request, _asked(request))
    if form.end_user:
        raise Invalid(NO_CHECK)
    if not form.is_valid() or not form.cleaned_data["query"]:
        raise Invalid("A check needs a question and valid settings.")
    check = save_check(
        membership=request.membership,
        token=form.token,
        question=form.question(form.cleaned_data["query"]),
        needed_ids=form.needed_ids,
        check_id=None if "as_new" in request.POST else form.cleaned_data["check"],
        seen=request.seen,
    )
    level = messages.SUCCESS if check.state == CheckState.PASSING else messages.WARNING
    messages.add_message(request, level, f"Check saved. It is {check.state}.")
    return go_to(request, reverse("admin:checks"))


@note_actions.add
def inspect_note(request: ConsoleRequest, note: Note) -> Action | None:
    if note.trashed_at:
        return None
    fields = {"needed": str(note.id)}
    if end_user_id := note.space.end_user_id:
        fields["end_user"] = str(end_user_id)
    return Action("Test recall", reverse("admin:inspector"), "inspect", fields)


@agent_actions.add
def inspect_as_agent(request: ConsoleRequest, token: Token) -> Action | None:
    if not token.is_live:
        return None
    return Action(
        "Ask as this agent", reverse("admin:inspector"), "inspect", {"asker": str(token.id)}
    )


def _asked(request: ConsoleRequest) -> QueryDict:
    """Another page may send only some of the fields. The rest start as recall's defaults."""
    data = asked_in(request).copy()
    for name, default in values_of(Question(query="")).items():
        data.setdefault(name, default)
    return data


def _opening(
    request: ConsoleRequest, question: Question, token_id: UUID | None, needed: Iterable[UUID] = ()
) -> QueryDict:
    data = QueryDict(mutable=True)
    data.update(values_of(question))
    data.setlist("needed", [str(note_id) for note_id in needed])
    if token_id and own_tokens(request).filter(is_live(), id=token_id).exists():
        data["asker"] = str(token_id)
    elif token_id:
        messages.warning(request, AGENT_GONE)
    return data


def _end_user(request: ConsoleRequest, data: QueryDict) -> EndUser | None:
    if not (given := data.get("end_user")):
        return None
    with suppress(ValueError, EndUser.DoesNotExist):
        return end_users_of(request.actor).select_related("app").get(id=UUID(given))
    raise NotFound("You have no such end user. They may have been erased.")


def _form(request: ConsoleRequest, data: QueryDict) -> InspectorForm:
    end_user, agents = _end_user(request, data), own_tokens(request).filter(is_live())
    return InspectorForm(
        data,
        username=request.user.username,
        agents=(agents.filter(app=end_user.app) if end_user else agents).order_by("name"),
        spaces=[space.slug for space in access_for_member(request.membership).spaces],
        end_user=end_user,
    )


def _show(request: ConsoleRequest, data: QueryDict, **context: Any) -> HttpResponse:
    form = _form(request, data)
    # Looked up first, so that too many marks are refused as a whole and not beside a control.
    marked = needed_notes(access_for_member(request.membership, form.end_user_id), form.needed_ids)
    context |= {"marked": marked.values(), "no_check": NO_CHECK if form.end_user else ""}
    if form.is_valid() and form.cleaned_data["query"]:
        with refusals_on(form):
            context |= _run(request, form, context.get("opening"))
    if "run" not in context:  # A run has its own row.
        theirs = [note for note in marked.values() if note.space_id == form.end_user_id]
        record_titles_shown(actor=request.actor, shown={note.id: note.space_id for note in theirs})
    return respond(
        request,
        "console/inspector/notes.html",
        context | {"form": form, "action": reverse("admin:inspector")},
    )


def _run(request: ConsoleRequest, form: InspectorForm, opening: Call | None) -> dict[str, Any]:
    inspection = inspect_question(
        membership=request.membership,
        token=form.token,
        question=form.question(form.cleaned_data["query"]),
        needed_ids=form.needed_ids,
        find=form.cleaned_data["find"],
        end_user_id=form.end_user_id,
    )
    board = inspection.board
    doubt = ", with weak support" if board.outcome.support is Support.WEAK else ""
    notes, evidence = count(len(board.tray), "note"), f"“{board.outcome.evidence}”{doubt}"
    if opening:
        headline = headline_of_opening(opening, board)
        answer = f"A recall would get {notes}, and say that the evidence is {evidence}."
    else:
        headline = headline_of(board)
        answer = f"The agent gets {notes}, and is told that the evidence is {evidence}."
    run = describe_run(board, form, headline=headline, answer=answer)
    return {"run": run, "matches": inspection.matches}
